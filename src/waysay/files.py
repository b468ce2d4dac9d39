"""Reading text, and writing so that a kill or a full disk never harms what was there."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO, TextIO

from waysay.errors import WaysayError

PathLike = str | os.PathLike[str]
STANDARD_INPUT = Path("-")


def name_of(path: PathLike) -> str:
    """What messages call an input."""
    return "standard input" if Path(path) == STANDARD_INPUT else str(path)


def open_input(path: PathLike) -> BinaryIO:
    """A file's bytes, or those of standard input for `-`."""
    if Path(path) != STANDARD_INPUT:
        return Path(path).open("rb")
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise WaysayError("Several processes cannot share standard input. Give a file.")
    if sys.stdin is None or sys.stdin.closed:
        raise WaysayError("Standard input is closed or already read. Give '-' for one file only.")
    return sys.stdin.buffer


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with any byte-order mark removed and line ends as `\\n`."""
    with reading(path) as file:
        return file.read()


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    try:
        with TextIOWrapper(open_input(path), encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        where = name_of(path) + _undecodable_line(path)
        raise WaysayError(f"{where}: not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise WaysayError(f"{name_of(path)}: {error.strerror}.") from None


def _undecodable_line(path: Path) -> str:
    try:
        # A pipe cannot be read again.
        if path != STANDARD_INPUT and path.is_file():
            path.read_bytes().decode()
    except UnicodeDecodeError as error:
        return f" line {len(error.object[: error.start + 1].splitlines())}"
    return ""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch name for a file or folder, and rename it to `path` once it is whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        yield scratch
        if scratch.is_file():
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        remove(scratch)


@contextmanager
def holding(lock: Path, refusal: str) -> Iterator[None]:
    """Hold a lock file, or raise `refusal` at once if another process does."""
    from filelock import FileLock, Timeout  # Slow to import, and most commands lock nothing.

    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise WaysayError(refusal) from None
    with held:
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands out of a folder, and clear it of what killed ones left half written."""
    folder.mkdir(parents=True, exist_ok=True)
    with holding(folder / ".lock", f"Another command is working in {folder} right now."):
        for leftover in list(folder.glob("**/.*.partial")):
            remove(leftover)
        yield


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)


def check_unused(path: Path) -> None:
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise WaysayError(f"{path} already exists and is not empty. Choose another folder.")
    # The finished folder is renamed into place, which neither of these survives.
    if path.resolve() == Path.cwd() or path.is_mount():
        raise WaysayError(f"{path} is the current folder or a mount. Name a new folder inside it.")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which appears at `path` whole or not at all."""
    check_unused(path)
    with replacing(path) as scratch:
        scratch.mkdir()
        yield scratch


def write_lines(path: Path, lines: Iterable[str]) -> None:
    # A pipe or a device, such as /dev/null, is written to and never replaced.
    target = nullcontext(path) if path.exists() and not path.is_file() else replacing(path)
    with target as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
