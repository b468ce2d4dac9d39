"""A route told block by block, as most people tell one, with landmarks all along it.

This is practice for the follower, and need not be true: like people, it names things that the map
lacks, and may leave out the count where a landmark shows the turn.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from waysay.arrays import Floats, Ints
from waysay.phrasing.grammar import Passage, ending_passage, turn_passage
from waysay.phrasing.outline import Ending, Mention, Outline, Passed, Roadside, Stretch, Turn
from waysay.phrasing.patterns import draw
from waysay.phrasing.phrases import (
    AND,
    GO,
    GO_TO,
    THROUGH,
    counted,
    crossing_noun,
    manoeuvre,
    nth,
    on_corner,
    on_side,
)
from waysay.streets.city import City
from waysay.streets.legs import Crossing, Leg, legs_of

_SHARES = {
    "passing": 0.4,
    "on a passed corner": 0.3,
    "corner": 0.6,
    "two on the corners": 0.2,
    "not on the map": 0.2,
    "landmark alone": 0.25,
    "counted together": 0.45,
    "one sentence": 0.45,
    "warning": 0.04,
    "goal": 0.85,
    "beyond the goal": 0.3,
}
_NOT_ON_THE_MAP = (
    "((a|the) (|small|large) (park|green space|green area|parking lot|playground|garden|plaza|"
    "square|building|field)|Mabel's|Verano Market|the Aldous Hotel|Kestrel Square)"
)
_WILL_BE = "(will be|should be|is|2* ~)"
_STEPS_BEYOND = 6

Counts = Callable[[Passed], bool]


class Narrator:
    def __init__(self, city: City, path: Ints, salience: Floats, chance: random.Random) -> None:
        self._city, self._path, self._chance = city, path, chance
        self._roadside = Roadside(city, _continued(city, path), salience)
        self._slots: dict[str, str] = {}

    def passages(self, outline: Outline, counting: Callable[[bool], Counts]) -> list[Passage]:
        """`counting` says which crossings are counted, on the way to one with or without lights."""
        *legs, last = legs_of(self._city, self._path)
        for place in (outline.ending.place, *(turn.corner for turn in outline.turns)):
            self._roadside.reserve(place)
        said: list[Passage] = []
        for leg, turn in zip(legs, outline.turns, strict=True):
            said += self._to_a_turn(leg, turn, counting(turn.has_lights))
        return [*said, *self._to_the_end(last, outline.ending, counting(outline.ending.has_lights))]

    def _to_a_turn(self, leg: Leg, turn: Turn, counts: Counts) -> list[Passage]:
        assert leg.turn
        if turn.is_immediate:
            return [turn_passage(turn)]
        do, block = manoeuvre(turn, plain=False), (turn.approach.end, leg.last)
        if self._happens("landmark alone") and (cue := self._cue(do, turn.corner, block)):
            return self._joined([*self._passing(leg.first, block[0]), (cue, turn.end)])
        kept = _kept(leg, turn.approach, counts)
        clauses = [*self._going_through(leg.first, kept), *self._passing(*block)]
        return self._joined([*clauses, (self._arriving(do, turn, leg.turn, len(kept)), turn.end)])

    def _to_the_end(self, leg: Leg, ending: Ending, counts: Counts) -> list[Passage]:
        approach = ending.approach
        place = ending.place if self._happens("goal") else None
        kept = _kept(leg, approach, counts, keeps_last=True)
        if place and place.is_unique and self._happens("landmark alone"):
            kept = []
        clauses = [*self._going_through(leg.first, kept), *self._passing(approach.end, leg.last)]
        rest = replace(ending, approach=Stretch((), None, approach.end), place=place)
        stop = ending_passage(rest, slack=self._chance.choice((0.8, 1.5, 2.5)))
        self._slots |= stop.slots
        said = self._joined([*clauses, (stop.pattern.removesuffix(" ."), leg.last)])
        beyond = self._roadside.along(leg.last, leg.last + _STEPS_BEYOND)
        if beyond and self._happens("beyond the goal"):
            it = f"{self._slot(beyond)} (|{on_side(beyond)})"
            warning = (
                f"(2* if you (reach|pass|see|get to) {it} , (you've|you have) gone too far|"
                f"{it} is too far|{it} will be (|just|up) ahead) ."
            )
            said.append(Passage(warning, self._slots, (leg.last, leg.last)))
        return said

    def _cue(self, do: str, corner: Mention | None, block: tuple[int, int]) -> str | None:
        """A turn shown by a landmark, with no count."""
        if corner and self._chance.random() < 0.7:
            it, where = self._slot(corner), f"(|{on_side(corner)}|on the corner)"
            return (
                f"({do} (2* at|when you (see|reach)) {it} {where}|at {it} , {do}|"
                f"{GO} until you (see|reach) {it} {where} {AND} {do}|"
                f"{do} at the intersection (with {it} {where}|where {it} is))"
            )
        if passed := self._roadside.along(*block):
            it = f"{self._slot(passed)} {on_side(passed)}"
            return f"({do} after (passing|you pass|) {it}|(pass|go past) {it} {AND} {do})"
        return None

    def _going_through(
        self, first: int, kept: Sequence[tuple[Crossing, Passed]]
    ) -> Iterator[tuple[str, int]]:
        done = 0
        while done < len(kept):
            size = 1
            while done + size < len(kept) and self._happens("counted together"):
                size += 1
            crossings, passed = zip(*kept[done : done + size], strict=True)
            yield from self._passing(first, crossings[0].first)
            through = f"{THROUGH} {_called(passed, follows_one=done > 0)}"
            if self._happens("on a passed corner"):
                place = self._or_unmapped(self._on_corner(crossings[-1]))
                through += f" {on_corner(place, self._slot(place))}" if place else ""
            if size == 1 and passed[0].side_streets and self._happens("warning"):
                side = self._chance.choice(passed[0].side_streets)
                through = f"(don't|do not) turn {side} at the next intersection (|, keep going)"
            done, first = done + size, crossings[-1].last
            yield through, first

    def _passing(self, first: int, last: int) -> Iterator[tuple[str, int]]:
        if self._happens("passing") and (
            place := self._or_unmapped(self._roadside.along(first, last))
        ):
            verb = "(4* pass|you will pass|you'll pass|go past|walk past|continue past)"
            yield f"{verb} {self._slot(place)} (3* {on_side(place)}|)", last

    def _arriving(self, do: str, turn: Turn, crossing: Crossing, passed: int) -> str:
        which = f"(3* next|2* following|{nth(passed + 1)})" if passed else "(2* next|first|2* ~)"
        noun = f"(5* {crossing_noun(turn.has_lights)}|corner)"
        there = f"the {which} {noun}"
        if turn.ends_the_road or len(crossing.side_streets) == 1:
            end = "|the end of the (road|street)" if turn.ends_the_road else ""
            there = f"(3* {there}|the (|next) T-intersection{end})"
        there = f"(8* {there}|the end of the block)"
        place = self._or_unmapped(turn.corner) if self._happens("corner") else None
        if place is None:
            return f"(at {there} , {do}|{GO_TO} {there} {AND} {do}|{do} at {there})"
        it, where = self._slot(place), f"(on the corner|{on_side(place) or 'nearby'})"
        seen = on_corner(place, it)
        if self._happens("two on the corners") and (other := self._on_corner(crossing)):
            it, where = f"{it} and {self._slot(other)}", "on (the|) corners"
            seen = f"with {it} {where}"
        remark = f"({it} {_WILL_BE} {where}|(there should be|you will see) {it} {where})"
        return (
            f"(2* at {there} {seen} , {do}|2* {GO_TO} {there} {seen} {AND} {do}|"
            f"2* {do} at {there} {seen}|2* (at|{GO_TO}) {there} (,|.) {remark} . {do} (|here)|"
            f"{do} at {there} . {remark})"
        )

    def _joined(self, clauses: Sequence[tuple[str, int]]) -> list[Passage]:
        said, opening = [], ""
        for number, (clause, end) in enumerate(clauses, 1):
            if number < len(clauses) and not opening and self._happens("one sentence"):
                opening = f"{clause} (3* and|, then|and then|,) "
            else:
                said.append(Passage(f"{opening}{clause} .", self._slots, (end, end)))
                opening = ""
        return said

    def _on_corner(self, crossing: Crossing) -> Mention | None:
        centre = self._city.crossings.centre[crossing.number]
        return self._roadside.on_corner(centre, crossing.arriving)

    def _or_unmapped(self, place: Mention | None) -> Mention | None:
        if not self._happens("not on the map"):
            return place
        words = " ".join(draw(_NOT_ON_THE_MAP, self._chance))
        return Mention(words, self._chance.choice(("left", "right")))

    def _slot(self, place: Mention) -> str:
        self._slots[slot := f"@{len(self._slots)}"] = place.words
        return slot

    def _happens(self, habit: str) -> bool:
        return self._chance.random() < _SHARES[habit]


def _kept(
    leg: Leg, approach: Stretch, counts: Counts, keeps_last: bool = False
) -> list[tuple[Crossing, Passed]]:
    pairs = zip(leg.passed, approach.crossings or (), strict=True)
    return [(c, p) for c, p in pairs if counts(p) or (keeps_last and c is leg.passed[-1])]


def _called(passed: Sequence[Passed], follows_one: bool) -> str:
    noun, sides = crossing_noun(all(each.has_lights for each in passed)), passed[0].side_streets
    if len(passed) == 2 and passed[1].is_twin:
        return f"((a|the) double (light|intersection|light intersection)|{counted(passed)})"
    if len(passed) > 1:
        return counted(passed)
    plain = (
        f"(another|the next|the following|one more|a) {noun}"
        if follows_one
        else f"(2* {counted(passed)}|(a|the) {noun})"
    )
    if len(sides) != 1:
        return plain
    return f"(2* {plain}|(a|the) ({sides[0]} side street|T-intersection))"


def _continued(city: City, path: Ints) -> Ints:
    """The path and a few nodes straight on, where there are places that show one has overshot."""
    graph, nodes = city.graph, path.tolist()
    for _ in range(_STEPS_BEYOND):
        links = slice(*graph.first_link[nodes[-1] : nodes[-1] + 2])
        onward = [node for node in graph.link_target[links].tolist() if node != nodes[-2]]
        if len(onward) != 1:
            break
        nodes += onward
    return np.array(nodes)
