"""A path as a person sees it: stretches of street, the crossings on them, and turns between."""

from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from waysay.arrays import Ints
from waysay.streets.city import City

Side = Literal["left", "right"]
_SIDES: dict[int, Side | None] = {-1: "left", 0: None, 1: "right"}
_SLIGHT_DEGREES, _SHARP_DEGREES = 55, 130


@dataclass(frozen=True, slots=True)
class Crossing:
    """Positions `first` to `last` of a path, where it meets other streets."""

    number: int
    first: int
    last: int
    arriving: float
    angle: float
    """The change of direction across it; negative is to the left."""
    side: Side | None
    """Which way the path turns or forks here, or None if it goes straight on."""
    manner: Literal["turn", "slight", "sharp", "fork"]
    ends_the_road: bool
    side_streets: tuple[Side, ...]


@dataclass(frozen=True, slots=True)
class Leg:
    """Positions `first` to `last` of a path: from its start or a turn, to a turn or its end."""

    first: int
    last: int
    passed: tuple[Crossing, ...]
    turn: Crossing | None
    metres: float


def legs_of(city: City, path: Ints) -> list[Leg]:
    """Split a path of at least two linked nodes at its turns. Only the last leg has no turn.

    The crossing that the path ends in is not passed, nor is the one that it starts in.
    """
    links = city.graph.links_between(path[:-1], path[1:])
    travelled = np.append(0, city.graph.link_metres[links].cumsum()).tolist()

    def leg(first: int, last: int, passed: list[Crossing], turn: Crossing | None) -> Leg:
        return Leg(first, last, tuple(passed), turn, travelled[last] - travelled[first])

    legs: list[Leg] = []
    start, passed = 0, list[Crossing]()
    for crossing in _crossings_on(city, path, links):
        if crossing.side and crossing.last:
            legs.append(leg(start, crossing.first, passed, crossing))
            start, passed = crossing.last, []
        elif crossing.first:
            passed.append(crossing)
    return [*legs, leg(start, len(path) - 1, passed, None)]


def _crossings_on(city: City, path: Ints, links: Ints) -> list[Crossing]:
    """Those that the path leaves."""
    crossings, number = city.crossings, city.crossings.of_node[path]
    changes = number[:-1] != number[1:]
    lasts = np.flatnonzero(changes & (number[:-1] >= 0))
    firsts = np.flatnonzero(np.append(True, changes) & (number >= 0))[: len(lasts)]
    facing = city.graph.link_heading[links[0]]
    arriving = np.where(firsts > 0, crossings.behind[links[firsts - 1]], facing)
    ways = crossings.ways_from(path[lasts])
    seen = crossings.manoeuvres(ways, arriving)
    taken = (ways.present & (ways.exit == links[lasts, None])).argmax(axis=1)
    return [
        Crossing(
            int(number[lasts[row]]),
            int(firsts[row]),
            int(lasts[row]),
            float(arriving[row]),
            float(seen.angles[row, way]),
            _SIDES[seen.sides[row, way]],
            "fork" if seen.is_fork[row, way] else _manner(seen.angles[row, way]),
            bool(seen.ends_the_road[row]),
            tuple(compress(("left", "right"), seen.side_streets[row])),
        )
        for row, way in enumerate(taken.tolist())
    ]


def _manner(angle: float) -> Literal["turn", "slight", "sharp"]:
    if abs(angle) < _SLIGHT_DEGREES:
        return "slight"
    return "turn" if abs(angle) < _SHARP_DEGREES else "sharp"
