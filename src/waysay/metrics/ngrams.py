"""Clipped n-gram matches, counted for many sentences at once: the statistics of BLEU and chrF."""

import numpy as np

from waysay.arrays import Floats, Ints
from waysay.metrics.corpus import Corpus

_BLOCK = 256
"""Examples counted together: few enough that the sorts stay in the processor's cache."""


def ngram_totals(lengths: Ints, orders: int) -> Ints:
    """How many n-grams a text of each length has, on a new last axis."""
    return np.maximum(lengths[..., None] - np.arange(orders), 0)


def ngram_matches(corpus: Corpus, orders: int, pooled: bool) -> Floats:
    """(examples, references, orders): the hypothesis's n-grams that each reference has too.

    `pooled` merges the references into one that has each n-gram as often as any of them does.
    """
    cuts = np.arange(_BLOCK, len(corpus.lengths), _BLOCK)
    symbols, lengths = (
        np.split(corpus.symbols, corpus.starts[cuts, 0]),
        np.split(corpus.lengths, cuts),
    )
    blocks = zip(symbols, lengths, strict=True)
    return np.concatenate([_matches(*block, orders, pooled) for block in blocks])


def _matches(symbols: Ints, lengths: Ints, orders: int, pooled: bool) -> Floats:
    examples, texts = lengths.shape
    sizes, alphabet = lengths.ravel(), int(symbols.max(initial=0)) + 1
    at, ends = np.arange(len(symbols)), np.repeat(sizes.cumsum(), sizes)
    # An n-gram is named by its (n-1)-gram and its last symbol, and the empty one by its example.
    gram, text = np.divmod(np.repeat(np.arange(len(sizes)), sizes), texts)
    example = np.arange(examples)
    matches = np.zeros((examples, 1 if pooled else texts - 1, orders))
    for order in range(orders):
        names, gram = np.unique(gram * alphabet + symbols[at], return_inverse=True)
        example = example[names // alphabet]
        counts = np.bincount(text * len(names) + gram, minlength=texts * len(names))
        counts = counts.reshape(texts, -1)
        clipped = np.minimum(counts[0], counts[1:].max(0, keepdims=True) if pooled else counts[1:])
        for reference, shared in enumerate(clipped):
            matches[:, reference, order] = np.bincount(example, shared, examples)
        # Only an n-gram that both sides have can begin a longer match.
        alive = np.flatnonzero(clipped.any(axis=0)[gram] & (at + 1 < ends))
        at, ends, text, gram = at[alive] + 1, ends[alive], text[alive], gram[alive]
    return matches
