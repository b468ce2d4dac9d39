"""Array types, and the few operations on ragged rows and compass angles that recur."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def signed_angle(degrees: ArrayLike) -> Floats:
    """The same direction in [-180, 180): negative is to the left, positive to the right."""
    return (np.asarray(degrees, dtype=np.float64) + 180) % 360 - 180


def ahead_and_right(offsets: Floats, heading: ArrayLike) -> tuple[Floats, Floats]:
    """Offsets (..., 2) to the east and north, as one who faces `heading` has them."""
    sin, cos = np.sin(np.radians(heading)), np.cos(np.radians(heading))
    east, north = offsets[..., 0], offsets[..., 1]
    return east * sin + north * cos, east * cos - north * sin


def without_repeats(path: Ints) -> Ints:
    """The path with each run of one node reduced to a single visit."""
    return path[np.append(True, path[1:] != path[:-1])]


def rows_by_owner(owners: Ints) -> list[Ints]:
    """For owner 0, 1, 2 and so on, the rows that it owns, in order."""
    return np.split(np.argsort(owners, kind="stable"), np.bincount(owners).cumsum()[:-1])


def pad_with_last(rows: Sequence[Ints]) -> tuple[Ints, Ints]:
    """Stack rows into a rectangle by repeating each one's last item; also give their lengths."""
    lengths = np.array([len(row) for row in rows])
    columns = np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
    return np.concatenate(rows)[(lengths.cumsum() - lengths)[:, None] + columns], lengths


def groups_within(sizes: ArrayLike, budget: int) -> Iterator[Ints]:
    """Indices in groups of similar size, each at most `budget` once padded to its largest.

    An item over the budget gets a group of its own.
    """
    sizes = np.asarray(sizes)
    order = np.argsort(-sizes, kind="stable")
    while len(order):
        count = max(1, budget // max(1, sizes[order[0]]))
        yield order[:count]
        order = order[count:]
