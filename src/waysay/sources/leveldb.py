"""Reading a LevelDB without writing to it, locking it or copying its tables.

LevelDB has no read-only mode: opening a database locks it and rewrites its bookkeeping. So we open
a scratch folder that holds copies of the small bookkeeping files and links to the large tables.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from waysay.errors import WaysayError, examples

_TABLE_SUFFIXES = (".ldb", ".sst")
_OPEN_TABLES = 100
"""Each open table is mapped into memory."""
_BLOCKED_NAMES = 16


def is_leveldb(folder: Path) -> bool:
    return (folder / "CURRENT").is_file() and any(folder.glob("MANIFEST-*"))


@contextmanager
def read_only(folder: Path) -> Iterator[Callable[[bytes], bytes | None]]:
    """Yield a function from a key to its value, or to None if there is no such key."""
    if not is_leveldb(folder):
        raise WaysayError(f"{folder} is not a LevelDB database: {_what_is_there(folder)}")
    import plyvel

    with TemporaryDirectory(prefix="waysay-leveldb-") as name:
        scratch = Path(name)
        tables = [file for file in folder.resolve().iterdir() if file.suffix in _TABLE_SUFFIXES]
        for file in (folder / "CURRENT", *folder.glob("MANIFEST-*"), *folder.glob("*.log")):
            shutil.copyfile(file, scratch / file.name)
        # Opening only checks the tables' names, and may write a new table over one that a crash
        # left behind. Through a link that would reach the original, so links come afterwards.
        for table in tables:
            (scratch / table.name).touch()

        @contextmanager
        def explained() -> Iterator[None]:
            try:
                yield
            except plyvel.Error as error:
                (reason,) = error.args
                reason = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
                raise WaysayError(
                    f"{folder}: {reason.replace(name, str(folder))}. Is the copy complete?"
                ) from None

        with explained():
            # Otherwise LevelDB drops the damaged part of a log, and says nothing.
            database = plyvel.DB(name, paranoid_checks=True, max_open_files=_OPEN_TABLES)

        def get(key: bytes) -> bytes | None:
            with explained():
                return database.get(key, verify_checksums=True, fill_cache=False)

        with database:
            _stop_compaction(scratch)
            for table in tables:
                stand_in = scratch / table.name
                if stand_in.is_file() and not stand_in.stat().st_size:
                    stand_in.unlink()
                    stand_in.symlink_to(table)
            yield get


def _stop_compaction(scratch: Path) -> None:
    """Reads alone make LevelDB rewrite its tables, which would copy them all to the scratch folder.

    It has no switch for that, but gives up for good, and goes on serving reads, once it cannot
    create a table. Files are numbered in order, so we take the next names for folders.
    """
    newest = max(int(file.stem) for file in scratch.glob("[0-9]*.log") if file.stem.isdecimal())
    for number in range(newest + 1, newest + 1 + _BLOCKED_NAMES):
        with suppress(FileExistsError):
            (scratch / f"{number:06}.ldb").mkdir()


def _what_is_there(folder: Path) -> str:
    if not folder.is_dir():
        return "it is not a folder. Give the folder that holds CURRENT and the .ldb files."
    found = examples(sorted(file.name for file in folder.iterdir())) or "nothing"
    missing = " and ".join(name for name in ("CURRENT", "MANIFEST-*") if not any(folder.glob(name)))
    inside = sorted(str(child) for child in folder.iterdir() if is_leveldb(child))
    advice = f"Did you mean {inside[0]}?" if inside else "Give the folder with the .ldb files."
    return f"it holds {found}, and lacks {missing}. {advice}"
