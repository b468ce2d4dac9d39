"""How the town looks: its paints, its ground seen from above, and everything else as boxes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from PIL import Image, ImageDraw

from waysay.arrays import Floats, Ints
from waysay.town.layout import HALF_STREET, Layout
from waysay.town.things import Furniture, Plot

_RGB = {
    "pavement": (138, 136, 132),
    "road": (66, 67, 70),
    "white": (228, 227, 222),
    "sky": (208, 220, 232),
    "glass": (74, 82, 92),
    "iron": (34, 34, 36),
    "red": (214, 32, 32),
    "green": (24, 168, 56),
    "blue": (28, 76, 222),
    "yellow": (238, 208, 24),
    "sandstone": (176, 166, 152),
    "brick": (146, 130, 124),
    "slate": (128, 132, 138),
    "plaster": (184, 182, 178),
}
PALETTE = bytes(channel for colour in _RGB.values() for channel in colour)
PAINT = {name: number for number, name in enumerate(_RGB)}
WALL_PAINTS = np.array([PAINT[name] for name in ("sandstone", "brick", "slate", "plaster")])
_ROAD_METRES = 8.0
_JUNCTION_RADIUS = 5.6
"""Junctions are paved in white, far enough out that someone standing on one sees it ahead."""
_GROUND_PIXELS_PER_METRE = 5


class _Part(NamedTuple):
    """A box on a plot, in metres: along the street, out from its middle, and up."""

    along: tuple[float, float]
    out: tuple[float, float]
    up: tuple[float, float]
    paint: str | None = None
    """None for the colour of the thing."""


_SHAPES = {
    "awning": [
        _Part((-1.0, 1.0), (5.9, 6), (0, 2.6), "iron"),
        _Part((-2.4, 2.4), (3.6, 6), (2.7, 3.5)),
        _Part((-2.4, 2.4), (4.8, 6), (3.5, 4.1)),
    ],
    "scaffolding": [
        *(_Part((at - 0.1, at + 0.1), (4.4, 4.6), (0, 8)) for at in (-2.3, 0, 2.3)),
        *(_Part((-2.4, 2.4), (4.4, 6), (at, at + 0.9)) for at in (2.6, 4.8, 7.0)),
    ],
    "van": [
        *(_Part((at - 0.35, at + 0.35), (2.3, 4), (0, 0.4), "iron") for at in (-1.3, 1.3)),
        _Part((-2.1, 2.1), (2.3, 4), (0.35, 1.4)),
        _Part((-2.0, 1.2), (2.4, 3.9), (1.4, 1.9), "glass"),
        _Part((-2.1, 1.2), (2.3, 4), (1.9, 2.1)),
    ],
    "hydrant": [
        _Part((-0.3, 0.3), (4.1, 4.7), (0, 1.4)),
        _Part((-0.2, 0.2), (3.85, 4.95), (0.75, 1.1)),
    ],
    "shop": [
        _Part((-2.2, 2.2), (5.95, 6), (0.4, 2.6), "glass"),
        _Part((-2.2, 2.2), (5.8, 6), (4.2, 5), "white"),
    ],
    "signal": [
        _Part((-4.7, -4.5), (4.5, 4.7), (0, 3.4), "iron"),
        _Part((-4.85, -4.35), (4.35, 4.85), (3.4, 4.6), "iron"),
    ],
}


@dataclass(frozen=True, eq=False)
class Rectangles:
    """Footprints on the ground, one a row."""

    centre: Floats
    axes: Floats
    """(n, 2, 2): two unit vectors, along and across."""
    half_size: Floats

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(self.centre[rows], self.axes[rows], self.half_size[rows])

    def near(self, point: Floats, metres: float) -> Ints:
        """The rows that may come within that distance of the point."""
        distance = np.linalg.norm(self.centre - point, axis=1)
        return np.flatnonzero(distance - np.linalg.norm(self.half_size, axis=1) < metres)


@dataclass(frozen=True, eq=False)
class Scenery:
    """Houses fill everything outside `streets`."""

    streets: Rectangles
    boxes: Rectangles
    box_heights: Floats
    """(n, 2): bottom and top."""
    box_paints: Ints
    ground: Ints
    """Paints seen from above, in rows from south to north."""

    @classmethod
    def of(cls, layout: Layout, furniture: Furniture) -> Self:
        streets = Rectangles(
            np.array([(block.start + block.end) / 2 for block in layout.blocks]),
            np.array([_axes(block.direction) for block in layout.blocks]),
            np.array([(block.length / 2, 0) for block in layout.blocks]) + HALF_STREET,
        )
        parts = list(_parts(layout, furniture))
        axes = np.array([_axes(plot.outward) for plot, _ in parts])
        extents = np.array([(part.out, part.along) for _, part in parts])
        offsets = np.einsum("na,nax->nx", extents.mean(axis=2), axes)
        centres = np.array([plot.middle for plot, _ in parts]) + offsets
        return cls(
            streets,
            Rectangles(centres, axes, np.ptp(extents, axis=2) / 2),
            np.array([part.up for _, part in parts]),
            np.array([PAINT[str(part.paint)] for _, part in parts]),
            _paint_ground(layout),
        )

    def ground_at(self, east: Floats, north: Floats) -> Ints:
        cells = _ground_pixel(north).astype(np.int32) * self.ground.shape[1]
        return self.ground.take(cells + _ground_pixel(east).astype(np.int32), mode="clip")


def _axes(direction: Floats) -> Floats:
    return np.array([direction, direction[::-1] * (1, -1)])


def _parts(layout: Layout, furniture: Furniture) -> Iterator[tuple[Plot, _Part]]:
    for thing in furniture.things.values():
        for part in _SHAPES[thing.kind]:
            yield thing.plot, part._replace(paint=part.paint or thing.colour)
    for shop in furniture.shops.values():
        yield from ((shop.plot, part) for part in _SHAPES["shop"])
    for node in sorted(furniture.signals):
        for outward in np.array([(0, 1), (1, 0), (0, -1), (-1, 0)]):
            corner = Plot(node, layout.position[node], outward)
            yield from ((corner, part) for part in _SHAPES["signal"])


def _ground_pixel(metres: Floats) -> Floats:
    return (metres + 3 * HALF_STREET) * _GROUND_PIXELS_PER_METRE


def _paint_ground(layout: Layout) -> Ints:
    width, height = _ground_pixel(layout.position.max(axis=0) + 3 * HALF_STREET).astype(int)
    ground = Image.new("L", (width, height), PAINT["pavement"])
    pen = ImageDraw.Draw(ground)

    def stripe(start: Floats, end: Floats, metres: float, paint: str) -> None:
        ends = _ground_pixel(np.concatenate([start, end])).tolist()
        pen.line(ends, PAINT[paint], round(metres * _GROUND_PIXELS_PER_METRE))

    for block in layout.blocks:
        overrun = block.direction * _ROAD_METRES / 2
        stripe(block.start - overrun, block.end + overrun, _ROAD_METRES, "road")
    for middle in layout.position[layout.graph.degree > 2]:
        bounds = np.concatenate([middle - _JUNCTION_RADIUS, middle + _JUNCTION_RADIUS])
        pen.ellipse(_ground_pixel(bounds).tolist(), PAINT["white"])
    return np.asarray(ground)
