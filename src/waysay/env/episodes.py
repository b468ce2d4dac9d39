"""The rules of an episode, for a whole batch of agents at once. Each agent has a row."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from waysay.arrays import Bools, Ints, without_repeats
from waysay.data.given import routes_and_city
from waysay.env.drawing import Painter
from waysay.env.guide import Guide
from waysay.env.observing import Observer, choose_sight
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.jobs.follow.agent import Outing
from waysay.records import Route, Walk
from waysay.sights import PanoramaSight
from waysay.streets.city import City
from waysay.streets.distances import reachable
from waysay.streets.moves import Action, spell

METADATA = {"render_modes": ["rgb_array"], "render_fps": 4}


class Episodes:
    def __init__(
        self,
        agents: int,
        routes: Sequence[Route] | PathLike,
        graph: City | PathLike,
        landmarks: PathLike | None,
        features: PathLike | None,
        sight: str | None,
        max_actions: int | None,
    ) -> None:
        if isinstance(routes, Route) or not routes:
            raise WaysayError("Give a route file, or a list of one or more routes.")
        self.routes, city = routes_and_city(routes, graph, landmarks)
        self.city = city
        outing = Outing(city, self.routes, max_actions)
        self._moves, self._starts, self._limits = outing.moves, outing.starts, outing.limits
        self._paths = list(map(without_repeats, city.graph.paths_of(self.routes)))
        self._goals = np.array([path[-1] for path in self._paths])
        self._guide = Guide(self._moves, self._paths, self._limits)

        chosen = choose_sight(city, features, sight)
        if isinstance(chosen, PanoramaSight):
            # Where the last action leads is observed too.
            chosen.require(reachable(city.graph, outing.nodes, int(self._limits.max())))
        self._sight = chosen.record.kind
        self.observer = Observer(
            chosen, self._moves, [route.text for route in self.routes], self._starts[:1]
        )

        self._route, self._state, self._mark, self._taken = np.zeros((4, agents), dtype=np.int64)
        self._visited, self._actions = np.zeros((2, agents, self._limits.max()), dtype=np.int32)
        self.is_going, self._has_begun = np.zeros((2, agents), dtype=bool)
        self._queue: deque[int] = deque()
        self.walks: dict[int, Walk] = {}
        """The latest finished walk on each route, by the route's position."""

    def start_afresh(self) -> None:
        """Forget which routes have had their turn, so that a seed decides all that follow."""
        self._queue.clear()

    def chosen_routes(self, options: Mapping[str, Any], count: int) -> Ints | None:
        """The positions of the routes that reset's options name, if they name any."""
        if options.keys() - {"route", "route_id"} or len(options) > 1:
            raise WaysayError(f"The options are {list(options)}. Give 'route' or 'route_id'.")
        if not options:
            return None
        ((key, value),) = options.items()
        given = np.array(value, dtype=object).ravel().tolist()
        if len(given) not in (1, count):
            raise WaysayError(f"'{key}' has {len(given)} values. Give one, or {count}.")
        return np.resize([self._position(key, each) for each in given], count)

    def begin(self, rows: Ints, chance: np.random.Generator, routes: Ints | None = None) -> None:
        """Unless they are given, routes come in shuffled rounds, each once a round."""
        if routes is None:
            while len(self._queue) < len(rows):
                self._queue.extend(chance.permutation(len(self.routes)).tolist())
            routes = np.array([self._queue.popleft() for _ in rows], dtype=np.int64)
        self._route[rows], self._state[rows] = routes, self._starts[routes]
        self._mark[rows], self._taken[rows] = self._guide.first[routes], 0
        self.is_going[rows] = self._has_begun[rows] = True

    def step(self, given: ArrayLike) -> tuple[Bools, Bools, Bools]:
        """Move those who are going. For each row: stopped, out of actions, ended by the goal."""
        self._require_begun()
        actions = np.asarray(given)
        is_whole = actions.shape == self._state.shape and actions.dtype.kind in "iu"
        if not is_whole or actions.min() < 0 or actions.max() >= len(Action):
            raise WaysayError(
                f"The actions are {actions!s:.60}. Give {len(self._state)}, each of them 0 "
                "(forward), 1 (left), 2 (right) or 3 (stop)."
            )
        rows = np.flatnonzero(self.is_going)
        actions, taken = actions[rows].astype(np.int64), self._taken[rows]
        self._state[rows] = states = self._moves.step(self._state[rows], actions)
        self._visited[rows, taken] = nodes = self._moves.node[states]
        self._actions[rows, taken], self._taken[rows] = actions, taken + 1
        self._mark[rows] = self._guide.advance(self._mark[rows], nodes)

        stopped, out_of_actions, arrived = np.zeros((3, len(self._state)), dtype=bool)
        stopped[rows] = actions == Action.STOP
        out_of_actions[rows] = (taken + 1 >= self._limits[self._route[rows]]) & ~stopped[rows]
        if len(ended := np.flatnonzero(stopped | out_of_actions)):
            arrived[ended], self.is_going[ended] = self._by_the_goal(ended), False
            for row in ended.tolist():
                self.walks[int(self._route[row])] = self._walk(row)
        return stopped, out_of_actions, arrived

    def observe(self) -> dict[str, Any]:
        self._require_begun()
        return self.observer.observe(self._state, self._route)

    def info(self, arrived: Bools | None = None) -> dict[str, np.ndarray]:
        return {
            "route": self._route.copy(),
            "node": self._moves.node[self._state],
            "heading": self._moves.heading[self._state],
            "success": np.zeros_like(self.is_going) if arrived is None else arrived,
        }

    def teacher_actions(self) -> Ints:
        self._require_begun()
        actions, self._mark[:] = self._guide.advise(self._route, self._mark, self._state)
        return actions

    def frame(self, row: int) -> NDArray[np.uint8]:
        self._require_begun()
        heading = float(self._moves.heading[self._state[row]])
        return self._painter.paint(self._paths[self._route[row]], self._walked(row), heading)

    def _require_begun(self) -> None:
        if not self._has_begun.all():
            raise WaysayError("There is no episode yet. Call reset() first.")

    def _position(self, key: str, value: Any) -> int:
        if key == "route":
            if not (isinstance(value, int | np.integer) and 0 <= value < len(self.routes)):
                raise WaysayError(f"'route' is {value!r}. Give 0 to {len(self.routes) - 1}.")
            return int(value)
        found = self._positions.get(str(value), [])
        if len(found) != 1:
            raise WaysayError(
                f"{len(found)} routes have the id {value!r}. Give another, or a route's position "
                "as 'route'."
            )
        return found[0]

    def _by_the_goal(self, rows: Ints) -> Bools:
        """Task completion: on the goal, or one link from it either way."""
        nodes, goals = self._moves.node[self._state[rows]], self._goals[self._route[rows]]
        links = self.city.graph.links_between(np.append(nodes, goals), np.append(goals, nodes))
        return (nodes == goals) | (links.reshape(2, -1) >= 0).any(axis=0)

    def _walked(self, row: int) -> Ints:
        start = self._paths[self._route[row]][:1]
        return without_repeats(np.concatenate([start, self._visited[row, : self._taken[row]]]))

    def _walk(self, row: int) -> Walk:
        panoids = tuple(map(self.city.graph.panoids.__getitem__, self._walked(row).tolist()))
        actions = spell(self._actions[row, : self._taken[row]])
        return Walk(self.routes[self._route[row]].id, panoids, actions, self._sight)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, route in enumerate(self.routes):
            positions.setdefault(str(route.id), []).append(position)
        return positions

    @cached_property
    def _painter(self) -> Painter:
        return Painter(self.city)


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "rgb_array"):
        raise WaysayError(f"There is no render mode {mode!r}. Give 'rgb_array' or None.")
    return mode
