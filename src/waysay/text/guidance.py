"""Guiding phrases, found by rule: taggers take "right" for a noun and "left" for a verb."""

import re
from typing import Literal, NamedTuple

Side = Literal["left", "right"]
Manner = Literal["turn", "slight", "sharp", "fork", "bend", "around"]

_ADVERBS = r"""(?: (?:slight|sharp|hard|immediate|quick|direct)(?:ly)?\s+
                 | (?:to(?:wards?)?\s+)?(?:the|your)\s+ ){0,4}"""
_ARTICLES = r"""(?:(?: an?|another|the|your|that|one|next|very|last|available
                     | first|1st|second|2nd|third|3rd )\s+){1,4}"""
# "Go right up to the door" and "stop right after" name no side.
_NO_SIDE = r"(?!(?<=right)\s+(?:through|past|up\s+to|in\s+front|next\s+to)\b)"
_GUIDANCE = re.compile(
    rf"""\b(?:
        (?P<around>(?:(?:make|take|do)\s+an?\s+)?u[\s-]*turn)
      | (?P<verb>
            (?P<bend>(?:curve|bend)s?|curving|turns|veers|bears)
          | (?P<fork>keep|stay)(?:ing)? | (?P<slight>bear|veer)(?:ing)?
          | turn(?:ing)? | go | head(?:ing)?
          | (?:make|take|hang|making|taking)\s+{_ARTICLES}(?=\w)
          | (?:and|then)(?:\s+an?)?(?=\s+(?:left|right)\s*(?:again|at\b|[.,]))
          | (?=(?:slight|sharp)\s+(?:left|right)|(?:left|right)\s+onto\b)
        )\s*{_ADVERBS}(?P<side>left|right)\b{_NO_SIDE}(?:(?:[\s-]hand)?\s+turn\b)?
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_TWO_SIDES = re.compile(r"(?:left|right)\s+$", re.IGNORECASE)


class Guidance(NamedTuple):
    """A phrase such as "take a slight left", at `text[start:end]`."""

    side: Side | None
    """None for a U-turn."""
    manner: Manner
    start: int
    end: int


def guidance_in(text: str) -> list[Guidance]:
    """Every phrase that says which way to go, in order. "On your left" is not one."""
    found = []
    for match in _GUIDANCE.finditer(text):
        phrase = match[0].lower()
        is_and = (match["verb"] or "").lower() == "and"
        if is_and and _TWO_SIDES.search(text[max(0, match.start() - 12) : match.start()]):
            continue  # "Shops on the left and right."
        named: list[Manner] = [m for m in ("around", "bend", "fork") if match[m]]
        if "sharp" in phrase or "hard" in phrase:
            named.append("sharp")
        named.append("slight" if match["slight"] or "slight" in phrase else "turn")
        side: Side = "left" if (match["side"] or "").lower() == "left" else "right"
        found.append(Guidance(None if match["around"] else side, named[0], *match.span()))
    return found


def turns_in(text: str) -> list[Side]:
    """The side of each turn or fork. A bend of the road is no choice, and a U-turn has no side."""
    return [each.side for each in guidance_in(text) if each.side and each.manner != "bend"]
