"""Which of a city's places a text names. Where in doubt, it finds no name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from waysay.records import KIND_TAGS, Place
from waysay.text.tagging import is_ordinary

Name = tuple[str, ...]
"""Words without case, accents, apostrophes or a final s, so that "Joe's" and "joes" are one."""

_WORD = re.compile(r"\w+(?:(?: ?['\u2019] ?s\b)|['\u2019]\w+)*|&")
_NAME_TAGS = ("name", "alt_name", "short_name", "brand")

_CHAIN_BRANCHES = 3
_STREETS = "street st avenue ave av road rd boulevard blvd lane drive dr place pl way"
_EVERYDAY = f"""
    {_STREETS} a an the and or of at on in to by for from with up down over under out off it its
    is be you your this that there here then now just go walk head turn take make pass cross
    stop end start continue follow left right straight ahead forward past next last first second
    third fourth one two three four five half middle front back side corner block light
    intersection step north south east west new old big small little long high red green blue
    white black yellow park square plaza garden playground market store shop church temple
    school bank hotel cafe bar restaurant deli grocery building house center station entrance
    bike bus food coffee pizza wine liquor bagel gym office post fire police department public
    lot garage bridge tunnel area subway courtyard
"""


class Mention(NamedTuple):
    name: Name
    text: str


def name_of(text: str) -> Name:
    words = tuple(map(_key, _WORD.findall(unicodedata.normalize("NFC", text))))
    return words[1:] if words[:1] == ("the",) else words


def names_of(place: Place) -> set[Name]:
    return {name_of(place.tags[tag]) for tag in _NAME_TAGS if tag in place.tags} - {()}


class Gazetteer:
    def __init__(self, places: Sequence[Place], street_names: Sequence[str] = ()) -> None:
        kinds = {place.tags.get(tag, "") for place in places for tag in KIND_TAGS}
        self._generic = set(name_of(" ".join([_EVERYDAY, *kinds]).replace("_", " ")))
        self._street_words = set(name_of(_STREETS))
        self._branches: dict[Name, int] = defaultdict(int)
        for place in places:
            self._branches[name_of(place.name)] += 1
        # Streets are matched too, so that "Union Square East" is not taken for "Union Square".
        self._streets = set(map(name_of, set(street_names)))
        self._names = {*self._branches, *self._streets}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for name in filter(None, self._names):
            self._lengths[name[0]].add(len(name))

    def is_generic(self, words: Name) -> bool:
        """Whether anyone might say these words of any street, as in "the corner deli"."""
        return all(word in self._generic or word[0].isdigit() or len(word) < 2 for word in words)

    def mentions(self, text: str) -> Iterator[Mention]:
        """The longest name at each point, from left to right."""
        text = unicodedata.normalize("NFC", text)
        words = list(_WORD.finditer(text))
        keys, at = tuple(_key(word[0]) for word in words), 0
        while at < len(words):
            ends = (at + length for length in self._lengths.get(keys[at], ()))
            fitting = (
                end
                for end in ends
                if end <= len(keys)
                and keys[at:end] in self._names
                and not _crosses_a_sentence(text, words[at:end])
            )
            end = max(fitting, default=at)
            if end > at and self._is_a_place(text, words, at, end):
                yield Mention(keys[at:end], text[words[at].start() : words[end - 1].end()])
            at = max(end, at + 1)

    def _is_a_place(self, text: str, words: list[re.Match[str]], at: int, end: int) -> bool:
        name = tuple(_key(word[0]) for word in words[at:end])
        before = _neighbour(text, words, at - 1, at) if at else None
        after = _neighbour(text, words, end, end) if end < len(words) else None
        last_words = {name[-1], _key(after[0]) if after else ""}
        if name in self._streets or last_words & self._street_words:
            return False
        # "Chatham" in "Chatham Green Suites" is part of a name that the map does not have.
        for word in filter(None, (before, after)):
            if _is_capitalised(text, word) and not self.is_generic((_key(word[0]),)):
                return False

        is_chain = self._branches[name] >= _CHAIN_BRANCHES
        is_capitalised = _is_capitalised(text, words[at])
        if self.is_generic(name):
            # "Subway", but not "subway", "Subway entrance" or "Park".
            return is_chain and is_capitalised and not last_words & {"entrance", "station"}
        return len(name) > 1 or is_chain or is_capitalised or not is_ordinary(words[at][0].lower())


@lru_cache(2**16)
def _key(word: str) -> str:
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word).casefold()))
    return "and" if word == "&" else letters.rstrip("s") or letters or word


def _neighbour(text: str, words: list[re.Match[str]], at: int, gap: int) -> re.Match[str] | None:
    """Word `at`, if only a space or a hyphen lies before word `gap`."""
    return words[at] if text[words[gap - 1].end() : words[gap].start()] in (" ", "-") else None


def _is_capitalised(text: str, word: re.Match[str]) -> bool:
    """By choice: not at the start of a sentence, nor in a text that is all capitals."""
    opens = text[max(0, word.start() - 4) : word.start()].rstrip()[-1:] in ("", ".", "!", "?")
    return word[0][0].isupper() and not opens and not text.isupper()


def _crosses_a_sentence(text: str, words: list[re.Match[str]]) -> bool:
    """A stop after a short word, as in "St. Paul's", ends no sentence."""
    return any(len(w[0]) > 3 and text[w.end() : w.end() + 2].strip() == "." for w in words[:-1])
