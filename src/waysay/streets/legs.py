"""A path as a person sees it: stretches of street, the crossings on them, and turns between."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from waysay.arrays import Floats, Ints, signed_angle
from waysay.streets.graph import Graph

_ONE_CROSSING_METRES = 15
"""Street View draws a wide crossing as several junction nodes, this close or closer."""
_TURN_DEGREES = 35
_FORK_DEGREES = 50


@dataclass(frozen=True, slots=True)
class Crossing:
    """Positions `first` to `last` of a path, where it meets other streets."""

    first: int
    last: int
    angle: float
    """The change of direction across it; negative is to the left."""
    side: Literal["left", "right"] | None
    """Which way the path turns or forks here, or None if it goes straight on."""
    is_fork: bool


@dataclass(frozen=True, slots=True)
class Leg:
    """Positions `first` to `last` of a path: from its start or a turn, to a turn or its end."""

    first: int
    last: int
    passed: tuple[Crossing, ...]
    turn: Crossing | None
    metres: float


def legs_of(graph: Graph, path: Ints) -> list[Leg]:
    """Split a path of at least two linked nodes at its turns. Only the last leg has no turn."""
    headings = graph.link_heading[graph.links_between(path[:-1], path[1:])]
    steps = np.linalg.norm(np.diff(graph.position[path], axis=0), axis=1)
    travelled = np.concatenate([[0], steps.cumsum()])

    def leg(first: int, last: int, passed: list[Crossing], turn: Crossing | None) -> Leg:
        return Leg(first, last, tuple(passed), turn, float(travelled[last] - travelled[first]))

    legs: list[Leg] = []
    start, passed = 0, list[Crossing]()
    for first, last in _crossing_spans(graph, path, travelled):
        crossing = _crossing(graph, path, headings, first, last)
        if crossing.side is None:
            passed.append(crossing)
        else:
            legs.append(leg(start, first, passed, crossing))
            start, passed = last, []
    return [*legs, leg(start, len(path) - 1, passed, None)]


def _crossing_spans(graph: Graph, path: Ints, travelled: Floats) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for at in (np.flatnonzero(graph.degree[path[1:-1]] > 2) + 1).tolist():
        if spans and travelled[at] - travelled[spans[-1][1]] <= _ONE_CROSSING_METRES:
            spans[-1] = (spans[-1][0], at)
        else:
            spans.append((at, at))
    return spans


def _crossing(graph: Graph, path: Ints, headings: Floats, first: int, last: int) -> Crossing:
    # Two links each side, since the one next to a junction often cuts its corner.
    arriving = _mean_heading(headings[max(first - 2, 0) : first])
    angle = float(signed_angle(_mean_heading(headings[last : last + 2]) - arriving))
    if abs(angle) >= _TURN_DEGREES:
        return Crossing(first, last, angle, "left" if angle < 0 else "right", is_fork=False)
    on_path = path[first - 1 : last + 2]
    others = [
        float(signed_angle(graph.link_heading[link] - arriving))
        for node in path[first : last + 1]
        for link in graph.links_of(node)
        if graph.link_target[link] not in on_path
    ]
    rival = min(others, key=abs, default=180.0)
    if abs(rival) < min(_FORK_DEGREES, abs(angle) + 20):
        return Crossing(first, last, angle, "left" if angle < rival else "right", is_fork=True)
    return Crossing(first, last, angle, None, is_fork=False)


def _mean_heading(headings: Floats) -> float:
    return float(headings[0] + signed_angle(headings - headings[0]).mean())
