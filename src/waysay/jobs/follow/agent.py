"""What every agent does alike, trained or not: routes in, walks out."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from waysay.arrays import Floats, Ints
from waysay.data.given import given_city, routes_and_city
from waysay.data.routes import MAX_PATH_NODES
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.records import Route, Walk
from waysay.rollout import Policy, rollout
from waysay.streets.city import City
from waysay.streets.moves import spell

MAX_ACTIONS = MAX_PATH_NODES - 1

log = logging.getLogger(__name__)


class Outing:
    """Routes about to be followed. Only their first panorama, heading and text are read."""

    def __init__(
        self,
        city: City,
        routes: Sequence[Route],
        max_actions: int | None = None,
        plan: bool = False,
        explain: bool = False,
    ) -> None:
        if max_actions is not None and not 1 <= max_actions <= MAX_ACTIONS:
            raise WaysayError(f"The action limit is {max_actions}. Give 1 to {MAX_ACTIONS}.")
        self.city, self.routes, self.plan, self._explain = city, routes, plan, explain
        self.nodes = np.concatenate([city.graph.nodes_of(r.panoids[:1], r.where) for r in routes])
        headings = np.array([route.heading for route in routes], dtype=float)
        for row in np.flatnonzero(~np.isfinite(headings))[:1]:
            raise WaysayError(f"{routes[row].where}: the heading {headings[row]} is not a number.")
        self.moves, self.starts = city.moves.starting_at(self.nodes, headings)
        limits = [max_actions or city.action_limit(route.text) for route in routes]
        self.limits = np.minimum(limits, MAX_ACTIONS)

    def in_fixed_order(self, rows: Ints) -> Ints:
        """An order that is not the file's, so that the file's cannot change the rounding."""

        def contents(row: int) -> tuple[str, str, float]:
            return self.routes[row].text, self.routes[row].panoids[0], self.routes[row].heading

        return np.array(sorted(rows.tolist(), key=contents))

    def explained(self, odds: Floats) -> tuple[tuple[float, ...], ...]:
        """A walk's `probabilities`, if they were asked for."""
        return tuple(map(tuple, odds.astype(float).round(3).tolist())) if self._explain else ()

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
    can_plan = False

    def follow(
        self,
        routes: Sequence[Route] | PathLike,
        graph: City | PathLike,
        *,
        landmarks: PathLike | None = None,
        features: PathLike | None = None,
        max_actions: int | None = None,
        plan: bool = False,
        explain: bool = False,
    ) -> list[Walk]:
        """A walk for each route, in order. `routes` and `graph` may be paths or already read.

        `plan` lets the agent search the whole map first. `explain` adds the actions' probabilities.
        """
        if plan and not self.can_plan:
            raise WaysayError("This model cannot plan. Only a `follower` can.")
        routes, city = routes_and_city(routes, graph, landmarks)
        if not routes:
            return []
        outing = Outing(city, routes, max_actions, plan, explain)
        return self.walk(outing, Path(features) if features else None)

    def follow_from(
        self,
        start: str,
        text: str,
        graph: City | PathLike,
        *,
        heading: float | None = None,
        landmarks: PathLike | None = None,
        **options: Any,
    ) -> Walk:
        """One text from a node's id or `latitude,longitude`. `options` are those of `follow`.

        Without a heading, a follower tries each street and keeps the walk that it is surest of.
        Other agents face north.
        """
        city = given_city(graph, landmarks)
        node = city.graph.locate(start)
        streets = city.graph.link_heading[city.graph.links_of(node)].tolist()
        headings = streets if heading is None and self.can_plan and streets else [heading or 0.0]
        routes = [
            Route(0, (city.graph.panoids[node],), text, h, "The directions") for h in headings
        ]
        tried = zip(self.follow(routes, city, **options), headings, strict=True)
        walk, facing = max(tried, key=lambda pair: pair[0].confidence or 0)
        if len(headings) > 1:
            log.info("No heading was given. The directions fit best facing %.0f degrees.", facing)
        return walk

    @abstractmethod
    def walk(self, outing: Outing, features: Path | None) -> list[Walk]: ...
