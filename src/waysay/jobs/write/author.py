"""What every model that writes directions does alike: routes in, and out with new text."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from waysay.arrays import Floats, Ints, without_repeats
from waysay.data.given import given_city, routes_and_city
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.jobs.street_data import require_directions
from waysay.records import Route
from waysay.streets.city import City
from waysay.streets.directions import setting_out
from waysay.streets.graph import Graph
from waysay.streets.legs import legs_of
from waysay.streets.sampling import route_between

_ROUTES_AT_ONCE = 1000


@dataclass(frozen=True)
class Commission:
    """How some routes are to be written."""

    city: City
    features: Path | None = None
    restyle: bool = False
    temperature: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.temperature is not None and not 0 <= self.temperature < math.inf:
            raise WaysayError(f"The temperature is {self.temperature}. Give 0 or more.")
        if not self.city.graph.has_links and not self.restyle:
            raise WaysayError(
                "The graph has no links.txt, so its crossings cannot be counted. "
                "With nodes.txt alone, only --restyle works."
            )


class Author(ABC):
    def write(
        self,
        routes: Sequence[Route] | PathLike,
        graph: City | PathLike,
        *,
        landmarks: PathLike | None = None,
        features: PathLike | None = None,
        restyle: bool = False,
        temperature: float | None = None,
        seed: int = 0,
    ) -> list[Route]:
        """The routes, in order, with new directions. `restyle` starts from the ones that they have.

        A `temperature` above 0 varies the wording. The same seed gives a route the same words.
        """
        routes, city = routes_and_city(routes, graph, landmarks, need_links=False)
        store = Path(features) if features else None
        return list(self.stream(routes, Commission(city, store, restyle, temperature, seed)))

    def between(
        self,
        start: str,
        goal: str,
        graph: City | PathLike,
        *,
        landmarks: PathLike | None = None,
        **options: Any,
    ) -> Route:
        """Directions by the shortest way. Each end is a node's id or `latitude,longitude`.

        Their reader may be facing any way, so they begin with a compass word. `options` are those
        of `write`.
        """
        city = given_city(graph, landmarks)
        (route,) = self.write([route_between(city.graph, start, goal)], city, **options)
        (path,) = city.graph.paths_of([route])
        return replace(
            route, text=f"{setting_out(city, path, legs_of(city, path)[0])}. {route.text}"
        )

    def stream(self, routes: Iterable[Route], commission: Commission) -> Iterator[Route]:
        """The same, holding only a thousand routes at a time."""
        waiting, graph = iter(routes), commission.city.graph
        while chunk := list(islice(waiting, _ROUTES_AT_ONCE)):
            paths = paths_along(graph, chunk)
            if commission.restyle:
                require_directions(chunk)
                # Map-style directions begin with a compass word, and people's with the way ahead.
                chunk = [
                    replace(route, heading=float(headings_along(graph, path)[0]))
                    for route, path in zip(chunk, paths, strict=True)
                ]
            for route, text in zip(chunk, self.texts(chunk, paths, commission), strict=True):
                yield replace(route, text=text)

    @abstractmethod
    def texts(
        self, routes: list[Route], paths: list[Ints], commission: Commission
    ) -> list[str]: ...


def paths_along(graph: Graph, routes: Sequence[Route]) -> list[Ints]:
    """Each route's nodes, of which it must have two or more."""
    if graph.has_links:
        paths = graph.paths_of(routes)
    else:
        paths = [graph.nodes_of(route.panoids, route.where) for route in routes]
    paths = [*map(without_repeats, paths)]
    for route, path in zip(routes, paths, strict=True):
        if len(path) < 2:
            raise WaysayError(f"{route.where}: it has one panorama, and so no way to describe.")
    return paths


def headings_along(graph: Graph, path: Ints) -> Floats:
    if graph.has_links:
        return graph.link_heading[graph.links_between(path[:-1], path[1:])]
    return np.degrees(np.arctan2(*np.diff(graph.position[path], axis=0).T)).round(1) % 360
