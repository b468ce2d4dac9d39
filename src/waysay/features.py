"""Picture features on disk, and the one place that turns a panorama to a heading.

A store is a folder: `store.json`, `ids.txt` with one picture a line, and one `.npy` array for each
kind of feature with a row for each picture. Arrays are mapped, never loaded whole.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from waysay.arrays import Floats
from waysay.config import parse
from waysay.errors import WaysayError, examples
from waysay.files import new_folder, read_text, write_lines

FORMAT_VERSION = 1
HEIGHT, WIDTH, CROP = 100, 464, 100
UNRECORDED = "unrecorded"
"""The encoder of bare `.npy` files, which do not say what made them."""

YawConvention = Literal["centre", "first-view"]
"""Where a map shows the panorama's yaw: at its centre, or at the centre of the first eighth."""
_YAW_OFFSET = {"centre": 0.0, "first-view": 157.5}


class StoreHeader(BaseModel):
    format_version: int = FORMAT_VERSION
    encoder: str
    yaw_convention: YawConvention | None = None
    """None for photographs."""


class Store:
    """A feature store, open for reading."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / "store.json"
        try:
            fields = json.loads(read_text(path))
        except ValueError:
            raise WaysayError(f"{path} is damaged: it is not JSON.") from None
        self.header = parse(StoreHeader, fields, str(path))
        if self.header.format_version > FORMAT_VERSION:
            raise WaysayError(f"{folder} was written by a newer waysay. Upgrade to read it.")
        ids = read_text(folder / "ids.txt").removesuffix("\n").split("\n")
        self.rows = {name: row for row, name in enumerate(ids)}
        self._row_count = len(ids)

    def array(self, name: str) -> Floats:
        path = self.folder / f"{name}.npy"
        if not path.exists():
            raise WaysayError(f"{self.folder} holds no '{name}' features. Is it for another job?")
        array = map_array(path)
        if len(array) != self._row_count:
            raise WaysayError(f"{path} has {len(array)} rows for {self._row_count} ids.")
        return array


def write_store(
    folder: Path, header: StoreHeader, ids: Sequence[str], rows: Iterable[Mapping[str, Floats]]
) -> None:
    """Write a store in one go. `rows` gives each picture's features by array name, in order."""
    with new_folder(folder) as scratch:
        arrays: dict[str, np.memmap] = {}
        for row, (_, features) in enumerate(zip(ids, rows, strict=True)):
            for name, values in features.items():
                if name not in arrays:
                    arrays[name] = np.lib.format.open_memmap(
                        scratch / f"{name}.npy", "w+", np.float16, (len(ids), *values.shape)
                    )
                arrays[name][row] = values
        for array in arrays.values():
            array.flush()
        write_lines(scratch / "ids.txt", ids)
        write_lines(scratch / "store.json", [header.model_dump_json()])


def map_array(path: Path) -> Floats:
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (ValueError, OSError) as error:
        raise WaysayError(f"{path} is not a whole NumPy array of numbers ({error}).") from None


class Panoramas:
    """A (100, 464) map for each panorama, from a store or from a folder of `<panoid>.npy`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ids: Mapping[str, object]
        if (folder / "store.json").exists():
            store = Store(folder)
            maps = store.array("maps")
            if maps.shape[1:] != (HEIGHT, WIDTH) or store.header.yaw_convention is None:
                raise WaysayError(f"{folder} does not hold ({HEIGHT}, {WIDTH}) panorama maps.")
            self.encoder, self.yaw_convention = store.header.encoder, store.header.yaw_convention
            self.ids, self.map_of = store.rows, lambda panoid: maps[store.rows[panoid]]
            return
        files = _feature_files(folder)
        channels = _open_map(next(iter(files.values()))).shape[2]
        # Touchdown's own files keep their channels; the paper's are averaged and turned.
        self.encoder = UNRECORDED
        self.yaw_convention = "centre" if channels == 1 else "first-view"
        self.ids = files
        # At most 1.5 GB, whatever the size of the city.
        self.map_of = lru_cache(8192)(lambda panoid: _channel_mean(files[panoid], channels))

    def require(self, panoids: Iterable[str]) -> None:
        """Refuse now, before any slow work, if one of these panoramas has no features."""
        if missing := [panoid for panoid in panoids if panoid not in self.ids]:
            raise WaysayError(
                f"{self.folder} has no features for {len(missing)} of the panoramas that these "
                f"routes can reach: {examples(missing)}."
            )

    def views(self, panoids: Sequence[str], yaws: Floats, headings: Floats) -> Floats:
        """(n, 100, 100): the columns of each map that are centred on its heading."""
        shifts = np.trunc(WIDTH * (_YAW_OFFSET[self.yaw_convention] + yaws - headings) / 360)
        lefts = ((WIDTH - CROP) // 2 - shifts.astype(int)) % WIDTH
        maps = [self.map_of(panoid) for panoid in panoids]
        views = np.empty((len(maps), HEIGHT, CROP), dtype=maps[0].dtype)
        for view, whole, left in zip(views, maps, lefts.tolist(), strict=True):
            before_seam = min(CROP, WIDTH - left)
            view[:, :before_seam] = whole[:, left : left + before_seam]
            if before_seam < CROP:
                view[:, before_seam:] = whole[:, : CROP - before_seam]
        return views


def _feature_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise WaysayError(f"{folder} is not a folder of features.")
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    files = {path.stem: path for path in paths if path.suffix.lower() == ".npy"}
    if not files:
        raise WaysayError(
            f"{folder} holds {examples([path.name for path in paths]) or 'nothing'}. Expected a "
            f"feature store, or <panoid>.npy files of shape ({HEIGHT}, {WIDTH}). "
            "`waysay features` makes a store from pictures."
        )
    return files


def _open_map(path: Path) -> Floats:
    array = map_array(path)
    if array.shape[:2] != (HEIGHT, WIDTH) or array.shape[2:] not in [(), (1,), (128,)]:
        raise WaysayError(
            f"{path} has shape {array.shape}. Expected ({HEIGHT}, {WIDTH}), "
            f"({HEIGHT}, {WIDTH}, 1) or ({HEIGHT}, {WIDTH}, 128)."
        )
    return array.reshape(HEIGHT, WIDTH, -1)


def _channel_mean(path: Path, channels: int) -> Floats:
    array = _open_map(path)
    if array.shape[2] != channels:
        raise WaysayError(f"{path} has {array.shape[2]} channels, where others have {channels}.")
    mean = array.mean(axis=2, dtype=np.float32)
    if not np.isfinite(mean).all():
        raise WaysayError(f"{path} holds values that are not finite numbers.")
    return mean
