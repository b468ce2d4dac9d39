"""CIDEr-D (Vedantam et al. 2015) as the COCO caption scorer computes it, times 100."""

from collections.abc import Iterator

import numpy as np

from waysay.arrays import Ints
from waysay.metrics.corpus import Corpus, Tokens
from waysay.metrics.measure import Measure, mean_of

ORDERS = 4
SIGMA = 6


def cider_d(files: list[Tokens], protocol: str) -> Measure:
    """From the hypotheses' words and then each set of references'. A perfect score is 1,000."""
    corpus = Corpus.of_tokens(files)
    examples, texts = corpus.lengths.shape
    cosines, has_weights = np.zeros((examples, texts)), False
    for gram, text, count in _ngram_counts(corpus):
        example, is_reference = text // texts, text % texts > 0
        # Entries come sorted, so those of one n-gram in one example are a run, hypothesis first.
        opens = np.diff(gram * examples + example, prepend=-1) > 0
        first = np.flatnonzero(opens)[opens.cumsum() - 1]
        is_first_reference = is_reference & (opens | ~np.roll(is_reference, 1))
        documents = np.bincount(gram, is_first_reference)
        weight = count * np.log(examples / np.maximum(documents, 1))[gram]
        has_weights |= bool(weight[is_reference].any())

        proposed = np.where(is_reference[first], 0, weight[first])
        shared = np.bincount(text, np.minimum(proposed, weight) * weight, cosines.size)
        norms = np.sqrt(np.bincount(text, weight**2, cosines.size)).reshape(cosines.shape)
        cosines += shared.reshape(cosines.shape) / np.maximum(norms[:, :1] * norms, 1e-300)

    # COCO's scorer takes a text's length to be its number of bigrams.
    lengths = np.maximum(corpus.lengths - 1, 0)
    penalty = np.exp(-((lengths - lengths[:, :1]) ** 2) / (2 * SIGMA**2))
    score = 1000 * (cosines * penalty)[:, 1:].mean(axis=1) / ORDERS
    signature = f"{protocol}|idf:references|sigma:{SIGMA}|refs:{texts - 1}"
    # An n-gram that every example's references have weighs nothing, so one pair has no score.
    return mean_of("CIDEr-D", signature, score, np.full(examples, float(has_weights)))


def _ngram_counts(corpus: Corpus) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For each order: n-grams, the texts that have them, and how often; sorted in that order."""
    sizes = corpus.lengths.ravel()
    # Numbered alphabetically, so that the order of the lines cannot change how a sum rounds.
    rank = np.argsort(np.argsort(np.array(corpus.words, dtype=object)))
    symbols, ends = rank[corpus.symbols], np.repeat(sizes.cumsum(), sizes)
    at, text = np.arange(len(symbols)), np.repeat(np.arange(len(sizes)), sizes)
    gram = np.zeros_like(at)
    for _ in range(ORDERS):
        if not len(at):
            return
        gram = np.unique(gram * len(rank) + symbols[at], return_inverse=True)[1]
        entries, count = np.unique(gram * len(sizes) + text, return_counts=True)
        yield entries // len(sizes), entries % len(sizes), count
        alive = at + 1 < ends
        at, ends, text, gram = at[alive] + 1, ends[alive], text[alive], gram[alive]
