"""Directions as the follower reads them: a row of small numbers for each word."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import IntEnum
from itertools import accumulate

import numpy as np
from tokenizers import Tokenizer

from waysay.arrays import Ints
from waysay.text.direction_words import WORD, composed, match_key, plain_form
from waysay.text.guidance import guidance_in
from waysay.text.sentences import split_sentences
from waysay.text.words import END, UNKNOWN, tokenizer_of


class Column(IntEnum):
    WORD = 0
    KEY = 1
    SENTENCE = 2
    TURNS_BEFORE = 3
    TURNS_AFTER = 4
    IS_CAPITALISED = 5


def vocabulary(texts: Iterable[str], min_count: int, inherited: Tokenizer | None) -> Tokenizer:
    """Words that are mostly capitalised are names. They stay unknown, like another city's."""
    common, named = Counter[str](), Counter[str]()
    for text in texts:
        words = WORD.findall(composed(text))
        for before, word in zip([".", *words], words, strict=False):
            (named if word[0].isupper() and before != "." else common)[plain_form(word)] += 1
    kept = Counter({word: count for word, count in common.items() if 5 * count > named[word]})
    return tokenizer_of(kept, min_count, inherited)


def read(text: str, numbers: Mapping[str, int]) -> Ints:
    """(words + 1, columns). The last row is the end marker, so there is always one."""
    sentences = [composed(sentence) for sentence in split_sentences(text)]
    text = "".join(sentences)
    found = list(WORD.finditer(text))
    words, starts = [match[0] for match in found], [*(match.start() for match in found), len(text)]
    turns = [each.end for each in guidance_in(text) if each.manner != "bend"]
    sentence = np.searchsorted([*accumulate(map(len, sentences[:-1]))], starts, side="right")
    turns_before = np.searchsorted(turns, starts, side="right")
    columns = [
        [*(numbers.get(plain_form(word), UNKNOWN) for word in words), END],
        [*map(match_key, words), 0],
        sentence,
        turns_before,
        len(turns) - turns_before,
        [*(w[0].isupper() and b != "." for b, w in zip([".", *words], words, strict=False)), 0],
    ]
    return np.array(columns, dtype=np.int64).T
