"""What a navigator is given."""

from typing import NamedTuple

from torch import Tensor

IGNORED = -100
ACTION_PRIOR = (3.0, 0.0, 0.0, 0.0)
"""Logits to start from: about nine actions in ten are "forward"."""


class Episodes(NamedTuple):
    """Whole lessons, for the parallel pass."""

    texts: list[Tensor]
    """From the model's `reader.prepare`."""
    views: dict[str, Tensor]
    """Each distinct view of the batch, once."""
    view_index: Tensor
    """(batch, steps): the row of `views` that is seen."""
    previous: Tensor
    """(batch, steps): the action before, which at the start is a stop."""
    lengths: Tensor


class Step(NamedTuple):
    number: int
    seen: Tensor
    """(batch, size), from the model's `see`."""
    previous: Tensor
