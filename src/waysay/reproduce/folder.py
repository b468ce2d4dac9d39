"""A pipeline's folder, which records what its results depend on so that they cannot mix."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from waysay.errors import WaysayError
from waysay.files import locked, read_text, write_lines
from waysay.training.task import fingerprint_of

_HASHED = ", hashed"


@contextmanager
def claimed(
    folder: Path, settings: Mapping[str, str | None], contents: Mapping[str, object]
) -> Iterator[None]:
    """Keep others out of the folder, and refuse one made with other settings or contents."""
    record = folder / "pipeline.json"
    now = {**settings, **{name + _HASHED: fingerprint_of(own) for name, own in contents.items()}}
    if not record.exists():
        if folder.is_file() or any(folder.glob("[!.]*")):
            raise WaysayError(f"{folder} holds other files. Choose another folder.")
        write_lines(record, [json.dumps(now, indent=2)])
    for name, before in json.loads(read_text(record)).items():
        if before != now.get(name):
            problem = (
                f"before a change to {name.removesuffix(_HASHED)}"
                if name.endswith(_HASHED)
                else f"with {name} = {before!r}, and not {now.get(name)!r}"
            )
            raise WaysayError(
                f"{folder} was made {problem}. Give the same again, or choose another folder."
            )
    with locked(folder):
        write_lines(record, [json.dumps(now, indent=2)])  # A test split may be new.
        yield
