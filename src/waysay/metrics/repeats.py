"""Stuttering, the first weakness that the translation paper reports of its systems."""

from itertools import pairwise

import numpy as np

from waysay.metrics.corpus import Tokens
from waysay.metrics.measure import Measure, mean_of


def repeats(outputs: Tokens) -> Measure:
    """The percentage of outputs in which a word is followed at once by itself."""
    stutters = [any(a == b and a[0].isalnum() for a, b in pairwise(line)) for line in outputs]
    return mean_of("repeats", "protocol:multi30k|over:outputs", 100.0 * np.array(stutters))
