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
_CHANNELS = 3
_HALF_WIDTH = float(np.tan(np.pi / VIEWS))
_HALF_HEIGHT = _HALF_WIDTH * VIEW_SIZE[0] / VIEW_SIZE[1]
"""Half of a view's extent, on a plane one unit from the eye."""


def column_bearings(width: int) -> Floats:
    """Radians to the right of the yaw, at the middle of each column of a panorama."""
    return np.pi * _centres(width)


def row_elevations(height: int) -> Floats:
    """Radians above the horizon, at the middle of each row of a panorama."""
    return -np.pi / 2 * _centres(height)


def perspective_views(panorama: Ints, size: tuple[int, int] = VIEW_SIZE) -> Floats:
    """(height, width, 3) pixels -> (8, *size, 3), interpolated bilinearly.

    A level camera gives each of its columns one bearing, and every view the same elevations. So
    columns are blended first, and then rows, by one grid that serves all eight views.
    """
    grid = _grid(*panorama.shape[:2], size)
    band = panorama[grid.band].reshape(-1, panorama[0].size)
    views = np.empty((VIEWS, *size, _CHANNELS), np.float32)
    for view, left, across in zip(views, grid.left, grid.across, strict=True):
        right = (left + _CHANNELS) % band.shape[1]
        strip = _blend(band.take(left, axis=1), band.take(right, axis=1), across)
        pixels = strip.reshape(-1, _CHANNELS)
        above, below = (rows.take(grid.above, axis=0) for rows in (pixels, pixels[size[1] :]))
        _blend(above, below, grid.down, out=view)
    return views


class _Grid(NamedTuple):
    band: slice
    """The panorama's rows that the views can see."""
    left: Ints
    across: Floats
    """For each view's values in one row: the index to the left, and how far beyond it they lie."""
    above: Ints
    down: Floats
    """The same for rows, as indices of a strip's pixels."""


@lru_cache(8)
def _grid(height: int, width: int, size: tuple[int, int]) -> _Grid:
    right, up = _HALF_WIDTH * _centres(size[1]), -_HALF_HEIGHT * _centres(size[0])
    bearings = np.arctan(right) + 2 * np.pi * np.arange(VIEWS)[:, None] / VIEWS
    elevations = np.arctan(up[:, None] / np.hypot(right, 1))
    left, across = np.divmod((bearings / (2 * np.pi) + 0.5) * width - 0.5, 1)
    above, down = np.divmod((0.5 - elevations / np.pi) * height - 0.5, 1)
    top, bottom = int(above.min()), int(above.max()) + 1
    # Shares are repeated for each channel, since NumPy is slow to broadcast over so short an axis.
    return _Grid(
        slice(top, bottom + 1),
        (left.astype(int)[..., None] % width * _CHANNELS + np.arange(_CHANNELS)).reshape(VIEWS, -1),
        across.astype(np.float32).repeat(_CHANNELS, axis=1),
        (above.astype(int) - top) * size[1] + np.arange(size[1]),
        down.astype(np.float32)[..., None].repeat(_CHANNELS, axis=2),
    )


def _centres(count: int) -> Floats:
    """The middles of `count` equal cells between -1 and 1."""
    return (2 * np.arange(count) + 1) / count - 1


def _blend(
    first: Ints | Floats, second: Ints | Floats, share: Floats, out: Floats | None = None
) -> Floats:
    blended = np.subtract(second, first, out=out, dtype=np.float32)
    blended *= share
    blended += first
    return blended
