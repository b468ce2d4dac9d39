"""What an agent sees where it stands: panorama features, the map, or junctions alone.

A sight turns (node, heading) pairs into named arrays with a row for each. Everything is relative to
the heading and nothing identifies the node, so what is learnt in one city carries to another.
"""

import re
import zlib
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from waysay.arrays import Floats, Ints, ahead_and_right
from waysay.config import Settings
from waysay.errors import WaysayError
from waysay.features import Panoramas
from waysay.projection import VIEWS
from waysay.records import KIND_TAGS, Place
from waysay.streets.city import City
from waysay.streets.graph import Graph

Views = dict[str, np.ndarray]
SightKind = Literal["panoramas", "map", "junctions"]

SECTORS, MAX_DEGREE = 12, 5
JUNCTION_SIZE = SECTORS + MAX_DEGREE + 1
PLAIN_STREET = [0, SECTORS // 2, SECTORS + 1, JUNCTION_SIZE - 1]
"""The entries that are 1 on a straight street: links ahead and behind, two in all, one faced."""
PLACE_RADIUS = 40.0
NEAREST_PLACES, NEAREST_SIGNALS = 12, 4
OFFSET_SIZE = 5
WORDS_A_PLACE, WORD_BUCKETS = 6, 4096


class SightRecord(Settings):
    """The sight that a model was trained on, as its checkpoint records it."""

    kind: SightKind
    encoder: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} (encoder: {self.encoder})" if self.encoder else self.kind


class JunctionSight:
    """The links at this node: how many, and at what angles."""

    record = SightRecord(kind="junctions")

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def observe(self, nodes: Ints, headings: Floats) -> Views:
        junction = np.zeros((len(nodes), JUNCTION_SIZE), dtype=np.float32)
        for rows, links in self.graph.links_at(nodes):
            angle = (self.graph.link_heading[links] - headings[rows]) % 360
            # A link is shared between the two sectors beside it, so no angle is rounded away.
            sector, share = np.divmod(angle * SECTORS / 360, 1)
            junction[rows, sector.astype(int) % SECTORS] += 1 - share
            junction[rows, (sector.astype(int) + 1) % SECTORS] += share
            junction[rows[angle == 0], -1] = 1
        degree = self.graph.degree[nodes].clip(1, MAX_DEGREE)
        junction[np.arange(len(nodes)), SECTORS + degree - 1] = 1
        return {"junction": junction}


class MapSight:
    """The junction, and the nearest signals and places within 40 m with their side and distance."""

    record = SightRecord(kind="map")

    def __init__(self, city: City) -> None:
        self.graph, self._junctions = city.graph, JunctionSight(city.graph)
        # Sorted, so that the order of a file cannot break a tie between equally near places.
        ordered = sorted(city.places, key=lambda p: (p.latitude, p.longitude, place_words(p)))
        places = [place for place in ordered if not place.is_signal]
        self._places = self._tree(places)
        self._signals = self._tree([place for place in ordered if place.is_signal])
        self._words = np.array([*map(place_words, places), [0] * WORDS_A_PLACE])

    def observe(self, nodes: Ints, headings: Floats) -> Views:
        _, signals = self._near(self._signals, NEAREST_SIGNALS, nodes, headings)
        places, offsets = self._near(self._places, NEAREST_PLACES, nodes, headings)
        views = {"signals": signals, "place_words": self._words[places], "place_offsets": offsets}
        return self._junctions.observe(nodes, headings) | views

    def _tree(self, places: list[Place]) -> KDTree:
        return KDTree(
            self.graph.project([p.latitude for p in places], [p.longitude for p in places])
        )

    def _near(self, tree: KDTree, most: int, nodes: Ints, headings: Floats) -> tuple[Ints, Floats]:
        """Indices, and for each: present, ahead, to the right, side, nearness. Absent is all 0."""
        here = self.graph.position[nodes]
        metres, found = tree.query(here, k=most, distance_upper_bound=PLACE_RADIUS)
        rows, slots = np.nonzero(np.isfinite(metres))
        away = (tree.data[found[rows, slots]] - here[rows]) / PLACE_RADIUS
        ahead, right = ahead_and_right(away, headings[rows])
        nearness = 1 - metres[rows, slots] / PLACE_RADIUS
        offsets = np.zeros((len(nodes), most, OFFSET_SIZE), dtype=np.float32)
        offsets[rows, slots] = np.stack(
            [np.ones(len(rows)), ahead, right, np.sign(right), nearness], 1
        )
        return found, offsets


def place_words(place: Place) -> list[int]:
    """What kind of place it is, then its name. Words are hashed, so any city's have a number."""
    kinds = [place.tags[tag].lower() for tag in KIND_TAGS if tag in place.tags][:2]
    words = [*kinds, *re.findall(r"\w\w+", place.name.lower())][:WORDS_A_PLACE]
    hashed = (zlib.crc32(word.encode(errors="replace")) for word in words)
    return [1 + number % (WORD_BUCKETS - 1) for number in hashed] + [0] * (
        WORDS_A_PLACE - len(words)
    )


class PanoramaSight:
    """The 100 x 100 crop of the panorama's features that lies ahead, and nothing else."""

    def __init__(self, graph: Graph, panoramas: Panoramas) -> None:
        self.graph, self.panoramas = graph, panoramas
        self.record = SightRecord(kind="panoramas", encoder=panoramas.encoder)

    def require(self, nodes: Ints) -> None:
        self.panoramas.require(self.graph.panoids[node] for node in np.unique(nodes).tolist())

    def observe(self, nodes: Ints, headings: Floats) -> Views:
        panoids = [self.graph.panoids[node] for node in nodes.tolist()]
        return {"panorama": self.panoramas.views(panoids, self.graph.yaw[nodes], headings)}


Sight = JunctionSight | MapSight | PanoramaSight


def look_around(sight: Sight, nodes: Ints, headings: Floats) -> Views:
    """All that the sight shows in eight directions, and `angles`: how far right each one lies."""
    angles = np.tile(np.arange(VIEWS, dtype=np.float32) * (360 / VIEWS), (len(nodes), 1))
    if not isinstance(sight, PanoramaSight):
        return sight.observe(nodes, headings) | {"angles": angles}
    angles += (sight.graph.yaw[nodes] - headings)[:, None]
    panoids = [sight.graph.panoids[node] for node in nodes.tolist()]
    return {"pooled": sight.panoramas.pooled(panoids), "angles": angles}


def richest_sight(city: City, panoramas: Panoramas | None) -> Sight:
    if panoramas is not None:
        return PanoramaSight(city.graph, panoramas)
    return MapSight(city) if city.places else JunctionSight(city.graph)


def recorded_sight(record: SightRecord, city: City, features: Path | None) -> Sight:
    """The sight that a trained model needs, in this city."""
    if record.kind == "junctions":
        return JunctionSight(city.graph)
    if record.kind == "map":
        if not city.places:
            raise WaysayError(
                "This model was trained on the map sight, and this graph has no places. "
                "Give them with --landmarks."
            )
        return MapSight(city)
    if features is None:
        raise WaysayError("This model was trained on panoramas. Give them with --features.")
    sight = PanoramaSight(city.graph, Panoramas(features))
    if sight.record != record:
        raise WaysayError(
            f"{features} holds features from the encoder '{sight.record.encoder}', and this "
            f"model was trained on '{record.encoder}'."
        )
    return sight
