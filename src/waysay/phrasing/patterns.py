"""A notation for sets of wordings, to draw one at random or to walk through word by word.

`go (straight|ahead|) .` is three sentences. An alternative that begins with `~` is loose: it may
be vague or untrue. People say such things, so the follower practises on them. The writer does not.
One that begins with `3*` is drawn three times as often.
"""

import random
import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain

_MARK = re.compile(r"[()|]")

Wording = tuple[str, ...]
"""Words, and choices that are still in their brackets."""


@lru_cache(2**14)
def _alternatives(choice: str) -> tuple[Wording, ...]:
    """Those of the outermost brackets. Inner ones are opened only if a wording reaches them."""
    options: list[list[str]] = [[]]
    depth, start = 0, 1
    for mark in _MARK.finditer(choice, 1):
        if not depth:
            options[-1] += choice[start : mark.start()].replace("~", "~ ").split()
            options += [[]] if mark[0] == "|" else []
            start = mark.start() + (mark[0] == "|")
        depth += {"(": 1, ")": -1, "|": 0}[mark[0]]
        if not depth and mark[0] == ")":
            options[-1].append(choice[start : mark.end()])
            start = mark.end()
    weighted = ((int(o[0][:-1]), o[1:]) if o and o[0][-1] == "*" else (1, o) for o in options)
    return tuple(chain.from_iterable([tuple(option)] * times for times, option in weighted))


def draw(pattern: str, chance: random.Random) -> list[str]:
    """Any wording, loose ones included."""
    words, pending = [], [f"({pattern})"]
    while pending:
        if (item := pending.pop())[0] == "(":
            pending += chance.choice(_alternatives(item))[::-1]
        elif item != "~":
            words.append(item)
    return words


class Progress:
    """A point part of the way through the strict wordings of a pattern."""

    def __init__(self, remainders: list[Wording]) -> None:
        self.is_finished = False
        self._after: dict[str, list[Wording]] = {}
        self._reached: dict[str, Progress] = {}
        while remainders:
            if not (remainder := remainders.pop()):
                self.is_finished = True
            elif remainder[0][0] == "(":
                remainders += (each + remainder[1:] for each in set(_alternatives(remainder[0])))
            elif remainder[0] != "~":
                self._after.setdefault(remainder[0], []).append(remainder[1:])
        self.words = tuple(sorted(self._after))
        """Those that may come next."""

    def after(self, word: str) -> "Progress":
        if word not in self._reached:
            self._reached[word] = Progress(list(self._after[word]))
        return self._reached[word]


@lru_cache(2**11)
def begin(pattern: str) -> Progress:
    return Progress([(f"({pattern})",)])


def spelt_out(words: list[str], slots: Mapping[str, str]) -> str:
    """Sentences, with capitals, and with each slot such as `@corner` filled in."""
    text, opens = "", True
    for word in words:
        said = slots.get(word, word)
        # A name keeps its own spelling, as "iHop" does.
        if opens and (word not in slots or said.startswith("the ")):
            said = said[0].upper() + said[1:]
        text += said if word in ".," else f" {said}"
        opens = word == "."
    return text.lstrip()
