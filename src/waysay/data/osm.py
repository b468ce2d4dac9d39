"""OpenStreetMap extracts: `.osm`, `.osm.bz2`, `.osm.gz` and `.pbf`."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from waysay.arrays import Floats, Ints
from waysay.errors import WaysayError

Tags = Mapping[str, str]
_FORMATS = {".osm": "osm", ".xml": "osm", ".bz2": "osm.bz2", ".gz": "osm.gz", ".pbf": "pbf"}


@dataclass(frozen=True, slots=True)
class Element:
    """A node, a way, or a multipolygon, whose points are its outer ways with a gap after each."""

    id: str
    """`n`, `w` or `r` for its type, then OpenStreetMap's number."""
    tags: Tags
    nodes: Ints
    """A way's node numbers."""
    points: Floats
    """(points, 2): latitude and longitude. NaN for a gap, or a node that the extract cut off."""


def is_extract(path: Path) -> bool:
    return path.suffix.lower() in _FORMATS


def read_elements(path: Path, keys: Iterable[str], wanted: Callable[[Tags], bool]) -> list[Element]:
    """The wanted elements among those with any of the keys, in an order that ignores the file's."""
    if not path.is_file():
        raise WaysayError(f"{path}: No such file.")
    if not is_extract(path):
        raise WaysayError(f"{path} is not an extract: expected .osm, .osm.bz2, .osm.gz or .pbf.")
    import osmium

    try:
        elements = list(_elements(path, keys, wanted))
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise WaysayError(
            f"{path} cannot be read as an OpenStreetMap extract ({error}). Is the file cut short?"
        ) from None
    return [element for _, element in sorted({each.id: each for each in elements}.items())]


def _elements(path: Path, keys: Iterable[str], wanted: Callable[[Tags], bool]) -> Iterator[Element]:
    import osmium
    from osmium.osm import NODE, RELATION, WAY

    # Resolved, because osmium takes a name such as "-" or "http:x" for something other than a file.
    file = osmium.io.File(str(path.resolve()), _FORMATS[path.suffix.lower()])
    has_key = osmium.filter.KeyFilter(*keys)
    store = osmium.index.create_map("flex_mem")
    locations = osmium.NodeLocationsForWays(store)
    locations.ignore_errors()

    def read(types: Any, *filters: Any) -> Iterator[Any]:
        with osmium.io.Reader(file, types) as reader:
            yield from osmium.OsmFileIterator(reader, *filters)

    # Ways get a pass of their own, since Overpass lists them before their nodes.
    no_nodes = np.zeros(0, dtype=np.int64)
    multipolygons = []
    for item in read(NODE | RELATION, locations, has_key):
        if wanted(tags := dict(item.tags)) and item.visible:
            if item.is_node():
                yield Element(f"n{item.id}", tags, no_nodes, _points([item]))
            elif tags.get("type") == "multipolygon":
                outer = [m.ref for m in item.members if m.type == "w" and m.role != "inner"]
                multipolygons.append((f"r{item.id}", tags, outer))

    for way in read(WAY, has_key, locations):
        if wanted(tags := dict(way.tags)) and way.visible:
            nodes = np.array([node.ref for node in way.nodes], dtype=np.int64)
            if (nodes < 0).any():
                raise WaysayError(
                    f"{path}: way {way.id} has nodes with negative numbers, as editors give to new "
                    "ones. Run `osmium sort` and `osmium renumber` on the file first."
                )
            yield Element(f"w{way.id}", tags, nodes, _points(way.nodes))

    if members := [way for _, _, outer in multipolygons for way in outer if way > 0]:
        ways = read(WAY, osmium.filter.IdFilter(members), locations)
        lines = {way.id: np.vstack([_points(way.nodes), [math.nan] * 2]) for way in ways}
        for name, tags, outer in multipolygons:
            if present := [lines[way] for way in outer if way in lines]:
                yield Element(name, tags, no_nodes, np.vstack(present))


def _points(nodes: Iterable[Any]) -> Floats:
    locations = (node.location for node in nodes)
    points = [(at.lat, at.lon) if at.valid() else (math.nan, math.nan) for at in locations]
    return np.array(points).reshape(-1, 2)
