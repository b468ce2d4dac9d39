import numpy as np
import py360convert
import pytest
from PIL import Image

from waysay.features import CROP, WIDTH, Panoramas, StoreHeader, write_store
from waysay.projection import perspective_views
from waysay.town.encoder import encode_colours


def plain_view(pixels, number):
    """The paper's view by py360convert, whose field runs between the outer pixels' middles."""
    focal_length = 230 / np.tan(np.radians(22.5))
    field = [2 * np.degrees(np.arctan((side - 1) / 2 / focal_length)) for side in (460, 800)]
    return py360convert.e2p(np.asarray(pixels, np.float32), field, 45 * number, 0, (800, 460))


def marked_panorama(bearing):
    """Grey, with a red bar four degrees wide at this bearing from the yaw."""
    pixels = np.full((360, 720, 3), 128, np.uint8)
    pixels[120:240, (round(2 * bearing) + 360 + np.arange(-4, 4)) % 720] = 255, 0, 0
    return pixels


@pytest.mark.parametrize("name", ["bridge", "city", "venice"])
def test_views_of_real_panoramas_agree_with_py360convert(real_data, name):
    pixels = np.asarray(Image.open(real_data / "panoramas" / f"{name}.jpg"))
    for number, view in enumerate(perspective_views(pixels)):
        assert np.abs(view - plain_view(pixels, number)).max() < 0.05  # of 255


@pytest.mark.parametrize("height", [16, 333, 1000])
def test_a_grey_panorama_has_no_dark_column_at_the_seam(height):
    views = perspective_views(np.full((height, 2 * height, 3), 128, np.uint8))
    assert views.shape == (8, 800, 460, 3)
    assert (views == 128).all()


@pytest.mark.parametrize("convention", ["first-view", "centre"])
@pytest.mark.parametrize(("yaw", "mark"), [(0, 0), (30, 100), (300, 10), (75, 255), (10, 347.5)])
def test_a_mark_is_seen_at_its_heading_and_not_when_facing_away(tmp_path, convention, yaw, mark):
    """The last two marks lie across the picture's seam and across the map's."""
    # The other convention's first view faces 157.5 degrees to the left of the yaw.
    first_view = {"first-view": 0, "centre": -157.5}[convention]
    picture = Image.fromarray(marked_panorama(mark - yaw - first_view))
    header = StoreHeader(encoder="colours", yaw_convention=convention)
    write_store(tmp_path / "store", header, ["p"], [encode_colours(picture)])

    offsets = np.arange(-180, 180, 5)
    crops = Panoramas(tmp_path / "store").views(
        ["p"] * 72, np.full(72, yaw), (mark + offsets) % 360
    )
    for offset, crop in zip(offsets, crops, strict=True):
        (columns,) = np.nonzero(crop[49] > 2)  # A row that measures red against green.
        if abs(offset) <= 30:
            assert columns.mean() == pytest.approx((CROP - 1) / 2 - offset * WIDTH / 360, abs=2)
        elif abs(offset) >= 45:
            assert not len(columns)
