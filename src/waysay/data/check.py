"""What a set of routes is like (the paper's Table 7), and which of them cannot be followed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from waysay.errors import WaysayError
from waysay.records import Route
from waysay.streets.city import City
from waysay.streets.teacher import teach
from waysay.text.sentences import split_sentences


@dataclass(frozen=True)
class Statistics:
    """The columns of Table 7. All but the first two are means over routes."""

    routes: int
    panoramas: int
    panoramas_per_route: float
    words: float
    sentences: float
    junctions: float | None
    """Nodes with more than two links, which the paper calls turns. None without `links.txt`."""


def statistics(city: City, routes: Sequence[Route]) -> Statistics:
    graph = city.graph
    junctions = {graph.panoids[node] for node in (graph.degree > 2).nonzero()[0].tolist()}
    passed = fmean(sum(panoid in junctions for panoid in route.panoids) for route in routes)
    return Statistics(
        routes=len(routes),
        panoramas=len({panoid for route in routes for panoid in route.panoids}),
        panoramas_per_route=fmean(len(route.panoids) for route in routes),
        words=fmean(len(route.text.split()) for route in routes),
        sentences=fmean(len(split_sentences(route.text)) for route in routes),
        junctions=passed if graph.has_links else None,
    )


@dataclass(frozen=True)
class Problem:
    route: Route
    reason: str
    is_error: bool
    """True if training or scoring would refuse the file for it."""


def problems(city: City, routes: Sequence[Route]) -> list[Problem]:
    """Every route that an agent cannot follow to its end, or that a command would refuse."""
    found, seen = _street_problems(city, routes), dict[tuple[str, str], Route]()
    for route in routes:
        if not route.text.strip():
            found.append(Problem(route, "it has no directions", is_error=True))
        if (twin := seen.setdefault((str(route.id), route.panoids[0]), route)) is not route:
            reason = f"it has the id and the start of {twin.where}, so it cannot be scored"
            found.append(Problem(route, reason, is_error=True))
    return found


def _street_problems(city: City, routes: Sequence[Route]) -> list[Problem]:
    try:
        lessons = teach(city.moves, routes)
    except WaysayError as error:
        if len(routes) == 1:
            reason = str(error).removeprefix(f"{routes[0].where}: ").removesuffix(".")
            return [Problem(routes[0], reason, is_error=True)]
        # The teacher refuses a whole batch for one route, so halve it until each is found.
        half = len(routes) // 2
        return _street_problems(city, routes[:half]) + _street_problems(city, routes[half:])
    found = []
    for route, lesson in zip(routes, lessons, strict=True):
        needed, limit = len(lesson.actions), city.action_limit(route.text)
        if lesson.obstacle or needed > limit:
            reason = lesson.obstacle or f"it needs {needed} actions, and the limit is {limit}"
            found.append(Problem(route, reason, is_error=False))
    return found
