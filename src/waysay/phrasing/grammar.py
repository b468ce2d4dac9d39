"""Every true way to say an outline, as patterns. A model, or chance, then picks the words."""

from collections.abc import Mapping
from typing import NamedTuple

from waysay.phrasing.outline import Ending, Mention, Outline, Stretch, Turn
from waysay.phrasing.phrases import (
    AND,
    GO,
    GO_TO,
    STOP,
    THROUGH,
    cardinal,
    counted,
    crossing_noun,
    manoeuvre,
    nth,
    on_corner,
    on_side,
)

_FEW_STEPS = 4
_LONGEST_BLOCK = 30
"""In steps. Nobody can judge a fraction of a block whose end is out of sight."""
_FRACTIONS = {
    1 / 4: "(a quarter|1/4|~one quarter) of the way",
    1 / 3: "(a third|1/3|one third) of the way",
    1 / 2: "(2* halfway|half way|~1/2 way|~1/2|~midway)",
    2 / 3: "(two thirds|2/3) of the way",
    3 / 4: "(three quarters|3/4) of the way",
}


class Passage(NamedTuple):
    """One or more whole sentences."""

    pattern: str
    slots: Mapping[str, str] = {}
    ends: tuple[int, int] = (0, 0)
    """Where on the path its first sentence, and its last, have been carried out."""


def passages(outline: Outline, plain_turns: bool = False) -> list[Passage]:
    """With `plain_turns`, a turn is always the words "turn left" or "turn right"."""
    turns = [turn_passage(turn, plain_turns) for turn in outline.turns]
    return [*setting_off(outline), *turns, ending_passage(outline.ending)]


def setting_off(outline: Outline) -> list[Passage]:
    if outline.setting_off is None:
        return []
    if outline.setting_off == "behind":
        return [
            Passage(
                "(turn around|start by turning around|face the other way|~(make|do) a U-turn) ."
            )
        ]
    street = f"the (street|road) (on|to) your {outline.setting_off}"
    return [Passage(f"(face|start down|begin by facing) {street} .")]


def turn_passage(turn: Turn, plain: bool = False) -> Passage:
    do, approach = manoeuvre(turn, plain), turn.approach
    seen = on_corner(turn.corner)
    passing = f"(pass|you will pass|go past|walk past) @passed {on_side(approach.passing)}"
    if turn.is_immediate:
        pattern = f"({do} (immediately|here)|immediately {do}) ."
    elif turn.manner == "bend":
        pattern = f"(follow|continue along|stay on) the (road|street) as it {do} ."
    elif approach.crossings is None:
        lead = f"{GO} (|ahead|down the (street|block|road)|for a while|along (this|the) road)"
        pattern = f"{passing if approach.passing else lead} {AND} {do} ."
    else:
        pattern = _reaching(approach, turn.has_lights, seen, do, turn.ends_the_road, passing)
        chances = 1 + sum(turn.side in each.side_streets for each in approach.crossings)
        if turn.manner == "turn" and chances <= _FEW_STEPS:
            which = nth(chances) if chances > 1 else "(first|next|first available)"
            taking = f"(take|make) (the|your) {which} {turn.side} {seen} ."
            pattern = f"(8* {pattern}|~{taking})"
    slots = _slots(corner=turn.corner, passed=approach.passing)
    return Passage(pattern, slots, (approach.end if approach.crossings else turn.end, turn.end))


def ending_passage(ending: Ending, slack: float = 0.8) -> Passage:
    """A fraction of a block is given if it is right to within `slack` steps."""
    approach = ending.approach
    if ending.steps_until == 0:
        middle = f"in the (middle|center) of (the|that) {crossing_noun(ending.has_lights)}"
        do = f"stop ({middle}|in the intersection|there|~here|~)"
        pattern = _reaching(approach, ending.has_lights, on_corner(ending.place), do, stops=True)
        slots = _slots(corner=ending.place, passed=approach.passing)
    elif ending.metres_since is None:
        pattern, slots = f"{GO} (down|along) (the|this) (street|road) {AND} stop .", {}
    else:
        where = _whereabouts(ending, slack)
        pattern = f"{STOP} {where} ."
        if approach.crossings:
            pattern = f"{_going_through(approach)} (2* . {pattern}|{AND} stop {where} .)"
        elif ending.since == "start":
            pattern = f"({GO} and stop {where} .|~{pattern})"
        slots = _slots(goal=ending.place, passed=approach.passing)
    end = approach.end + ending.steps_since
    return Passage(pattern, slots, (approach.end if approach.crossings else end, end))


