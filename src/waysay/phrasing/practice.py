"""Generated routes for a follower to practise on, with directions as loose as people's."""

import random
import re
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from waysay.arrays import Bools, Ints, signed_angle
from waysay.phrasing import grammar
from waysay.phrasing.distances import by_distance
from waysay.phrasing.grammar import Passage
from waysay.phrasing.narration import Counts, Narrator
from waysay.phrasing.outline import Mention, Outline, Passed, Stretch, Turn, outline_of
from waysay.phrasing.patterns import draw, spelt_out
from waysay.streets.city import City
from waysay.streets.directions import COMPASS, map_directions
from waysay.streets.distances import adjacency
from waysay.streets.legs import legs_of
from waysay.streets.sampling import Wanderer, route_along
from waysay.text.guidance import guidance_in, turns_in
from waysay.text.sentences import split_sentences

_SHARES = {
    "map style": 0.12,
    "by distance": 0.35,
    "compass": 0.12,
    "compass by distance": 0.6,
    "street names": 0.24,
    "any heading": 0.25,
    "corner": 0.55,
    "passing": 0.3,
    "goal": 0.85,
    "remark": 0.2,
    "miscount": 0.12,
    "odd streets": 0.4,
    "fewer lights": 0.5,
    "only lights count": 0.6,
    "side streets do not count": 0.3,
    "twins count once": 0.5,
}
_THINNED_LIGHTINGS, _LIGHTS_KEPT = 30, 0.65
_ODD_METRES = 100
_GOES_ON = re.compile(r"\b(?:and|then|go|pass|continue|walk|head)\b", re.IGNORECASE)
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
    lighting: int = 1
    """A row of `Practice.lightings`."""


class Practice:
    """Exercises that keep to the nodes `within`. A number always gives the same one."""

    def __init__(self, city: City, within: Ints) -> None:
        self.city = city if city.street_names else _with_invented_names(city)
        self._blind = replace(self.city, places=())
        self._nameless = replace(self._blind, street_names=())
        self._wanderer = Wanderer(city.graph, within)
        self._odd_starts = _near_odd_crossings(city, self._wanderer.starts)
        self._is_named = city.landmarks.traits()[:, -2]
        lit = city.landmarks.has_lights
        kept = np.random.default_rng(0).random((_THINNED_LIGHTINGS, len(lit))) < _LIGHTS_KEPT
        self.lightings: Bools = np.vstack([np.zeros_like(lit), lit, lit & kept])
        """Which crossings have lights: none; the true ones; then only some of those, since the
        training area may have them everywhere, and another city not."""

    def exercise(
        self, number: int, nodes: int, with_places: bool, narrated: bool = False
    ) -> Exercise:
        """One of at most `nodes` nodes: told block by block, or in one of the briefer ways."""
        chance, city = random.Random(number), self.city if with_places else self._blind
        is_odd = self._odd_starts and chance.random() < _SHARES["odd streets"]
        path = self._wanderer.longest_of_a_few(nodes, chance, self._odd_starts if is_odd else None)
        lighting = int(with_places)
        if with_places and chance.random() < _SHARES["fewer lights"]:
            lighting = chance.randrange(2, len(self.lightings))
        link = city.graph.links_between(path[:1], path[1:2])[0]
        heading = facing = float(city.graph.link_heading[link])
        if chance.random() < _SHARES["any heading"] and city.graph.degree[path[0]] == 2:
            heading = chance.uniform(0, 360)
        if not narrated and chance.random() < _SHARES["map style"]:
            named = city if chance.random() < 0.6 else self._nameless
            return Exercise(path, heading, map_directions(named, path), [], lighting)

        noise = np.random.default_rng(number).gumbel(size=len(city.landmarks.places))
        salience = noise + self._is_named[: len(noise)]
        outline = outline_of(city, path, heading, salience, self.lightings[lighting])
        said = _opening(outline, facing, city.graph.yaw[path[1]], heading != facing, chance)
        is_measured = not narrated and chance.random() < _SHARES["by distance"]
        if chance.random() < _SHARES["compass by distance" if is_measured else "compass"]:
            # With a compass word the walker may face any way, and is often left facing north.
            heading = chance.choice((0.0, facing, chance.uniform(0, 360)))
            said = [_by_compass(facing, city.street_names[path[1]])]
        if is_measured:
            said += by_distance(city, path, outline, chance)
            return Exercise(path, heading, *_worded(said, chance), lighting)
        if narrated:
            said += Narrator(city, path, salience, chance).passages(
                outline, partial(_counting, chance)
            )
            return Exercise(path, heading, *_worded(said, chance), lighting)
        streets = [""] * len(outline.turns)
        if chance.random() < _SHARES["street names"]:
            after = (min(leg.first + 1, leg.last) for leg in legs_of(city, path)[1:])
            streets = [city.street_names[path[at]] for at in after]
        for turn, street in zip(outline.turns, streets, strict=True):
            said += _turn(turn, street, chance)
        ending = outline.ending
        ending = replace(
            ending,
            approach=_overlooking(ending.approach, ending.has_lights, chance, keeps_last=True),
            place=_sometimes(ending.place, "goal", chance),
        )
        said.append(grammar.ending_passage(ending, slack=chance.choice((0.8, 1.5, 2.5))))
        return Exercise(path, heading, *_worded(said, chance), lighting)


