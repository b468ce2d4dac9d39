"""chrF (Popović 2015) with sacreBLEU's defaults: six orders of characters, and a beta of 2."""

from collections.abc import Sequence

import numpy as np

from waysay.arrays import Floats
from waysay.metrics.corpus import Corpus, best_reference
from waysay.metrics.measure import Measure
from waysay.metrics.ngrams import ngram_matches, ngram_totals

ORDERS = 6
BETA = 2


def chrf(files: Sequence[Sequence[str]]) -> Measure:
    """From raw hypotheses and then each set of references. A line's best reference counts."""
    corpus = Corpus.of_characters(files)
    totals = ngram_totals(corpus.lengths, ORDERS)
    wanted = totals[:, 1:]
    # An order that is longer than the reference is not held against the hypothesis.
    proposed = totals[:, :1] * (wanted > 0)
    matched = ngram_matches(corpus, ORDERS, pooled=False)
    rows = np.concatenate([matched, proposed, wanted], axis=-1, dtype=np.float64)
    signature = f"protocol:sacrebleu|case:mixed|chars:{ORDERS}|beta:{BETA}|refs:{len(files) - 1}"
    return Measure("chrF", signature, best_reference(rows, _reduce(rows)), _reduce)


def _reduce(totals: Floats) -> Floats:
    matched, proposed, wanted = np.split(totals, 3, axis=-1)
    orders = np.maximum(np.count_nonzero(proposed, axis=-1), 1)
    precision = (matched / np.maximum(proposed, 1)).sum(axis=-1) / orders
    recall = (matched / np.maximum(wanted, 1)).sum(axis=-1) / orders
    score = (1 + BETA**2) * precision * recall / np.maximum(BETA**2 * precision + recall, 1e-300)
    return np.where(wanted[..., 0] > 0, 100 * score, np.nan)
