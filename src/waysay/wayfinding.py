"""What the follower knows as it walks: its counts so far, the ways on from here, and what is near.

It sees places within 50 m, and down each street as far as the next crossing. Nothing that it is
given identifies a node, so what is learnt in one city carries to another.
"""

from typing import NamedTuple

import numpy as np

from waysay.arrays import Bools, Floats, Ints, ahead_and_right, signed_angle
from waysay.sights import PanoramaSight
from waysay.streets.city import City
from waysay.streets.crossings import SIGHT_METRES, TWIN_STEPS, Manoeuvres, Ways
from waysay.streets.landmarks import KINDS, kind_of
from waysay.text.direction_words import match_keys

PLACE_METRES = 50
NAME_KEYS, KIND_KEYS = 5, 5
COUNTS, MOST_COUNTED = 11, 15
STREET_SIZE, WAY_SIZE = 51, 27
_NEAREST_PLACES = 24
_SIGN_METRES = 15
"""A street's name is seen as if on a sign this far along it."""


class Bearings(NamedTuple):
    """Where some walkers are, and what they have counted. Each array has a row for each."""

    node: Ints
    link: Ints
    """The one just walked, or -1 at the start."""
    facing: Floats
    """The direction of the street. In a crossing, of the one that led into it."""
    turns: Ints
    passed: Ints
    """(walkers, 6): the crossings gone through since the last turn. All; with lights; with lights
    and not twins; with streets on both sides; with one on the left; with one on the right."""
    steps_on_leg: Ints
    steps_on_block: Ints
    metres_on_leg: Floats
    metres_on_block: Floats
    steps_inside: Ints
    is_twin: Bools
    """The latest crossing came hard on another."""
    handedness: Ints
    """-1 for a walker who is shown the city's mirror image, else 1."""
    lighting: Ints
    """0 for a walker who sees neither lights nor places, else its row of `lightings`."""

    @property
    def sees_places(self) -> Bools:
        return self.lighting > 0

    def select(self, rows: Ints | Bools) -> "Bearings":
        return Bearings._make(column[rows] for column in self)


class Surroundings(NamedTuple):
    """The follower's input. Places come in one list for all walkers."""

    counts: Ints
    street: Floats
    walked: Floats
    """(walkers, 2): metres since the last turn, and since the last crossing."""
    ways: Floats
    """(walkers, ways, WAY_SIZE)"""
    is_open: Bools
    """(walkers, ways): it leads neither straight back nor onto a dead end."""
    place_walker: Ints
    place_keys: Ints
    """(places, NAME_KEYS + KIND_KEYS)"""
    place_offsets: Floats
    """(places, 3): metres ahead, metres to the right, and whether it is a street's name."""
    panorama: Floats | None


