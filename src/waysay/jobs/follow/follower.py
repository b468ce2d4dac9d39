"""The trained follower: it finds a path link by link, then walks it in the four actions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from waysay.arrays import Ints, groups_within, pad_with_last
from waysay.checkpoint import Checkpoint
from waysay.config import parse
from waysay.jobs.follow.agent import Agent, Outing
from waysay.jobs.follow.confidence import confidence
from waysay.jobs.follow.exploring import Trail, explore
from waysay.jobs.follow.navigator import require_pictures
from waysay.jobs.street_data import require_directions
from waysay.models.following.follower import Follower
from waysay.progress import track
from waysay.records import Walk
from waysay.sights import PanoramaSight, SightRecord, recorded_sight
from waysay.streets.teacher import teach
from waysay.tensors import predicting
from waysay.text.reading import read
from waysay.wayfinding import Wayfinder

_WORDS_AT_ONCE = 20_000


class TrainedFollower(Agent):
    can_plan = True

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        card, where = checkpoint.card, str(checkpoint.folder)
        self.sight = parse(SightRecord, card.inputs, where)
        self._numbers = checkpoint.tokenizer.get_vocab()
        settings = parse(Follower.Settings, card.model, where)
        self.model = Follower(settings, len(self._numbers), self.sight.kind).eval()
        checkpoint.restore(self.model)
        self.model.to(device)
        # Reading a city's names takes longer than a walk, and most callers stay in one city.
        self._wayfinder = lru_cache(1)(Wayfinder)

    def walk(self, outing: Outing, features: Path | None) -> list[Walk]:
        require_directions(outing.routes)
        panoramas = None
        if self.sight.kind == "panoramas":
            panoramas = recorded_sight(self.sight, outing.city, features)
            assert isinstance(panoramas, PanoramaSight)
            require_pictures(panoramas, outing)
        texts = [torch.from_numpy(read(route.text, self._numbers)) for route in outing.routes]
        wayfinder, rows = self._wayfinder(outing.city, panoramas), np.arange(len(texts))
        sees_places = bool(outing.city.places) and self.sight.kind != "junctions"
        trails = find_trails(self.model, wayfinder, outing, texts, rows, sees_places, outing.plan)
        sight = "panoramas" if panoramas else "map" if sees_places else "junctions"
        weights = self.model.calibration[int(outing.plan)].cpu().numpy()
        chances = confidence(weights, np.stack([trail.clues[-1] for trail in trails]))
        walks = played_out(outing, rows, trails, sight)
        return [
            replace(
                walk,
                planned=outing.plan,
                confidence=round(float(chance), 3),
                sentences=tuple(trail.sentence[: len(walk.panoids)].tolist()),
                probabilities=outing.explained(trail.odds[: len(walk.panoids)]),
            )
            for walk, trail, chance in zip(walks, trails, chances, strict=True)
        ]


def find_trails(
    model: Follower,
    wayfinder: Wayfinder,
    outing: Outing,
    texts: Sequence[Tensor],
    rows: Ints,
    sees_places: bool,
    plan: bool,
) -> list[Trail]:
    """A trail for each of these rows of the outing, whose directions, once read, are `texts`."""
    ordered = outing.in_fixed_order(rows)
    groups = [ordered[g] for g in groups_within([len(texts[r]) for r in ordered], _WORDS_AT_ONCE)]
    trails: dict[int, Trail] = {}
    with predicting(model):
        for batch in track(groups, "Planning" if plan else "Following"):
            ones = np.ones(len(batch), dtype=int)
            headings = outing.moves.heading[outing.starts[batch]]
            at = wayfinder.begin(outing.nodes[batch], headings, ones, ones * sees_places)
            given = [texts[row] for row in batch]
            found = explore(model, wayfinder, given, at, outing.limits[batch], plan)
            trails.update(zip(batch.tolist(), found, strict=True))
    return [trails[row] for row in rows.tolist()]


def played_out(outing: Outing, rows: Ints, trails: Sequence[Trail], sight: str) -> list[Walk]:
    """The teacher's actions for each trail, taken under the street's rules and the action limit."""
    panoids = outing.city.graph.panoids
    routes = [
        replace(outing.routes[row], panoids=tuple(panoids[node] for node in trail.node.tolist()))
        for row, trail in zip(rows.tolist(), trails, strict=True)
    ]
    actions, _ = pad_with_last([lesson.actions for lesson in teach(outing.city.moves, routes)])
    return outing.walk(rows, lambda step, walkers, states, previous: actions[walkers, step], sight)
