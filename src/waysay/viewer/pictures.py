"""Pictures for the pages: photographs made small, and views cut from panoramas."""

import logging
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from waysay.errors import WaysayError, examples
from waysay.streets.graph import Graph
from waysay.vision.pictures import Picture, picture_files

_VIEW_SIZE = (480, 270)
_VIEW_DEGREES = 100
_PHOTOGRAPH_SIZE = (640, 640)

log = logging.getLogger(__name__)


def pictures_in(folder: Path) -> dict[str, Path]:
    """Names come from the folder and never from a request, and no link may lead out of it."""
    if not folder.is_dir():
        raise WaysayError(f"{folder} is not a folder of pictures.")
    inside = folder.resolve()
    found = picture_files(inside)
    kept = set(_within(inside, [*found.values()]))
    return {name: path for name, path in found.items() if path in kept}


def own_pictures(data: Path, name: str = "panoramas") -> Path | None:
    """A data folder's own. Given only its `graph/`, nothing beside that is looked at."""
    return data / name if (data / name).is_dir() and _within(data, [data / name]) else None


def _within(folder: Path, paths: list[Path]) -> list[Path]:
    inside = folder.resolve()
    out = {path for path in paths if path.is_symlink() and inside not in path.resolve().parents}
    if out:
        log.warning(
            "Left out, as links that lead out of %s: %s. Give --pictures the folder they lead to.",
            folder,
            examples(sorted(path.name for path in out)),
        )
    return [path for path in paths if path not in out]


class Views:
    """What lies ahead at each node that has a panorama named after it in `folder`."""

    def __init__(self, graph: Graph, folder: Path | None) -> None:
        found = (
            [path for name, path in pictures_in(folder).items() if "/" not in name]
            if folder
            else []
        )
        self._yaw = graph.yaw
        self.files = {graph.index[path.stem]: path for path in found if path.stem in graph.index}
        if folder and not self.files:
            raise WaysayError(
                f"{folder} holds no panorama of this graph. They are named by id, as in "
                f"{examples([f'{panoid}.jpg' for panoid in graph.panoids[:2]])}."
            )

    def jpeg(self, node: int, heading: float) -> bytes:
        panorama = Picture.from_file(self.files[node]).read_panorama()
        return _jpeg(_view(panorama, heading - self._yaw[node]))


def photograph_jpeg(path: Path) -> bytes:
    photograph = Picture.from_file(path).read()
    photograph.thumbnail(_PHOTOGRAPH_SIZE)
    return _jpeg(photograph)


def _view(panorama: Image.Image, degrees: float) -> Image.Image:
    """A level camera, turned to the right of the panorama's centre.

    `projection` cuts the paper's eight narrow views. A person needs one wide view at any heading.
    """
    width, height = _VIEW_SIZE
    # Finer pixels than the view has would only alias.
    pixels = np.asarray(panorama.reduce(max(1, panorama.width // (4 * width))))
    pitch = np.tan(np.radians(_VIEW_DEGREES / 2)) / (width / 2)
    right, down = np.meshgrid(*((np.arange(n) - (n - 1) / 2) * pitch for n in (width, height)))
    bearing, dip = np.arctan(right) + np.radians(degrees), np.arctan(down / np.hypot(right, 1))
    rows = (0.5 + dip / np.pi) * pixels.shape[0] - 0.5
    columns = (0.5 + bearing / (2 * np.pi)) * pixels.shape[1] - 0.5
    channels = [
        map_coordinates(channel, [rows, columns], order=1, mode="grid-wrap")
        for channel in np.moveaxis(pixels, -1, 0)
    ]
    return Image.fromarray(np.stack(channels, axis=-1))


def _jpeg(picture: Image.Image) -> bytes:
    buffer = BytesIO()
    picture.save(buffer, "JPEG", quality=78)
    return buffer.getvalue()
