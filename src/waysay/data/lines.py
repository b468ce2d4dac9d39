"""Plain text with one sentence a line, read so that parallel files stay paired."""

import gzip
import unicodedata
import zlib
from collections.abc import Iterator
from functools import partial
from io import BufferedIOBase
from typing import IO

from waysay.errors import WaysayError
from waysay.files import PathLike, name_of, open_input

MAX_LINE_BYTES = 2**20
"""A longer line is refused, so that a file without line ends cannot fill the memory."""


def read_lines(path: PathLike) -> list[str]:
    """Every line of a UTF-8 file, which is compressed if its name ends in `.gz`."""
    try:
        with open_input(path) as file:
            return list(iter_lines(file, name_of(path)))
    except OSError as error:
        raise WaysayError(f"{name_of(path)}: {error.strerror}.") from None


def iter_lines(file: IO[bytes] | BufferedIOBase, name: str) -> Iterator[str]:
    """Each line as soon as it has arrived, in composed form (NFC) and without its line end.

    Only `\\n` or `\\r\\n` ends a line, and blank lines are kept. `name` is for messages; if it ends
    in `.gz`, `file` holds compressed bytes.
    """
    if name.lower().endswith(".gz"):
        file = gzip.GzipFile(fileobj=file, mode="rb")
    read_line = partial(file.readline, MAX_LINE_BYTES + len(b"\r\n"))
    try:
        for number, raw in enumerate(iter(read_line, b""), start=1):
            yield _decode(raw, name, number)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise WaysayError(
            f"{name}: not a whole gzip file ({error}). Fetch it again, or drop .gz from the name "
            "if it is plain text."
        ) from None


def _decode(raw: bytes, name: str, number: int) -> str:
    raw = raw[:-2] if raw.endswith(b"\r\n") else raw.removesuffix(b"\n")
    if len(raw) > MAX_LINE_BYTES:
        raise WaysayError(
            f"{name} line {number}: longer than {MAX_LINE_BYTES:,} bytes. "
            "Put one sentence on each line."
        )
    try:
        line = raw.decode()
    except UnicodeDecodeError:
        raise WaysayError(
            f"{name} line {number}: not UTF-8 text. Save the file as UTF-8."
        ) from None
    if "\0" in line:
        raise WaysayError(
            f"{name} line {number}: holds a zero byte, as UTF-16 and binary files do. "
            "Save the file as UTF-8 text."
        )
    # Files joined with `cat` have a byte-order mark on later lines too.
    return unicodedata.normalize("NFC", line.removeprefix("\ufeff"))
