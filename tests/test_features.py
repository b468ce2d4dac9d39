import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from waysay.data.pictures import open_pictures
from waysay.errors import WaysayError
from waysay.features import UNRECORDED, Panoramas, Store, StoreHeader, write_store
from waysay.vision.extraction import extract_features

HEADER = StoreHeader(encoder="noise", yaw_convention="centre")
HEADINGS = np.array([0.0, 100.0, 215.0])


def write_maps(folder, shape, names=("a", "-b", "c.d")):
    folder.mkdir()
    arrays = np.random.default_rng(0).random((len(names), *shape), dtype=np.float32)
    for name, array in zip(names, arrays, strict=True):
        np.save(folder / f"{name}.npy", array)
    return dict(zip(names, arrays, strict=True))


def test_a_store_gives_back_what_was_written(tmp_path):
    values = np.arange(24.0).reshape(2, 3, 4)
    rows = ({"pooled": row, "turned": row.T} for row in values)
    write_store(tmp_path / "store", HEADER, ["x", "y\u2028z"], rows)
    store = Store(tmp_path / "store")
    assert (store.header, store.rows) == (HEADER, {"x": 0, "y\u2028z": 1})
    np.testing.assert_array_equal(store.array("pooled"), values)
    np.testing.assert_array_equal(store.array("turned"), values.swapaxes(1, 2))


@pytest.mark.parametrize(
    ("ids", "second", "message"),
    [
        (["a", "a"], np.zeros(3), "share an id: a"),
        (["a", "b\nc"], np.zeros(3), "one line"),
        (["a", "b"], np.zeros(4), r"'b' has features \{'pooled': \(4,\)\}"),
        (["a", "b"], np.full(3, np.nan), "'b'.*not all finite"),
        (["a", "b"], np.full(3, 1e6), "'b'.*not all finite"),
    ],
)
def test_a_store_that_would_mislead_is_not_written(tmp_path, ids, second, message):
    with pytest.raises(WaysayError, match=message):
        write_store(tmp_path / "store", HEADER, ids, [{"pooled": np.zeros(3)}, {"pooled": second}])
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a limit on file size")
def test_running_out_of_room_is_an_error_and_leaves_no_store(tmp_path):
    script = """
import pathlib, resource, sys, numpy
from waysay.features import StoreHeader, write_store
resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))
rows = [{"maps": numpy.zeros((100, 464))}] * 2
write_store(pathlib.Path(sys.argv[1]), StoreHeader(encoder="x"), ["a", "b"], rows)
"""
    ended = subprocess.run([sys.executable, "-c", script, tmp_path / "store"], capture_output=True)
    assert ended.returncode == 1
    assert b"OSError" in ended.stderr
    assert not list(tmp_path.iterdir())


def test_one_row_too_few_is_refused(tmp_path):
    write_store(tmp_path / "store", HEADER, list("abc"), [{"pooled": np.zeros(5)}] * 3)
    np.save(tmp_path / "store/pooled.npy", np.zeros((2, 5)))
    with pytest.raises(WaysayError, match="2 rows for 3 ids"):
        Store(tmp_path / "store").array("pooled")


@pytest.mark.parametrize(
    ("channels", "convention"), [((), "centre"), ((1,), "centre"), ((128,), "first-view")]
)
def test_npy_files_load_and_convert_to_the_same_views(tmp_path, channels, convention):
    arrays = write_maps(tmp_path / "npy", (100, 464, *channels))
    extract_features(tmp_path / "npy", tmp_path / "store")
    files, store = Panoramas(tmp_path / "npy"), Panoramas(tmp_path / "store")
    for each in (files, store):
        assert (each.encoder, each.yaw_convention) == (UNRECORDED, convention)
        for name, array in arrays.items():
            expected = array.reshape(100, 464, -1).mean(axis=2)
            np.testing.assert_allclose(each.map_of(name), expected, atol=5e-4)
    seen = (each.views(list(arrays), HEADINGS[::-1], HEADINGS) for each in (files, store))
    np.testing.assert_allclose(*seen, atol=5e-4)


