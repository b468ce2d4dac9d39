"""How closely walks keep to their routes (section 4.2 of the navigation paper).

The six metrics of Table 2 are those of the released scorer. Distances are hops on the undirected
graph, and lengths are numbers of nodes.
"""

import logging
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import OSA

from waysay.arrays import Floats, Ints, groups_within, pad_with_last
from waysay.errors import WaysayError, examples
from waysay.metrics.measure import Measure, mean_of
from waysay.metrics.pairing import pair_walks
from waysay.records import Route, Walk
from waysay.streets.distances import UNREACHABLE, Distances
from waysay.streets.graph import Graph

METRICS = {
    "TC": "within:1",
    "SPD": "unit:hops",
    "SED": "edit:osa",
    "CLS": "scale:1|length:nodes",
    "nDTW": "norm:2*sqrt(len)",
    "SDTW": "norm:2*sqrt(len)",
    "S_SPD": "unit:hops|over:successes",
    "F_SPD": "unit:hops|over:failures",
    "nDTW_standard": "norm:1*len",
    "KPA": "points:first-move,junctions,goal",
}
"""Each metric's name and the variant that its signature states."""
IN_HOPS = frozenset({"SPD", "S_SPD", "F_SPD"})
"""These are better when lower. The others are percentages."""

log = logging.getLogger(__name__)


class PathScorer:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._distances = graph, Distances(graph)

    def measure(
        self, walks: Sequence[Walk], routes: Sequence[Route], note: str = ""
    ) -> list[Measure]:
        """Every metric, for one walk on each route. `note` ends each signature."""
        pairs = pair_walks(walks, routes)
        gold = self._graph.paths_of([route for _, route in pairs])
        walked = [self._graph.nodes_of(walk.panoids, walk.where) for walk, _ in pairs]
        values = self.compare(walked, gold)
        for lost in np.flatnonzero(values["DTW"] >= UNREACHABLE)[:1]:
            raise WaysayError(
                f"{pairs[lost][0].where}: the walk visits a part of the graph that no street "
                "joins to its route, so it has no distance. Was it made on another graph?"
            )
        jumped = {row for row, _ in self._graph.gaps(walked)}
        jumped |= {row for row in range(len(pairs)) if walked[row][0] != gold[row][0]}
        if jumped:
            log.warning(
                "%d walks leave the links or start away from their route, and are scored as "
                "given: %s.",
                len(jumped),
                examples([pairs[row][0].where for row in sorted(jumped)]),
            )

        sight = "+".join(sorted({walk.sight or "unstated" for walk in walks}))
        if len({walk.planned for walk in walks}) > 1:
            raise WaysayError("Some of these walks were planned and some not. Score them apart.")
        note += "|task:planning" if walks[0].planned else ""
        subsets = {"S_SPD": values["TC"], "F_SPD": 1 - values["TC"]}
        return [
            mean_of(
                name,
                f"{name}|{variant}|sight:{sight}{note}",
                values["SPD"] if name in IN_HOPS else 100 * values[name],
                subsets.get(name),
            )
            for name, variant in METRICS.items()
        ]

    def compare(self, walked: Sequence[Ints], gold: Sequence[Ints]) -> dict[str, Floats]:
        """The value of each metric for each pair of paths, as a fraction or in hops."""
        walk_length, gold_length = (np.array([len(p) for p in paths]) for paths in (walked, gold))
        spd, dtw, coverage = np.zeros((3, len(gold)))
        for rows in groups_within(np.maximum(walk_length, gold_length) ** 2, budget=2**22):
            left, left_length = pad_with_last([walked[row] for row in rows])
            right, right_length = pad_with_last([gold[row] for row in rows])
            hops = self._distances.between(left, right)  # (rows, walk, route)
            spd[rows] = hops[:, -1, -1]
            dtw[rows] = _warping_cost(hops, left_length, right_length)
            covered = np.exp(-hops.min(axis=1).astype(float)).cumsum(axis=1)
            coverage[rows] = covered[np.arange(len(rows)), right_length - 1] / right_length

        tc = (spd <= 1).astype(float)
        lists = [(walk.tolist(), route.tolist()) for walk, route in zip(walked, gold, strict=True)]
        edits = np.array([OSA.distance(walk, route) for walk, route in lists])
        expected = coverage * gold_length
        ndtw = np.exp(-dtw / (2 * np.sqrt(gold_length)))
        is_junction = self._graph.degree > 2
        points = np.array([_key_points(*pair, is_junction[pair[1]].tolist()) for pair in lists])
        return {
            "TC": tc,
            "SPD": spd,
            "SED": tc * (1 - edits / np.maximum(walk_length, gold_length)),
            "CLS": coverage * expected / (expected + np.abs(expected - walk_length)),
            "DTW": dtw,
            "nDTW": ndtw,
            "SDTW": tc * ndtw,
            "nDTW_standard": np.exp(-dtw / gold_length),
            "KPA": (points[:, 0] + tc) / (points[:, 1] + 1),
        }


def _warping_cost(hops: Ints, walk_length: Ints, route_length: Ints) -> Ints:
    """Dynamic time warping, one walk node at a time for all pairs at once.

    A cell is entered from the row above and then runs right, so with the row's running sums taken
    out, the minimum over where it entered is a running minimum.
    """
    cost = np.zeros(len(hops), dtype=np.int64)
    row = hops[:, 0].cumsum(axis=1, dtype=np.int64)
    for at in range(hops.shape[1]):
        if at:
            row[:, 1:] = np.minimum(row[:, 1:], row[:, :-1])
            sums = hops[:, at].cumsum(axis=1, dtype=np.int64)
            row = sums + np.minimum.accumulate(row - sums + hops[:, at], axis=1)
        ending = np.flatnonzero(walk_length == at + 1)
        cost[ending] = row[ending, route_length[ending] - 1]
    return cost


def _key_points(walk: list[int], route: list[int], is_junction: list[bool]) -> tuple[int, int]:
    """Of the route's first move and its moves out of junctions: those the walk made, and all."""
    moves = enumerate(pairwise(route))
    points = {move for at, move in moves if (at == 0 or is_junction[at]) and move[0] != move[1]}
    return len(points.intersection(pairwise(walk))), len(points)
