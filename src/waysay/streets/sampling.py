"""Routes drawn at random, for training where people have written no directions."""

import random
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from waysay.arrays import Ints
from waysay.errors import WaysayError
from waysay.records import Route
from waysay.streets.city import City
from waysay.streets.directions import map_directions
from waysay.streets.distances import shortest_path
from waysay.streets.graph import Graph

DEFAULT_NODES = (10, 45)
_ATTEMPTS, _FEW = 2000, 10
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
    wanderer, chance = Wanderer(graph, within), random.Random(seed)
    for _ in range(count):
        length = chance.randint(fewest, most)
        tries = range(_ATTEMPTS if length <= len(wanderer.starts) else 0)
        paths = (wanderer.wander(length, chance) for _ in tries)
        path = next((path for path in paths if len(path) == length), None)
        if path is None:
            raise WaysayError(
                f"Found no route of {length} nodes among the {len(wanderer.starts)} that an agent "
                "may enter. Ask for shorter routes, or allow a larger area."
            )
        yield np.array(path)


def route_along(graph: Graph, path: Ints, route_id: int | str, text: str) -> Route:
    """A route that starts out facing its second node."""
    heading = graph.link_heading[graph.links_between(path[:1], path[1:2])[0]]
    return Route(route_id, tuple(graph.panoids[node] for node in path), text, float(heading))


def route_between(graph: Graph, start: str, goal: str) -> Route:
    """The shortest route from one place to another, each a panorama id or `latitude,longitude`."""
    path = shortest_path(graph, graph.locate(start), graph.locate(goal))
    if path is None:
        raise WaysayError(f"No streets of this graph lead from {start} to {goal}.")
    if len(path) < 2:
        raise WaysayError(f"{start} and {goal} are the same place on this graph.")
    return route_along(graph, path, 0, "")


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


class Wanderer:
    """Draws paths among the nodes `within` that an agent may enter."""

    def __init__(self, graph: Graph, within: Ints | None) -> None:
        allowed = graph.degree >= 2
        if within is not None:
            allowed &= np.isin(np.arange(len(graph)), within)
        self.starts: list[int] = np.flatnonzero(allowed).tolist()

        @lru_cache(2**16)
        def onward(node: int) -> list[tuple[int, float]]:
            links = (link for link in graph.links_of(node) if allowed[graph.link_target[link]])
            return [(int(graph.link_target[n]), float(graph.link_heading[n])) for n in links]

        self._onward = onward

    def wander(
        self, length: int, chance: random.Random, starts: list[int] | None = None
    ) -> list[int]:
        """A path of `length` nodes, or a shorter one if it ran out of streets."""
        path, heading = [chance.choice(starts or self.starts)], 0.0
        visited = set(path)
        while len(path) < length:
            ways = [way for way in self._onward(path[-1]) if way[0] not in visited]
            if len(path) > 1 and len(ways) > 1:
                ways.sort(key=lambda way: abs((way[1] - heading + 180) % 360 - 180))
                ways = ways[:1] if chance.random() < _STRAIGHT_ON else ways[1:]
            if not ways:
                break
            node, heading = chance.choice(ways)
            path.append(node)
            visited.add(node)
        return path

    def longest_of_a_few(
        self, length: int, chance: random.Random, starts: list[int] | None
    ) -> Ints:
        """A path of two or more nodes, as near to `length` as a few tries come."""
        longest: list[int] = []
        for tried in range(_ATTEMPTS if self.starts else 0):
            longest = max(
                longest, self.wander(length, chance, starts if tried < _FEW else None), key=len
            )
            if len(longest) >= (length if tried < _FEW else 2):
                return np.array(longest)
        raise WaysayError("The training routes hold no two linked nodes that an agent may enter.")
