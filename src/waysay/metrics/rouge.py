"""ROUGE-L (Lin 2004) as the COCO caption scorer computes it."""

import numpy as np

from waysay.metrics.corpus import Tokens
from waysay.metrics.measure import Measure, mean_of

BETA = 1.2


def rouge_l(files: list[Tokens], protocol: str) -> Measure:
    """From the hypotheses' words and then each set of references'.

    Precision and recall each take their own best reference.
    """
    from rapidfuzz.distance import LCSseq

    # To COCO's scorer a blank text is one empty word, so two blank texts agree.
    examples = [[words or [""] for words in texts] for texts in zip(*files, strict=True)]
    shared = np.array([[LCSseq.similarity(own, ref) for ref in refs] for own, *refs in examples])
    lengths = np.array([list(map(len, texts)) for texts in examples])
    precision, recall = shared.max(axis=1) / lengths[:, 0], (shared / lengths[:, 1:]).max(axis=1)
    score = (1 + BETA**2) * precision * recall / np.maximum(recall + BETA**2 * precision, 1e-300)
    return mean_of("ROUGE-L", f"{protocol}|beta:{BETA}|refs:{len(files) - 1}", 100 * score)
