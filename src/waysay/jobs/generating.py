"""What training has in common for every model that writes text."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from waysay.metrics.bleu import bleu
from waysay.text.words import END, PAD, START

METRICS = ("BLEU", "perplexity")


class Attempt(NamedTuple):
    """What a model wrote for a dev example, and how likely it found the reference."""

    text: str
    log_probability: float
    length: int


def padded(rows: Sequence[Sequence[int]]) -> Tensor:
    width = max(map(len, rows))
    return torch.from_numpy(np.array([[*row, *[PAD] * (width - len(row))] for row in rows]))


def teacher_forced(targets: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """The token before each position, padded; and the label of each real position."""
    labels = torch.tensor([token for target in targets for token in (*target, END)])
    return padded([[START, *target] for target in targets]), labels


def summed_by_target(logs: Tensor, targets: Sequence[Sequence[int]]) -> list[float]:
    """From the log probability of each label to that of each target with its end marker."""
    lengths = np.array([len(target) + 1 for target in targets])
    return np.add.reduceat(logs.cpu().double().numpy(), lengths.cumsum() - lengths).tolist()


def dev_scores(
    attempts: Sequence[Attempt], references: Sequence[str], lang: str
) -> dict[str, float]:
    texts, totals, lengths = zip(*attempts, strict=True)
    value = bleu(texts, [[reference] for reference in references], lang).value
    return {"BLEU": value, "perplexity": math.exp(min(700, -sum(totals) / sum(lengths)))}
