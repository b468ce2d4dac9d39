"""What a job hands to the training loop."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any, Protocol

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor, nn

from waysay.arrays import Ints
from waysay.checkpoint import Card
from waysay.config import TrainSettings


class Task(Protocol):
    @property
    def model(self) -> nn.Module: ...

    @property
    def tokenizer(self) -> Tokenizer: ...

    card: Card
    fingerprint: str
    """Changes if the data does, so that a run is not resumed on other data."""
    targets: Ints
    """How many symbols each training example has to predict."""
    dev_size: int
    metrics: Collection[str]
    lower_is_better: Collection[str]

    def prepare(self) -> None:
        """Do the slow work that needs doing once. The model is by now on its device."""

    def batches(self, chance: np.random.Generator) -> Sequence[Ints]:
        """One epoch's steps, as rows of the training set."""

    def loss(self, model: nn.Module, rows: Ints) -> Tensor:
        """The loss summed over the targets of these rows. `model` may be wrapped for DDP."""

    def predict(self, rows: Ints) -> Sequence[Any]:
        """A prediction for each of these rows of dev."""

    def score(self, predictions: Sequence[Any]) -> dict[str, float]:
        """The `metrics`, given a prediction for every row of dev, in order."""


def shuffled_batches(chance: np.random.Generator, examples: int, size: int) -> list[Ints]:
    return np.split(chance.permutation(examples), range(size, examples, size))


def sorted_batches(
    chance: np.random.Generator, lengths: Ints, settings: TrainSettings
) -> list[Ints]:
    """Batches of like length, which pad little, in random order."""
    # A little noise keeps a batch from holding one length only, which would teach when to end.
    order = np.argsort(lengths + chance.uniform(0, 3, len(lengths)))
    if settings.batch_tokens:
        totals = lengths[order].cumsum()
        count = -(-totals[-1] // settings.batch_tokens)
        edges = np.unique(np.searchsorted(totals, np.arange(1, count) * totals[-1] / count))
    else:
        edges = np.arange(settings.batch_size, len(order), settings.batch_size)
    batches = [batch for batch in np.split(order, edges) if len(batch)]
    return [batches[number] for number in chance.permutation(len(batches))]


def fingerprint_of(data: object) -> str:
    return hashlib.sha256(ascii(data).encode()).hexdigest()
