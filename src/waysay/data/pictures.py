"""Which picture features go with which line of text."""

import logging
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from waysay.arrays import Bools, Floats, Ints
from waysay.data.lines import read_lines
from waysay.data.parallel import SPLIT_NAMES, find_picture_list, split_of
from waysay.errors import WaysayError, examples, missing_extra
from waysay.features import UNRECORDED, Store, check_numbers, map_array

_ARRAY_SUFFIXES = (".npy", ".h5", ".hdf5")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Pictures:
    origin: str
    encoder: str
    array: Any
    """(pictures, size) or (pictures, size, height, width), on disk."""
    rows: Ints | None
    """For each line, its row of `array`, or -1 if it has no picture. None: all share row 0."""
    spare: int = 0
    """Blank lines at the end of a list. The text may have lines for them, or none."""

    @property
    def size(self) -> int:
        return int(self.array.shape[1])

    def rows_of(self, lines: Ints) -> Ints:
        return np.zeros_like(lines) if self.rows is None else self.rows[lines]

    def of_lines(self, lines: Ints) -> tuple[Floats, Bools]:
        """Pooled features, and which lines have any. A model must ignore the others' rows."""
        rows = self.rows_of(lines)
        vectors = np.zeros((len(rows), self.size), dtype=np.float32)
        for vector, row in zip(vectors, rows.tolist(), strict=True):
            if row >= 0:
                vector[:] = self.array[row].reshape(self.size, -1).mean(axis=1, dtype=np.float32)
        if not np.isfinite(vectors).all():
            raise WaysayError(f"{self.origin} holds values that are not finite numbers.")
        return vectors, rows >= 0

    def for_lines(self, span: slice) -> "Pictures":
        return self if self.rows is None else replace(self, rows=self.rows[span])

    def shuffled(self) -> "Pictures":
        """Each line that has a picture gets another line's, to check that a model looks."""
        lines = np.flatnonzero(self.rows >= 0) if self.rows is not None else np.zeros(0, int)
        if self.rows is None or len(lines) < 2:
            raise WaysayError("Shuffling needs two or more lines with pictures of their own.")
        order, rows = np.random.default_rng(0).permutation(lines), self.rows.copy()
        rows[order] = self.rows[np.roll(order, 1)]
        return replace(self, rows=rows)

    def check_count(self, lines: int, text: str) -> None:
        if self.rows is not None and not 0 <= len(self.rows) - lines <= self.spare:
            raise WaysayError(
                f"{self.origin} has {len(self.rows)} rows and {text} has {lines} lines. "
                "Each line needs its own, in the same order."
            )


def open_pictures(
    features: Path, text_file: Path | None = None, picture_list: Path | None = None
) -> Pictures:
    """From a store with a list of names, or from an array with a row for each line.

    A folder of arrays is searched for the one named after the text file's split.
    """
    if (features / "store.json").exists():
        picture_list = picture_list or (find_picture_list(text_file) if text_file else None)
        if picture_list is None:
            name = f"{split_of(text_file)}.images" if text_file else "--image-list"
            raise WaysayError(f"A store needs {name}: a file that names each line's picture.")
        return _from_store(Store(features), picture_list)
    if features.is_dir() and text_file:
        features = _array_for(features, split_of(text_file))
    if not features.is_file() or features.suffix.lower() not in _ARRAY_SUFFIXES:
        raise WaysayError(f"{features} is not a feature store, a .npy file or an HDF5 file.")
    array = map_array(features) if features.suffix.lower() == ".npy" else _hdf5_array(features)
    if array.ndim not in (2, 4):
        raise WaysayError(
            f"{features} has shape {array.shape}. Expected (lines, size) or (lines, size, h, w)."
        )
    return Pictures(str(features), UNRECORDED, array, np.arange(len(array)))


def _from_store(store: Store, picture_list: Path) -> Pictures:
    array, names = store.array("pooled"), read_picture_names(picture_list)
    if array.ndim != 2:
        raise WaysayError(f"{store.folder} holds panoramas, not photographs.")
    # Lines are read composed, and macOS may decompose the accents in a file's name.
    known = {unicodedata.normalize("NFC", name): row for name, row in store.rows.items()}
    # Multi30K's COCO list adds "#id" to each file name.
    rows = np.array([known.get(n, known.get(n.partition("#")[0], -1)) for n in names], dtype=int)
    missing = [name for name, row in zip(names, rows, strict=True) if name and row < 0]
    if missing:
        problem = f"{len(missing)} pictures in {picture_list} are not in {store.folder}"
        if (rows < 0).all():
            raise WaysayError(
                f"All {problem}: {examples(missing)}. It has {examples(list(store.rows))}."
            )
        log.warning("%s, so their lines have none: %s.", problem, examples(missing))
    spare = next((count for count, name in enumerate(reversed(names)) if name), len(names))
    return Pictures(str(picture_list), store.header.encoder, array, rows, spare)


def read_picture_names(path: Path) -> list[str]:
    """A name for each line of text, empty where it has no picture."""
    # Unlike a sentence, a name never holds a carriage return, so a lone one ends its line too.
    return [name.strip() for line in read_lines(path) for name in line.rstrip().split("\r")]


def _array_for(folder: Path, split: str) -> Path:
    names = next((names for names in SPLIT_NAMES.values() if split in names), (split,))
    wanted = re.compile(rf"(?:^|[^a-z0-9])(?:{'|'.join(map(re.escape, names))})(?:$|[^a-z0-9])")
    arrays = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in _ARRAY_SUFFIXES]
    found = [path for path in arrays if wanted.search(path.stem.lower())]
    if len(found) != 1:
        raise WaysayError(
            f"{folder} should hold one .npy or HDF5 file with '{split}' in its name, and holds "
            f"{examples([path.name for path in found]) or 'none'}. "
            "`waysay features` makes a store from photographs."
        )
    return found[0]


def _hdf5_array(path: Path) -> Any:
    try:
        import h5py
    except ImportError:
        raise missing_extra("Reading HDF5", "hdf5") from None
    try:
        datasets = {name: item for name, item in h5py.File(path).items() if hasattr(item, "shape")}
    except OSError as error:
        raise WaysayError(f"{path} is not a whole HDF5 file ({error}).") from None
    if len(datasets) != 1:
        found = examples(list(datasets)) or "none"
        raise WaysayError(f"{path} should hold one array at its top level, and holds {found}.")
    (array,) = datasets.values()
    check_numbers(array, path)
    return array
