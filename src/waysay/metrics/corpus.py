"""Hypotheses beside their references, as the flat arrays that the text metrics count over."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from waysay.arrays import Floats, Ints
from waysay.errors import WaysayError

Tokens = Sequence[Sequence[str]]
"""The tokens of each line of one file."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """Each example's hypothesis and then its references, with all the examples end to end."""

    symbols: Ints
    lengths: Ints
    """(examples, 1 + references)"""
    words: Sequence[str] = ()
    """What each symbol stands for, unless it is a code point."""

    @classmethod
    def of_tokens(cls, files: Sequence[Tokens]) -> "Corpus":
        """`files` holds the hypotheses and then each set of references."""
        texts = list(chain.from_iterable(zip(*files, strict=True)))
        ids: dict[str, int] = defaultdict(count().__next__)
        symbols = np.fromiter(map(ids.__getitem__, chain.from_iterable(texts)), dtype=np.int64)
        return cls(symbols, _lengths(texts, len(files)), list(ids))

    @classmethod
    def of_characters(cls, files: Sequence[Sequence[str]]) -> "Corpus":
        """The same for characters, without white space."""
        texts = ["".join(text.split()) for row in zip(*files, strict=True) for text in row]
        symbols = np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<i4")
        return cls(symbols, _lengths(texts, len(files)))

    @property
    def starts(self) -> Ints:
        """Where each text begins in `symbols`, in the shape of `lengths`."""
        return self.lengths.cumsum().reshape(self.lengths.shape) - self.lengths


def as_files(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """The hypotheses, then each one's first reference, then each one's second, and so on.

    A hypothesis with fewer references than the others repeats its last, which changes no score.
    """
    if isinstance(hypotheses, str) or not hypotheses:
        raise WaysayError(f"The hypotheses are {hypotheses!r:.40}. Give a list of sentences.")
    if len(references) != len(hypotheses):
        raise WaysayError(
            f"There are {len(hypotheses)} hypotheses but {len(references)} lists of references. "
            "Give one list for each hypothesis, not one for each file of references."
        )
    for number, own in enumerate(references, start=1):
        if isinstance(own, str) or not own:
            raise WaysayError(
                f"Hypothesis {number} has the references {own!r:.40}. Give a list of sentences."
            )
    most = max(map(len, references))
    return [hypotheses, *([own[min(k, len(own) - 1)] for own in references] for k in range(most))]


def best_reference(rows: Floats, scores: Floats) -> Floats:
    """From (examples, references, k), each example's row for the first of its best references."""
    return rows[np.arange(len(rows)), np.nan_to_num(scores).argmax(axis=1)]


def _lengths(texts: Sequence[Sequence[str]], files: int) -> Ints:
    return np.fromiter(map(len, texts), dtype=np.int64).reshape(-1, files)
