"""A route told by distances, as a map application lists it or a person reads that out."""

import random

from waysay.arrays import Ints
from waysay.phrasing.grammar import Passage
from waysay.phrasing.outline import Outline
from waysay.phrasing.phrases import AND, GO, manoeuvre
from waysay.streets.city import City
from waysay.streets.legs import legs_of

_ARRIVAL = "(|your|the) destination (will be|is) on (the|your) (left|right)"


def by_distance(city: City, path: Ints, outline: Outline, chance: random.Random) -> list[Passage]:
    """Practice for the follower: the side of the destination is made up."""
    is_listed, names_streets, said = chance.random() < 0.4, chance.random() < 0.6, []
    for leg, turn in zip(legs_of(city, path), (*outline.turns, None), strict=True):
        slots = {"@far": f"{max(10, round(leg.metres + chance.uniform(-3, 3), -1)):.0f} m"}
        far, do, end = "(2* |about) @far", f"(3* stop|{_ARRIVAL})", leg.last
        if turn:
            onto = "(3* onto|on|to stay on) @street" if names_streets else ""
            do, end = f"{manoeuvre(turn, plain=False)} {onto}", turn.end
            slots["@street"] = city.street_names[path[min(end + 1, len(path) - 1)]] or "the street"
        if turn and turn.is_immediate:
            pattern = f"{do} ."
        elif is_listed:
            pattern = f"(4* @far|{GO} for @far) . {do} ."
        else:
            walked = f"{GO} (|for) {far} {AND} {do}"
            pattern = f"(3* {walked}|(in|after) {far} (,|) {do}|{do} (in|after) {far}) ."
        said.append(Passage(pattern, slots, (end, end)))
    return said
