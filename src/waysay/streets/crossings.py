"""Intersections as a person sees them. A graph often draws one as several junction nodes."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from waysay.arrays import Bools, Floats, Ints, signed_angle
from waysay.streets.graph import Graph

SIGHT_METRES = 300
"""How far down a street the next crossing can be seen."""
TWIN_STEPS = 3
"""People often count two crossings this close as one, as on either side of a median."""
_JOINING_METRES = 15
"""Junction nodes this close along a street are one crossing."""
_WIDEST_METRES = 45
_MOST_NODES = 24
_BEARING_METRES = 35
"""A street's direction is taken over this length, since a link by a junction cuts the corner."""
_MOST_HOPS = 64
_TURN_DEGREES = 42
_FORK_DEGREES = 50
_BACK_DEGREES = 160


class Ways(NamedTuple):
    """The streets that can be taken from some nodes. Each array is (nodes, most ways)."""

    present: Bools
    first: Ints
    """The link to take from here."""
    exit: Ints
    """The link on which the way leaves the crossing. Outside a crossing it is the first."""


class Manoeuvres(NamedTuple):
    angles: Floats
    """(nodes, ways): the change of direction; negative is to the left."""
    sides: Ints
    """-1, 0 or 1, for left, straight on or right."""
    is_fork: Bools
    ends_the_road: Bools
    """(nodes,): no way goes straight on."""
    side_streets: Bools
    """(nodes, 2): a street leads off to the left, and to the right."""


@dataclass(frozen=True, eq=False)
class Crossings:
    graph: Graph
    of_node: Ints
    """Each node's crossing, or -1."""
    centre: Floats
    ahead: Floats
    behind: Floats
    """For each link, the compass direction of the street from it onwards, and up to its end."""
    hops: Ints
    metres: Floats
    towards: Ints
    """For each link: how far it is to the end of its block, and the crossing there, or -1."""
    _first_way: Ints
    _ways: Ints

    @classmethod
    def of(cls, graph: Graph) -> Self:
        successor = _successors(graph)
        predecessor = np.full(len(successor), -1)
        predecessor[successor[successor >= 0]] = np.flatnonzero(successor >= 0)
        last, hops, metres = _along(graph, successor, SIGHT_METRES)
        of_node = _clusters(graph, successor, last, metres)
        inside = np.flatnonzero(of_node >= 0)
        sums = [np.bincount(of_node[inside], axis) for axis in graph.position[inside].T]
        centre = np.stack(sums, axis=1) / np.bincount(of_node[inside])[:, None]

        links = np.arange(len(successor))
        ahead = _bearings(graph, links, _along(graph, successor, _BEARING_METRES)[0], links)
        behind = _bearings(graph, _along(graph, predecessor, _BEARING_METRES)[0], links, links)
        towards = of_node[graph.link_target[last]]
        return cls(
            graph, of_node, centre, ahead, behind, hops, metres, towards, *_ways(graph, of_node)
        )

    def ways_from(self, nodes: Ints) -> Ways:
        first, count = self._first_way[nodes], self._first_way[nodes + 1] - self._first_way[nodes]
        slots = np.arange(max(1, count.max(initial=0)))
        present = slots < count[:, None]
        rows = self._ways[np.where(present, first[:, None] + slots, 0)]
        return Ways(present, rows[..., 0], rows[..., 1])

    def manoeuvres(self, ways: Ways, arriving: Floats) -> Manoeuvres:
        """What each way is to one who arrives heading so."""
        angles = signed_angle(self.ahead[ways.exit] - arriving[:, None])
        size = np.where(ways.present, np.abs(angles), np.inf)
        # Street View often draws one street twice, side by side, and that is no fork.
        ends = np.where(self.towards[ways.exit] < 0, -1 - ways.exit, self.towards[ways.exit])
        rivals = np.where(ends[:, :, None] != ends[:, None], size[:, None], np.inf)
        rival_angle = np.take_along_axis(angles, rivals.argmin(axis=2), axis=1)
        is_turn = size >= _TURN_DEGREES
        is_fork = ~is_turn & (rivals.min(axis=2) < np.minimum(_FORK_DEGREES, size + 20))
        sides = np.where(is_turn, np.sign(angles), np.where(angles < rival_angle, -1, 1) * is_fork)
        leads_off = (size < _BACK_DEGREES)[:, :, None] & (sides[:, :, None] == (-1, 1))
        no_way_on, side_streets = np.all(is_turn, axis=1), np.any(leads_off, axis=1)
        return Manoeuvres(angles, sides.astype(int), is_fork, no_way_on, side_streets)


