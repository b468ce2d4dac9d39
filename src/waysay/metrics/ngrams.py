"""Clipped n-gram matches for a whole corpus at once: what BLEU and chrF both count."""

from collections.abc import Iterator

import numpy as np

from waysay.arrays import Ints


def ngram_counts(symbols: Ints, lengths: Ints, orders: int) -> Iterator[tuple[Ints, Ints]]:
    """For n = 1, 2, ...: each distinct n-gram's example, and its count in each of the texts.

    `lengths` is (examples, texts), and `symbols` holds all those texts end to end in that order.
    """
    texts = lengths.shape[1]
    sizes = lengths.ravel()
    owner = np.repeat(np.arange(len(sizes)), sizes)
    at, ends = np.arange(len(symbols)), np.repeat(sizes.cumsum(), sizes)
    # An n-gram is named by its (n-1)-gram and its last symbol, and the empty one by its example.
    prefix, example, alphabet = owner // texts, np.arange(len(lengths)), symbols.max(initial=0) + 1
    for _ in range(orders):
        keys, prefix = np.unique(prefix * alphabet + symbols[at], return_inverse=True)
        example = example[keys // alphabet]
        counts = np.bincount(prefix * texts + owner % texts, minlength=len(keys) * texts)
        yield example, counts.reshape(-1, texts)
        fits = at + 1 < ends
        at, ends, owner, prefix = at[fits] + 1, ends[fits], owner[fits], prefix[fits]
