"""What every agent does alike, trained or not: routes in, walks out."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from waysay.arrays import Ints
from waysay.data.cities import read_city
from waysay.data.routes import MAX_PATH_NODES, read_routes
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.records import Route, Walk
from waysay.rollout import Policy, rollout
from waysay.streets.city import City
from waysay.streets.moves import spell

MAX_ACTIONS = MAX_PATH_NODES - 1


class Outing:
    """Routes about to be followed. Only their first panorama, heading and text are read."""

    def __init__(self, city: City, routes: Sequence[Route], max_actions: int | None = None) -> None:
        if max_actions is not None and not 1 <= max_actions <= MAX_ACTIONS:
            raise WaysayError(f"The action limit is {max_actions}. Give 1 to {MAX_ACTIONS}.")
        self.city, self.routes = city, routes
        self.nodes = np.concatenate([city.graph.nodes_of(r.panoids[:1], r.where) for r in routes])
        headings = np.array([route.heading for route in routes], dtype=float)
        for row in np.flatnonzero(~np.isfinite(headings))[:1]:
            raise WaysayError(f"{routes[row].where}: the heading {headings[row]} is not a number.")
        self.moves, self.starts = city.moves.starting_at(self.nodes, headings)
        limits = [max_actions or city.action_limit(route.text) for route in routes]
        self.limits = np.minimum(limits, MAX_ACTIONS)

    def walk(self, rows: Ints, policy: Policy, sight: str) -> list[Walk]:
        panoids = self.city.graph.panoids
        walked = rollout(self.moves, self.starts[rows], self.limits[rows], policy)
        return [
            Walk(
                self.routes[row].id, tuple(panoids[n] for n in path.tolist()), spell(actions), sight
            )
            for row, (path, actions) in zip(rows.tolist(), walked, strict=True)
        ]


class Agent(ABC):
    def follow(
        self,
        routes: Sequence[Route] | PathLike,
        graph: City | PathLike,
        *,
        landmarks: PathLike | None = None,
        features: PathLike | None = None,
        max_actions: int | None = None,
    ) -> list[Walk]:
        """A walk for each route, in order. `routes` and `graph` may be paths or already read."""
        if isinstance(routes, str | os.PathLike):
            routes = read_routes(routes)
        elif isinstance(routes, Route):
            raise WaysayError("Give a list of routes, as in follow([route], graph).")
        if not isinstance(graph, City):
            graph = read_city(graph, landmarks)
        elif landmarks is not None:
            raise WaysayError("A City carries its own places: give `landmarks` to read_city.")
        if not routes:
            return []
        return self.walk(Outing(graph, routes, max_actions), Path(features) if features else None)

    @abstractmethod
    def walk(self, outing: Outing, features: Path | None) -> list[Walk]: ...
