"""Routes drawn at random, for training where people have written no directions."""

import random
from collections.abc import Iterator

import numpy as np

from waysay.arrays import Bools, Ints, signed_angle
from waysay.errors import WaysayError
from waysay.records import Route
from waysay.streets.city import City
from waysay.streets.directions import map_directions
from waysay.streets.graph import Graph

DEFAULT_NODES = (10, 45)
_ATTEMPTS = 2000
_STRAIGHT_ON = 0.65
"""How often a route goes straight over a junction; without it, routes zigzag as no person does."""


def sample_paths(
    graph: Graph,
    count: int,
    nodes: tuple[int, int] = DEFAULT_NODES,
    within: Ints | None = None,
    seed: int = 0,
) -> Iterator[Ints]:
    """Paths that an agent can follow and that never cross themselves, with uniform lengths."""
    fewest, most = nodes
    if not 2 <= fewest <= most:
        raise WaysayError(f"Routes cannot have {fewest} to {most} nodes: give 2 <= MIN <= MAX.")
    allowed = graph.degree >= 2
    if within is not None:
        allowed &= np.isin(np.arange(len(graph)), within)
    starts = np.flatnonzero(allowed)
    chance = random.Random(seed)
    for _ in range(count):
        length = chance.randint(fewest, most)
        tries = range(_ATTEMPTS if length <= len(starts) else 0)
        paths = (_wander(graph, allowed, chance.choice(starts), length, chance) for _ in tries)
        path = next((path for path in paths if len(path) == length), None)
        if path is None:
            raise WaysayError(
                f"Found no route of {length} nodes among the {len(starts)} that an agent may "
                "enter. Ask for shorter routes, or allow a larger area."
            )
        yield np.array(path)


def route_along(graph: Graph, path: Ints, route_id: int | str, text: str) -> Route:
    """A route that starts out facing its second node."""
    heading = graph.link_heading[graph.links_between(path[:1], path[1:2])[0]]
    return Route(route_id, tuple(graph.panoids[node] for node in path), text, float(heading))


def sample_routes(
    city: City,
    count: int,
    nodes: tuple[int, int] = DEFAULT_NODES,
    within: Ints | None = None,
    seed: int = 0,
) -> Iterator[Route]:
    """Sampled paths with map-style directions."""
    for number, path in enumerate(sample_paths(city.graph, count, nodes, within, seed)):
        yield route_along(city.graph, path, number, map_directions(city, path))


def _wander(
    graph: Graph, allowed: Bools, start: int, length: int, chance: random.Random
) -> list[int]:
    """A path of `length` nodes, or a shorter one if it ran out of streets."""
    path, visited, heading = [start], {start}, None
    while len(path) < length:
        links = [
            link
            for link in graph.links_of(path[-1])
            if allowed[target := graph.link_target[link]] and target not in visited
        ]
        if heading is not None and len(links) > 1:
            links.sort(
                key=lambda link: abs(float(signed_angle(graph.link_heading[link] - heading)))
            )
            links = links[:1] if chance.random() < _STRAIGHT_ON else links[1:]
        if not links:
            break
        link = chance.choice(links)
        heading = graph.link_heading[link]
        path.append(graph.link_target[link])
        visited.add(path[-1])
    return path
