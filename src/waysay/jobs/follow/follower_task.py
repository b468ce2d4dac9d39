"""Teaching the follower: people's routes, their mirror images, and endless generated ones."""

import logging
import random
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from waysay.arrays import Ints, without_repeats
from waysay.checkpoint import Card, Checkpoint
from waysay.config import Recipe
from waysay.jobs.follow.agent import Outing
from waysay.jobs.follow.confidence import calibrate
from waysay.jobs.follow.exploring import Trail
from waysay.jobs.follow.follower import find_trails, played_out
from waysay.jobs.follow.follower_loss import Demonstration, collate, summed_loss
from waysay.jobs.follow.navigator import require_pictures
from waysay.jobs.street_data import StreetData, StreetSplits
from waysay.metrics.paths import IN_HOPS, PathScorer
from waysay.models.following.follower import Follower
from waysay.phrasing.practice import Exercise, Practice, cropped
from waysay.records import Walk
from waysay.sights import PanoramaSight
from waysay.tensors import device_of, to_device
from waysay.text.direction_words import mirrored
from waysay.text.reading import read, vocabulary
from waysay.training.task import sorted_batches
from waysay.wayfinding import Wayfinder

_VARIANTS = 256
"""An example's row also holds one of this many seeds, so that each epoch shows it differently."""
_VOCABULARY_EXERCISES = 600

log = logging.getLogger(__name__)


class FollowerData(StreetData):
    generated: float = Field(default=1.5, ge=0, le=100)
    """New generated routes in each epoch, for each route in the training files."""
    narrated_share: float = Field(default=0.5, ge=0, le=1)
    """Of generated routes that are told block by block, and not briefly or by distances."""
    mirror: bool = True
    """Show half of the routes in their mirror image, with left and right swapped."""
    cropped_share: float = Field(default=0.3, ge=0, le=1)
    """Of people's routes that begin after one of their turns, without the sentences before it."""
    blind_share: float = Field(default=0.3, ge=0, le=1)
    """Of routes shown without places or lights, so that it also works where there are none."""


class _Prediction(NamedTuple):
    walk: Walk
    trail: Trail


