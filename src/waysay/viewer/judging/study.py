"""A study: which pairs of directions are to be judged, and by how many judges each."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from waysay.data.routes import read_routes
from waysay.errors import WaysayError
from waysay.metrics.pairing import pair_texts
from waysay.records import Route
from waysay.viewer.systems import short_names

FORMAT_VERSION = 1
PAPER_PAIRS, PAPER_JUDGES = 170, 5
QUESTIONS = {
    "describes": "Better describes the street view",
    "aligned": "More aligned with the ground truth",
}
Side = Literal["left", "right", "tie"]


class Pair(BaseModel):
    route: int = Field(ge=0)
    """Its place among the study's routes."""
    systems: tuple[int, int]


class Study(BaseModel):
    """The first line of a votes file. It is all that a report needs besides the votes."""

    format_version: int = FORMAT_VERSION
    note: str = ""
    systems: list[str]
    judges: int = Field(ge=1)
    """For each pair."""
    seed: int
    fingerprint: str
    """Of all that the judges are shown."""
    routes: list[str]
    pairs: list[Pair]

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        possible = set(combinations(range(len(self.systems)), 2))
        if any(p.route >= len(self.routes) or p.systems not in possible for p in self.pairs):
            raise ValueError("A pair names a route or a system that the study does not have")
        return self

    def chance(self, *purpose: object) -> random.Random:
        """The same draws after any restart, which no judge can foresee without the fingerprint."""
        return random.Random(json.dumps([self.fingerprint, self.seed, *purpose]))


@dataclass(frozen=True)
class Material:
    """What is shown: the study's routes with their own directions, and each system's for them."""

    routes: list[Route]
    texts: list[list[str]]
    """By route, and then by system."""


def design(
    files: Sequence[Path],
    gold: Path,
    *,
    pairs: int | None = None,
    judges: int = PAPER_JUDGES,
    seed: int = 0,
    note: str = "",
) -> tuple[Study, Material]:
    """Draw `pairs` routes, on each of which every two systems meet."""
    names, given = short_names(files), read_routes(gold)
    paired = [pair_texts(read_routes(file), given) for file in files]
    pairs = min(PAPER_PAIRS, len(given)) if pairs is None else pairs
    if pairs > len(given):
        raise WaysayError(
            f"{gold} has {len(given)} routes, too few for {pairs} pairs. Lower --pairs."
        )
    chance = random.Random(seed)
    rows = chance.sample(range(len(given)), pairs)
    material = Material(
        [paired[0][row][1] for row in rows], [[own[row][0].text for own in paired] for row in rows]
    )
    meetings = [
        Pair(route=route, systems=systems)
        for route in range(pairs)
        for systems in combinations(range(len(files)), 2)
    ]
    # A pair's number reaches the judges, so it must say nothing about the systems.
    chance.shuffle(meetings)
    shown = [[(route.panoids, route.text) for route in material.routes], material.texts]
    study = Study(
        note=note,
        systems=names,
        judges=judges,
        seed=seed,
        fingerprint=hashlib.sha256(json.dumps(shown).encode()).hexdigest()[:32],
        routes=[str(route.id) for route in material.routes],
        pairs=meetings,
    )
    return study, material