def _successors(graph: Graph) -> Ints:
    """The link that goes on from each link along a plain street, or -1."""
    successor = np.full(len(graph.link_target), -1)
    plain = np.flatnonzero(graph.degree[graph.link_target] == 2)
    first = graph.first_link[graph.link_target[plain]]
    successor[plain] = first + (graph.link_target[first] == graph.link_source[plain])
    return successor


def _along(graph: Graph, following: Ints, limit: float) -> tuple[Ints, Ints, Floats]:
    """From each link, to the street's end or past `limit`: the last link, hops and metres."""
    last, metres = np.arange(len(following)), graph.link_metres.copy()
    hops, going = np.ones(len(following), dtype=int), last.copy()
    for _ in range(_MOST_HOPS):
        going = going[(following[last[going]] >= 0) & (metres[going] < limit)]
        last[going] = following[last[going]]
        metres[going] += graph.link_metres[last[going]]
        hops[going] += 1
    return last, hops, metres


def _bearings(graph: Graph, first: Ints, last: Ints, own: Ints) -> Floats:
    east, north = (
        graph.position[graph.link_target[last]] - graph.position[graph.link_source[first]]
    ).T
    # Some panoramas share their coordinates, and then only the link's heading says anything.
    is_measured = np.hypot(east, north) >= 5
    return np.where(is_measured, np.degrees(np.arctan2(east, north)), graph.link_heading[own])


def _clusters(graph: Graph, successor: Ints, last: Ints, metres: Floats) -> Ints:
    """Join near junctions, the nearest first, for as long as the whole stays small."""
    is_junction, ends = graph.degree > 2, graph.link_target[last]
    short = is_junction[graph.link_source] & is_junction[ends] & (metres <= _JOINING_METRES)
    owner = np.where(is_junction, np.arange(len(graph)), -1)
    members: dict[int, set[int]] = {}
    for link in sorted(np.flatnonzero(short).tolist(), key=metres.__getitem__):
        one, other = int(owner[graph.link_source[link]]), int(owner[ends[link]])
        joined = members.get(one, {one}) | members.get(other, {other})
        while link >= 0 and len(joined) <= _MOST_NODES:
            joined.add(int(graph.link_target[link]))
            link = successor[link]
        nodes = list(joined)
        if len(nodes) <= _MOST_NODES and np.ptp(graph.position[nodes], 0).max() <= _WIDEST_METRES:
            members[one], owner[nodes] = joined, one
    numbers = np.unique(np.append(-1, owner), return_inverse=True)[1]
    return numbers[1:] - 1


def _ways(graph: Graph, of_node: Ints) -> tuple[Ints, Ints]:
    """Where each node's ways begin, and each way's first and exit link."""
    source, target = graph.link_source, graph.link_target
    is_inner = (of_node[source] >= 0) & (of_node[source] == of_node[target])
    entering = defaultdict(list)
    for link in np.flatnonzero(is_inner).tolist():
        entering[int(target[link])].append(link)
    exits = np.flatnonzero(~is_inner)
    across = []
    for exit_link in exits[np.isin(source[exits], list(entering))].tolist():
        reached = {int(source[exit_link])}
        queue = deque(reached)
        while queue:
            for link in entering[queue.popleft()]:
                if (node := int(source[link])) not in reached:
                    reached.add(node)
                    queue.append(node)
                    across.append((link, exit_link))
    ways = np.concatenate([np.stack([exits, exits], 1), np.array(across, int).reshape(-1, 2)])
    ways = ways[np.argsort(source[ways[:, 0]], kind="stable")]
    return np.searchsorted(source[ways[:, 0]], np.arange(len(graph) + 1)), ways
