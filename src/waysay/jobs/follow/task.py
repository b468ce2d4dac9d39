"""Teaching a navigator: the teacher's lessons for training, rollouts for dev."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from waysay.arrays import Ints, pad_with_last
from waysay.checkpoint import Card, Checkpoint
from waysay.config import Recipe
from waysay.errors import examples
from waysay.jobs.follow.agent import Outing
from waysay.jobs.follow.navigator import navigate, require_pictures
from waysay.jobs.street_data import StreetData, StreetSplits
from waysay.metrics.paths import IN_HOPS, PathScorer
from waysay.models import NAVIGATORS
from waysay.models.layers import within
from waysay.models.navigators.inputs import IGNORED, Episodes
from waysay.records import Route, Walk
from waysay.sights import PanoramaSight, Sight
from waysay.streets.moves import Action
from waysay.streets.teacher import Lesson, teach
from waysay.tensors import device_of, to_device
from waysay.training.task import shuffled_batches

log = logging.getLogger(__name__)


class FollowTask:
    metrics: Collection[str] = ("TC", "SPD", "SED", "CLS", "nDTW", "SDTW")
    lower_is_better: Collection[str] = IN_HOPS

    def __init__(
        self,
        recipe: Recipe,
        data: Path,
        landmarks: Path | None,
        features: Path | None,
        inherited: Checkpoint | None,
    ) -> None:
        splits = StreetSplits(StreetData(**recipe.data), data, landmarks, features, inherited)
        self._splits, self._train, self._dev, city = splits, splits.train, splits.dev, splits.city
        self._lessons = teach(city.moves, self._train)
        self._gold, self._scorer = city.graph.paths_of(self._dev), PathScorer(city.graph)
        self._outing = Outing(city, self._dev)

        self._sight = splits.sight
        if isinstance(self._sight, PanoramaSight):
            self._sight.require(np.concatenate([lesson.nodes for lesson in self._lessons]))
        require_pictures(self._sight, self._outing)
        record = self._sight.record

        architecture: Any = NAVIGATORS[recipe.architecture]
        texts = [route.text for route in self._train]
        settings = architecture.Settings(**recipe.model)
        self.model = architecture.untrained(settings, texts, record.kind, inherited)
        if inherited:
            inherited.restore(self.model, growing=self.model.word_tables)
        self.tokenizer = self.model.reader.tokenizer
        self.card = Card(
            job="follow",
            architecture=recipe.architecture,
            model=self.model.settings.model_dump(),
            inputs=record.model_dump(),
        )
        self.targets: Ints = np.array([len(lesson.actions) for lesson in self._lessons])
        self.dev_size, self._batch_size = len(self._dev), recipe.train.batch_size
        self.fingerprint = splits.fingerprint

    def prepare(self) -> None:
        self._splits.announce(self.card.architecture)
        pairs = zip(self._train, self._lessons, strict=True)
        if blocked := [str(route.id) for route, lesson in pairs if lesson.obstacle]:
            log.warning(
                "%d training routes touch a dead end, and are taught as if it were open: %s.",
                *(len(blocked), examples(blocked)),
            )
        self._train_texts, self._dev_texts = map(self._prepared, (self._train, self._dev))

    def _prepared(self, routes: Sequence[Route]) -> list[Tensor]:
        return self.model.reader.prepare([route.text for route in routes])

    def batches(self, chance: np.random.Generator) -> list[Ints]:
        return shuffled_batches(chance, len(self._train), self._batch_size)

    def loss(self, model: nn.Module, rows: Ints) -> Tensor:
        texts, lessons = [self._train_texts[r] for r in rows], [self._lessons[r] for r in rows]
        batch, actions = to_device(collate(self._sight, texts, lessons), device_of(model))
        logits = model(batch).flatten(0, 1).float()
        return nn.functional.cross_entropy(
            logits, actions.flatten(), ignore_index=IGNORED, reduction="sum"
        )

    def predict(self, rows: Ints) -> list[Walk]:
        return navigate(self.model, self._sight, self._outing, self._dev_texts, rows)

    def score(self, predictions: Sequence[Walk]) -> dict[str, float]:
        graph = self._outing.city.graph
        walked = [graph.nodes_of(walk.panoids, walk.where) for walk in predictions]
        values = self._scorer.compare(walked, self._gold)
        return {n: float(values[n].mean()) * (1 if n in IN_HOPS else 100) for n in self.metrics}


def collate(
    sight: Sight, texts: list[Tensor], lessons: Sequence[Lesson]
) -> tuple[Episodes, Tensor]:
    """The lessons as one batch, and the teacher's actions with the padding marked."""
    nodes = np.concatenate([lesson.nodes for lesson in lessons])
    headings = np.concatenate([lesson.headings for lesson in lessons])
    _, distinct, index = np.unique(nodes + 1j * headings, return_index=True, return_inverse=True)
    views = sight.observe(nodes[distinct], headings[distinct])

    actions, lengths = map(torch.from_numpy, pad_with_last([lesson.actions for lesson in lessons]))
    live = within(lengths, actions.shape[1])
    view_index = torch.zeros_like(actions).masked_scatter(live, torch.from_numpy(index))
    previous = nn.functional.pad(actions[:, :-1], (1, 0), value=Action.STOP)
    tensors = {name: torch.from_numpy(array) for name, array in views.items()}
    return Episodes(texts, tensors, view_index, previous, lengths), actions.where(live, IGNORED)
