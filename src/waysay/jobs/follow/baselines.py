"""Agents that read nothing and see nothing, to show what chance scores."""

import zlib
from pathlib import Path

import numpy as np

from waysay.arrays import Ints
from waysay.jobs.follow.agent import Agent, Outing
from waysay.records import Walk
from waysay.streets.moves import Action


class ForwardOnly(Agent):
    """Goes forward until it runs out of actions."""

    def walk(self, outing: Outing, features: Path | None) -> list[Walk]:
        def forward(step: int, walkers: Ints, states: Ints, previous: Ints) -> Ints:
            return np.full(len(walkers), Action.FORWARD)

        return outing.walk(np.arange(len(outing.routes)), forward, sight="none")


class RandomWalker(Agent):
    """Goes forward, left or right with equal odds, until it runs out of actions."""

    def walk(self, outing: Outing, features: Path | None) -> list[Walk]:
        # Seeded by the route, so that its walk does not depend on the others in the file.
        seeds = (zlib.crc32(f"{route.id} {route.panoids[0]}".encode()) for route in outing.routes)
        chances = [np.random.default_rng(seed) for seed in seeds]

        def anywhere(step: int, walkers: Ints, states: Ints, previous: Ints) -> Ints:
            return np.array([chances[walker].integers(Action.STOP) for walker in walkers])

        return outing.walk(np.arange(len(outing.routes)), anywhere, sight="none")


BASELINES: dict[str, type[Agent]] = {"forward-only": ForwardOnly, "random": RandomWalker}
