"""The teacher's action for agents who may have left their route."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse.csgraph import dijkstra

from waysay.arrays import Ints
from waysay.streets.distances import adjacency
from waysay.streets.moves import Action, Moves
from waysay.streets.teacher import action_towards


class Guide:
    """A mark is how far an agent has come: an index into `nodes`, the paths laid end to end."""

    def __init__(self, moves: Moves, paths: Sequence[Ints], limits: Ints) -> None:
        graph, lengths = moves.graph, np.array([len(path) for path in paths])
        self._moves, self._paths, self._limits = moves, paths, limits
        self.nodes, self.first = np.concatenate(paths), lengths.cumsum() - lengths
        self._onward = np.append(self.nodes[1:], -1)
        self._onward[self.first + lengths - 1] = -1
        self._backwards = adjacency(graph.link_target, graph.link_source, len(graph)).astype(float)
        self._ways_back = lru_cache(4096)(self._search)

    def advance(self, marks: Ints, nodes: Ints) -> Ints:
        """The marks after a step, so that a node which a route visits twice is not mistaken."""
        return marks + (self._onward[marks] == nodes)

    def advise(self, routes: Ints, marks: Ints, states: Ints) -> tuple[Ints, Ints]:
        """An action for each agent, and the marks with those who rejoined their route put right."""
        moves, marks = self._moves, marks.copy()
        nodes, targets = moves.node[states], self._onward[marks]
        for row in np.flatnonzero(self.nodes[marks] != nodes).tolist():
            marks[row], targets[row] = self._rejoin(int(routes[row]), marks[row], nodes[row])
        actions = action_towards(moves, states, moves.graph.links_between(nodes, targets))
        # An action that the border rule cancels would be advised for ever.
        is_done = moves.step(states, actions) == states
        return np.where(is_done, Action.STOP, actions), marks

    def _rejoin(self, route: int, mark: int, node: int) -> tuple[int, int]:
        """The mark and the next node. Of several visits to a node, the next one due counts."""
        visits = self.first[route] + np.flatnonzero(self._paths[route] == node)
        if len(visits):
            mark = int(visits[min(int(visits.searchsorted(mark)), len(visits) - 1)])
            return mark, self._onward[mark]
        near, towards = self._ways_back(route)
        at = near.searchsorted(node)
        return mark, towards[at] if at < len(near) and near[at] == node else -1

    def _search(self, route: int) -> tuple[Ints, Ints]:
        """The nodes within the action limit of a route, and each one's next on the way back."""
        path = self._paths[route]
        # Nobody can enter a dead end, so it is no way back.
        entrances = path[self._moves.graph.degree[path] >= 2]
        _, towards, _ = dijkstra(
            self._backwards,
            indices=np.unique(entrances if len(entrances) else path),
            min_only=True,
            limit=self._limits[route],
            return_predecessors=True,
        )
        near = np.flatnonzero(towards >= 0)
        return near, towards[near]
