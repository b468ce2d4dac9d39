"""Pieces of Transformers that serve both the parallel pass and stepping."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from pydantic import model_validator
from torch import Tensor, nn
from torch.nn import functional

from waysay.config import Settings

MAX_LAYERS, MAX_SIZE = 256, 2**14


class AttentionSettings(Settings):
    width: int
    heads: int

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(f"model.width ({self.width}) is not an even multiple of model.heads")
        return self


def dropout(x: Tensor, rate: float) -> Tensor:
    """Dropout, three times as fast on a CPU: each random 64-bit word decides four values."""
    if not rate or x.device.type != "cpu":
        return functional.dropout(x, rate)
    words = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[: x.numel()].view(x.shape)
    keep = torch.ge(draws, int(rate * 2**16) - 2**15, out=torch.empty(x.shape, dtype=x.dtype))
    return x * keep.mul_(1 / (1 - rate))


class Dropout(nn.Dropout):
    @property
    def rate(self) -> float:
        return self.p if self.training else 0.0

    def forward(self, x: Tensor) -> Tensor:
        return dropout(x, self.rate)


def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, rate: float
) -> Tensor:
    """Each is (batch, heads, length, size). `mask` is true where a query may look."""
    if not rate or query.device.type != "cpu":
        return functional.scaled_dot_product_attention(query, key, value, mask, dropout_p=rate)
    scores = (query * query.shape[-1] ** -0.5) @ key.mT
    if mask is not None:
        scores = scores + torch.where(mask, 0.0, -torch.inf)
    return dropout(scores.softmax(dim=-1), rate) @ value


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """(batch, length, parts x width) -> `parts` tensors of (batch, heads, length, size)."""
    return tuple(part.transpose(1, 2) for part in x.unflatten(-1, (parts, heads, -1)).unbind(2))


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


class Packing:
    """The real tokens of a padded batch. Only attention needs the padding; the rest skips it."""

    def __init__(self, present: Tensor) -> None:
        self._shape, self._rows = present.shape, present.flatten().nonzero()[:, 0]
        self._is_full = len(self._rows) == present.numel()

    def pack(self, padded: Tensor) -> Tensor:
        flat = padded.flatten(0, 1)
        return flat if self._is_full else flat.index_select(0, self._rows)

    def pad(self, packed: Tensor) -> Tensor:
        if not self._is_full:
            flat = packed.new_zeros(self._shape.numel(), packed.shape[-1])
            packed = flat.index_copy_(0, self._rows, packed)
        return packed.unflatten(0, self._shape)


def within(lengths: Tensor, size: int) -> Tensor:
    """(batch, size): true at the positions that each example really has."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


class KeyValues(NamedTuple):
    """One layer's cache. It has room to spare, so most steps write in place and copy nothing."""

    store: Tensor
    """(batch, 2, heads, room, size)"""
    length: int

    @classmethod
    def of(cls, key: Tensor, value: Tensor) -> Self:
        return cls(torch.stack([key, value], dim=1), key.shape[2])

    def extended(self, key: Tensor, value: Tensor) -> "KeyValues":
        store, length = self.store, self.length + key.shape[2]
        if length > store.shape[3]:
            store = store.new_empty(*store.shape[:3], length + 3 + length // 4, store.shape[4])
            store[:, :, :, : self.length] = self.store[:, :, :, : self.length]
        store[:, 0, :, self.length : length], store[:, 1, :, self.length : length] = key, value
        return KeyValues(store, length)

    def contents(self) -> tuple[Tensor, Tensor]:
        return self.store[:, 0, :, : self.length], self.store[:, 1, :, : self.length]


class SelfAttention:
    """One pass of some tokens through a model's layers, called once by each layer in turn.

    Given `earlier` caches (none yet, to begin), the tokens attend to those too, and `caches` ends
    up holding both. Without, this is the parallel pass and nothing is kept.
    """

    def __init__(
        self,
        packing: Packing,
        heads: int,
        mask: Tensor | None,
        rate: float = 0.0,
        earlier: Sequence[KeyValues] | None = None,
    ) -> None:
        self.packing, self._heads, self._mask, self._rate = packing, heads, mask, rate
        self._earlier, self.caches = earlier, list[KeyValues]()

    def __call__(self, projected: Tensor) -> Tensor:
        """From each token's query, key and value (tokens, 3 x width) to what it attends to."""
        query, key, value = split_heads(self.packing.pad(projected), 3, self._heads)
        if self._earlier:
            self.caches.append(self._earlier[len(self.caches)].extended(key, value))
            key, value = self.caches[-1].contents()
        elif self._earlier is not None:
            self.caches.append(KeyValues.of(key, value))
        return self.packing.pack(join_heads(attention(query, key, value, self._mask, self._rate)))


def sinusoids(length: int, width: int) -> Tensor:
    """(length, width): the position signal of Vaswani et al. (2017)."""
    angles = torch.arange(length)[:, None] * 10_000 ** -(torch.arange(0, width, 2) / width)
    return torch.cat([angles.sin(), angles.cos()], dim=1)
