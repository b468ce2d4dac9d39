"""A report in one HTML file, which opens from disk and asks for nothing else."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from waysay.files import write_lines
from waysay.records import Route, Walk
from waysay.streets.city import City
from waysay.streets.graph import Graph
from waysay.viewer.drawing import drawn_city, drawn_route
from waysay.viewer.pages import data_url, page
from waysay.viewer.pictures import Views
from waysay.viewer.walks import walk_episodes

_ROUTES, _VIEWS_OF_A_ROUTE = 12, 6


def write_report(
    path: Path,
    city: City,
    *,
    title: str,
    intro: str,
    table: tuple[Sequence[str], Sequence[Sequence[str]]],
    routes: Sequence[Route],
    walks: Mapping[str, Sequence[Walk]],
    directions: Sequence[tuple[Route, Mapping[str, str]]],
    panoramas: Path | None,
    translations: Sequence[tuple[str, str]],
) -> None:
    """The first dozen `routes` are shown with each agent's walk. An empty section is left out.

    `directions` gives a route's text by who wrote it, and `translations` a source with its
    translation. A blank line in `intro` starts a paragraph.
    """
    graph, shown = city.graph, routes[:_ROUTES]
    starts = {(str(route.id), route.panoids[0]) for route in shown}
    theirs = {
        name: [walk for walk in own if (str(walk.route_id), walk.panoids[0]) in starts]
        for name, own in (walks.items() if shown else ())
    }
    views, walked = Views(graph, panoramas), walk_episodes(graph, shown, theirs)
    for episode in walked["episodes"]:
        episode["views"] = _views_along(graph, views, episode["path"])
    content = {
        "intro": intro.split("\n\n"),
        "header": [*table[0]],
        "rows": [[*row] for row in table[1]],
        "city": drawn_city(city),
        "routeCount": len(routes),
        "directions": [
            drawn_route(graph, route) | {"texts": [*texts.items()]} for route, texts in directions
        ],
        "translations": [*translations],
    }
    write_lines(path, [page("report", title, content | walked)])


def _views_along(graph: Graph, views: Views, path: list[int]) -> list[dict[str, Any]]:
    """Evenly spaced, each facing the way that the route goes on."""
    ways = np.degrees(np.arctan2(*np.diff(graph.position[path], axis=0).T)).tolist() or [0.0]
    ways.append(ways[-1])
    steps = np.unique(np.linspace(0, len(path) - 1, _VIEWS_OF_A_ROUTE).round().astype(int))
    return [
        {"step": step, "url": data_url("image/jpeg", views.jpeg(path[step], ways[step]))}
        for step in steps.tolist()
        if path[step] in views.files
    ]