class FollowerTask:
    metrics: Collection[str] = ("TC", "SPD", "nDTW", "planned TC")
    lower_is_better: Collection[str] = IN_HOPS

    def __init__(
        self,
        recipe: Recipe,
        data: Path,
        landmarks: Path | None,
        features: Path | None,
        inherited: Checkpoint | None,
    ) -> None:
        self._data, self._settings = FollowerData(**recipe.data), recipe.train
        self._splits = splits = StreetSplits(self._data, data, landmarks, features, inherited)
        city, sight = splits.city, splits.sight
        self._paths = [without_repeats(path) for path in city.graph.paths_of(splits.train)]
        self._gold, self._scorer = city.graph.paths_of(splits.dev), PathScorer(city.graph)
        self._outing = Outing(city, splits.dev)
        area = np.concatenate(self._paths)
        panoramas = sight if isinstance(sight, PanoramaSight) else None
        if panoramas:
            panoramas.require(area)
        require_pictures(sight, self._outing)

        self._practice = Practice(city, area)
        self._wayfinders = (
            Wayfinder(self._practice.city, panoramas, self._practice.lightings),
            Wayfinder(city, panoramas),
        )
        self._per_epoch = round(self._data.generated * len(self._paths))
        lengths = [*map(len, self._paths)]
        self._generated_nodes = _route_lengths(self._per_epoch * _VARIANTS)
        self.targets: Ints = np.append(np.repeat(lengths, _VARIANTS), self._generated_nodes)

        texts = [route.text for route in splits.train]
        some = range(min(_VOCABULARY_EXERCISES, self._per_epoch))
        texts += [self._practice.exercise(number, 40, True, number % 2 > 0).text for number in some]
        settings = Follower.Settings(**recipe.model)
        known = inherited.tokenizer if inherited else None
        self.tokenizer = vocabulary(
            [*texts, *map(mirrored, texts)], 2 * settings.min_word_count, known
        )
        self._numbers = self.tokenizer.get_vocab()
        self.model = Follower(settings, len(self._numbers), sight.record.kind)
        if inherited:
            inherited.restore(self.model, growing=self.model.word_tables)
        self.card = Card(
            job="follow",
            architecture=recipe.architecture,
            model=settings.model_dump(),
            inputs=sight.record.model_dump(),
        )
        self.dev_size, self.fingerprint = len(splits.dev), splits.fingerprint

    def prepare(self) -> None:
        self._splits.announce(self.card.architecture)
        log.info("Each epoch adds %d generated routes, in the same area.", self._per_epoch)
        self._dev_texts = [torch.from_numpy(read(r.text, self._numbers)) for r in self._splits.dev]

    def batches(self, chance: np.random.Generator) -> list[Ints]:
        count = len(self._paths) + self._per_epoch
        rows = np.arange(count) * _VARIANTS + chance.integers(_VARIANTS, size=count)
        # Loosely sorted: people's routes may all be of one length, and must mix with the others.
        lengths = (self.targets[rows] * chance.uniform(0.7, 1.3, count)).astype(int)
        return [rows[batch] for batch in sorted_batches(chance, lengths, self._settings)]

    def loss(self, model: nn.Module, rows: Ints) -> Tensor:
        shown = [self._demonstration(row) for row in rows.tolist()]
        batch, labels = to_device(collate(self._wayfinders[0], shown), device_of(model))
        choices, mentions = model(batch)
        return summed_loss(self.model.settings, choices, mentions, batch, labels)

    def _demonstration(self, row: int) -> Demonstration:
        chance, example = random.Random(f"{self._settings.seed} {row}"), row // _VARIANTS
        sees_places = bool(self._splits.city.places) and chance.random() >= self._data.blind_share
        if example < len(self._paths):
            route = self._splits.train[example]
            exercise = Exercise(self._paths[example], route.heading, route.text, [])
            if chance.random() < self._data.cropped_share:
                exercise = cropped(self._splits.city, exercise, chance)
        else:
            nodes = int(self.targets[row])
            # People name places whether or not the follower can see them.
            names_places = sees_places or (bool(self._splits.city.places) and chance.random() < 0.8)
            narrated = chance.random() < self._data.narrated_share
            exercise = self._practice.exercise(
                chance.getrandbits(48), nodes, names_places, narrated
            )
        is_mirrored = self._data.mirror and chance.random() < 0.5
        text = mirrored(exercise.text) if is_mirrored else exercise.text
        words = read(text, self._numbers)
        return Demonstration.of(exercise, words, is_mirrored, sees_places, chance.random() < 0.1)

    def predict(self, rows: Ints) -> list[tuple[_Prediction, ...]]:
        """Each route walked, and planned."""
        given = self.model, self._wayfinders[1], self._outing, self._dev_texts, rows
        modes = []
        for plan in (False, True):
            trails = find_trails(*given, bool(self._splits.city.places), plan)
            modes.append(map(_Prediction, played_out(self._outing, rows, trails, ""), trails))
        return list(zip(*modes, strict=True))

    def score(self, predictions: Sequence[tuple[_Prediction, ...]]) -> dict[str, float]:
        """This also fits the model's confidence, which is then saved with its weights."""
        graph, results = self._outing.city.graph, []
        for weights, mode in zip(
            self.model.calibration, zip(*predictions, strict=True), strict=True
        ):
            walked = [graph.nodes_of(each.walk.panoids, each.walk.where) for each in mode]
            results.append(self._scorer.compare(walked, self._gold))
            clues = np.stack([each.trail.clues[-1] for each in mode])
            weights.copy_(torch.from_numpy(calibrate(clues, results[-1]["TC"])))
        values = results[0] | {"planned TC": results[1]["TC"]}
        return {n: float(values[n].mean()) * (1 if n in IN_HOPS else 100) for n in self.metrics}


def _route_lengths(count: int) -> Ints:
    """From 3 to 130 nodes and mostly under 50, so that no length can be relied on."""
    return np.random.default_rng(0).lognormal(3.4, 0.6, count).clip(3, 130).astype(int)
