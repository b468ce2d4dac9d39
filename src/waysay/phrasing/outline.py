"""What there is to say about a route: its counts, turns, landmarks and end. All of it is true."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from waysay.arrays import Bools, Floats, Ints, ahead_and_right, signed_angle
from waysay.records import Place
from waysay.streets.city import City
from waysay.streets.crossings import TWIN_STEPS
from waysay.streets.landmarks import KINDS, kind_of
from waysay.streets.legs import Crossing, Leg, legs_of
from waysay.text.guidance import Manner, Side, guidance_in

NEAR_METRES = 30
"""Only a place this close to the route is mentioned."""
_CLEARLY_ASIDE_METRES = 4
_ABEAM_METRES, _JUST_METRES = 6, 16
_LONGEST_NAME = 40
_METRES_PER_SALIENCE = 12
"""A place must be one unit more salient to be chosen over another this much nearer."""

Relation = Literal["at", "past", "before"]


class Mention(NamedTuple):
    words: str
    side: Side | None = None
    """None where it is not plainly on one side."""
    corner: Literal["near", "far"] | None = None
    relation: Relation = "at"
    is_unique: bool = False
    """No other place along the route is called the same."""


class Passed(NamedTuple):
    """A crossing that is gone straight through."""

    has_lights: bool = False
    side_streets: tuple[Side, ...] = ("left", "right")
    is_twin: bool = False
    """It comes hard on the one before."""


@dataclass(frozen=True)
class Stretch:
    crossings: tuple[Passed, ...] | None
    """None if they are not known, and so cannot be counted."""
    passing: Mention | None = None
    end: int = 0
    """The position on the path at which the last is left."""


@dataclass(frozen=True)
class Turn:
    approach: Stretch
    side: Side | None
    manner: Manner
    has_lights: bool = False
    ends_the_road: bool = False
    is_immediate: bool = False
    """It is made in the crossing where the route starts."""
    corner: Mention | None = None
    end: int = 0


@dataclass(frozen=True)
class Ending:
    approach: Stretch
    since: Literal["start", "turn", "crossing"]
    steps_since: int
    metres_since: float | None
    """None if nothing is known of where the route ends."""
    steps_until: int | None = None
    """To the next crossing, if one is in sight; 0 inside it."""
    has_lights: bool = False
    place: Mention | None = None


@dataclass(frozen=True)
class Outline:
    turns: tuple[Turn, ...]
    ending: Ending
    setting_off: Literal["left", "right", "behind"] | None = None
    """Where the route lies for one who does not already face it."""


def outline_of(
    city: City, path: Ints, heading: float, salience: Floats, lights: Bools | None = None
) -> Outline:
    """`salience` says how much each landmark is worth a mention. `lights` replaces the city's."""
    *turning, last = legs_of(city, path)
    links = city.graph.links_between(path[:-1], path[1:])
    roadside = Roadside(city, path, salience)
    lit = city.landmarks.has_lights if lights is None else lights

    def corner(number: int, arriving: float) -> Mention | None:
        return roadside.on_corner(city.crossings.centre[number], arriving)

    # The end has first pick of the places, and corners come before what is merely passed.
    goal, entered = int(city.crossings.of_node[path[-1]]), city.crossings.of_node[path]
    outside = np.flatnonzero(entered != goal)
    is_inside = goal >= 0 and len(outside) > 0
    facing = city.crossings.behind[links[outside[-1] if is_inside else -1]]
    place = corner(goal, facing) if is_inside else roadside.by_the_goal(facing)
    corners = [corner(turn.number, turn.arriving) for leg in turning if (turn := leg.turn)]

    def stretch(leg: Leg) -> Stretch:
        end = leg.passed[-1].last if leg.passed else leg.first
        gaps = [np.inf, *(after.first - before.last for before, after in pairwise(leg.passed))]
        crossings = tuple(
            Passed(bool(lit[each.number]), each.side_streets, gap <= TWIN_STEPS)
            for each, gap in zip(leg.passed, gaps, strict=False)
        )
        return Stretch(crossings, roadside.along(leg.first, end if leg.passed else leg.last), end)

    def turn_of(leg: Leg, turn: Crossing, mention: Mention | None) -> Turn:
        facts = bool(lit[turn.number]), turn.ends_the_road, not turn.first
        return Turn(stretch(leg), turn.side, turn.manner, *facts, mention, turn.last)

    turns = (turn_of(leg, leg.turn, c) for leg, c in zip(turning, corners, strict=True) if leg.turn)
    approach = stretch(last)
    ahead = goal if is_inside else int(city.crossings.towards[links[-1]])
    ending = Ending(
        approach,
        "crossing" if last.passed else "turn" if turning else "start",
        len(links) - approach.end,
        float(city.graph.link_metres[links[approach.end :]].sum()),
        0 if is_inside else int(city.crossings.hops[links[-1]]) - 1 or None if ahead >= 0 else None,
        bool(lit[ahead]),
        place,
    )
    return Outline(tuple(turns), ending, _setting_off(city, int(links[0]), heading))


