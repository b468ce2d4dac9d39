"""Files of JSON objects, whether one a line, indented, or inside one array."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from waysay.errors import WaysayError
from waysay.files import read_text

_BETWEEN_OBJECTS = re.compile(r"[\s,\ufeff]*")


def read_objects(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object, with the file and line where it starts."""
    text = read_text(path).rstrip()
    at, end = _skip(text, 0), len(text)
    if text.startswith("[", at):
        if not text.endswith("]"):
            raise WaysayError(f"{path}: the JSON array is never closed. Is the file cut short?")
        at, end = _skip(text, at + 1), end - 1
    decoder, line, counted = json.JSONDecoder(strict=False), 1, 0
    while at < end:
        line, counted = line + text.count("\n", counted, at), at
        where = f"{path} line {line}"
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise WaysayError(
                f"{where}: not valid JSON ({error.msg}: line {error.lineno} column {error.colno})."
            ) from None
        except (RecursionError, ValueError):
            raise WaysayError(f"{where}: a value is nested too deeply or is too long.") from None
        if not isinstance(value, dict):
            raise WaysayError(f"{where}: expected a JSON object, found {value!r:.40}.")
        yield where, {key.strip().lower(): item for key, item in value.items()}
        at = _skip(text, at)


def _skip(text: str, at: int) -> int:
    match = _BETWEEN_OBJECTS.match(text, at)
    return match.end() if match else at
