"""What a translator is given."""

from typing import NamedTuple

from torch import Tensor


class Sizes(NamedTuple):
    source: int
    target: int
    picture: int | None


class Sources(NamedTuple):
    tokens: Tensor
    """(batch, length), each ended by the end marker and then padded."""
    pictures: Tensor | None = None
    """(batch, size)"""
    has_picture: Tensor | None = None


class Pairs(NamedTuple):
    sources: Sources
    previous: Tensor
    """(batch, length): the start marker and then the target, padded."""
