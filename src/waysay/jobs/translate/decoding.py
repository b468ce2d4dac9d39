"""Token numbers in, token numbers out: batching for search and for scoring."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from waysay.arrays import Bools, Floats, Ints, groups_within
from waysay.config import Settings
from waysay.jobs.generating import padded, summed_by_target, teacher_forced
from waysay.models import Generator
from waysay.models.translators.inputs import Pairs, Sources
from waysay.search import Hypothesis, beam_search, mixed_log_probabilities
from waysay.tensors import cores_divided, cpu_workers, device_of, to_device
from waysay.text.words import END

_SEARCH_TOKENS = 16_000
"""Source tokens times the beam in one batch. More would fall out of a CPU's cache."""
_SCORE_TOKENS = 2000


class TranslationInputs(Settings):
    """What a translator was trained to read and write, as its checkpoint records it."""

    source: str
    target: str
    target_size: int
    longest_source: int
    encoder: str | None = None
    picture_size: int | None = None


class Encoded(NamedTuple):
    """Sources without markers, and their pictures if the model takes any."""

    tokens: Sequence[Sequence[int]]
    pictures: tuple[Floats, Bools] | None = None

    def batch(self, rows: Ints) -> Sources:
        tokens = padded([[*self.tokens[row], END] for row in rows])
        return Sources(tokens, *(torch.from_numpy(each[rows]) for each in self.pictures or ()))

    def paired(self, targets: Sequence[Sequence[int]], rows: Ints) -> tuple[Pairs, Tensor]:
        """A batch, and the label of each real target position."""
        previous, labels = teacher_forced([targets[row] for row in rows])
        return Pairs(self.batch(rows), previous), labels


def search(
    models: Sequence[Generator], sources: Encoded, beam: int, n_best: int = 1
) -> list[list[Hypothesis]]:
    lengths = np.array([len(tokens) + 1 for tokens in sources.tokens])
    limits = np.minimum(2 * lengths + 10, min(model.longest for model in models))
    groups, device = (
        list(groups_within(lengths, _SEARCH_TOKENS // max(beam, 2))),
        device_of(models[0]),
    )

    @torch.inference_mode()
    def searched(rows: Ints) -> list[list[Hypothesis]]:
        batch, limit = to_device((sources.batch(rows), limits[rows]), device)
        return beam_search(models, batch, limit, beam, n_best, models[0].settings.length_power)

    if (workers := min(len(groups), cpu_workers()) if device.type == "cpu" else 1) > 1:
        with cores_divided(workers), ThreadPoolExecutor(workers) as pool:
            results = list(pool.map(searched, groups))
    else:
        results = list(map(searched, groups))
    found = dict(zip(chain(*groups), chain(*results), strict=True))
    return [found[row] for row in range(len(lengths))]


def log_probabilities(
    models: Sequence[Generator], sources: Encoded, targets: Sequence[Sequence[int]]
) -> Floats:
    """Of each target with its end marker. A token that the models cannot write gives -inf."""
    lengths, totals = np.array([len(tokens) + 1 for tokens in targets]), np.zeros(len(targets))
    longer = np.maximum(lengths, [len(tokens) + 1 for tokens in sources.tokens])
    for rows in groups_within(longer, _SCORE_TOKENS):
        batch, labels = to_device(sources.paired(targets, rows), device_of(models[0]))
        logs = mixed_log_probabilities([model(batch).logits() for model in models])
        picked = logs.gather(1, labels.clamp(max=logs.shape[1] - 1)[:, None])[:, 0]
        picked = picked.masked_fill(labels >= logs.shape[1], -torch.inf)
        totals[rows] = summed_by_target(picked, [targets[row] for row in rows])
    return totals
