"""The places in an extract that a person giving directions might mention."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from waysay.arrays import Floats, signed_angle
from waysay.data.osm import Element, Tags, read_elements
from waysay.data.tables import words
from waysay.records import Place
from waysay.streets.graph import Graph

_NAMED_KINDS = ("amenity", "shop", "tourism", "leisure", "historic", "building")
_EVEN_UNNAMED = {
    "highway": {"traffic_signals", "bus_stop"},
    "railway": {"station", "subway_entrance", "tram_stop"},
    "leisure": {"park", "garden", "playground", "pitch", "dog_park"},
    "tourism": {"hotel", "artwork"},
    "historic": {"monument", "memorial"},
    "amenity": {
        *("atm", "bank", "bar", "bicycle_rental", "cafe", "fast_food", "fire_station", "fountain"),
        *("fuel", "parking", "pharmacy", "place_of_worship", "post_box", "restaurant", "school"),
    },
}
_KEPT_TAGS = {"name", "cuisine", "sport", *_NAMED_KINDS, *_EVEN_UNNAMED}
PLACE_KEYS = ("name", "shop", *_EVEN_UNNAMED)
"""Every place has one of these. Most of an extract is unnamed buildings, which have none."""


def is_place(tags: Tags) -> bool:
    return (
        tags.get("shop", "no") not in ("no", "vacant")
        or ("name" in tags and any(tags.get(kind, "no") != "no" for kind in _NAMED_KINDS))
        or any(tags.get(key) in values for key, values in _EVEN_UNNAMED.items())
    )


def read_extract_places(path: Path, graph: Graph) -> list[Place]:
    return places_of(read_elements(path, PLACE_KEYS, is_place), graph)


def places_of(elements: Iterable[Element], graph: Graph) -> list[Place]:
    """An outline becomes the point where it fronts the street: its middle may be out of sight."""
    streets = KDTree(graph.position)
    places = []
    for element in elements:
        known = element.points[~np.isnan(element.points[:, 0])]
        if len(known) and is_place(element.tags):
            point = known[0] if len(known) == 1 else _frontage(element.points, graph, streets)
            tags = {key: words(value) for key, value in element.tags.items() if key in _KEPT_TAGS}
            places.append(Place(element.id, float(point[0]), float(point[1]), tags))
    return places


def _frontage(outline: Floats, graph: Graph, streets: KDTree) -> Floats:
    """The point of the outline closest to the node that is closest to the outline's middle."""
    corners = graph.project(*outline.T)
    middle = (np.nanmin(corners, axis=0) + np.nanmax(corners, axis=0)) / 2
    corners -= graph.position[streets.query(middle)[1]]
    # A side that leads into a gap has no length, so that the corner before the gap still counts.
    sides = np.nan_to_num(np.diff(corners, axis=0, append=corners[-1:]))
    along = np.clip(-(corners * sides).sum(axis=1) / ((sides**2).sum(axis=1) + 1e-9), 0, 1)
    side = np.nanargmin(np.linalg.norm(corners + along[:, None] * sides, axis=1))
    steps = np.nan_to_num(signed_angle(np.diff(outline, axis=0, append=outline[-1:])))
    return signed_angle(outline[side] + along[side] * steps[side])
