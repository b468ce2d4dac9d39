"""Street centre lines as short segments on a plane, and the edits that tidying them needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components

from waysay.arrays import Bools, Floats, Ints
from waysay.streets.distances import adjacency

_EASE_METRES = 60
"""A street takes this far to ease back to its own line from a junction that has moved."""


class Traffic(IntEnum):
    TWO_WAY = 0
    ONE_WAY = 1
    ROUNDABOUT = 2


@dataclass(frozen=True, slots=True)
class Stretch:
    """A street from one junction or dead end to the next, or a ring that meets nothing."""

    vertices: Ints
    segments: Ints
    points: Floats
    along: Floats
    """Metres from the first vertex to each."""
    ends: tuple[int, int]

    @property
    def metres(self) -> float:
        return float(self.along[-1])

    @property
    def is_loop(self) -> bool:
        return self.ends[0] == self.ends[1]


@dataclass(frozen=True, eq=False)
class Network:
    """Segments join vertices. A vertex that no segment touches is ignored."""

    points: Floats
    """(vertices, 2): metres east and north."""
    ends: Ints
    """(segments, 2): the vertices, in the direction of any one-way traffic."""
    name: Ints
    """Each segment's street name as a number. 0 is no name."""
    traffic: Ints

    @cached_property
    def degree(self) -> Ints:
        return np.bincount(self.ends.ravel(), minlength=len(self.points))

    @cached_property
    def vectors(self) -> Floats:
        return self.points[self.ends[:, 1]] - self.points[self.ends[:, 0]]

    @cached_property
    def lengths(self) -> Floats:
        return np.linalg.norm(self.vectors, axis=1)

    @cached_property
    def stretches(self) -> list[Stretch]:
        return [self._stretch(np.array(steps)) for steps in self._walks()]

    def groups(self, pairs: Ints) -> Ints:
        """A label for each vertex, shared by those that the pairs connect."""
        links = adjacency(pairs[:, 0], pairs[:, 1], len(self.points))
        return connected_components(links, directed=False)[1]

    def only(self, kept: Bools) -> Self:
        """With these segments alone. The same object if that is all of them."""
        if kept.all():
            return self
        return replace(self, ends=self.ends[kept], name=self.name[kept], traffic=self.traffic[kept])

    def without(self, stretches: list[Stretch]) -> Self:
        kept = np.ones(len(self.ends), dtype=bool)
        for stretch in stretches:
            kept[stretch.segments] = False
        return self.only(kept)

    def subdivided(self, metres: float) -> Self:
        """The same lines, with no segment longer than `metres`."""
        pieces = np.maximum(1, np.ceil(self.lengths / metres)).astype(np.int64)
        whole = np.repeat(np.arange(len(pieces)), pieces)
        piece = np.arange(len(whole)) - (pieces.cumsum() - pieces)[whole]
        cut = piece > 0
        start = np.where(cut, len(self.points) + cut.cumsum() - 1, self.ends[whole, 0])
        end = np.where(np.roll(cut, -1), np.roll(start, -1), self.ends[whole, 1])
        share = (piece / pieces[whole])[:, None]
        cuts = (self.points[self.ends[whole, 0]] + share * self.vectors[whole])[cut]
        points, ends = np.concatenate([self.points, cuts]), np.stack([start, end], axis=1)
        return type(self)(points, ends, self.name[whole], self.traffic[whole])

    def centres(self, groups: Ints) -> Floats:
        """For each vertex, the mean point of its group."""
        sums = np.stack([np.bincount(groups, axis) for axis in self.points.T], axis=1)
        return sums[groups] / np.bincount(groups)[groups, None]

    def joined(self, groups: Ints) -> Self:
        """Each group as one vertex at its centre. Streets bend gently to meet a moved junction."""
        centres = self.centres(groups)
        shift, points = centres - self.points, centres.copy()
        moved, alone = np.abs(shift).sum(axis=1) > 0, np.bincount(groups)[groups] == 1
        for stretch in self.stretches:
            first, last = stretch.ends
            if moved[first] or moved[last]:
                reach = min(_EASE_METRES, stretch.metres) + 1e-9
                ease = np.outer(np.maximum(0, 1 - stretch.along / reach), shift[first])
                to_last = stretch.metres - stretch.along
                ease += np.outer(np.maximum(0, 1 - to_last / reach), shift[last])
                points[stretch.vertices] += ease * alone[stretch.vertices, None]
        leader = np.unique(groups, return_index=True)[1]
        ends = leader[groups[self.ends]]
        return replace(self, points=points, ends=ends).only(ends[:, 0] != ends[:, 1])

    def _walks(self) -> Iterator[list[int]]:
        """Each stretch as steps. Step 2s runs along segment s, and step 2s + 1 runs back."""
        start = self.ends.ravel()
        plain = self.degree[start] == 2
        by_vertex = np.argsort(start, kind="stable")
        one, other = by_vertex[plain[by_vertex]].reshape(-1, 2).T
        onward = np.full(len(start), -1)
        onward[one ^ 1], onward[other ^ 1] = other, one
        after, walked = onward.tolist(), bytearray(len(self.ends))
        # Steps that leave junctions come first, so that only rings are begun anywhere else.
        for step in np.argsort(plain, kind="stable").tolist():
            steps = []
            while step >= 0 and not walked[step >> 1]:
                walked[step >> 1] = True
                steps.append(step)
                step = after[step]
            if steps:
                yield steps

    def _stretch(self, steps: Ints) -> Stretch:
        vertices = self.ends.ravel()[np.append(steps, steps[-1] ^ 1)]
        along = np.append(0, self.lengths[steps >> 1].cumsum())
        ends = (int(vertices[0]), int(vertices[-1]))
        return Stretch(vertices, steps >> 1, self.points[vertices], along, ends)
