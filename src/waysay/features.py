"""Picture features on disk, and the one place that turns a panorama to a heading.

A store is a folder: `store.json`, `ids.txt` with one picture a line, and one `.npy` array for each
kind of feature with a row for each picture. Arrays are mapped, never loaded whole.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
from pydantic import BaseModel
from pydantic_core import from_json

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
            fields = from_json(read_text(path))
        except ValueError as error:
            raise WaysayError(f"{path} is damaged: it is not JSON ({error}).") from None
        self.header = parse(StoreHeader, fields, str(path))
        if self.header.format_version > FORMAT_VERSION:
            raise WaysayError(f"{folder} was written by a newer waysay. Upgrade to read it.")
        ids = read_text(folder / "ids.txt").removesuffix("\n").split("\n")
        self.rows = {name: row for row, name in enumerate(ids)}
        if len(self.rows) < len(ids):
            row = next(row for row, name in enumerate(ids) if self.rows[name] != row)
            raise WaysayError(f"{folder / 'ids.txt'} line {row + 1}: {ids[row]!r:.60} is repeated.")

    def array(self, name: str) -> Floats:
        path = self.folder / f"{name}.npy"
        if not path.exists():
            raise WaysayError(f"{self.folder} holds no '{name}' features. Is it for another job?")
        array = map_array(path)
        if len(array) != len(self.rows):
            raise WaysayError(f"{path} has {len(array)} rows for {len(self.rows)} ids.")
        return array


def write_store(
    folder: Path, header: StoreHeader, ids: Sequence[str], rows: Iterable[Mapping[str, Floats]]
) -> None:
    """Write a whole store or none. `rows` gives each picture's features by array name, in order.

    Rows are appended and not mapped: a full disk is then an error, where it would be a SIGBUS.
    """
    check_ids(ids)
    with new_folder(folder) as scratch, ExitStack() as stack:
        files: dict[str, BinaryIO] = {}
        first_shapes = None
        for picture, features in zip(ids, rows, strict=True):
            shapes = {name: values.shape for name, values in features.items()}
            if shapes != (first_shapes := first_shapes or shapes):
                raise WaysayError(f"'{picture}' has features {shapes}, and others {first_shapes}.")
            for name, values in as_stored(picture, features).items():
                if name not in files:
                    files[name] = stack.enter_context((scratch / f"{name}.npy").open("wb"))
                    fields = np.lib.format.header_data_from_array_1_0(values)
                    fields["shape"] = (len(ids), *values.shape)
                    np.lib.format.write_array_header_1_0(files[name], fields)
                files[name].write(values.tobytes())
        for file in files.values():
            file.flush()
            os.fsync(file.fileno())
        write_lines(scratch / "ids.txt", ids)
        write_lines(scratch / "store.json", [header.model_dump_json()])


def check_ids(ids: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise WaysayError(f"Several pictures share an id: {examples(repeated)}. Keep one of each.")
    if odd := [ascii(name) for name in ids if re.search(r"[\r\n\ud800-\udfff]", name)]:
        raise WaysayError(f"An id must be one line of UTF-8 text. Rename {examples(odd)}.")


def as_stored(picture: str, features: Mapping[str, Floats]) -> dict[str, Floats]:
    """In float16, which keeps three digits and halves the size."""
    for name, values in features.items():
        if not (np.abs(values) <= np.finfo(np.float16).max).all():
            raise WaysayError(f"'{picture}': its '{name}' features are not all finite in float16.")
    return {name: np.ascontiguousarray(values, np.float16) for name, values in features.items()}


def map_array(path: Path) -> Floats:
    try:
        array = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except Exception as error:  # The header is parsed as Python, which fails in many ways.
        raise WaysayError(
            f"{path} is not a whole NumPy array of numbers ({error!s:.200})."
        ) from None
    check_numbers(array, path)
    return array


def check_numbers(array: Floats, path: Path) -> None:
    if array.dtype.kind not in "fiub" or not array.ndim or not array.size:
        raise WaysayError(
            f"{path} holds {array.dtype} in the shape {array.shape}. Expected rows of real numbers."
        )


class Panoramas:
    """A (100, 464) map for each panorama, from a store or from a folder of `<panoid>.npy`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ids: Mapping[str, object]
        self._files: MapFiles | None
        self._store: Store | None = None
        if (folder / "store.json").exists():
            store = Store(folder)
            maps = store.array("maps")
            if maps.shape[1:] != (HEIGHT, WIDTH) or store.header.yaw_convention is None:
                raise WaysayError(f"{folder} does not hold ({HEIGHT}, {WIDTH}) panorama maps.")
            self.encoder, self.yaw_convention = store.header.encoder, store.header.yaw_convention
            self.ids, self.map_of = store.rows, lambda panoid: maps[store.rows[panoid]]
            self._files, self._store = None, store
            return
        self._files = files = MapFiles(folder)
        self.encoder, self.yaw_convention, self.ids = UNRECORDED, files.yaw_convention, files.paths
        # At most 1.5 GB, whatever the size of the city.
        self.map_of = lru_cache(8192)(files.read)

    def require(self, panoids: Iterable[str]) -> None:
        """Refuse now, before any slow work, if one of these panoramas has no features."""
        panoids = list(panoids)
        if missing := [panoid for panoid in panoids if panoid not in self.ids]:
            raise WaysayError(
                f"{self.folder} has no features for {len(missing)} of the panoramas that these "
                f"routes can reach: {examples(missing)}."
            )
        if self._files:
            for panoid in panoids:
                self._files.open(panoid)

    def pooled(self, panoids: Sequence[str]) -> Floats:
        """(n, 8, 512): a vector for each view, the first of which faces the yaw."""
        if self._store is None or not (self.folder / "pooled.npy").exists():
            raise WaysayError(
                f"{self.folder} holds maps, and no vector for each of the eight views. "
                "`waysay features` makes both from the panoramas."
            )
        array = self._store.array("pooled")
        if array.shape[1:] != (8, 512):
            raise WaysayError(
                f"{self.folder / 'pooled.npy'} has rows of shape {array.shape[1:]}. "
                "Expected (8, 512)."
            )
        return array[[self._store.rows[panoid] for panoid in panoids]]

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


class MapFiles:
    """A folder of `<panoid>.npy`, as other people's code writes it."""

    def __init__(self, folder: Path) -> None:
        self.paths = _feature_files(folder)
        self._channels = _open_map(next(iter(self.paths.values()))).shape[2]
        # Touchdown's own files keep their channels; the paper's are averaged and turned.
        self.yaw_convention: YawConvention = "centre" if self._channels == 1 else "first-view"

    def open(self, panoid: str) -> Floats:
        """The file, mapped. Only its header is read, and checked."""
        path = self.paths[panoid]
        array = _open_map(path)
        if array.shape[2] != self._channels:
            raise WaysayError(
                f"{path} has {array.shape[2]} channels, where others have {self._channels}."
            )
        return array

    def read(self, panoid: str) -> Floats:
        """(100, 464): the mean over channels."""
        mean = self.open(panoid).mean(axis=2, dtype=np.float32)
        if not np.isfinite(mean).all():
            raise WaysayError(f"{self.paths[panoid]} holds values that are not finite numbers.")
        return mean


def _feature_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise WaysayError(
            f"{folder} is not a folder of features. `waysay features` makes one from panoramas."
        )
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
