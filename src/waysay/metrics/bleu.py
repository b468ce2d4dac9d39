"""Corpus BLEU (Papineni et al. 2002), by Multi30K's protocol and by sacreBLEU's (Post 2018)."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from waysay.arrays import Floats
from waysay.metrics.corpus import Corpus, as_files
from waysay.metrics.measure import Measure
from waysay.metrics.ngrams import ngram_matches, ngram_totals
from waysay.text.moses import corpus_tokens

ORDERS = 4


def bleu(hypotheses: Sequence[str], references: Sequence[Sequence[str]], lang: str) -> Measure:
    """BLEU by Multi30K's protocol. Each hypothesis has its own list of references."""
    files = [corpus_tokens(lines, lang) for lines in as_files(hypotheses, references)]
    return multi30k_bleu(Corpus.of_tokens(files), lang)


def multi30k_bleu(corpus: Corpus, lang: str) -> Measure:
    return _measure("BLEU", f"protocol:multi30k|lang:{lang}|case:lc|tok:moses", corpus)


def sacre_bleu(files: Sequence[Sequence[str]]) -> Measure:
    """sacreBLEU's default BLEU, from raw hypotheses and then each set of references."""
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    tokenise = Tokenizer13a()
    # Only the rule for a hyphen before a line break reaches across a space. After that one, each
    # distinct word is split once.
    joined = [[line.rstrip().replace("-\n", "") for line in file] for file in files]
    split = cache(lambda word: word if word.isalnum() else tokenise(word))
    tokens = [[" ".join(map(split, line.split())).split() for line in file] for file in joined]
    return _measure("sacreBLEU", "protocol:sacrebleu|case:mixed|tok:13a", Corpus.of_tokens(tokens))


def _measure(name: str, protocol: str, corpus: Corpus) -> Measure:
    length, references = corpus.lengths[:, 0], np.sort(corpus.lengths[:, 1:], axis=1)
    # Sorted, so that the shorter of two equally close references wins.
    closest = np.abs(references - length[:, None]).argmin(axis=1)
    rows = [
        ngram_matches(corpus, ORDERS, pooled=True)[:, 0],
        ngram_totals(length, ORDERS),
        references[np.arange(len(length)), closest],
        references[:, -1] >= ORDERS,
    ]
    signature = f"{protocol}|smooth:exp|refs:{references.shape[1]}"
    return Measure(name, signature, np.column_stack(rows), _reduce)


def _reduce(totals: Floats) -> Floats:
    matched, proposed = totals[..., :ORDERS], totals[..., ORDERS : 2 * ORDERS]
    wanted, long_references = totals[..., -2], totals[..., -1]
    # As in NIST's mteval, the k-th order without a match counts 1 / 2**k of one.
    smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=-1))
    precision = (smoothed / np.maximum(proposed, 1)).prod(axis=-1) ** (1 / ORDERS)
    brevity = np.exp(np.minimum(0, 1 - wanted / np.maximum(proposed[..., 0], 1)))
    score = 100 * precision * brevity * ((matched[..., 0] > 0) & (proposed[..., -1] > 0))
    # Where no reference has four tokens even a perfect output would get 0, which means nothing.
    return np.where(long_references > 0, score, np.nan)
