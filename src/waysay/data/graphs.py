"""`nodes.txt` and `links.txt`."""

import logging
from array import array
from pathlib import Path

import numpy as np

from waysay.arrays import Floats, Ints
from waysay.data.tables import number, read_rows, write_rows
from waysay.errors import WaysayError
from waysay.streets.graph import Graph

MAX_LINKS_AT_A_NODE = 64

log = logging.getLogger(__name__)


def read_graph(folder: Path, need_links: bool = True) -> Graph:
    index: dict[str, int] = {}
    yaw, latitude, longitude = array("d"), array("d"), array("d")
    path = folder / "nodes.txt"
    for line, cells in read_rows(path, ("panoid", "yaw", "latitude", "longitude")):
        panoid = cells[0].strip()
        if not panoid:
            raise WaysayError(f"{path} line {line}: the panoid is empty.")
        angle = number(cells[1], "yaw", path, line)
        north = number(cells[2], "latitude", path, line, 90)
        east = number(cells[3], "longitude", path, line, 180)
        node = index.setdefault(panoid, len(yaw))
        if node == len(yaw):
            yaw.append(angle)
            latitude.append(north)
            longitude.append(east)
        elif (yaw[node], latitude[node], longitude[node]) != (angle, north, east):
            raise WaysayError(f"{path} line {line}: '{panoid}' is listed twice, with other values.")
    if not index:
        raise WaysayError(f"{path} holds no nodes.")

    if need_links or (folder / "links.txt").exists():
        source, heading, target = _read_links(folder / "links.txt", index)
    else:
        source, heading, target = np.zeros(0, dtype=int), np.zeros(0), np.zeros(0, dtype=int)
    return Graph.from_links(
        list(index),
        yaw=yaw,
        latitude=latitude,
        longitude=longitude,
        source=source,
        heading=heading,
        target=target,
    )


def _read_links(path: Path, index: dict[str, int]) -> tuple[Ints, Floats, Ints]:
    sources, headings, targets = array("q"), array("d"), array("q")
    for line, cells in read_rows(path, ("source", "heading", "target")):
        headings.append(number(cells[1], "heading", path, line))
        try:
            sources.append(index[cells[0].strip()])
            targets.append(index[cells[2].strip()])
        except KeyError as error:
            raise WaysayError(
                f"{path} line {line}: panorama {error} is not in nodes.txt. "
                "Are the two files from the same graph?"
            ) from None
    if not sources:
        raise WaysayError(f"{path} holds no links.")
    source, heading, target = np.array(sources), np.array(headings) % 360, np.array(targets)

    # As in the published simulators, a repeated heading keeps its first place and its last target.
    order = np.lexsort((heading, source))
    repeats = (np.diff(source[order]) == 0) & (np.diff(heading[order]) == 0)
    firsts, lasts = order[np.append(True, ~repeats)], order[np.append(~repeats, True)]
    if hidden := np.count_nonzero(target[firsts] != target[lasts]):
        log.warning("%s: %d links share a heading with a later line, which wins.", path, hidden)
    target[firsts] = target[lasts]
    kept = np.sort(firsts)

    degree = np.bincount(source[kept])
    if degree.max() > MAX_LINKS_AT_A_NODE:
        raise WaysayError(
            f"{path}: '{list(index)[degree.argmax()]}' has {degree.max()} links, "
            f"and the limit is {MAX_LINKS_AT_A_NODE}."
        )
    return source[kept], heading[kept], target[kept]


def write_graph(folder: Path, graph: Graph) -> None:
    names = graph.panoids
    nodes = zip(names, graph.yaw.tolist(), graph.latitude, graph.longitude, strict=True)
    links = zip(graph.link_source, graph.link_heading.tolist(), graph.link_target, strict=True)
    write_rows(
        folder / "nodes.txt",
        ((name, _angle(yaw), f"{north:.7f}", f"{east:.7f}") for name, yaw, north, east in nodes),
    )
    write_rows(
        folder / "links.txt",
        ((names[source], _angle(heading), names[target]) for source, heading, target in links),
    )


def _angle(degrees: float) -> float:
    """Whole degrees are written without a point, which Touchdown's own reader requires."""
    return int(degrees) if degrees.is_integer() else degrees
