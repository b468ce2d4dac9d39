"""Files of JSON objects, whether one a line, indented, or inside one array."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from waysay.errors import WaysayError
from waysay.files import name_of, reading

_NOT_A_SEPARATOR = re.compile(r"[^\s,\ufeff]")
_CHARACTERS_AT_ONCE = 2**20
MAX_OBJECT_CHARACTERS = 2**24


def read_objects(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object, with the file and line where it starts. Little more than one is held at once."""
    name = name_of(path)
    with reading(path) as file:
        window, decoder = _Window(file), json.JSONDecoder(strict=False)
        if is_array := window.peek() == "[":
            window.move_to(window.at + 1)
        while (mark := window.peek()) and not (is_array and mark == "]"):
            where = f"{name} line {window.line}"
            try:
                value, end = decoder.raw_decode(window.text, window.at)
            except json.JSONDecodeError as error:
                line = window.line + window.text.count("\n", window.at, error.pos)
                is_too_long = len(window.text) - window.at > MAX_OBJECT_CHARACTERS
                if not is_too_long and window.widen():
                    continue
                problem = f"not valid JSON ({error.msg}: line {line} column {error.colno})."
                if is_too_long:
                    problem += f" An object may have at most {MAX_OBJECT_CHARACTERS:,} characters."
                elif is_array and not window.text.rstrip().endswith("]"):
                    break
                raise WaysayError(f"{where}: {problem}") from None
            except (RecursionError, ValueError):
                raise WaysayError(
                    f"{where}: a value is nested too deeply or is too long."
                ) from None
            if not isinstance(value, dict):
                raise WaysayError(f"{where}: expected a JSON object, found {value!r:.40}.")
            yield where, {key.strip().lower(): item for key, item in value.items()}
            window.move_to(end)
        if is_array:
            window.move_to(window.at + 1)
            if mark != "]":
                raise WaysayError(f"{name}: the JSON array is never closed. Is the file cut short?")
            if window.peek():
                raise WaysayError(f"{name} line {window.line}: there is more after the JSON array.")


class _Window:
    """The part of a file that has been read and not yet used."""

    def __init__(self, file: TextIO) -> None:
        self._file, self.text, self.at, self.line = file, "", 0, 1

    def widen(self) -> bool:
        """Drop what is used and read as much again as is left. False at the end of the file."""
        more = self._file.read(max(_CHARACTERS_AT_ONCE, len(self.text) - self.at))
        self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def move_to(self, at: int) -> None:
        self.line, self.at = self.line + self.text.count("\n", self.at, at), at

    def peek(self) -> str:
        """The next character that is not a separator, or none at the end."""
        while not (found := _NOT_A_SEPARATOR.search(self.text, self.at)):
            self.move_to(len(self.text))
            if not self.widen():
                return ""
        self.move_to(found.start())
        return found[0]
