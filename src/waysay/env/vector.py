"""Many agents in the streets, all moved by one table look-up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from waysay.arrays import Bools, Floats, Ints
from waysay.env.episodes import METADATA, Episodes, checked_render_mode
from waysay.env.observing import row_of
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.records import Route, Walk
from waysay.streets.city import City
from waysay.streets.moves import Action


class StreetVectorEnv(VectorEnv[dict[str, Any], Any, Any]):
    """`num_envs` of `StreetEnv`, which share their tables and one shuffled queue of routes."""

    def __init__(
        self,
        routes: Sequence[Route] | PathLike,
        graph: City | PathLike,
        num_envs: int = 1,
        *,
        landmarks: PathLike | None = None,
        features: PathLike | None = None,
        sight: str | None = None,
        max_actions: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if num_envs < 1:
            raise WaysayError(f"num_envs is {num_envs}. Give 1 or more.")
        self.num_envs, self.render_mode = num_envs, checked_render_mode(render_mode)
        self._autoreset = _autoreset_mode(autoreset_mode)
        self.metadata = {**METADATA, "autoreset_mode": self._autoreset}
        self._episodes = Episodes(num_envs, routes, graph, landmarks, features, sight, max_actions)
        self.routes, self.city = self._episodes.routes, self._episodes.city
        self.single_observation_space = self._episodes.observer.space
        self.single_action_space = spaces.Discrete(len(Action))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @property
    def walks(self) -> list[Walk]:
        """The latest finished walk on each route, ready to be scored."""
        return list(self._episodes.walks.values())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """`options` may hold a `reset_mask`, and a `route` or `route_id` for each that is reset."""
        options, everyone = dict(options or {}), np.ones(self.num_envs, dtype=bool)
        mask = np.asarray(options.pop("reset_mask", everyone))
        if mask.shape != everyone.shape or mask.dtype != bool:
            raise WaysayError(f"'reset_mask' is {mask!s:.60}. Give {self.num_envs} booleans.")
        if isinstance(seed, Sequence):
            raise WaysayError(f"The seed is {seed!s:.60}. The agents share one: give a number.")
        routes = self._episodes.chosen_routes(options, int(mask.sum()))
        super().reset(seed=seed)
        if seed is not None:
            self._episodes.start_afresh()
        self._episodes.begin(np.flatnonzero(mask), self.np_random, routes)
        return self._episodes.observe(), _given_for(mask, self._episodes.info())

    def step(self, actions: Any) -> tuple[dict[str, Any], Floats, Bools, Bools, dict[str, Any]]:
        episodes, waiting = self._episodes, np.flatnonzero(~self._episodes.is_going)
        if len(waiting) and self._autoreset is AutoresetMode.DISABLED:
            raise WaysayError(
                f"Environment {waiting[0]} has no episode under way, and autoreset is disabled. "
                "Call reset() with a 'reset_mask' first."
            )
        stopped, out_of_actions, arrived = episodes.step(actions)
        rewards, final = (stopped & arrived).astype(float), {}
        if self._autoreset is AutoresetMode.SAME_STEP and not episodes.is_going.all():
            final, waiting = self._final(arrived), np.flatnonzero(~episodes.is_going)
            arrived = np.zeros_like(arrived)
        if len(waiting):
            episodes.begin(waiting, self.np_random)
        info = _given_for(np.ones_like(arrived), episodes.info(arrived)) | final
        return episodes.observe(), rewards, stopped, out_of_actions, info

    def teacher_actions(self) -> Ints:
        """For each agent: along the route; from off it, back to its nearest node."""
        return self._episodes.teacher_actions()

    def render(self) -> Any:
        return tuple(map(self._episodes.frame, range(self.num_envs))) if self.render_mode else None

    def _final(self, arrived: Bools) -> dict[str, Any]:
        """What a reset in the same step would hide, in the form that `SyncVectorEnv` gives it."""
        ended, batch = ~self._episodes.is_going, self._episodes.observe()
        observations = np.full(self.num_envs, None, dtype=object)
        for row in np.flatnonzero(ended).tolist():
            observations[row] = row_of(batch, row)
        info = _given_for(ended, self._episodes.info(arrived))
        return _given_for(ended, {"final_obs": observations, "final_info": info})


def _given_for(mask: Bools, info: dict[str, Any]) -> dict[str, Any]:
    """Beside each key, Gymnasium wants `_key`: the environments that it holds a value for."""
    return info | {f"_{name}": mask.copy() for name in info}


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        choices = ", ".join(each.value for each in AutoresetMode)
        raise WaysayError(f"There is no autoreset mode {mode!r}. Choose from {choices}.") from None
