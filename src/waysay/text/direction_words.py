"""The words of directions, and the keys by which they match the words of a place's name."""

import re
import unicodedata
import zlib
from functools import lru_cache

WORD = re.compile(r"\d+/\d+|\w+(?:['\u2019]\w+)*|[.,;]")
CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
ORDINALS = (  # noqa: SIM905
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
).split()
_SPELLINGS = {"metres": "meters", "m": "meters", "1/2": "half", "centre": "center"}
_NOT_IN_NAMES = frozenset(
    "a an and at by for in left of on right the to with you your stop go turn is street st "  # noqa: SIM905
    "avenue ave road rd".split()
)
_KEY_LETTERS = 6
_OPPOSITES = {"left": "right", "right": "left", "east": "west", "west": "east"}
_SIDED = re.compile(
    r"(?<![a-z])(?:left|right(?!\s+(?:after|before|in\s+front|next\s+to|past|there|here|away)\b)"
    r"|(?<=turn\s)right|(?<=\sa\s)right|(?<=your\s)right|(?<=the\s)right)"
    r"|(?:east|west)(?![a-z])(?!\s+(?-i:[A-Z0-9]))(?<!\wleast)(?<!\bleast)",
    re.IGNORECASE,
)


def composed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


@lru_cache(2**16)
def plain_form(word: str) -> str:
    """One spelling for "3" and "Three", or for "3rd" and "third"."""
    word = word.lower().replace("\u2019", "'")
    if number := re.fullmatch(r"(\d\d?)(st|nd|rd|th)?", word):
        names = ORDINALS if number[2] else CARDINALS
        return names[int(number[1])] if int(number[1]) < len(names) else word
    return _SPELLINGS.get(word, word)


@lru_cache(2**16)
def match_key(word: str) -> int:
    """The same for "Café", "cafes" and "cafe's", or "Murray" and "Muray". 0 matches nothing."""
    word = plain_form(word)
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word)))
    if not letters or word in _NOT_IN_NAMES or word in CARDINALS or word in ORDINALS[:5]:
        return 0
    stem = re.sub(r"(\D)\1", r"\1", letters).removesuffix("s")[:_KEY_LETTERS]
    return 1 + zlib.crc32(stem.encode(errors="replace")) % (2**31 - 2)


def match_keys(name: str) -> list[int]:
    return list(dict.fromkeys(filter(None, map(match_key, WORD.findall(composed(name))))))


def mirrored(text: str) -> str:
    """The directions for the mirror image of their route. "Right after the bank" stays."""
    return _SIDED.sub(lambda match: _OPPOSITES[match[0].lower()], text)
