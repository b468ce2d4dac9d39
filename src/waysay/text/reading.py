"""Directions as the follower reads them: a row of small numbers for each word."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum
from itertools import accumulate

import numpy as np
from tokenizers import Tokenizer

from waysay.arrays import Ints
from waysay.text.direction_words import WORD, match_key, plain_form
from waysay.text.guidance import guidance_in
from waysay.text.sentences import split_sentences
from waysay.text.typed import metres_in, tidied
from waysay.text.words import END, UNKNOWN, tokenizer_of

_NEGATION = re.compile(r"\b(?:don['\u2019]?t|not|never)\s+", re.IGNORECASE)


class Column(IntEnum):
    WORD = 0
    KEY = 1
    SENTENCE = 2
    METRES = 3
    TURNS_BEFORE = 4
    TURNS_AFTER = 5
    IS_CAPITALISED = 6


def vocabulary(texts: Iterable[str], min_count: int, inherited: Tokenizer | None) -> Tokenizer:
    """Words that are mostly capitalised are names. They stay unknown, like another city's."""
    common, named = Counter[str](), Counter[str]()
    for text in texts:
        words = WORD.findall(tidied(text))
        for before, word in zip([".", *words], words, strict=False):
            (named if word[0].isupper() and before != "." else common)[_entry(word)] += 1
    kept = Counter({word: count for word, count in common.items() if 5 * count > named[word]})
    return tokenizer_of(kept, min_count, inherited)


def read(text: str, numbers: Mapping[str, int]) -> Ints:
    """(words + 1, columns). The last row is the end marker, so there is always one."""
    sentences = [tidied(sentence) for sentence in split_sentences(text)]
    text = "".join(sentences)
    found = list(WORD.finditer(text))
    words, starts = [match[0] for match in found], [*(match.start() for match in found), len(text)]
    forbidden = {match.end() for match in _NEGATION.finditer(text)}
    turns = [g.end for g in guidance_in(text) if g.manner != "bend" and g.start not in forbidden]
    sentence = np.searchsorted([*accumulate(map(len, sentences[:-1]))], starts, side="right")
    turns_before = np.searchsorted(turns, starts, side="right")
    columns = [
        [*(numbers.get(_entry(word), UNKNOWN) for word in words), END],
        [*map(match_key, words), 0],
        sentence,
        [*map(metres_in, words), 0],
        turns_before,
        len(turns) - turns_before,
        [*_are_names(words), 0],
    ]
    return np.array(columns, dtype=np.int64).T


def _entry(word: str) -> str:
    """All distances are one word. The walker compares their values with how far it has come."""
    return "<distance>" if metres_in(word) else plain_form(word)


def _are_names(words: list[str]) -> list[bool]:
    """Capitals mark no names in a text that has them on every word."""
    has_small = any(word[0].islower() and not metres_in(word) for word in words)
    pairs = zip([".", *words], words, strict=False)
    return [has_small and word[0].isupper() and before != "." for before, word in pairs]
