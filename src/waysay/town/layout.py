"""The town's streets: an uneven grid, with some blocks closed, cut short or crossed diagonally.

Positions are metres east and north.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil
from typing import Literal

import numpy as np

from waysay.arrays import Floats, Ints
from waysay.streets.graph import EARTH_RADIUS, Graph

NODE_SPACING = 10.0
HALF_STREET = 6.0
"""From a street's middle to its house fronts."""
_BLOCK_METRES = (30, 60)
_OUTSKIRT_METRES = 20
_JITTER_METRES = 3.5
_SHARE_OF_JUNCTIONS = {"closed": 0.06, "dead end": 0.04, "diagonal": 0.04}
_NAMES = (
    "Alder Anchor Barley Beacon Birch Bridge Candle Canal Cedar Chapel Clover Cooper Elm Ferry "
    "Forge Garden Harbour Hazel Heron Kiln Lantern Larch Linden Maple Market Meadow Mill Oak "
    "Orchard Otter Quarry Rope Saddle Spring Tanner Thistle Tower Weaver Willow Wren"
)
MAX_GRID = 20
"""Rows, or columns, of junctions: there are names for no more."""

District = Literal["train", "dev", "test"]
_Corner = tuple[int, int]
"""A junction's column and row. Those just outside the grid are the ends of its streets."""


@dataclass(frozen=True, eq=False)
class Block:
    """One straight stretch of a street, and its nodes in order."""

    street: str
    start: Floats
    end: Floats
    nodes: tuple[int, ...]

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.end - self.start))

    @property
    def direction(self) -> Floats:
        return (self.end - self.start) / self.length


@dataclass(frozen=True, eq=False)
class Layout:
    graph: Graph
    position: Floats
    blocks: list[Block]
    districts: dict[District, Ints]
    """The nodes that each split's routes keep to. No node is in two."""

    @property
    def street_names(self) -> list[str]:
        names = {node: block.street for block in self.blocks for node in block.nodes}
        return [names[node] for node in range(len(self.graph))]


def coordinates(position: Floats) -> tuple[Floats, Floats]:
    """Latitude and longitude. The town lies at 0, 0, in the open sea, where no real one does."""
    longitude, latitude = np.degrees(position / EARTH_RADIUS).T
    return latitude, longitude


def lay_out(columns: int, rows: int, chance: np.random.Generator) -> Layout:
    eastings, northings = _grid_lines(columns, chance), _grid_lines(rows, chance)
    corners = {
        (column, row): np.array([eastings[column + 1], northings[row + 1]])
        + chance.uniform(-_JITTER_METRES, _JITTER_METRES, 2)
        for column, row in product(range(-1, columns + 1), range(-1, rows + 1))
    }
    streets, dead_ends = _plan_streets(columns, rows, chance)

    points: list[Floats] = []
    node_at: dict[tuple[float, ...], int] = {}

    def node(point: Floats) -> int:
        number = node_at.setdefault(tuple(point.round(3)), len(points))
        if number == len(points):
            points.append(point)
        return number

    blocks = []
    for (first, second), name in streets.items():
        start, end = corners[first], corners[second]
        if (first, second) in dead_ends:
            end = start + (end - start) * (1 - 1.5 * NODE_SPACING / np.linalg.norm(end - start))
        links = max(2, round(np.linalg.norm(end - start) / NODE_SPACING))
        blocks.append(Block(name, start, end, tuple(map(node, np.linspace(start, end, links + 1)))))
    position = np.array(points)

    # The eastern third is held out: its north for dev and its south for test.
    border, middle = columns - max(1, columns // 3), rows // 2
    east = position[:, 0] > eastings[border : border + 2].mean()
    north = position[:, 1] > northings[middle : middle + 2].mean()
    districts: dict[District, Ints] = {
        "train": np.flatnonzero(~east),
        "dev": np.flatnonzero(east & north),
        "test": np.flatnonzero(east & ~north),
    }
    return Layout(_graph(position, blocks, chance), position, blocks, districts)


def _grid_lines(count: int, chance: np.random.Generator) -> Floats:
    gaps = chance.uniform(*_BLOCK_METRES, count - 1)
    return np.cumsum([0, _OUTSKIRT_METRES, *gaps, _OUTSKIRT_METRES])


def _plan_streets(
    columns: int, rows: int, chance: np.random.Generator
) -> tuple[dict[tuple[_Corner, _Corner], str], set[tuple[_Corner, _Corner]]]:
    """Each block's street name, and the blocks that stop short of their second corner."""
    names = chance.permutation(_NAMES.split()).tolist()
    streets = {}
    for column, row in product(range(columns), range(-1, rows)):
        streets[(column, row), (column, row + 1)] = f"{names[column]} Ave"
    for column, row in product(range(-1, columns), range(rows)):
        streets[(column, row), (column + 1, row)] = f"{names[-1 - row]} St"

    # The avenues and the first street stay whole, so the town stays connected. No junction is
    # changed twice, so each keeps three to five arms.
    cells = list(product(range(columns - 1), range(1, rows)))
    wanted = Counter({kind: ceil(s * columns * rows) for kind, s in _SHARE_OF_JUNCTIONS.items()})
    changed: set[_Corner] = set()
    dead_ends = set()
    for column, row in chance.permutation(cells).tolist():
        kind, remaining = wanted.most_common(1)[0]
        block = (column, row), (column + 1, row - (kind == "diagonal"))
        if not remaining or changed.intersection(block):
            continue
        changed.update(block)
        wanted[kind] -= 1
        if kind == "closed":
            del streets[block]
        elif kind == "dead end":
            dead_ends.add(block)
        else:
            streets[block] = f"{names[remaining]} Passage"
    return streets, dead_ends


def _graph(position: Floats, blocks: list[Block], chance: np.random.Generator) -> Graph:
    pairs = np.array([pair for block in blocks for pair in pairwise(block.nodes)])
    source, target = np.concatenate([pairs, pairs[:, ::-1]]).T
    east, north = (position[target] - position[source]).T
    latitude, longitude = coordinates(position)
    return Graph.from_links(
        [f"town{node:04d}" for node in range(len(position))],
        # Unrelated to the streets, so that a mistake in turning a panorama cannot go unseen.
        yaw=chance.integers(360, size=len(position)),
        latitude=latitude,
        longitude=longitude,
        source=source,
        heading=np.degrees(np.arctan2(east, north)).round(),
        target=target,
    )
