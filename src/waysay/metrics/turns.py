"""Whether directions turn the right ways: as their reference does, and as the route does."""

import re
from collections.abc import Sequence

import numpy as np

from waysay.arrays import without_repeats
from waysay.metrics.measure import Measure, mean_of
from waysay.records import Route
from waysay.streets.city import City
from waysay.streets.legs import legs_of
from waysay.text.guidance import turns_in

_SIGNAL = re.compile(r"\bturn\s+(left|right)\b")


def match_rate(files: Sequence[Sequence[str]]) -> Measure:
    """The paper's MR: the same "turn left"s and "turn right"s, in order, as some reference."""
    signals = [[_SIGNAL.findall(text.lower()) for text in file] for file in files]
    matched = [own in references for own, *references in zip(*signals, strict=True)]
    signature = f"protocol:paper|signals:turn-left,turn-right|refs:{len(files) - 1}"
    return mean_of("MR", signature, 100.0 * np.array(matched))


def route_turns(city: City, routes: Sequence[Route]) -> list[list[str]]:
    """The side of each turn that each route takes."""
    paths = map(without_repeats, city.graph.paths_of(routes))
    legs = (legs_of(city, path) if len(path) > 1 else [] for path in paths)
    return [[leg.turn.side for leg in own if leg.turn and leg.turn.side] for own in legs]


def turns(hypotheses: Sequence[str], taken: Sequence[list[str]]) -> Measure:
    """The percentage of texts whose guiding phrases, however worded, are the route's turns."""
    right = [turns_in(text) == sides for text, sides in zip(hypotheses, taken, strict=True)]
    return mean_of("turns", "protocol:waysay|against:geometry", 100.0 * np.array(right))
