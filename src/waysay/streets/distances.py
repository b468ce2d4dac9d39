"""Hop counts on the undirected graph, without a table over all pairs of nodes.

Most nodes lie on a chain between two junctions. A path between chains leaves by one end and enters
by one end, so searching the far smaller graph of junctions is enough.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from waysay.arrays import Floats, Ints
from waysay.streets.graph import Graph

UNREACHABLE = 2**29
_SEARCH_CELLS = 2**22
"""The most (source, junction) pairs that one search holds in memory."""


def adjacency(sources: Ints, targets: Ints, size: int) -> csr_array:
    return csr_array((np.ones(len(sources), dtype=bool), (sources, targets)), shape=(size, size))


def reachable(graph: Graph, starts: Ints, hops: int) -> Ints:
    """The nodes at most `hops` directed links from any of the starts."""
    links = adjacency(graph.link_source, graph.link_target, len(graph))
    found = dijkstra(links, indices=np.unique(starts), min_only=True, limit=hops, unweighted=True)
    return np.flatnonzero(np.isfinite(found))


def shortest_path(graph: Graph, start: int, goal: int) -> Ints | None:
    """The nodes of the shortest walk in metres, or None if the links allow none."""
    # SciPy takes a weight of zero for no link, and some panoramas share their coordinates.
    pairs = np.stack([graph.link_source, graph.link_target], axis=1)
    links = _shortest_edges(pairs, graph.link_metres + 0.01, len(graph))
    metres, before = dijkstra(links, indices=start, return_predecessors=True)
    if np.isinf(metres[goal]):
        return None
    path = [goal]
    while path[-1] != start:
        path.append(before[path[-1]])
    return np.array(path[::-1])


class Distances:
    def __init__(self, graph: Graph) -> None:
        size, proper = len(graph), graph.link_source != graph.link_target
        directed = adjacency(graph.link_source[proper], graph.link_target[proper], size)
        here, there = (directed + directed.T).nonzero()

        is_junction = np.bincount(here, minlength=size) != 2
        # A ring road that meets nothing has no junction, so one node of each component is made one.
        _, component = connected_components(directed, directed=False)
        is_junction[np.unique(component, return_index=True)[1]] = True
        number = np.cumsum(is_junction) - 1

        inner = ~is_junction[here] & ~is_junction[there]
        chains = adjacency(here[inner], there[inner], size)
        chain_count, self._chain = connected_components(chains, directed=False)
        leaving = np.flatnonzero(~is_junction[here] & is_junction[there])
        exits = leaving[np.argsort(self._chain[here[leaving]], kind="stable")].reshape(-1, 2)
        chain_of_exits = self._chain[here[exits[:, 0]]]
        chain_length = np.bincount(self._chain) + 1
        chain_ends = np.zeros((chain_count, 2), dtype=np.int64)
        chain_ends[chain_of_exits] = number[there[exits]]
        along = dijkstra(chains, indices=here[exits[:, 0]], min_only=True, unweighted=True) + 1

        # (nodes, 2): the junction at each end of a node's chain, and the hops to it.
        self._ends = np.where(is_junction[:, None], number[:, None], chain_ends[self._chain])
        to_ends = np.stack([along, chain_length[self._chain] - along], axis=1)
        self._to_ends = np.where(is_junction[:, None], 0, to_ends).astype(np.int32)

        direct = is_junction[here] & is_junction[there]
        neighbours = np.stack([number[here[direct]], number[there[direct]]], axis=1)
        through = chain_ends[chain_of_exits]
        self._junctions = _shortest_edges(
            np.concatenate([neighbours, through, through[:, ::-1]]),
            np.concatenate([np.ones(len(neighbours)), np.tile(chain_length[chain_of_exits], 2)]),
            int(is_junction.sum()),
        )

    def between(self, left: Ints, right: Ints) -> Ints:
        """Hops from each node of `left` (rows, m) to each of `right` (rows, n), as (rows, m, n).

        Nodes that no path joins are `UNREACHABLE` or more apart.
        """
        # Two paths that share a node are no further apart than this, and a short search is quick.
        reach = left.shape[1] + right.shape[1]
        hops = self._within(left, right, reach)
        far = hops.max(axis=(1, 2)) > reach
        if far.any():
            hops[far] = self._within(left[far], right[far], np.inf)
        return hops

    def _within(self, left: Ints, right: Ints, reach: float) -> Ints:
        """As `between`, but a distance over `reach` may come out too large."""
        sources, source_of = np.unique(self._ends[right], return_inverse=True)
        targets, target_of = np.unique(self._ends[left], return_inverse=True)
        found = dijkstra(self._junctions, indices=sources, min_only=True, limit=reach)
        near = np.union1d(np.flatnonzero(np.isfinite(found)), targets)
        if len(sources) * len(near) > _SEARCH_CELLS and len(left) > 1:
            halves = zip(np.array_split(left, 2), np.array_split(right, 2), strict=True)
            return np.concatenate([self._within(*half, reach) for half in halves])

        district, columns = self._junctions[near][:, near], np.searchsorted(near, targets)
        block_count = min(len(sources), 1 + len(sources) * len(near) // _SEARCH_CELLS)
        blocks = np.array_split(np.searchsorted(near, sources), block_count)
        searches = (dijkstra(district, indices=block, limit=reach)[:, columns] for block in blocks)
        table = np.concatenate([np.minimum(s, UNREACHABLE).astype(np.int32) for s in searches])

        left_along, right_along = self._to_ends[left, 0], self._to_ends[right, 0]
        hops = np.abs(left_along[:, :, None] - right_along[:, None, :])
        hops[self._chain[left][:, :, None] != self._chain[right][:, None, :]] = UNREACHABLE
        rows = source_of.reshape(*right.shape, 2) * len(targets)
        target_of = target_of.reshape(*left.shape, 2)
        for left_end, right_end in np.ndindex(2, 2):
            via = table.take(target_of[:, :, None, left_end] + rows[:, None, :, right_end])
            via += self._to_ends[left, left_end][:, :, None]
            via += self._to_ends[right, right_end][:, None, :]
            np.minimum(hops, via, out=hops)
        return hops


def _shortest_edges(pairs: Ints, lengths: Ints | Floats, size: int) -> csr_array:
    """A weighted graph with the shortest edge of each pair; SciPy would add parallel edges up."""
    order = np.argsort(lengths, kind="stable")
    kept = order[np.unique(pairs[order, 0] * size + pairs[order, 1], return_index=True)[1]]
    return csr_array((lengths[kept], (pairs[kept, 0], pairs[kept, 1])), shape=(size, size))
