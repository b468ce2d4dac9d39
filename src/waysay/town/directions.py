"""Directions as a passer-by might give them, from templates: count junctions, and look around."""

import random
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from waysay.arrays import Ints
from waysay.streets.city import City
from waysay.streets.legs import Leg, legs_of
from waysay.town.layout import Layout
from waysay.town.things import Furniture, Plot, Thing

_MOST_TURNS = 2
_ORDINALS = (("first", "next"), ("second",), ("third",))
_PASSING = ("one {junction}", "two {junction}s")
_JUNCTIONS = ("junction", "intersection", "crossing")
_OPENINGS = ("Go straight.", "Walk ahead.", "Head down the street.", "Follow {street}.")
_TURNS = (
    "{turn} at the {nth} {junction}",
    "at the {nth} {junction}, {turn}",
    "go to the {nth} {junction} and {turn}",
    "{turn} at the {nth} {junction}, onto {street}",
)
_TURN_AFTER_PASSING = "cross {passed} and {turn} at the one after"
_TURN_AT_SIGNALS = "{turn} at the traffic lights"
_ASIDES = ("You will pass {landmark}.", "There is {landmark} on your {side}.")
_STOPS_AT_A_THING = (
    "stop just before the {thing}",
    "stop just short of the {thing} on your {side}",
    "stop when the {thing} is close ahead on the {side}",
    "look for {a_thing} and wait just before it",
    "keep going until you are almost at the {thing}",
)
_STOPS_AT_A_JUNCTION = (
    "stop at the {nth} {junction}",
    "wait in the middle of the {nth} {junction}",
    "keep going to the {nth} {junction} and stop there",
)
_SHARE_OF_STRAIGHT_PATHS_KEPT = 0.25
"""A guess at the distance often completes a straight route, so such routes test little."""
_SHARE_WITH_AN_OPENING = 0.25
_SHARE_WITH_AN_ASIDE = 0.2
_SHARE_WITH_THEN = 0.4


@dataclass(frozen=True)
class Guide:
    """Someone who knows the town."""

    city: City
    layout: Layout
    furniture: Furniture
    chance: random.Random

    def describe(self, path: Ints) -> str | None:
        """Directions for a path, or None if it is too plain or no short ones single out its end."""
        degree = self.city.graph.degree
        at_junction = degree[path[-1]] > 2
        goal = None if at_junction else self._thing_beyond(path)
        if degree[path[0]] > 2 or not (at_junction or goal):
            return None
        *turning, last = legs = legs_of(self.city, path)
        if len(turning) > _MOST_TURNS or any(len(leg.passed) >= len(_ORDINALS) for leg in legs):
            return None
        if not turning and self.chance.random() > _SHARE_OF_STRAIGHT_PATHS_KEPT:
            return None
        passed = map(self.furniture.things.get, path[last.first + 1 :].tolist())
        if goal and any(thing and thing.colour == goal.colour for thing in passed):
            return None

        steps = [self._turn(path, leg) for leg in turning] + [self._stop(path, last, goal)]
        sentences = []
        if self.chance.random() < _SHARE_WITH_AN_OPENING:
            street = self.city.street_names[path[0]]
            sentences.append(self.chance.choice(_OPENINGS).format(street=street))
        if self.chance.random() < _SHARE_WITH_AN_ASIDE:
            sentences += self._aside(path, legs[0])
        for step in steps:
            then = bool(sentences) and self.chance.random() < _SHARE_WITH_THEN
            sentences.append(f"Then {step}." if then else f"{step[0].upper()}{step[1:]}.")
        return " ".join(sentences)

    def _thing_beyond(self, path: Ints) -> Thing | None:
        """The thing at the next node. One at the last node itself would be out of sight."""
        graph = self.city.graph
        ahead = {int(graph.link_target[link]) for link in graph.links_of(path[-1])} - {path[-2]}
        return self.furniture.things.get(ahead.pop())

    def _turn(self, path: Ints, leg: Leg) -> str:
        assert leg.turn is not None
        side, angle = leg.turn.side, abs(leg.turn.angle)
        if angle < 65:
            turns = [f"bear {side}", f"take the slight {side}"]
        elif angle > 115:
            turns = [f"turn sharp {side}", f"make a sharp {side}"]
        else:
            turns = [f"turn {side}", f"go {side}", f"take a {side}", f"make a {side}"]
        templates = list(_TURNS)
        if leg.passed:
            templates.append(_TURN_AFTER_PASSING)
        elif path[leg.turn.first] in self.furniture.signals:
            templates.append(_TURN_AT_SIGNALS)
        return self.chance.choice(templates).format(
            turn=self.chance.choice(turns),
            street=self.city.street_names[path[leg.turn.last + 1]],
            **self._counting_words(leg),
        )

    def _stop(self, path: Ints, leg: Leg, goal: Thing | None) -> str:
        if goal is None:
            return self.chance.choice(_STOPS_AT_A_JUNCTION).format(**self._counting_words(leg))
        return self.chance.choice(_STOPS_AT_A_THING).format(
            thing=f"{goal.colour} {goal.kind}",
            a_thing=_indefinite(goal),
            side=self._side(goal.plot, path[-1]),
        )

    def _aside(self, path: Ints, leg: Leg) -> list[str]:
        """A remark on something along the leg, if there is anything."""
        landmarks = []
        for before, node in pairwise(path[: leg.last].tolist()):
            if thing := self.furniture.things.get(node):
                landmarks.append((_indefinite(thing), self._side(thing.plot, before)))
            if shop := self.furniture.shops.get(node):
                landmarks.append((shop.name, self._side(shop.plot, before)))
        return [
            self.chance.choice(_ASIDES).format(landmark=landmark, side=side)
            for landmark, side in self.chance.sample(landmarks, min(1, len(landmarks)))
        ]

    def _counting_words(self, leg: Leg) -> dict[str, str]:
        junction, passed = self.chance.choice(_JUNCTIONS), len(leg.passed)
        return {
            "junction": junction,
            "nth": self.chance.choice(_ORDINALS[passed]),
            "passed": _PASSING[passed - 1].format(junction=junction) if passed else "",
        }

    def _side(self, plot: Plot, coming_from: int) -> str:
        travel = plot.middle - self.layout.position[coming_from]
        return "left" if np.linalg.det([travel, plot.outward]) > 0 else "right"


def _indefinite(thing: Thing) -> str:
    return f"{'some' if thing.kind == 'scaffolding' else 'a'} {thing.colour} {thing.kind}"
