"""The outline that map-style directions give: their turns, and whatever counts they state."""

import re
from dataclasses import replace

import numpy as np

from waysay.arrays import Floats, signed_angle
from waysay.phrasing.outline import Ending, Mention, Outline, Passed, Stretch, Turn
from waysay.text.direction_words import ORDINALS, plain_form
from waysay.text.guidance import Guidance, guidance_in

_COMPASS = r"(?:north|south|east|west|(?:north|south)-?(?:east|west))"
_OPENING = re.compile(rf"\s*head\s+{_COMPASS}\b", re.IGNORECASE)
_COUNT = re.compile(r"\s+at\s+the\s+(\w+)\s+cross\s+street", re.IGNORECASE)
_PLACE = re.compile(r"\s+after\s+([^.()]{1,40}?)\s*\(on\s+the\s+(left|right)\)", re.IGNORECASE)
_ARRIVAL = re.compile(r"destination\s+in\s+(\d{1,5})\s*m\b", re.IGNORECASE)
_LIKE_A_STREET = re.compile(
    rf"\b(?:{_COMPASS}|(?-i:[NSEW])|st|street|ave?|avenue|\d+(?:st|nd|rd|th))\b", re.IGNORECASE
)
_METRES_A_STEP = 10
_CORNER_DEGREES = 50
_SIDESTEP_METRES = 25


def is_map_style(text: str) -> bool:
    return bool(_OPENING.match(text))


def enriched(stated: Outline, mapped: Outline) -> Outline:
    """The map's counts and places with the text's kinds of turn, if the two agree on the sides."""
    if not stated.turns and any(turn.manner in ("turn", "sharp") for turn in mapped.turns):
        return mapped  # The text has its turns in words that we cannot read, if at all.
    sides = [None if turn.manner == "bend" else turn.side for turn in stated.turns]
    if sides != [turn.side for turn in mapped.turns]:
        return stated
    pairs = zip(mapped.turns, stated.turns, strict=True)
    return replace(mapped, turns=tuple(replace(turn, manner=said.manner) for turn, said in pairs))


def stated_outline(text: str, points: Floats) -> Outline:
    """`points`, the route's positions, only serve to say how far the last leg goes."""
    turns = tuple(_turn(text, guidance) for guidance in guidance_in(text))
    if arrival := _ARRIVAL.search(text):
        metres: float | None = float(arrival[1])
    else:
        metres = _last_leg_metres(points, turns)
    steps = 0 if metres is None else max(1, round(metres / _METRES_A_STEP))
    return Outline(turns, Ending(Stretch(None), "turn" if turns else "start", steps, metres))


def _turn(text: str, guidance: Guidance) -> Turn:
    approach = Stretch(None)
    if (count := _COUNT.match(text, guidance.end)) and (nth := _number(count[1])):
        approach = Stretch((Passed(),) * (nth - 1))
    elif (place := _PLACE.match(text, guidance.end)) and not _LIKE_A_STREET.search(place[1]):
        # Manh-50 has spaces around its apostrophes.
        name = " ".join(place[1].replace(" ' ", "'").split())
        approach = Stretch(None, Mention(name, "left" if place[2].lower() == "left" else "right"))
    is_immediate = text[guidance.end :].lower().startswith(" here")
    return Turn(approach, guidance.side, guidance.manner, is_immediate=is_immediate)


def _number(ordinal: str) -> int | None:
    word = plain_form(ordinal)
    if digits := re.fullmatch(r"(\d\d)(?:st|nd|rd|th)", word):
        return int(digits[1])
    return ORDINALS.index(word) if word in ORDINALS else None


def _last_leg_metres(points: Floats, turns: tuple[Turn, ...]) -> float | None:
    """From the last corner of the points, if that turns the way that the text's last turn does."""
    steps = np.diff(points, axis=0)
    steps = steps[np.hypot(*steps.T) >= 1]
    remaining = np.hypot(*steps.T)[::-1].cumsum()[::-1]
    if not turns:
        return float(remaining[0]) if len(steps) else None
    headings = np.degrees(np.arctan2(*steps.T))
    # Against the step before the last, since a panorama in a crossing often cuts its corner.
    angles = signed_angle(headings[2:] - headings[:-2])
    is_bent = np.abs(angles) >= _CORNER_DEGREES
    corners = np.flatnonzero(is_bent & ~np.append(is_bent[1:], False))
    sides = ["left" if angle < 0 else "right" for angle in angles[corners]]
    metres, said = remaining[corners + 1].tolist(), [turn.side for turn in turns]
    if sides != said and sides and remaining[corners[-1] + 1] < _SIDESTEP_METRES:
        # A route often ends with a step sideways into a crossing, which is no turn.
        return metres[-2] if sides[:-1] == said else None
    return metres[-1] if sides and said[-1] in (None, sides[-1]) else None
