"""A graph together with what is known about its streets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from waysay.records import Place
from waysay.streets.crossings import Crossings
from waysay.streets.graph import Graph
from waysay.streets.landmarks import Landmarks
from waysay.streets.moves import Moves

BENCHMARK_ACTIONS = 55


@dataclass(frozen=True)
class Origin:
    """Who made a graph, for those that waysay made."""

    maker: str
    credit: str = ""
    generated: bool = False
    """True if the streets are not those of any real place."""


@dataclass(frozen=True, eq=False)
class City:
    graph: Graph
    places: Sequence[Place] = ()
    street_names: Sequence[str] = ()
    """One for each node, empty where unknown; or none at all."""
    origin: Origin | None = None

    @cached_property
    def moves(self) -> Moves:
        return Moves.of(self.graph)

    @cached_property
    def crossings(self) -> Crossings:
        return Crossings.of(self.graph)

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.places, self.crossings)

    def action_limit(self, directions: str) -> int:
        """The benchmarks' limit on their graphs. On ours, it grows with the directions."""
        if self.origin is None:
            return BENCHMARK_ACTIONS
        metres = sum(map(int, re.findall(r"\b(\d{1,5}) ?m(?:et(?:re|er)s?)?\b", directions)))
        return BENCHMARK_ACTIONS + 8 * len(directions.split()) + metres // 5
