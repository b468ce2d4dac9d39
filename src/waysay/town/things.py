"""What stands along the streets. Shops and signals are on the map; coloured things are not."""

from dataclasses import dataclass

import numpy as np

from waysay.arrays import Floats
from waysay.records import Place
from waysay.town.layout import HALF_STREET, Block, Layout, coordinates

COLOURS = ("red", "green", "blue", "yellow")
_KIND_SHARES = {"awning": 0.4, "scaffolding": 0.25, "van": 0.25, "hydrant": 0.1}
_NODES_WITH_A_THING = 0.45
_NODES_WITH_A_SHOP = 0.2
_JUNCTIONS_WITH_SIGNALS = 0.3
_SHOP_NAMES = "Acorn Compass Corner Crown Daisy Harvest Lucky Moon Pepper Robin Star Sunny"
_TRADES = {
    "Bakery": {"shop": "bakery"},
    "Books": {"shop": "books"},
    "Flowers": {"shop": "florist"},
    "Bank": {"amenity": "bank"},
    "Cafe": {"amenity": "cafe"},
    "Pharmacy": {"amenity": "pharmacy"},
}


@dataclass(frozen=True, eq=False)
class Plot:
    """One side of the street at a node."""

    node: int
    middle: Floats
    """The node's position."""
    outward: Floats
    """The unit vector from there towards the house front."""

    @property
    def front(self) -> Floats:
        return self.middle + HALF_STREET * self.outward


@dataclass(frozen=True)
class Thing:
    plot: Plot
    kind: str
    colour: str


@dataclass(frozen=True)
class Shop:
    plot: Plot
    name: str
    trade: str


@dataclass(frozen=True)
class Furniture:
    """Things and shops by node, at most one of each, and the junctions that have signals."""

    things: dict[int, Thing]
    shops: dict[int, Shop]
    signals: frozenset[int]


def furnish(layout: Layout, chance: np.random.Generator) -> Furniture:
    """Things and shops are drawn independently, so the map says nothing about the things."""
    things, shops = {}, {}
    for plots in _plots(layout):
        if chance.random() < _NODES_WITH_A_THING:
            plot = plots[chance.integers(len(plots))]
            kind = chance.choice(list(_KIND_SHARES), p=list(_KIND_SHARES.values()))
            things[plot.node] = Thing(plot, str(kind), str(chance.choice(COLOURS)))
        if chance.random() < _NODES_WITH_A_SHOP:
            plot, trade = plots[chance.integers(len(plots))], str(chance.choice(list(_TRADES)))
            shops[plot.node] = Shop(plot, f"{chance.choice(_SHOP_NAMES.split())} {trade}", trade)
    junctions = np.flatnonzero(layout.graph.degree > 2)
    signals = chance.permutation(junctions)[: round(len(junctions) * _JUNCTIONS_WITH_SIGNALS)]
    return Furniture(things, shops, frozenset(signals.tolist()))


def mapped_places(layout: Layout, furniture: Furniture) -> list[Place]:
    points = [
        (shop.plot.front, {"name": shop.name, **_TRADES[shop.trade]})
        for shop in furniture.shops.values()
    ] + [
        (layout.position[node], {"highway": "traffic_signals"})
        for node in sorted(furniture.signals)
    ]
    places = []
    for number, (point, tags) in enumerate(points):
        latitude, longitude = coordinates(point)
        places.append(Place(str(number), float(latitude), float(longitude), tags))
    return places


def _plots(layout: Layout) -> list[list[Plot]]:
    """For each node inside a block, the sides on which no other street opens."""
    starts = np.array([block.start for block in layout.blocks])
    spans = np.array([block.end for block in layout.blocks]) - starts

    def has_a_wall(plot: Plot) -> bool:
        share = ((plot.front - starts) * spans).sum(axis=1) / (spans**2).sum(axis=1)
        nearest = starts + share.clip(0, 1)[:, None] * spans
        return (np.linalg.norm(nearest - plot.front, axis=1) < HALF_STREET + 1.5).sum() == 1

    def sides(block: Block, node: int) -> list[Plot]:
        right = block.direction[::-1] * (1, -1)
        return [Plot(node, layout.position[node], outward) for outward in (right, -right)]

    return [
        plots
        for block in layout.blocks
        for node in block.nodes[1:-1]
        if (plots := list(filter(has_a_wall, sides(block, node))))
    ]
