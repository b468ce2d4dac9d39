"""An OpenStreetMap extract as a city: streets with a node about every 10 m, and places."""

import logging
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from waysay.arrays import Bools, Floats, signed_angle
from waysay.data.osm import Element, Tags, read_elements
from waysay.data.osm_places import PLACE_KEYS, is_place, places_of
from waysay.data.tables import words
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.records import Place
from waysay.sources.bearings import graph_with_bearings
from waysay.sources.junctions import simplify
from waysay.sources.network import Network, Traffic
from waysay.streets.city import City, Origin
from waysay.streets.graph import EARTH_RADIUS, Graph

ORIGIN = Origin(
    "osm",
    "Map data © OpenStreetMap contributors, under the Open Database License "
    "(https://www.openstreetmap.org/copyright).",
)
NODE_METRES = 10
_SIGNAL_METRES = 40
_SMALLEST_PIECE = 0.1
"""Of the largest piece's length. The extract's edge cuts off most smaller ones."""

_MAIN_ROADS = ("trunk", "primary", "secondary", "tertiary")
_ROADS = {"residential", "unclassified", "living_street", "road", "busway", *_MAIN_ROADS}
_ROADS |= {f"{road}_link" for road in _MAIN_ROADS}
_STREETS_IF_NAMED = {"pedestrian", "service"}
_DRIVEWAYS = {"driveway", "parking_aisle", "drive-through", "emergency_access"}

log = logging.getLogger(__name__)


def import_osm(extract: PathLike) -> City:
    keys = ("highway", *PLACE_KEYS)
    elements = read_elements(Path(extract), keys, lambda tags: is_street(tags) or is_place(tags))
    streets = [each for each in elements if is_street(each.tags) and _drawn(each).any()]
    no_streets = WaysayError(
        f"{extract} holds no streets. Export a larger area, with its ways and their nodes."
    )
    if not streets:
        raise no_streets
    names = sorted({"", *(_name(street.tags) for street in streets)})
    plane = _Plane.around(np.concatenate([street.points for street in streets]))
    network = simplify(_network(streets, names, plane))
    if not len(network.ends):
        raise no_streets
    graph, name_of_node = _graph(_main_pieces(network), plane)
    places = _with_signals_merged(places_of(elements, graph), graph)
    return City(graph, places, [names[name] for name in name_of_node], ORIGIN)


def is_street(tags: Tags) -> bool:
    """Not motorways, sidewalks, paths, squares, driveways or private roads."""
    closed = tags.get("access") in ("no", "private")
    if tags.get("area") == "yes" or (closed and tags.get("foot") not in ("yes", "designated")):
        return False
    if tags.get("highway") in _STREETS_IF_NAMED:
        hidden = tags.get("tunnel") == "yes" or tags.get("indoor") == "yes"
        return "name" in tags and not hidden and tags.get("service") not in _DRIVEWAYS
    return tags.get("highway") in _ROADS


def _name(tags: Tags) -> str:
    return words(tags.get("name", tags.get("ref", "")))


def _traffic(tags: Tags) -> Traffic:
    if tags.get("junction") in ("roundabout", "circular"):
        return Traffic.ROUNDABOUT
    return Traffic.ONE_WAY if tags.get("oneway") in ("yes", "true", "1", "-1") else Traffic.TWO_WAY


def _drawn(way: Element) -> Bools:
    """Which of a way's segments have both their ends in the extract."""
    known = ~np.isnan(way.points[: len(way.nodes), 0])
    return known[:-1] & known[1:] & (np.diff(way.nodes) != 0)


@dataclass(frozen=True)
class _Plane:
    """Metres east and north of a point."""

    origin: Floats
    metres_per_degree: Floats

    @classmethod
    def around(cls, coordinates: Floats) -> "_Plane":
        known = coordinates[~np.isnan(coordinates[:, 0])]
        latitude = known[:, 0].mean()
        scale = np.radians(EARTH_RADIUS) * np.array([1, np.cos(np.radians(latitude))])
        return cls(np.array([latitude, known[0, 1]]), scale)

    def points(self, coordinates: Floats) -> Floats:
        return (signed_angle(coordinates - self.origin) * self.metres_per_degree)[:, ::-1]

    def coordinates(self, points: Floats) -> Floats:
        return signed_angle(points[:, ::-1] / self.metres_per_degree + self.origin)


