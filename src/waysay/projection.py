"""Equirectangular panoramas, and the eight perspective views that the paper cuts from each.

A panorama's centre column faces its yaw, and bearings grow to the right. View k faces 45k degrees
to the right of the yaw and is 45 degrees wide, so the eight tile the horizon. At the paper's size
its pixels are square, which makes it 71.5 degrees high.
"""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from waysay.arrays import Floats, Ints

VIEWS = 8
VIEW_SIZE = (800, 460)
"""Height and width in pixels. ResNet-18's second stage turns this into 100 x 58."""
YAW_CONVENTION: Final = "first-view"
"""What a store must record for maps that join these views from left to right."""
HALF_WIDTH = float(np.tan(np.pi / VIEWS))
HALF_HEIGHT = HALF_WIDTH * VIEW_SIZE[0] / VIEW_SIZE[1]
"""Half of a view's extent, on a plane one unit from the eye."""


def column_bearings(width: int) -> Floats:
    """Radians to the right of the yaw, at the middle of each column of a panorama."""
    return np.pi * _centres(width)


def row_elevations(height: int) -> Floats:
    """Radians above the horizon, at the middle of each row of a panorama."""
    return -np.pi / 2 * _centres(height)


def perspective_views(panorama: Ints, size: tuple[int, int] = VIEW_SIZE) -> Floats:
    """(height, width, channels) pixels -> (8, *size, channels), interpolated bilinearly.

    A level camera gives each of its columns one bearing, and every view the same elevations. So
    columns are blended first, and then rows for all eight views at once.
    """
    height, width, channels = panorama.shape
    grid = _grid(height, width, size)
    band = panorama[grid.band]
    strips = _blend(
        band.take(grid.left, axis=1), band.take(grid.left + 1, axis=1, mode="wrap"), grid.across
    ).reshape(-1, VIEWS * channels)
    views = _blend(
        strips.take(grid.above, axis=0), strips.take(grid.above + size[1], axis=0), grid.down
    )
    return views.reshape(*size, VIEWS, channels).transpose(2, 0, 1, 3)


class _Grid(NamedTuple):
    band: slice
    """The panorama's rows that the views can see."""
    left: Ints
    across: Floats
    """(view width, 8): the column to the left of each sample, and how far beyond it that lies."""
    above: Ints
    down: Floats
    """(view height, view width): the same for rows, as indices into the flattened strips."""


@lru_cache(8)
def _grid(height: int, width: int, size: tuple[int, int]) -> _Grid:
    right, up = HALF_WIDTH * _centres(size[1]), -HALF_HEIGHT * _centres(size[0])
    bearings = np.arctan(right)[:, None] + 2 * np.pi * np.arange(VIEWS) / VIEWS
    elevations = np.arctan(up[:, None] / np.hypot(right, 1))
    left, across = np.divmod((bearings / (2 * np.pi) + 0.5) * width - 0.5, 1)
    above, down = np.divmod((0.5 - elevations / np.pi) * height - 0.5, 1)
    top, bottom = int(above.min()), int(above.max()) + 1
    return _Grid(
        slice(top, bottom + 1),
        left.astype(int) % width,
        across.astype(np.float32)[..., None],
        (above.astype(int) - top) * size[1] + np.arange(size[1]),
        down.astype(np.float32)[..., None],
    )


def _centres(count: int) -> Floats:
    """The middles of `count` equal cells between -1 and 1."""
    return (2 * np.arange(count) + 1) / count - 1


def _blend(first: Ints | Floats, second: Ints | Floats, share: Floats) -> Floats:
    blended = np.subtract(second, first, dtype=np.float32)
    blended *= share
    blended += first
    return blended
