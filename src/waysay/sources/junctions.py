"""Turning a map drawn for cars into the streets and junctions that a person would count."""

import heapq
import math
from collections import defaultdict

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from waysay.arrays import Floats
from waysay.sources.carriageways import SEGMENT_METRES, zip_carriageways
from waysay.sources.network import Network, Stretch, Traffic

_ROUNDABOUT_RADIUS = 30
_SAME_JUNCTION_METRES = 20
_WIDEST_JUNCTION_METRES = 45
_SAME_STREET_METRES = 20
_STUB_METRES = 15

_Meetings = dict[int, dict[int, Stretch]]
"""The stretches that end at each vertex, by their number."""


def simplify(network: Network) -> Network:
    network = zip_carriageways(shrink_roundabouts(network.subdivided(SEGMENT_METRES)))
    # A merged junction can stand close to another, so twice; more would swallow small blocks.
    for _ in range(2):
        network = merge_junctions(_tidy(network))
    return _tidy(network)


def _tidy(network: Network) -> Network:
    while (tidier := drop_stubs(fold_loops(drop_doubles(network)))) is not network:
        network = tidier
    return network


def shrink_roundabouts(network: Network) -> Network:
    """A small roundabout becomes one junction. A large one stays a ring of streets."""
    ring = network.ends[network.traffic == Traffic.ROUNDABOUT]
    if not len(ring):
        return network
    groups = network.groups(ring)
    radius = np.linalg.norm(network.points - network.centres(groups), axis=1)
    small = ~np.isin(groups[ring[:, 0]], groups[radius > _ROUNDABOUT_RADIUS])
    return network.joined(network.groups(ring[small]))


def merge_junctions(network: Network) -> Network:
    """Junctions a short stretch apart become one, nearest first, while the whole stays small."""
    short = [
        stretch
        for stretch in network.stretches
        if stretch.metres <= _SAME_JUNCTION_METRES and network.degree[list(stretch.ends)].min() > 2
    ]
    cluster = {end: [end] for stretch in short for end in stretch.ends}
    pairs = []
    for stretch in sorted(short, key=lambda stretch: stretch.metres):
        one, other = (cluster[end] for end in stretch.ends)
        if one is not other and pdist(network.points[one + other]).max() <= _WIDEST_JUNCTION_METRES:
            cluster.update(dict.fromkeys(one + other, one + other))
            pairs.append(stretch.ends)
    return network.joined(network.groups(np.array(pairs))) if pairs else network


def drop_stubs(network: Network) -> Network:
    """Remove the dead ends too short to look like streets."""
    short = (stretch for stretch in network.stretches if stretch.metres < _STUB_METRES)
    return network.without([s for s in short if network.degree[list(s.ends)].min() == 1])


def fold_loops(network: Network) -> Network:
    """A loop that returns beside itself, like a divided street at its end, becomes a dead end."""
    kept = np.ones(len(network.ends), dtype=bool)
    for loop in (stretch for stretch in network.stretches if stretch.is_loop):
        tip = np.searchsorted(loop.along, loop.metres / 2 - 1e-6)
        if _furthest_apart(loop.points[: tip + 1], loop.points[tip:]) <= _SAME_STREET_METRES:
            kept[loop.segments[tip:]] = False
    return network.only(kept)


def drop_doubles(network: Network) -> Network:
    """Remove each stretch that another way between its ends stays close to all along.

    These are slip lanes, zipped carriageways, and the loops left inside a merged junction.
    """
    meetings: _Meetings = defaultdict(dict)
    for number, stretch in enumerate(network.stretches):
        for end in stretch.ends:
            meetings[end][number] = stretch

    def unnamed_then_longest(item: tuple[int, Stretch]) -> tuple[bool, float]:
        return bool(network.name[item[1].segments].any()), -item[1].metres

    dropped = []
    for number, stretch in sorted(enumerate(network.stretches), key=unnamed_then_longest):
        other = _other_way(meetings, number, stretch)
        if other is not None and _furthest_apart(stretch.points, other) <= _SAME_STREET_METRES:
            dropped.append(stretch)
            for end in set(stretch.ends):
                del meetings[end][number]
    return network.without(dropped)


def _other_way(meetings: _Meetings, avoided: int, stretch: Stretch) -> Floats | None:
    """The points of the shortest other path between a stretch's ends, unless it is a detour."""
    start, goal = stretch.ends
    limit = stretch.metres + 2 * _SAME_STREET_METRES
    queue: list[tuple[float, int, tuple[tuple[int, int], ...]]] = [(0.0, start, ())]
    reached = set()
    while queue:
        metres, vertex, taken = heapq.heappop(queue)
        if vertex == goal:
            return np.concatenate([stretch.points[:1], *(meetings[v][n].points for v, n in taken)])
        if vertex not in reached:
            reached.add(vertex)
            for number, onward in meetings[vertex].items():
                far, total = -1 if onward.ends[0] == vertex else 0, metres + onward.metres
                # Counting the straight line still to go keeps a long stretch's search narrow.
                least = total + math.dist(onward.points[far], stretch.points[-1])
                if number != avoided and least <= limit:
                    heapq.heappush(queue, (total, onward.ends[far], (*taken, (vertex, number))))
    return None


def _furthest_apart(one: Floats, other: Floats) -> float:
    return max(KDTree(one).query(other)[0].max(), KDTree(other).query(one)[0].max())
