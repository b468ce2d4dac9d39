"""Which language a text is scored in."""

import re
from collections.abc import Sequence
from pathlib import Path

from waysay.errors import WaysayError
from waysay.files import PathLike

# Any other language needs `--lang`, since a suffix such as `.md` would pass for a code.
_CODES = "ca|cs|de|el|en|es|et|fi|fr|ga|hu|is|it|lt|lv|nl|pl|pt|ro|ru|sk|sl|sv"
_SUFFIX = re.compile(rf"\.({_CODES})(?=\.|$)")
_WITHOUT_SPACES = frozenset({"ja", "km", "lo", "my", "th", "zh"})


def language_of(references: Sequence[PathLike], lang: str | None) -> str:
    """`lang` if it is given, or else the suffix in a name such as `val.de` or `val.de.gz`."""
    if lang is None:
        return _from_names(references)
    code = re.fullmatch(r"([a-z]{2})(?:_[a-z]{2})?", lang.lower())
    if not code:
        raise WaysayError(f"--lang {lang}: give the references' two-letter code, such as de.")
    if code[1] in _WITHOUT_SPACES:
        raise WaysayError(
            f"--lang {lang}: these metrics need spaces between words. "
            "Use sacreBLEU with its tokeniser for that language."
        )
    return code[1]


def _from_names(references: Sequence[PathLike]) -> str:
    found = {code for file in references for code in _SUFFIX.findall(Path(file).name.lower())[-1:]}
    if len(found) != 1:
        raise WaysayError(
            f"{', '.join(map(str, references))}: the name does not give one language, as val.de "
            "would. Add --lang with a two-letter code, such as --lang de."
        )
    return found.pop()
