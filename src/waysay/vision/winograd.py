"""3 x 3 convolutions in float32 with 4.6 times fewer multiplications (Lavin and Gray 2016).

A CPU already runs a direct convolution near its peak, so the only gain left is to multiply less.
Each 5 x 5 tile of outputs needs 7 x 7 inputs. Both they and the kernel are transformed so that the
convolution becomes 49 products, each one matrix multiplication over channels; then the result is
transformed back. Five divides nearly every side of a view's feature maps.

Pictures stay cut into tiles from one convolution to the next, with the position within a tile as
the outermost axes. That makes every transform one wide matrix multiplication too.
"""

import threading
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

TILE = 5
_SPAN = TILE + 2
_POINTS = (1.0, 0.0, -1.0, 0.5, -0.5, 2.0)
"""Where the polynomials are evaluated, besides infinity. Small numbers keep rounding small."""


def _evaluation(terms: int) -> Tensor:
    """(7, terms): from a polynomial's coefficients to its values."""
    finite = torch.tensor(_POINTS, dtype=torch.float64)[:, None] ** torch.arange(terms)
    return torch.cat([finite, torch.eye(terms, dtype=torch.float64)[-1:]])


_KERNEL_TRANSFORM = _evaluation(3)
_INPUT_TRANSFORM = _evaluation(_SPAN).inverse().T.float().contiguous()
_OUTPUT_TRANSFORM = _evaluation(TILE).T.float().contiguous()


class Tiles:
    """A batch of feature maps, as (5, 7, batch, tiles down, tiles across, channels).

    The first two axes are the row and column within a tile. Columns 0 and 6 are room for the
    neighbouring tiles' edges.
    """

    def __init__(self, batch: int, channels: int, height: int, width: int) -> None:
        self.shape = batch, channels, height, width
        self.values = torch.empty(
            TILE, _SPAN, batch, -(-height // TILE), -(-width // TILE), channels
        )
        self.inside = self.values[:, 1:-1]

    def cut(self, maps: Tensor) -> Self:
        """Fill the tiles from (batch, channels, height, width)."""
        for row in range(TILE):
            for column in range(TILE):
                part = maps[:, :, row::TILE, column::TILE].permute(0, 2, 3, 1)
                self.inside[row, column, :, : part.shape[1], : part.shape[2]] = part
        return self._clear_overhang()

    def join(self) -> Tensor:
        """To (batch, channels, height, width), with the channels last in memory."""
        # Always a copy, since the tiles are used again.
        whole = self.inside.permute(2, 3, 0, 4, 1, 5).clone(memory_format=torch.contiguous_format)
        whole = whole.flatten(1, 2).flatten(2, 3)
        return whole[:, : self.shape[2], : self.shape[3]].permute(0, 3, 1, 2)

    def relu_(self) -> Self:
        self.inside.relu_()
        return self._clear_overhang()

    def _clear_overhang(self) -> Self:
        """What hangs over the maps' edges is the next convolution's padding."""
        self.inside[(self.shape[2] - 1) % TILE + 1 :, :, :, -1] = 0
        self.inside[:, (self.shape[3] - 1) % TILE + 1 :, :, :, -1] = 0
        return self


class Workspace(threading.local):
    """Memory that each thread keeps from one picture to the next, since fresh pages are slow."""

    _shape: Sequence[int] = ()

    def for_maps(self, shape: Sequence[int]) -> tuple[Tiles, Tiles, Tensor]:
        """Two sets of tiles, and the scratch that a convolution needs."""
        if shape != self._shape:
            self._shape, self._tiles = shape, (Tiles(*shape), Tiles(*shape))
            self._scratch = torch.empty(2, _SPAN, *self._tiles[0].values.shape[1:])
        return *self._tiles, self._scratch


class Convolution:
    """A 3 x 3 convolution with stride 1 and padding 1 that keeps the number of channels."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        kernels = torch.kron(_KERNEL_TRANSFORM, _KERNEL_TRANSFORM) @ (
            weight.double().permute(2, 3, 1, 0).reshape(9, -1)
        )
        self.kernels = kernels.float().view(_SPAN**2, len(bias), len(bias))
        self.bias = bias

    def __call__(self, tiles: Tiles, into: Tiles, scratch: Tensor, add: bool = False) -> Tiles:
        """Write the convolution of `tiles` over `into`, or add it to what is there."""
        _borrow_edges(tiles.values.transpose(0, 1), along=4)
        one, other = scratch
        for row, transformed in zip(tiles.values, one[1:-1], strict=True):
            torch.mm(_INPUT_TRANSFORM, row.flatten(1), out=transformed.flatten(1))
        _borrow_edges(one, along=3)
        torch.mm(_INPUT_TRANSFORM, one.flatten(1), out=other.flatten(1))

        by_product = _SPAN**2, -1, len(self.bias)
        torch.bmm(other.view(by_product), self.kernels, out=one.view(by_product))
        # The product at the point 1 reaches every output of its tile with a weight of 1.
        one[0, 0] += self.bias

        torch.mm(_OUTPUT_TRANSFORM, one.flatten(1), out=other[:TILE].flatten(1))
        for row, transformed in zip(into.inside, other[:TILE], strict=True):
            row.flatten(1).addmm_(_OUTPUT_TRANSFORM, transformed.flatten(1), beta=int(add))
        return into


def _borrow_edges(values: Tensor, along: int) -> None:
    """Fill `values[0]` and `values[6]` from the tiles before and after, or with zeros."""
    values = values.movedim(along, 1)
    values[0, 0] = values[-1, -1] = 0
    values[0, 1:] = values[-2, :-1]
    values[-1, :-1] = values[1, 1:]
