"""What a job hands to the training loop."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor, nn

from waysay.arrays import Ints
from waysay.checkpoint import Card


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
