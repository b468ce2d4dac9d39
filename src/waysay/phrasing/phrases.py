"""The small phrases that directions are made of, as patterns."""

from collections.abc import Sequence

from waysay.phrasing.outline import Mention, Passed, Turn
from waysay.streets.directions import ordinal
from waysay.text.direction_words import CARDINALS, ORDINALS

GO = "(3* go|walk|head|continue|proceed|move|~keep going|~travel) (||2* straight|forward)"
GO_TO = f"(2* {GO} to|{GO} until you reach|head down the (street|block) to|~come to)"
THROUGH = f"(3* {GO} through|{GO} past|pass|pass through|cross)"
STOP = "(4* stop|then stop|you will stop|~end|~your destination is|~you should stop)"
AND = "(3* and|, then|and then|~,|. (then||))"
_LIGHT = "(3* light|traffic light|set of lights|~lights|~stoplight|~signal)"
_LIGHTS = "(3* lights|traffic lights|sets of lights|~stoplights|~signals)"
_CROSSING = "(4* intersection|cross street|~junction|~street)"
_CROSSINGS = "(3* intersections|cross streets|~junctions|~streets)"


def manoeuvre(turn: Turn, plain: bool) -> str:
    side = turn.side
    usual = f"(3* turn {side}|(make|take) a {side} (||turn)|~go {side})"
    return {
        "turn": f"turn {side}" if plain else usual,
        "slight": f"(bear {side}|veer {side}|(make|take) a slight {side}|2* ~{usual})",
        "sharp": f"((make|take) a sharp {side}|turn sharply {side}|~{usual})",
        "fork": f"(keep {side}|stay {side}|keep to the {side}|~bear {side}|~veer {side})",
        "bend": f"(curves|bends) {side}",
        "around": "(make|do) a U-turn",
    }[turn.manner]


def on_corner(place: Mention | None, slot: str = "@corner") -> str:
    if place is None:
        return ""
    side, corner = place.side or "", place.corner or ""
    exactly = f"on (the|your) {corner} {side} corner"
    where = f"(on the {side} corner|{exactly}|{on_side(place) or 'nearby'})"
    said = f"with {slot} (2* {where}|on the corner)"
    return f"(2* {said}|~(by {slot}|where {slot} is))"


def on_side(place: Mention | None) -> str:
    if place is None or place.side is None:
        return ""
    return f"(3* on|~to) (the|your) {place.side} (|||side|~hand side)"


def crossing_noun(has_lights: bool) -> str:
    return f"(2* {_LIGHT}|{_CROSSING})" if has_lights else _CROSSING


def counted(crossings: Sequence[Passed]) -> str:
    count, are_lights = len(crossings), all(each.has_lights for each in crossings)
    one, many = (
        crossing_noun(are_lights),
        f"(2* {_LIGHTS}|{_CROSSINGS})" if are_lights else _CROSSINGS,
    )
    if count == 1:
        return f"(2* the next|one|the first|~the|~1|~a|~another|~one more) {one}"
    number = cardinal(count)
    return f"(2* {number}|the next {number}|~{number} more) {many}"


def cardinal(number: int) -> str:
    return f"({CARDINALS[number]}|{number})" if number < len(CARDINALS) else str(number)


def nth(number: int) -> str:
    return f"({ORDINALS[number]}|{ordinal(number)})" if number < len(ORDINALS) else ordinal(number)
