"""The actions that follow a route, for training and for finding routes that cannot be followed.

The teacher turns towards the next link by the smaller angle, as the published one does. Unlike it,
ours keeps its place in the route, so it follows a route that revisits a node.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from waysay.arrays import Floats, Ints, rows_by_owner, without_repeats
from waysay.errors import WaysayError
from waysay.records import Route
from waysay.streets.moves import Action, Moves


@dataclass(frozen=True, slots=True)
class Lesson:
    """What the teacher sees and does at each step, ending with a stop."""

    nodes: Ints
    headings: Floats
    actions: Ints
    obstacle: str = ""
    """Why an agent cannot do the same, if so. The lesson then ignores the border rule."""


def teach(moves: Moves, routes: Sequence[Route]) -> list[Lesson]:
    """Walk all the routes together, one action of each at a time."""
    if not routes:
        return []
    graph = moves.graph
    paths = [without_repeats(path) for path in graph.paths_of(routes)]
    lengths = np.array([len(path) for path in paths])
    nodes, goal = np.concatenate(paths), lengths.cumsum() - 1
    next_link = np.append(graph.links_between(nodes[:-1], nodes[1:]), -1)
    next_link[goal] = -1

    row, place = np.arange(len(routes)), goal - lengths + 1
    moves, state = moves.starting_at(nodes[place], np.array([route.heading for route in routes]))
    turns = np.zeros(len(routes), dtype=np.int64)
    steps = []
    while len(row):
        action = action_towards(moves, state, next_link[place])
        steps.append((row, state, action))
        turns = np.where(action == Action.FORWARD, 0, turns + 1)
        for stuck in np.flatnonzero(turns > graph.degree[nodes[place]] + 2)[:1]:
            raise WaysayError(
                f"{routes[row[stuck]].where}: no turn at '{graph.panoids[nodes[place[stuck]]]}' "
                "faces the next panorama, because two of its links lie within one whole degree."
            )
        state, place = moves.borderless_table[state, action], place + (action == Action.FORWARD)
        row, state, place, turns = (
            column[action != Action.STOP] for column in (row, state, place, turns)
        )

    rows, states, actions = (np.concatenate(column) for column in zip(*steps, strict=True))
    return [_lesson(moves, states[taken], actions[taken]) for taken in rows_by_owner(rows)]


def action_towards(moves: Moves, states: Ints, links: Ints) -> Ints:
    """The next action on the way along each link, or a stop where the link is -1."""
    angle = (moves.heading[links] - moves.heading[states]) % 360
    choices = [Action.STOP, Action.FORWARD, Action.RIGHT]
    return np.select([links < 0, angle == 0, angle < 180], choices, Action.LEFT)


def _lesson(moves: Moves, states: Ints, actions: Ints) -> Lesson:
    nodes = moves.node[states]
    cancelled = np.flatnonzero(moves.step(states[:-1], actions[:-1]) != states[1:])
    obstacle = ""
    if len(cancelled):
        dead_end = nodes[cancelled[0] + 1]
        name = moves.graph.panoids[dead_end]
        if actions[cancelled[0]] != Action.FORWARD:
            obstacle = f"it starts on the dead end '{name}' facing no link, and cannot turn there"
        elif dead_end == nodes[-1]:
            obstacle = f"its goal '{name}' is a dead end, which no agent can enter"
        else:
            obstacle = f"it passes through the dead end '{name}', which no agent can enter"
    return Lesson(nodes, moves.heading[states], actions, obstacle)
