"""Directions as people type or paste them, brought to the one form that the follower learns."""

import re

from waysay.text.direction_words import composed

_METRES_IN = {
    "m|met(?:er|re)s?": 1,
    "km|kilomet(?:er|re)s?": 1000,
    "ft|feet|foot": 0.3048,
    "yds?|yards?": 0.9144,
    "mi|miles?": 1609.344,
}
_DISTANCE = re.compile(
    r"(?<![\w/.,])(\d{1,3}(?:,\d{3})(?!\d)|\d{0,5}[.,]\d{1,3}|\d{1,5})[ -]?"
    rf"(?:{'|'.join(f'({unit})' for unit in _METRES_IN)})(?![\w&])",
    re.IGNORECASE,
)
_TIDY_DISTANCE = re.compile(r"(\d{1,9})m")
_SENTENCE_END = re.compile(r"[!?]+|(?<=[\w)])[ \t]*\n(?=\s*[A-Z\d*\u2022-])")
_SIDE = re.compile(r"\b(?:l[eft]{3}|r[ight]{4}|(?<=turn )[lr](?!\S\w))\b", re.IGNORECASE)


def tidied(text: str) -> str:
    """With each distance as one word such as "140m", a full stop for "!" and after each line of a
    list, and "left" for "lfet" or "L"."""
    text = _DISTANCE.sub(_in_metres, composed(text))
    return _SIDE.sub(_side, _SENTENCE_END.sub(". ", text))


def metres_in(word: str) -> int:
    """Of a tidied word, or 0 if it is no distance."""
    return int(found[1]) if (found := _TIDY_DISTANCE.fullmatch(word)) else 0


def _in_metres(found: re.Match[str]) -> str:
    number = re.sub(r",(?=\d{3})", "", found[1]).replace(",", ".")
    unit = [*_METRES_IN.values()][(found.lastindex or 2) - 2]
    return f"{round(float(number) * unit)}m"


def _side(found: re.Match[str]) -> str:
    typed = found[0].lower()
    side = "left" if typed[0] == "l" else "right"
    return side if typed != side and (len(typed) == 1 or set(typed) == set(side)) else found[0]
