"""Corpus BLEU (Papineni et al. 2002)."""

from collections.abc import Sequence

import numpy as np

from waysay.arrays import Floats
from waysay.metrics.measure import Measure
from waysay.metrics.ngrams import ngram_counts
from waysay.text.moses import moses_tokens

ORDERS = 4


def bleu(hypotheses: Sequence[str], references: Sequence[Sequence[str]], lang: str) -> Measure:
    """BLEU by Multi30K's protocol, from raw text. Each hypothesis has a list of references."""
    texts = [
        moses_tokens(text, lang)
        for hypothesis, own in zip(hypotheses, references, strict=True)
        for text in (hypothesis, *own)
    ]
    ids: dict[str, int] = {}
    symbols = np.array([ids.setdefault(t, len(ids)) for text in texts for t in text], dtype=int)
    lengths = np.array([len(text) for text in texts]).reshape(len(hypotheses), -1)
    matched = [
        np.bincount(example, np.minimum(counts[:, 0], counts[:, 1:].max(axis=1)), len(lengths))
        for example, counts in ngram_counts(symbols, lengths, ORDERS)
    ]
    proposed = np.maximum(lengths[:, :1] - np.arange(ORDERS), 0)
    shortest_first = np.sort(lengths[:, 1:], axis=1)
    closest = np.abs(shortest_first - lengths[:, :1]).argmin(axis=1)
    wanted = shortest_first[np.arange(len(lengths)), closest]
    rows = np.column_stack([*matched, proposed, wanted]).astype(float)
    return Measure("BLEU", f"protocol:multi30k|lang:{lang}", rows, _reduce)


def _reduce(totals: Floats) -> Floats:
    matched, proposed, wanted = totals[..., :ORDERS], totals[..., ORDERS:-1], totals[..., -1]
    precision = (matched / np.maximum(proposed, 1)).prod(axis=-1) ** (1 / ORDERS)
    return 100 * precision * np.exp(np.minimum(0, 1 - wanted / np.maximum(proposed[..., 0], 1)))
