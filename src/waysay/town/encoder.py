"""A panorama encoder with no weights, whose features have the shapes of ResNet-18's.

It measures four things at each pixel of the eight views: lightness, red against green, yellow
against blue, and colourfulness. A map has one channel, so its rows take the four in turn, as a
camera's sensor interleaves colours. A navigator's first convolution has a stride of four, so each
row of its kernels always meets the same measure.
"""

import numpy as np
from PIL import Image

from waysay.arrays import Floats
from waysay.features import HEIGHT, WIDTH
from waysay.projection import VIEWS, perspective_views

NAME = "colours"
_READ_SIZE = (512, 256)
"""About one pixel for each cell of a map. Sampling a finer panorama would miss thin things."""
_POOLED_GRID = (16, 8)
_GAIN = 4 / 255
"""Makes an ordinary street's measures vary by about 1."""


def encode_colours(panorama: Image.Image) -> dict[str, Floats]:
    """`maps`, (100, 464); and `pooled`, (8, 512), the measures over a 16 x 8 grid on each view."""
    pixels = np.asarray(panorama.resize(_READ_SIZE, Image.Resampling.BOX))
    views = perspective_views(pixels, (HEIGHT, WIDTH // VIEWS))
    red, green, blue = colours = _GAIN * np.ascontiguousarray(np.moveaxis(views, -1, 0))
    measures = np.stack(
        [
            colours.mean(axis=0) - 128 * _GAIN,
            red - green,
            (red + green) / 2 - blue,
            colours.max(axis=0) - colours.min(axis=0),
        ]
    )
    rows = np.arange(HEIGHT)
    down, across = map(_averaging, measures.shape[2:], _POOLED_GRID)
    return {
        "maps": measures[rows % len(measures), :, rows].reshape(HEIGHT, WIDTH),
        "pooled": (down @ measures @ across.T).swapaxes(0, 1).reshape(VIEWS, -1),
    }


def _averaging(size: int, cells: int) -> Floats:
    """(cells, size): the matrix that averages each of `cells` runs of neighbours."""
    member = np.arange(size) * cells // size == np.arange(cells)[:, None]
    return (member / member.sum(axis=1, keepdims=True)).astype(np.float32)