def cropped(city: City, exercise: Exercise, chance: random.Random) -> Exercise:
    """People's directions from just after one of their turns, if a sentence begins there."""
    if len(exercise.path) < 2:
        return exercise
    legs, sentences = legs_of(city, exercise.path), split_sentences(exercise.text)
    said = [turns_in(sentence) for sentence in sentences]
    if [*chain(*said)] != [leg.turn.side for leg in legs if leg.turn]:
        return exercise
    cuts = [
        (number + 1, legs[turns].first + 1)
        for number, turns in enumerate(accumulate(map(len, said[:-1])))
        if said[number]
        and not _GOES_ON.search(sentences[number], guidance_in(sentences[number])[-1].end)
        and legs[turns].last - legs[turns].first > 3
    ]
    if not cuts:
        return exercise
    sentence, first = chance.choice(cuts)
    path = exercise.path[first:]
    heading = route_along(city.graph, path[:2], 0, "").heading
    return Exercise(path, heading, "".join(sentences[sentence:]), [])


def _opening(
    outline: Outline, facing: float, yaw: float, is_astray: bool, chance: random.Random
) -> list[Passage]:
    if not is_astray or chance.random() < 0.45:
        return grammar.setting_off(outline)
    # A panorama's yaw is the way that the camera's car was driving.
    way = "(with|in the direction of)" if abs(signed_angle(yaw - facing)) < 90 else "against"
    orient = "(orient yourself|turn so that you are (going|moving|facing)|go|move|start by going)"
    return [Passage(f"{orient} {way} (the flow of traffic|traffic|the traffic) .")]


def _by_compass(facing: float, street: str) -> Passage:
    along = "(|(2* on|along|down) @street)" if street else ""
    pattern = f"(3* head|face|go|walk) {COMPASS[round(facing / 45) % 8]} {along} ."
    return Passage(pattern, {"@street": street})


def _turn(turn: Turn, street: str, chance: random.Random) -> list[Passage]:
    if street and not turn.is_immediate:
        uncounted = f"(|go straight and|then) turn {turn.side} (onto|onto|on|at|into) @street ."
        return [Passage(uncounted, {"@street": street}, (turn.end, turn.end))]
    corner = turn.corner
    approach = _overlooking(turn.approach, turn.has_lights, chance)
    turn = replace(turn, approach=approach, corner=_sometimes(corner, "corner", chance))
    if turn.corner and chance.random() < _SHARES["miscount"]:
        # People miscount, and then the landmark is the thing to trust.
        passed = approach.crossings or ()
        wrong = chance.choice((passed[1:], (*passed, Passed(turn.has_lights))))
        turn = replace(turn, approach=replace(approach, crossings=wrong))
    said, ends = [grammar.turn_passage(turn)], (turn.end, turn.end)
    if corner and not turn.corner and chance.random() < _SHARES["remark"]:
        remark = (
            "(@corner (will be|is|should be)|there (is|will be) @corner) on (the|this) corner ."
        )
        said.append(Passage(remark, {"@corner": corner.words}, ends))
    elif chance.random() < _SHARES["remark"] / 3:
        said.append(Passage(_UNSEEN, {}, ends))
    return said


def _counting(chance: random.Random, ends_at_lights: bool) -> Counts:
    """One person's idea of which crossings are worth counting."""
    only_lights = ends_at_lights and chance.random() < _SHARES["only lights count"]
    only_full = chance.random() < _SHARES["side streets do not count"]
    no_twins = chance.random() < _SHARES["twins count once"]

    def counts(each: Passed) -> bool:
        is_minor = not each.has_lights and (
            only_lights or (only_full and len(each.side_streets) < 2)
        )
        return not (is_minor or (no_twins and each.is_twin))

    return counts


def _overlooking(
    stretch: Stretch, ends_at_lights: bool, chance: random.Random, keeps_last: bool = False
) -> Stretch:
    """The stretch without the crossings that a person might leave out of the count."""
    passed, counts = stretch.crossings or (), _counting(chance, ends_at_lights)
    last = passed[-1:] if keeps_last else ()
    counted = (*filter(counts, passed[: len(passed) - len(last)]), *last)
    return Stretch(counted, _sometimes(stretch.passing, "passing", chance), stretch.end)


def _sometimes(mention: Mention | None, kind: str, chance: random.Random) -> Mention | None:
    return mention if chance.random() < _SHARES[kind] else None


def _worded(said: list[Passage], chance: random.Random) -> tuple[str, list[int]]:
    texts, ends = [], []
    for passage in said:
        words, (first, last) = draw(passage.pattern, chance), passage.ends
        texts.append(spelt_out(words, passage.slots))
        ends += [first, *[last] * (count - 1)] if (count := words.count(".")) > 1 else [last]
    return " ".join(texts), ends


def _near_odd_crossings(city: City, nodes: list[int]) -> list[int]:
    """Those with two or more crossings close by that are not four-way, as a grid's all are."""
    crossings = city.crossings
    inside = np.flatnonzero(crossings.of_node >= 0)
    one_each = inside[np.unique(crossings.of_node[inside], return_index=True)[1]]
    odd = KDTree(crossings.centre[crossings.ways_from(one_each).present.sum(axis=1) != 4])
    near = odd.query_ball_point(city.graph.position[nodes], _ODD_METRES, return_length=True)
    return [node for node, count in zip(nodes, near, strict=True) if count >= 2]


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
