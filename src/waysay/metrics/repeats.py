"""Stuttering, the first weakness that the translation paper reports of its systems."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from waysay.metrics.corpus import Tokens
from waysay.metrics.measure import Measure, mean_of
from waysay.text.moses import corpus_tokens


def repeats(hypotheses: Sequence[str], lang: str) -> Measure:
    """The percentage of outputs in which a word is followed at once by itself."""
    return repeats_in(corpus_tokens(hypotheses, lang))


def repeats_in(outputs: Tokens) -> Measure:
    stutters = [any(a == b and a[0].isalnum() for a, b in pairwise(line)) for line in outputs]
    return mean_of("repeats", "protocol:multi30k|over:outputs", 100.0 * np.array(stutters))