def _setting_off(
    city: City, link: int, heading: float
) -> Literal["left", "right", "behind"] | None:
    angle = float(signed_angle(city.graph.link_heading[link] - heading))
    if abs(angle) > 135:
        return "behind"
    return None if abs(angle) < 30 else "left" if angle < 0 else "right"


class Roadside:
    """The places along one path. Each name is given out once."""

    def __init__(self, city: City, path: Ints, salience: Floats) -> None:
        self._points, tree = city.graph.position[path], city.landmarks.tree
        self.near = np.unique(np.concatenate(tree.query_ball_point(self._points, NEAR_METRES)))
        self.near = self.near.astype(int)
        self.words = [_called(city.landmarks.places[row]) for row in self.near.tolist()]
        self._position, self._salience = tree.data[self.near], salience[self.near]
        self._is_free = np.array([bool(words) for words in self.words], dtype=bool)

        steps = np.diff(self._points, axis=0)
        lengths = np.maximum(np.hypot(*steps.T), 1e-6)
        offsets = self._position[:, None] - self._points[:-1]
        share = ((offsets * steps).sum(axis=2) / lengths**2).clip(0, 1)
        gaps = np.linalg.norm(offsets - share[..., None] * steps, axis=2)
        step, rows = np.where(lengths < 1, np.inf, gaps).argmin(axis=1), np.arange(len(self.near))
        east, north = offsets[rows, step].T
        self._right = (east * steps[step, 1] - north * steps[step, 0]) / lengths[step]
        self._at = step + share[rows, step]

    def along(self, first: int, last: int) -> Mention | None:
        """A place that is passed between these positions of the path."""
        is_passed = (first + 1 < self._at) & (self._at < last - 0.5)
        aside = np.abs(self._right)
        row = self._take(is_passed & (aside >= _CLEARLY_ASIDE_METRES), aside)
        return None if row is None else Mention(self.words[row], self._side(row, self._right[row]))

    def on_corner(self, centre: Floats, arriving: float) -> Mention | None:
        ahead, right = self._seen_from(centre, arriving)
        metres = np.hypot(ahead, right)
        if (row := self._take(metres <= NEAR_METRES + 5, metres)) is None:
            return None
        is_clear = abs(ahead[row]) > _ABEAM_METRES
        corner: Literal["near", "far"] = "far" if ahead[row] > 0 else "near"
        return Mention(self.words[row], self._side(row, right[row]), corner if is_clear else None)

    def by_the_goal(self, facing: float) -> Mention | None:
        ahead, right = self._seen_from(self._points[-1], facing)
        row = self._take(np.abs(ahead) <= _JUST_METRES, 4 * np.abs(ahead) + np.abs(right))
        if row is None:
            return None
        relation: Relation = "before" if ahead[row] > 0 else "past"
        is_abeam = abs(ahead[row]) <= _ABEAM_METRES
        side = self._side(row, right[row])
        is_unique = self.words.count(self.words[row]) == 1
        return Mention(self.words[row], side, None, "at" if is_abeam else relation, is_unique)

    def reserve(self, place: Mention | None) -> None:
        if place:
            self._is_free &= np.array(self.words) != place.words

    def _seen_from(self, point: Floats, heading: float) -> tuple[Floats, Floats]:
        return ahead_and_right(self._position - point, heading)

    def _side(self, row: int, right: float) -> Side | None:
        """Only if it is also that side of the nearest street, which at a turn it may not be."""
        if min(abs(right), abs(self._right[row])) < _CLEARLY_ASIDE_METRES:
            return None
        return None if right * self._right[row] < 0 else "right" if right > 0 else "left"

    def _take(self, fits: Bools, metres: Floats) -> int | None:
        worth = np.where(
            fits & self._is_free, self._salience - metres / _METRES_PER_SALIENCE, -np.inf
        )
        if not np.isfinite(worth).any():
            return None
        row = int(worth.argmax())
        self.reserve(Mention(self.words[row]))
        return row


def _called(place: Place) -> str:
    """Its name, or else its kind. A name that reads as a turn would change the directions."""
    name, kind = place.name.partition(";")[0].rstrip(". "), kind_of(place)
    # Stops and entrances bear the name of a street, and nobody would look for that.
    is_transport = kind in ("bus_stop", "tram_stop", "subway_entrance", "bicycle_rental", "station")
    if name and len(name) <= _LONGEST_NAME and not is_transport and not guidance_in(name):
        return name
    return f"the {KINDS[kind][0]}" if kind else ""