def _reaching(
    approach: Stretch,
    has_lights: bool,
    seen: str,
    do: str,
    ends_the_road: bool = False,
    passing: str = "",
    stops: bool = False,
) -> str:
    """Getting to a crossing, and doing something there."""
    lights = [each.has_lights for each in approach.crossings or ()]
    noun = crossing_noun(has_lights and all(lights))

    def arriving(which: str, noun: str) -> str:
        place = f"the {which} {noun} {seen}"
        first = f"stop (at|in the middle of) {place}" if stops else f"{do} at {place}"
        return f"(at {place} , {do}|{GO_TO} {place} {AND} {do}|{first})"

    options = []
    if not lights:
        reach = arriving("(2* next|2* first|~1st|~)", f"(3* {noun}|~corner)")
        is_passing = approach.passing and passing
        options += (
            [f"{passing} (. {reach}|{AND} {do} at the next {noun} {seen})"]
            if is_passing
            else [f"4* {reach}"]
        )
        if not is_passing:
            options.append(f"~{GO_TO} the end of the block {seen} {AND} {do}")
    else:
        after = f"(2* next|following|{nth(len(lights) + 1)})"
        through, own = _going_through(approach), crossing_noun(has_lights)
        then = f"{AND} {do} at the {after} ({noun}|one) {seen}"
        onwards = f"{through} (. {arriving(after, noun)}|{then})"
        options += [f"4* {onwards}", f"~{through} . {arriving('(next|following)', own)}"]
        # A count by itself leaves out the place that is passed, so then it is only loose.
        loose = "~" if approach.passing else ""
        options += [f"2* {loose}{arriving(nth(len(lights) + 1), noun)}"]
        options.append(f"~{GO} {cardinal(len(lights) + 1)} blocks {AND} {do}")
    if ends_the_road:
        end = "the (end of the (road|street)|T-intersection|T|top of the T)"
        options += [f"~{GO_TO} {end} {seen} {AND} {do}", f"~{do} at {end}"]
    return f"({'|'.join(options)}) ."


def _going_through(stretch: Stretch) -> str:
    assert stretch.crossings
    through = f"{THROUGH} {counted(stretch.crossings)}"
    if len(stretch.crossings) in (2, 3):
        *first, last = stretch.crossings
        one_more = f"(another|the next|the following|one more) {crossing_noun(last.has_lights)}"
        if len(last.side_streets) == 1:
            side = last.side_streets[0]
            one_more = f"({one_more}|(a|the) ({side} side street|side street on (the|your) {side}))"
        listed = f"{THROUGH} {counted(first)} (and|and then|{AND} {THROUGH}) {one_more}"
        through = f"(3* {through}|~{listed})"
    elif len(stretch.crossings) == 1 and len(sides := stretch.crossings[0].side_streets) == 1:
        street = f"(a|the) ({sides[0]} side street|(side|) street on (the|your) {sides[0]})"
        through = f"(2* {through}|~(pass|go past|ignore) {street})"
    if not stretch.passing:
        return through
    seen = f"@passed {on_side(stretch.passing)}"
    return f"({through} (, passing|passing|, with|with) {seen}|~pass {seen} {AND} {through})"


def _whereabouts(ending: Ending, slack: float) -> str:
    """Where on its block the route ends."""
    since, until, place = ending.steps_since, ending.steps_until, ending.place
    passed = ending.approach.crossings
    crossed = crossing_noun(bool(passed and passed[-1].has_lights))
    last = {
        "start": "starting",
        "turn": "(2* turning|the turn|you turn|your turn|~the corner)",
        "crossing": f"(the|that|the last|~crossing the|~exiting the) {crossed}",
    }[ending.since]
    following = f"(2* the next|~the|~reaching the next) {crossing_noun(ending.has_lights)}"
    along = f"(2* down the block|to {following}|~down the street|~through the block)"
    nearest = min(_FRACTIONS, key=lambda share: abs(share * (since + (until or 0)) - since))
    if until and until <= min(_FEW_STEPS, since - 1):
        position = f"{_steps(until)} (3* before|short of|~from) {following}"
    elif since <= _FEW_STEPS:
        position = f"{_steps(since)} after {last}"
    elif (
        until
        and since + until <= _LONGEST_BLOCK
        and abs(nearest * (since + until) - since) <= slack * (3 if place else 1)
    ):
        position = f"(2* about|roughly|~around|~) {_FRACTIONS[nearest]} {along}"
    elif place and place.is_unique:
        position = ""
    else:
        metres = max(10, round((ending.metres_since or 0) / 10) * 10)
        # Where the crossings are not known, neither is whether this is still the same block.
        onwards = "down the (street|road)" if passed is None else "down the (street|block)"
        position = f"(about|roughly|~) {metres} meters (after {last}|{onwards})"
    if not place:
        return position
    relation = {
        "at": "(2* in front of|next to|beside|outside|~at|~by|~near|~when you reach)",
        "past": "(2* just|right|~a step|~) (past|after|after passing)",
        "before": "(2* just|right|~a step|~) (2* before|before reaching|short of)",
    }[place.relation]
    side = on_side(place)
    beside = f"{relation} @goal {side}"
    if not position:
        return f"(2* {beside}|~{relation} @goal)"
    ahead = "ahead" if place.relation == "before" else ""
    remark = f"(. @goal (will|should) be {ahead} {side or 'nearby'}|with @goal {side})"
    return f"(2* {position} , {beside}|2* ~{beside}|~{position} {remark})"


def _steps(count: int) -> str:
    if count == 1:
        return "(2* just|right|one step|a step|~immediately|~1 step)"
    vague = "a couple of steps|~a couple steps|~just|~shortly" if count == 2 else "~several steps"
    return f"({cardinal(count)} steps|about {cardinal(count)} steps|~a few steps|{vague})"


def _slots(**mentions: Mention | None) -> dict[str, str]:
    return {f"@{name}": mention.words for name, mention in mentions.items() if mention}
