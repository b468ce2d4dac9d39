"""Letting an agent loose: it acts, the street replies, until it stops or runs out of actions."""

from typing import Protocol

import numpy as np

from waysay.arrays import Ints, rows_by_owner, without_repeats
from waysay.streets.moves import Action, Moves


class Policy(Protocol):
    def __call__(self, step: int, walkers: Ints, states: Ints, previous: Ints) -> Ints:
        """An action for each of the walkers still going, who are given in rising order."""


def rollout(moves: Moves, starts: Ints, limits: Ints, policy: Policy) -> list[tuple[Ints, Ints]]:
    """For each start, the nodes visited and the actions taken. Turning visits no new node."""
    walkers, states = np.arange(len(starts)), starts
    # Nothing follows a stop, so it can stand for "no action yet".
    actions = np.full(len(starts), Action.STOP)
    steps: list[tuple[Ints, Ints, Ints]] = []
    while len(walkers):
        actions = policy(len(steps), walkers, states, actions)
        states = moves.step(states, actions)
        steps.append((walkers, moves.node[states], actions))
        going = (actions != Action.STOP) & (len(steps) < limits[walkers])
        walkers, states, actions = walkers[going], states[going], actions[going]

    owners, nodes, actions = (np.concatenate(column) for column in zip(*steps, strict=True))
    return [
        (without_repeats(np.append(start, nodes[taken])), actions[taken])
        for start, taken in zip(moves.node[starts], rows_by_owner(owners), strict=True)
    ]
