"""Touchdown's dynamics (Chen et al. 2019), worked out once so that a move is a table look-up.

A state is a node and a heading. Forward takes the link that the agent faces and then faces the
new node's link nearest to the old heading; facing no link, it only turns to the nearest one. Left
and right face the next link round, so on a plain street either is a U-turn. The border rule cancels
any action that would end on a node with fewer than two links.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from waysay.arrays import Floats, Ints
from waysay.streets.graph import Graph


class Action(IntEnum):
    FORWARD = 0
    LEFT = 1
    RIGHT = 2
    STOP = 3


def spell(actions: Ints) -> str:
    """Actions as the letters F, L, R and S."""
    return "".join("FLRS"[action] for action in actions.tolist())


@dataclass(frozen=True, eq=False)
class Moves:
    """State s is `node[s]` facing `heading[s]`. The first states are the links, in order."""

    graph: Graph
    node: Ints
    heading: Floats
    table: Ints
    """(states, 4): the state after each action."""
    borderless_table: Ints
    """The same without the border rule."""

    @classmethod
    def of(cls, graph: Graph) -> Self:
        sinks = np.flatnonzero(graph.degree == 0)
        node = np.concatenate([graph.link_source, sinks])
        heading = np.concatenate([graph.link_heading, np.zeros(len(sinks))])
        return cls(graph, node, heading, *_tables(graph, node, heading, first_state=0))

    def starting_at(self, nodes: Ints, headings: Floats) -> tuple["Moves", Ints]:
        """The states for these starts, and moves that include those that face no link."""
        headings = headings % 360
        states = _faced_link(self.graph, nodes, headings)
        new = np.flatnonzero(states < 0)
        if not len(new):
            return self, states
        states[new] = len(self.node) + np.arange(len(new))
        table, borderless = _tables(self.graph, nodes[new], headings[new], len(self.node))
        extended = Moves(
            self.graph,
            np.concatenate([self.node, nodes[new]]),
            np.concatenate([self.heading, headings[new]]),
            np.concatenate([self.table, table]),
            np.concatenate([self.borderless_table, borderless]),
        )
        return extended, states

    def step(self, states: Ints, actions: Ints) -> Ints:
        return self.table.reshape(-1).take(states * len(Action) + actions)


def _tables(graph: Graph, node: Ints, heading: Floats, first_state: int) -> tuple[Ints, Ints]:
    here = first_state + np.arange(len(node))
    faced = _faced_link(graph, node, heading)
    ahead = node.copy()
    ahead[faced >= 0] = graph.link_target[faced[faced >= 0]]

    def clockwise(rows: Ints, links: Ints) -> Floats:
        # The published simulators compare angles in whole degrees.
        return (np.trunc(graph.link_heading[links]) - np.trunc(heading[rows])) % 360

    def either_way(rows: Ints, links: Ints) -> Floats:
        angle = clockwise(rows, links)
        return np.minimum(angle, 360 - angle)

    def turned(sign: int) -> Ints:
        def angle(rows: Ints, links: Ints) -> Floats:
            return np.where(links == faced[rows], np.inf, sign * clockwise(rows, links) % 360)

        return _cheapest_link(graph, node, angle, otherwise=here)

    # A node without links has one state of its own, after the links' states.
    sink_state = len(graph.link_target) + np.cumsum(graph.degree == 0) - 1
    forward = _cheapest_link(graph, ahead, either_way, otherwise=sink_state[ahead])
    borderless = np.stack([forward, turned(-1), turned(+1), here], axis=1).astype(np.int32)
    cancelled = graph.degree[np.stack([ahead, node, node, node], axis=1)] < 2
    return np.where(cancelled, here[:, None], borderless).astype(np.int32), borderless


def _faced_link(graph: Graph, nodes: Ints, headings: Floats) -> Ints:
    def mismatch(rows: Ints, links: Ints) -> Floats:
        return np.where(graph.link_heading[links] == headings[rows], 0, np.inf)

    return _cheapest_link(graph, nodes, mismatch, otherwise=np.full(len(nodes), -1))


def _cheapest_link(
    graph: Graph, nodes: Ints, cost: Callable[[Ints, Ints], Floats], otherwise: Ints
) -> Ints:
    """Each node's link of least finite cost. The earlier link wins a tie."""
    best, least = otherwise.copy(), np.full(len(nodes), np.inf)
    for rows, links in graph.links_at(nodes):
        costs = cost(rows, links)
        better = costs < least[rows]
        best[rows[better]], least[rows[better]] = links[better], costs[better]
    return best
