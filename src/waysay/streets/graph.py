"""Panoramas and the directed links between them."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from waysay.arrays import Floats, Ints
from waysay.errors import WaysayError
from waysay.records import Route

EARTH_RADIUS = 6_371_000.0
_FURTHEST_METRES = 500
_NOTICED_METRES = 30
_DEGREES = r"([-+]?\d{1,3}(?:\.\d*)?)\s*°?\s*"
_COORDINATES = re.compile(rf"[\s(\[]*{_DEGREES}([NS]?)[\s,;]+{_DEGREES}([EW]?)[\s)\]]*")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are numbered from 0. Node n owns links `first_link[n]` up to `first_link[n + 1]`."""

    panoids: Sequence[str]
    yaw: Floats
    latitude: Floats
    longitude: Floats
    first_link: Ints
    link_heading: Floats
    link_target: Ints

    @classmethod
    def from_links(
        cls,
        panoids: Sequence[str],
        *,
        yaw: ArrayLike,
        latitude: ArrayLike,
        longitude: ArrayLike,
        source: ArrayLike,
        heading: ArrayLike,
        target: ArrayLike,
    ) -> Self:
        """Each node's links keep the order given, since that order breaks ties between moves."""
        source = np.asarray(source, dtype=np.int64)
        order = np.argsort(source, kind="stable")
        return cls(
            panoids,
            np.asarray(yaw, dtype=np.float64),
            np.asarray(latitude, dtype=np.float64),
            np.asarray(longitude, dtype=np.float64),
            np.searchsorted(source[order], np.arange(len(panoids) + 1)),
            np.asarray(heading, dtype=np.float64)[order] % 360,
            np.asarray(target, dtype=np.int64)[order],
        )

    def __len__(self) -> int:
        return len(self.panoids)

    @property
    def has_links(self) -> bool:
        return len(self.link_target) > 0

    @cached_property
    def index(self) -> dict[str, int]:
        return {panoid: node for node, panoid in enumerate(self.panoids)}

    @cached_property
    def degree(self) -> Ints:
        """The number of links that leave each node."""
        return np.diff(self.first_link)

    @cached_property
    def link_source(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.degree)

    @cached_property
    def position(self) -> Floats:
        """(nodes, 2): metres east and north of the graph's middle."""
        return self.project(self.latitude, self.longitude)

    @cached_property
    def link_metres(self) -> Floats:
        return np.hypot(*(self.position[self.link_target] - self.position[self.link_source]).T)

    @cached_property
    def _middle(self) -> tuple[float, float]:
        return float(self.latitude.mean()), float(self.longitude[0])

    def project(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        """Coordinates on the same plane as `position`. A city is small enough to be flat."""
        middle_latitude, middle_longitude = self._middle
        east = (np.asarray(longitude) - middle_longitude + 180) % 360 - 180
        north = np.asarray(latitude) - middle_latitude
        degrees = np.stack([east * np.cos(np.radians(middle_latitude)), north], axis=-1)
        return np.radians(degrees) * EARTH_RADIUS

    def links_of(self, node: int) -> range:
        return range(self.first_link[node], self.first_link[node + 1])

    def links_at(self, nodes: Ints) -> Iterator[tuple[Ints, Ints]]:
        """The first link of every node, then the second, and so on, as (rows of `nodes`, links)."""
        rows, slot = np.arange(len(nodes)), 0
        while len(rows := rows[self.degree[nodes[rows]] > slot]):
            yield rows, self.first_link[nodes[rows]] + slot
            slot += 1

    def links_between(self, sources: Ints, targets: Ints) -> Ints:
        """The first link from each source to its target, or -1 where there is none."""
        found = np.full(len(sources), -1)
        for rows, links in self.links_at(sources):
            hit = (self.link_target[links] == targets[rows]) & (found[rows] < 0)
            found[rows[hit]] = links[hit]
        return found

    def nodes_of(self, panoids: Sequence[str], where: str) -> Ints:
        try:
            return np.fromiter(map(self.index.__getitem__, panoids), np.int64, len(panoids))
        except KeyError as error:
            raise WaysayError(
                f"{where}: panorama {error} is not in this graph. "
                "Was the file made for another city?"
            ) from None

    def locate(self, place: str) -> int:
        """The node for a panorama id, or the one nearest to `latitude,longitude`."""
        if place.strip() in self.index:
            return self.index[place.strip()]
        if not (found := _COORDINATES.fullmatch(place.replace("\u2212", "-").upper())):
            raise WaysayError(
                f"'{place}' is neither a node of this graph nor latitude,longitude in decimal "
                "degrees, as in 60.169,24.938."
            )
        latitude = -abs(float(found[1])) if found[2] == "S" else float(found[1])
        longitude = -abs(float(found[3])) if found[4] == "W" else float(found[3])
        metres = np.linalg.norm(self.position - self.project(latitude, longitude), axis=1)
        if not metres.min() <= _FURTHEST_METRES:
            raise WaysayError(
                f"{place} is {metres.min():.0f} m from the nearest street of this graph. "
                "Is it latitude first, and in this city?"
            )
        # No agent can leave a dead end that it does not already face, so none starts on one.
        node = int(np.where(self.degree < 2, metres + _FURTHEST_METRES, metres).argmin())
        if metres[node] > _NOTICED_METRES:
            log.info("%s is moved %.0f m, to the nearest street.", place, metres[node])
        return node

    def paths_of(self, routes: Sequence[Route]) -> list[Ints]:
        """Each route's nodes, checked to run along links."""
        paths = [self.nodes_of(route.panoids, route.where) for route in routes]
        for row, step in self.gaps(paths)[:1]:
            raise WaysayError(f"{routes[row].where}: {self.describe_gap(paths[row], step)}")
        return paths

    def gaps(self, paths: Sequence[Ints]) -> list[tuple[int, int]]:
        """For each path that leaves the links, its index and its first step that is no link.

        Staying on a node is not a step.
        """
        if not paths:
            return []
        lengths = np.array([len(path) for path in paths])
        nodes, owner = np.concatenate(paths), np.repeat(np.arange(len(paths)), lengths)
        moves = np.flatnonzero((owner[:-1] == owner[1:]) & (nodes[:-1] != nodes[1:]))
        broken = moves[self.links_between(nodes[moves], nodes[moves + 1]) < 0]
        rows, first = np.unique(owner[broken], return_index=True)
        steps = broken[first] - (lengths.cumsum() - lengths)[rows]
        return list(zip(rows.tolist(), steps.tolist(), strict=True))

    def describe_gap(self, path: Ints, step: int) -> str:
        here, there = path[step], path[step + 1]
        metres = np.linalg.norm(self.position[here] - self.position[there])
        backwards = self.links_between(np.array([there]), np.array([here]))[0] >= 0
        cause = (
            "The link between them is one-way."
            if backwards
            else "Does the file hold waypoints and not whole routes, or is it for another graph?"
        )
        return (
            f"no link leads from '{self.panoids[here]}' to '{self.panoids[there]}', "
            f"{metres:.0f} m away. {cause}"
        )
