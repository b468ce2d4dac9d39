"""Routes and a city as Python callers give them: as paths, or already read."""

import os
from collections.abc import Sequence

from waysay.data.cities import read_city
from waysay.data.routes import read_routes
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.records import Route
from waysay.streets.city import City


def routes_and_city(
    routes: Sequence[Route] | PathLike,
    graph: City | PathLike,
    landmarks: PathLike | None,
    need_links: bool = True,
) -> tuple[Sequence[Route], City]:
    if isinstance(routes, str | os.PathLike):
        routes = read_routes(routes)
    elif isinstance(routes, Route):
        raise WaysayError("Give a list of routes, as in follow([route], graph).")
    routes = list(routes)
    for route in routes:
        if not isinstance(route, Route):
            raise WaysayError(f"Give a list of waysay.Route, and not of {type(route).__name__}.")
        if isinstance(route.panoids, str) or not len(route.panoids):
            raise WaysayError(f"{route.where}: `panoids` must be a tuple of one or more ids.")
    return routes, given_city(graph, landmarks, need_links)


def given_city(graph: City | PathLike, landmarks: PathLike | None, need_links: bool = True) -> City:
    if not isinstance(graph, City):
        return read_city(graph, landmarks, need_links=need_links)
    if landmarks is not None:
        raise WaysayError("A City carries its own places: give `landmarks` to read_city.")
    return graph
