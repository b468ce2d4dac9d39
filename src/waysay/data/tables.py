"""The comma-separated files of a graph folder, as people and spreadsheets save them."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from waysay.errors import WaysayError
from waysay.files import reading, replacing

_SEPARATORS = {",": "commas", "\t": "tabs"}
_HEADER_WORDS = {
    "latitude": "lat",
    "longitude": "lon|lng",
    "yaw": "yaw|heading",
    "heading": "heading|angle|bearing",
    "panoid": "id|pano|node",
    "source": "source|start|from|src",
    "target": "target|end|to|dst",
}


def read_rows(
    path: Path, columns: Sequence[str], quoted: bool = True, separator: str = ","
) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells, without blank rows, `#` comments or a header that names `columns`."""
    # Strict, or a quote that is never closed would swallow the rest of the file.
    reader = csv.reader(
        _lines(path),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=quoted,
        strict=True,
    )
    first = True
    try:
        for cells in reader:
            if "".join(cells).lstrip()[:1] in ("", "#"):
                continue
            if len(cells) < len(columns):
                raise WaysayError(
                    f"{path} line {reader.line_num}: expected {', '.join(columns)} separated by "
                    f"{_SEPARATORS[separator]}, found {separator.join(cells)!r:.60}."
                )
            if not (first and _is_header(cells, columns)):
                yield reader.line_num, cells
            first = False
    except csv.Error as error:
        raise WaysayError(f"{path} line {reader.line_num}: {error}. Check the quotes.") from None


def _lines(path: Path) -> Iterator[str]:
    """One at a time, since the links of a large graph take hundreds of megabytes as text."""
    with reading(path) as file:
        yield from file


def _is_header(cells: list[str], columns: Sequence[str]) -> bool:
    return all(
        re.fullmatch(rf"[a-z_ ]*({_HEADER_WORDS.get(column, column)})[a-z_ ]*", cell.lower())
        for cell, column in zip(cells, columns, strict=False)
    )


def number(cell: str, column: str, path: Path, line: int, bound: float = 1e6) -> float:
    """The cell as a number from `-bound` to `bound`."""
    try:
        value = float(cell)
    except ValueError:
        value = math.nan
    if not -bound <= value <= bound:
        raise WaysayError(
            f"{path} line {line}: the {column} {cell!r:.40} is not a number "
            f"from {-bound:.0f} to {bound:.0f}."
        )
    return value


def words(cell: str) -> str:
    """Text with composed accents and single plain spaces, so that equal names compare equal."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