class Wayfinder:
    def __init__(
        self, city: City, panoramas: PanoramaSight | None = None, lightings: Bools | None = None
    ) -> None:
        self.city, self._graph, self._crossings = city, city.graph, city.crossings
        self._panoramas, lit = panoramas, city.landmarks.has_lights
        self._lightings = np.stack([np.zeros_like(lit), lit]) if lightings is None else lightings
        kinds = (" ".join(KINDS.get(kind_of(place) or "", ())) for place in city.landmarks.places)
        self._place_keys = _keys([place.name for place in city.landmarks.places], list(kinds))
        names, self._street = np.unique(city.street_names, return_inverse=True)
        self._street_keys = _keys(names.tolist(), [""] * len(names))

    def begin(self, nodes: Ints, headings: Floats, handedness: Ints, lighting: Ints) -> Bearings:
        none = np.zeros(len(nodes), dtype=int)
        return Bearings(
            nodes,
            link=none - 1,
            facing=headings,
            turns=none,
            passed=np.zeros((len(nodes), 6), dtype=int),
            steps_on_leg=none,
            steps_on_block=none,
            metres_on_leg=none + 0.0,
            metres_on_block=none + 0.0,
            steps_inside=none,
            is_twin=none > 0,
            handedness=handedness,
            lighting=lighting,
        )

    def can_enter(self, nodes: Ints) -> Bools:
        """The border rule keeps agents off dead ends."""
        return self._graph.degree[nodes] >= 2

    def advance(self, at: Bearings, links: Ints) -> Bearings:
        """The bearings after each walker has taken its link."""
        crossings, node = self._crossings, self._graph.link_target[links]
        here, there = crossings.of_node[at.node], crossings.of_node[node]
        stays, leaves = (here >= 0) & (here == there), (here >= 0) & (here != there)
        turned, passed = np.zeros(len(links), dtype=bool), at.passed.copy()
        if len(rows := np.flatnonzero(leaves & (at.link >= 0))):
            ways = crossings.ways_from(at.node[rows])
            seen = crossings.manoeuvres(ways, at.facing[rows])
            is_taken = ways.present & (ways.exit == links[rows, None])
            turned[rows] = (is_taken & (seen.sides != 0)).any(axis=1)
            lit, (left, right) = (
                self._lightings[at.lighting[rows], here[rows]],
                _as_shown(seen, at, rows),
            )
            kinds = [np.ones_like(lit), lit, lit & ~at.is_twin[rows], left & right, left, right]
            # The crossing that a walk starts in was never entered, and is not counted.
            passed[rows] += np.stack(kinds, 1) & (at.steps_inside < at.steps_on_leg)[rows, None]
            passed[turned] = 0
        is_close = (passed[:, 0] > 0) & (at.steps_on_block * ~leaves < TWIN_STEPS)
        return at._replace(
            node=node,
            link=links,
            facing=np.where(stays, at.facing, crossings.behind[links]),
            turns=at.turns + turned,
            passed=passed,
            is_twin=np.where(stays, at.is_twin, is_close),
            steps_on_leg=at.steps_on_leg * ~turned + 1,
            steps_on_block=at.steps_on_block * ~leaves + 1,
            metres_on_leg=at.metres_on_leg * ~turned + self._graph.link_metres[links],
            metres_on_block=at.metres_on_block * ~leaves + self._graph.link_metres[links],
            steps_inside=(at.steps_inside + 1) * stays,
        )

    def observe(self, at: Bearings) -> tuple[Surroundings, Ways, Manoeuvres]:
        graph, ways = self._graph, self._crossings.ways_from(at.node)
        manoeuvres, target = (
            self._crossings.manoeuvres(ways, at.facing),
            graph.link_target[ways.first],
        )
        came_from = np.where(at.link >= 0, graph.link_source[at.link], -1)
        is_open = ways.present & (target != came_from[:, None]) & self.can_enter(target)
        panorama = None
        if self._panoramas:
            panorama = self._panoramas.observe(at.node, at.facing)["panorama"]
            panorama[at.handedness < 0] = panorama[at.handedness < 0, :, ::-1]
        counts, street = self._counts_and_street(at, ways, manoeuvres)
        features = self._way_features(at, ways, manoeuvres, is_open)
        walker, keys, offsets = self._places(at, ways, manoeuvres)
        walked = np.stack([at.metres_on_leg, at.metres_on_block], axis=1, dtype=np.float32)
        surroundings = Surroundings(
            counts, street, walked, features, is_open, walker, keys, offsets, panorama
        )
        return surroundings, ways, manoeuvres

    def _counts_and_street(
        self, at: Bearings, ways: Ways, turns: Manoeuvres
    ) -> tuple[Ints, Floats]:
        crossings, rows = self._crossings, np.arange(len(at.node))
        number, angles = crossings.of_node[at.node], turns.angles * at.handedness[:, None]
        inside = number >= 0
        straightest = np.where(ways.present, np.abs(angles), np.inf).argmin(axis=1)
        onward = ways.exit[rows, straightest]
        in_sight = ~inside & (crossings.towards[onward] >= 0)
        until = np.where(in_sight, crossings.hops[onward], 0)
        counts = [at.turns, *at.passed.T, at.steps_on_leg, at.steps_on_block, until]
        counts.append(np.where(inside, at.steps_inside + 1, 0))

        aside = ways.present & inside[:, None] & (np.abs(angles) < 150)
        flags = [
            at.link < 0,
            inside & at.is_twin,
            at.sees_places,
            inside,
            self._lightings[at.lighting, number],
            inside & turns.ends_the_road,
            *(inside & side for side in _as_shown(turns, at, rows)),
            in_sight & self._lightings[at.lighting, crossings.towards[onward]],
            ~inside & ~in_sight & (crossings.metres[onward] < SIGHT_METRES),
            angles[rows, straightest] / 45,
            aside.sum(axis=1) / 3,
            np.log1p(at.steps_on_block) / 3,
            np.log1p(until) / 3,
        ]
        share = np.where(in_sight, at.steps_on_block / np.maximum(1, at.steps_on_block + until), -1)
        spread = [_tents(share * 12, 13), _tents(np.minimum(at.metres_on_block / 12, 23), 24)]
        street = np.concatenate([np.stack(flags, axis=1), *spread], axis=1, dtype=np.float32)
        return np.minimum(np.stack(counts, axis=1), MOST_COUNTED), street

    def _way_features(self, at: Bearings, ways: Ways, turns: Manoeuvres, is_open: Bools) -> Floats:
        graph, crossings, hand = self._graph, self._crossings, at.handedness[:, None]
        angles, sides, is_start = turns.angles * hand, turns.sides * hand, (at.link < 0)[:, None]
        size = np.where(is_open, np.abs(angles), np.inf)
        on_same_side = np.where(sides[:, :, None] == sides[:, None], size[:, None], np.inf)
        compass = np.radians(crossings.ahead[ways.exit])
        first_angle = signed_angle(graph.link_heading[ways.first] - at.facing[:, None]) * hand
        traffic = np.cos(np.radians(graph.yaw[graph.link_target[ways.exit]]) - compass)
        flags = [
            sides < 0,
            sides == 0,
            sides > 0,
            turns.is_fork,
            size == size.min(axis=1, keepdims=True),
            size == on_same_side.min(axis=2),
            np.sin(np.radians(first_angle)),
            np.cos(np.radians(first_angle)),
            is_start & (np.abs(first_angle) < 1),
            # A panorama's yaw is the way that its car drove, which is how the traffic flows.
            is_start * traffic,
            is_start * np.sin(compass) * hand,
            is_start * np.cos(compass),
            np.minimum(crossings.metres[ways.exit], SIGHT_METRES) / 100,
            self._lightings[at.lighting[:, None], crossings.towards[ways.exit]],
        ]
        parts = [np.stack(flags, axis=2), _tents(angles / 30 + 6, 13)]
        return np.concatenate(parts, axis=2, dtype=np.float32)

    def _places(self, at: Bearings, ways: Ways, turns: Manoeuvres) -> tuple[Ints, Ints, Floats]:
        tree, here = self.city.landmarks.tree, self._graph.position[at.node]
        metres, found = tree.query(here, _NEAREST_PLACES, distance_upper_bound=PLACE_METRES)
        walker, slot = np.nonzero(np.isfinite(metres) & at.sees_places[:, None])
        keys = self._place_keys[found[walker, slot]]
        away = tree.data[found[walker, slot]] - here[walker]
        offsets = np.stack([*ahead_and_right(away, at.facing[walker]), np.zeros(len(away))], axis=1)
        if len(self._street):
            row, way = np.nonzero(ways.present)
            angle = np.radians(turns.angles[row, way])
            signs = np.stack([np.cos(angle), np.sin(angle), np.ones(len(row)) / _SIGN_METRES], 1)
            named = self._street_keys[self._street[self._graph.link_target[ways.exit[row, way]]]]
            walker, keys = np.append(walker, row), np.concatenate([keys, named])
            offsets = np.concatenate([offsets, signs * _SIGN_METRES])
        offsets[:, 1] *= at.handedness[walker]
        return walker, keys, offsets.astype(np.float32)


def _as_shown(seen: Manoeuvres, at: Bearings, rows: Ints) -> Bools:
    """(2, rows): whether there is a side street on the left, and on the right."""
    return np.where(at.handedness[rows] < 0, seen.side_streets.T[::-1], seen.side_streets.T)


def _tents(values: Floats, count: int) -> Floats:
    """Each value shared between the two whole numbers beside it, of 0 to `count` - 1."""
    return np.maximum(0, 1 - np.abs(values[..., None] - np.arange(count)))


def _keys(names: list[str], kinds: list[str]) -> Ints:
    """A row for each name. Where there are too few words, -1 matches none in a text."""
    keys = np.full((len(names), NAME_KEYS + KIND_KEYS), -1)
    for row, name, kind in zip(keys, names, kinds, strict=True):
        named, known = match_keys(name)[:NAME_KEYS], match_keys(kind)[:KIND_KEYS]
        row[: len(named)], row[NAME_KEYS : NAME_KEYS + len(known)] = named, known
    return keys