def test_the_yaw_convention_of_npy_files_can_be_stated(tmp_path, command):
    write_maps(tmp_path / "npy", (100, 464))
    command("features", tmp_path / "npy", "--out", tmp_path / "s", "--yaw-convention", "first-view")
    assert Panoramas(tmp_path / "s").yaw_convention == "first-view"


def test_real_feature_files_convert(real_data, tmp_path):
    folder = real_data / "streetlearn_features/features"
    extract_features(folder, tmp_path / "store")
    store = Panoramas(tmp_path / "store")
    assert len(store.ids) == 22
    for panoid in store.ids:
        original = np.load(folder / f"{panoid}.npy")[..., 0]
        np.testing.assert_allclose(store.map_of(panoid), original, rtol=1e-3, atol=1e-7)


def test_another_shape_is_refused_with_the_ones_expected(tmp_path):
    write_maps(tmp_path / "npy", (128, 100, 464), names=["a"])
    with pytest.raises(WaysayError, match=r"a.npy has shape \(128, 100, 464\). Expected \(100"):
        Panoramas(tmp_path / "npy")


def test_jpegs_are_not_features(tmp_path):
    Image.new("RGB", (64, 32)).save(tmp_path / "a.jpg")
    with pytest.raises(WaysayError, match=r"holds a.jpg. Expected.*`waysay features`"):
        Panoramas(tmp_path)
    with pytest.raises(WaysayError, match=r"one .npy or HDF5 file .*`waysay features`"):
        open_pictures(tmp_path, tmp_path / "val.en")
    with pytest.raises(WaysayError, match=r"a.jpg is not a feature store, a .npy file"):
        open_pictures(tmp_path / "a.jpg")


def test_missing_pictures_are_counted_and_named(tmp_path):
    write_maps(tmp_path / "npy", (100, 464))
    extract_features(tmp_path / "npy", tmp_path / "store")
    for folder in ("npy", "store"):
        with pytest.raises(WaysayError, match=r"no features for 2 of .*: x, y"):
            Panoramas(tmp_path / folder).require(["a", "x", "-b", "y"])


def test_view_vectors_of_another_shape_are_refused(tmp_path):
    rows = [{"maps": np.zeros((100, 464)), "pooled": np.zeros((8, 3))}]
    write_store(tmp_path / "store", HEADER, ["a"], rows)
    with pytest.raises(WaysayError, match=r"rows of shape \(8, 3\). Expected \(8, 512\)"):
        Panoramas(tmp_path / "store").pooled(["a"])


def listed(folder, text):
    """From a store whose pictures have the values 1, 2 and 3. One name is as macOS spells it."""
    rows = ({"pooled": np.full(1, value)} for value in (1, 2, 3))
    write_store(folder / "store", StoreHeader(encoder="x"), ["a", "cafe\u0301", "c"], rows)
    (folder / "val.images").write_bytes(text.encode())
    return open_pictures(folder / "store", folder / "val.en")


def test_a_name_without_a_picture_is_reported_and_shifts_no_row(tmp_path, caplog):
    vectors, has_one = listed(tmp_path, "c\ngone\n\ncafé\n a#12 \n").of_lines(np.arange(5))
    assert has_one.tolist() == [True, False, False, True, True]
    assert vectors[has_one, 0].tolist() == [3, 2, 1]
    assert "1 pictures in" in caplog.text
    assert caplog.text.rstrip().endswith("have none: gone.")


def test_only_blank_lines_may_follow_the_last_lines_picture(tmp_path):
    pictures = listed(tmp_path, "a\ngone\n\n \n")
    for lines in (2, 3, 4):
        pictures.check_count(lines, "val.en")
    for lines in (1, 5):
        with pytest.raises(WaysayError, match=f"has 4 rows and val.en has {lines} lines"):
            pictures.check_count(lines, "val.en")
