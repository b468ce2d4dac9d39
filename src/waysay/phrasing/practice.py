"""Generated routes for a follower to practise on, with directions as loose as people's."""

import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from waysay.arrays import Ints, signed_angle
from waysay.phrasing import grammar
from waysay.phrasing.grammar import Passage
from waysay.phrasing.outline import Mention, Outline, Stretch, Turn, outline_of
from waysay.phrasing.patterns import draw, spelt_out
from waysay.streets.city import City
from waysay.streets.directions import COMPASS, map_directions
from waysay.streets.distances import adjacency
from waysay.streets.legs import legs_of
from waysay.streets.sampling import Wanderer

_SHARES = {
    "map style": 0.08,
    "street names": 0.12,
    "any heading": 0.25,
    "corner": 0.55,
    "passing": 0.3,
    "goal": 0.85,
    "remark": 0.2,
    "miscount": 0.06,
}
_UNSEEN = (
    "(there will be|you will see|you should see|look for|you will pass) a (red|blue|green|white|"
    "black|large|brick) (awning|building|sign|van|door|fence|storefront|truck) on (the|your) "
    "(left|right) ."
)


class Exercise(NamedTuple):
    path: Ints
    heading: float
    text: str
    ends: list[int]
    """For each sentence, if it is known, the position at which it has been carried out."""


class Practice:
    """Exercises that keep to the nodes `within`. A number always gives the same one."""

    def __init__(self, city: City, within: Ints) -> None:
        self.city = city if city.street_names else _with_invented_names(city)
        self._blind = replace(self.city, places=())
        self._nameless = replace(self._blind, street_names=())
        self._wanderer = Wanderer(city.graph, within)
        self._is_named = city.landmarks.traits()[:, -2]

    def exercise(self, number: int, nodes: int, with_places: bool) -> Exercise:
        """One of at most `nodes` nodes."""
        chance, city = random.Random(number), self.city if with_places else self._blind
        path = self._wanderer.longest_of_a_few(nodes, chance)
        link = city.graph.links_between(path[:1], path[1:2])[0]
        heading = facing = float(city.graph.link_heading[link])
        if chance.random() < _SHARES["any heading"] and city.graph.degree[path[0]] == 2:
            heading = chance.uniform(0, 360)
        if chance.random() < _SHARES["map style"]:
            named = city if chance.random() < 0.6 else self._nameless
            return Exercise(path, heading, map_directions(named, path), [])

        noise = np.random.default_rng(number).gumbel(size=len(city.landmarks.places))
        outline = outline_of(city, path, heading, noise + self._is_named[: len(noise)])
        said = _opening(outline, facing, city.graph.yaw[path[1]], heading != facing, chance)
        streets = [""] * len(outline.turns)
        if chance.random() < _SHARES["street names"]:
            after = (min(leg.first + 1, leg.last) for leg in legs_of(city, path)[1:])
            streets = [city.street_names[path[at]] for at in after]
        for turn, street in zip(outline.turns, streets, strict=True):
            said += _turn(turn, street, chance)
        ending = outline.ending
        ending = replace(
            ending,
            approach=_thinned(ending.approach, chance),
            place=_sometimes(ending.place, "goal", chance),
        )
        said.append(grammar.ending_passage(ending, slack=chance.choice((0.8, 1.5, 2.5))))
        return Exercise(path, heading, *_worded(said, chance))


def _opening(
    outline: Outline, facing: float, yaw: float, is_astray: bool, chance: random.Random
) -> list[Passage]:
    if not is_astray or chance.random() < 0.35:
        return grammar.setting_off(outline)
    if chance.random() < 0.25:
        return [Passage(f"(head|face|go|walk) {COMPASS[round(facing / 45) % 8]} .")]
    # A panorama's yaw is the way that the camera's car was driving.
    way = "(with|in the direction of)" if abs(signed_angle(yaw - facing)) < 90 else "against"
    orient = "(orient yourself|turn so that you are (going|moving|facing)|go|move|start by going)"
    return [Passage(f"{orient} {way} (the flow of traffic|traffic|the traffic) .")]


def _turn(turn: Turn, street: str, chance: random.Random) -> list[Passage]:
    if street and not turn.is_immediate:
        uncounted = f"(|go straight and|then) turn {turn.side} (onto|onto|on|at|into) @street ."
        return [Passage(uncounted, {"@street": street}, (turn.end, turn.end))]
    corner = turn.corner
    turn = replace(
        turn, approach=_thinned(turn.approach, chance), corner=_sometimes(corner, "corner", chance)
    )
    if turn.corner and turn.approach.lights and chance.random() < _SHARES["miscount"]:
        # People miscount, and then the landmark is the thing to trust.
        lights = turn.approach.lights
        wrong = chance.choice((lights[1:], (*lights, True)))
        turn = replace(turn, approach=replace(turn.approach, lights=wrong))
    said, ends = [grammar.turn_passage(turn)], (turn.end, turn.end)
    if corner and not turn.corner and chance.random() < _SHARES["remark"]:
        remark = (
            "(@corner (will be|is|should be)|there (is|will be) @corner) on (the|this) corner ."
        )
        said.append(Passage(remark, {"@corner": corner.words}, ends))
    elif chance.random() < _SHARES["remark"] / 3:
        said.append(Passage(_UNSEEN, {}, ends))
    return said


def _thinned(stretch: Stretch, chance: random.Random) -> Stretch:
    return replace(stretch, passing=_sometimes(stretch.passing, "passing", chance))


def _sometimes(mention: Mention | None, kind: str, chance: random.Random) -> Mention | None:
    return mention if chance.random() < _SHARES[kind] else None


def _worded(said: list[Passage], chance: random.Random) -> tuple[str, list[int]]:
    texts, ends = [], []
    for passage in said:
        words, (first, last) = draw(passage.pattern, chance), passage.ends
        texts.append(spelt_out(words, passage.slots))
        ends += [first, *[last] * (count - 1)] if (count := words.count(".")) > 1 else [last]
    return " ".join(texts), ends


def _with_invented_names(city: City) -> City:
    """A name for each block, so that a follower learns to match the names of a user's streets."""
    graph = city.graph
    is_plain = (graph.degree[graph.link_source] <= 2) & (graph.degree[graph.link_target] <= 2)
    blocks = adjacency(graph.link_source[is_plain], graph.link_target[is_plain], len(graph))
    count, block = connected_components(blocks, directed=False)
    chance = random.Random(0)

    def name() -> str:
        word = "".join(chance.choice("bdfgklmnprtv") + chance.choice("aeiou") for _ in range(3))
        return f"{word.title()} {chance.choice(('Street', 'St', 'Avenue', 'Road', '', ''))}".strip()

    names = [name() for _ in range(count)]
    return replace(city, street_names=[names[number] for number in block.tolist()])