def _network(streets: Sequence[Element], names: Sequence[str], plane: _Plane) -> Network:
    nodes = np.concatenate([street.nodes for street in streets])
    _, first, vertex = np.unique(nodes, return_index=True, return_inverse=True)
    points = plane.points(np.concatenate([street.points for street in streets])[first])
    number = {name: at for at, name in enumerate(names)}
    way = np.repeat(np.arange(len(streets)), [len(street.nodes) for street in streets])
    starts = np.flatnonzero(np.concatenate([np.append(_drawn(s), False) for s in streets]))
    ends = np.stack([vertex[starts], vertex[starts + 1]], axis=1)
    backwards = np.array([street.tags.get("oneway") == "-1" for street in streets])
    return Network(
        np.nan_to_num(points),
        np.where(backwards[way[starts], None], ends[:, ::-1], ends),
        np.array([number[_name(street.tags)] for street in streets])[way[starts]],
        np.array([_traffic(street.tags) for street in streets])[way[starts]],
    )


def _main_pieces(network: Network) -> Network:
    piece = network.groups(network.ends)[network.ends[:, 0]]
    metres = np.bincount(piece, network.lengths)
    kept = metres[piece] >= _SMALLEST_PIECE * metres.max()
    if not kept.all():
        lost = network.lengths[~kept].sum()
        log.info("Left out %.0f m of streets that the extract does not join to the rest.", lost)
    return network.only(kept)


def _graph(network: Network, plane: _Plane) -> tuple[Graph, list[int]]:
    """Evenly spaced nodes along each stretch, linked both ways; and each node's street name."""
    points: list[Floats] = []
    names: list[int] = []
    links: list[tuple[int, int]] = []
    node_at: dict[int, int] = {}
    between = Counter(frozenset(stretch.ends) for stretch in network.stretches)
    for stretch in network.stretches:
        # Never two links between one pair of nodes: a route could not say which it takes.
        fewest = 3 if between[frozenset(stretch.ends)] > 1 or stretch.is_loop else 1
        steps = max(fewest, round(stretch.metres / NODE_METRES))
        along = np.linspace(0, stretch.metres, steps + 1)
        line = np.stack([np.interp(along, stretch.along, axis) for axis in stretch.points.T], 1)
        name = network.name[stretch.segments[np.searchsorted(stretch.along[1:-1], along)]]
        nodes = []
        for step, vertex in enumerate([stretch.ends[0], *[None] * (steps - 1), stretch.ends[1]]):
            nodes.append(len(points) if vertex is None else node_at.setdefault(vertex, len(points)))
            if nodes[-1] == len(points):
                points.append(line[step])
                names.append(name[step])
        links += pairwise(nodes)

    coordinates = plane.coordinates(np.array(points)).round(7)
    # Ids differ between imports that differ, so routes made on another are refused, not misread.
    prefix = f"osm{zlib.crc32(coordinates.tobytes()) % 0x10000:04x}"
    one, other = np.array(links).T
    graph = graph_with_bearings(
        [f"{prefix}_{node}" for node in range(len(points))],
        yaw=np.zeros(len(points)),
        latitude=coordinates[:, 0],
        longitude=coordinates[:, 1],
        source=np.concatenate([one, other]),
        target=np.concatenate([other, one]),
    )
    return graph, names


def _with_signals_merged(places: Sequence[Place], graph: Graph) -> list[Place]:
    """Mappers often draw a signal at every stop line, where a person sees one set of lights."""
    signals = [place for place in places if place.is_signal]
    points = graph.project([s.latitude for s in signals], [s.longitude for s in signals])
    junctions = np.flatnonzero(graph.degree > 2)
    metres, nearest = KDTree(graph.position[junctions]).query(points)
    at_junction = metres <= _SIGNAL_METRES
    signal_of = {junctions[nearest[at]]: signals[at] for at in np.flatnonzero(at_junction)}
    merged = [
        replace(signal, latitude=graph.latitude[node], longitude=graph.longitude[node])
        for node, signal in signal_of.items()
    ]
    mid_block = np.flatnonzero(~at_junction)
    pairs = KDTree(points[mid_block]).query_pairs(_SIGNAL_METRES, output_type="ndarray")
    merged += [signals[at] for at in np.delete(mid_block, pairs[:, 1])]
    return [*merged, *(place for place in places if not place.is_signal)]
