"""StreetLearn's instruction files, whose waypoints expand to whole routes."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from waysay.arrays import Ints
from waysay.data.tables import number, read_rows, words
from waysay.errors import WaysayError, examples
from waysay.files import PathLike
from waysay.progress import track
from waysay.records import Route
from waysay.streets.distances import adjacency
from waysay.streets.graph import Graph

_COLUMNS = ("trajectory", "waypoint", "latitude", "longitude", "heading", "length", "panoid")
"""The instruction comes next. The goal's line may have none."""
_Row = tuple[int, list[str]]

log = logging.getLogger(__name__)


def read_instructions(path: PathLike, graph: Graph, max_panos: int | None = None) -> list[Route]:
    """The paths of fewest links through each trajectory's waypoints, of `max_panos` at most."""
    trajectories = list(_trajectories(Path(path)))
    if not trajectories:
        raise WaysayError(f"{path} holds no trajectories.")
    stops = [graph.nodes_of(each.panoids, each.where).tolist() for each in trajectories]
    legs = _shortest_legs(graph, (leg for nodes in stops for leg in pairwise(nodes)))
    routes, unjoined, too_long = [], [], 0
    for trajectory, nodes in zip(trajectories, stops, strict=True):
        if len(set(nodes)) < 2 or not all(leg in legs for leg in pairwise(nodes)):
            unjoined.append(trajectory.where)
            continue
        whole = np.concatenate([nodes[:1], *(legs[leg] for leg in pairwise(nodes))])
        if max_panos and len(whole) > max_panos:
            too_long += 1
        else:
            panoids = tuple(graph.panoids[node] for node in whole.tolist())
            routes.append(replace(trajectory, panoids=panoids))
    if unjoined:
        log.warning(
            "Left out %d trajectories that never move, or whose waypoints no path joins: %s.",
            len(unjoined),
            examples(unjoined),
        )
    if too_long:
        log.info("Left out %d routes of more than %d panoramas.", too_long, max_panos)
    if not routes:
        advice = " Raise --max-panos." if too_long else ""
        raise WaysayError(f"{path}: none of its {len(trajectories)} trajectories is left.{advice}")
    return routes


def _trajectories(path: Path) -> Iterator[Route]:
    """Routes that hold only their waypoints, of which the last is the goal."""
    rows = read_rows(path, _COLUMNS, separator="\t")
    seen = set()
    for index, group in groupby(rows, lambda row: _count(row, 0, path)):
        waypoints = list(group)
        line, start = waypoints[0]
        order = [_count(row, 1, path) for row in waypoints[:-1]]
        if index in seen or order != sorted(set(order)):
            raise WaysayError(
                f"{path} line {line}: trajectory {index} is repeated or out of order. "
                "Keep each one's lines together, from its start to its goal."
            )
        seen.add(index)
        yield Route(
            index,
            tuple(cells[6].strip() for _, cells in waypoints),
            " ".join(_sentence(row, path) for row in waypoints[:-1]),
            number(start[4], "heading", path, line) % 360,
            f"{path} line {line}",
        )


def _count(row: _Row, column: int, path: Path) -> int:
    line, cells = row
    return int(number(cells[column], f"{_COLUMNS[column]} index", path, line, 1e9))


def _sentence(row: _Row, path: Path) -> str:
    line, cells = row
    if not (text := words(" ".join(cells[len(_COLUMNS) :]))):
        raise WaysayError(f"{path} line {line}: no instruction. Only a goal's line may lack one.")
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _shortest_legs(graph: Graph, legs: Iterable[tuple[int, int]]) -> dict[tuple[int, int], Ints]:
    """The nodes after the start of each leg that has a path. Legs with one start share a search."""
    goals_from = defaultdict(set)
    for start, goal in legs:
        goals_from[start].add(goal)
    # SciPy would convert any other type at every search.
    links = adjacency(graph.link_source, graph.link_target, len(graph)).astype(np.float64)
    paths: dict[tuple[int, int], Ints] = {}
    for start, goals in track(goals_from.items(), "Joining waypoints", len(goals_from)):
        _, before = breadth_first_order(links, start)
        for goal in goals:
            back = [goal]
            while back[-1] != start and back[-1] >= 0:
                back.append(before.item(back[-1]))
            if back.pop() == start:
                paths[start, goal] = np.array(back[::-1], dtype=np.int32)
    return paths
