"""One agent in the streets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Env, spaces

from waysay.arrays import Bools
from waysay.env.episodes import METADATA, Episodes, checked_render_mode
from waysay.env.observing import row_of
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.records import Route, Walk
from waysay.streets.city import City
from waysay.streets.moves import Action


class StreetEnv(Env[dict[str, Any], Any]):
    """An episode is one route's directions. Stopping terminates it; the action limit truncates it.

    The reward is 1 for stopping within a hop of the goal. `sight` defaults to the richest that is
    given, and `max_actions` to the limit of `waysay follow`.
    """

    metadata = METADATA

    def __init__(
        self,
        routes: Sequence[Route] | PathLike,
        graph: City | PathLike,
        *,
        landmarks: PathLike | None = None,
        features: PathLike | None = None,
        sight: str | None = None,
        max_actions: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._episodes = Episodes(1, routes, graph, landmarks, features, sight, max_actions)
        self.routes, self.city = self._episodes.routes, self._episodes.city
        self.observation_space = self._episodes.observer.space
        self.action_space = spaces.Discrete(len(Action))

    @property
    def walks(self) -> list[Walk]:
        """The latest finished walk on each route, ready to be scored."""
        return list(self._episodes.walks.values())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """`options` may choose a `route` by its position, or a `route_id`."""
        routes = self._episodes.chosen_routes(options or {}, 1)
        super().reset(seed=seed)
        if seed is not None:
            self._episodes.start_afresh()
        self._episodes.begin(np.arange(1), self.np_random, routes)
        return row_of(self._episodes.observe(), 0), self._info()

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        if not self._episodes.is_going[0]:
            raise WaysayError("No episode is under way. Call reset() first.")
        stopped, out_of_actions, arrived = self._episodes.step([action])
        observation, reward = row_of(self._episodes.observe(), 0), float(stopped[0] & arrived[0])
        return observation, reward, bool(stopped[0]), bool(out_of_actions[0]), self._info(arrived)

    def teacher_action(self) -> Action:
        """Along the route; from off it, back to its nearest node."""
        return Action(self._episodes.teacher_actions()[0])

    def render(self) -> Any:
        return self._episodes.frame(0) if self.render_mode else None

    def _info(self, arrived: Bools | None = None) -> dict[str, Any]:
        return {name: values.item() for name, values in self._episodes.info(arrived).items()}
