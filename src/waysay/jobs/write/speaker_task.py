"""Teaching a Speaker, Text-Attn or MTST by teacher forcing (equation 6)."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn

from waysay.arrays import Ints, groups_within
from waysay.checkpoint import Card, Checkpoint
from waysay.config import Recipe
from waysay.jobs.generating import METRICS, Attempt, dev_scores, summed_by_target, teacher_forced
from waysay.jobs.street_data import StreetData, StreetSplits
from waysay.jobs.write import speaker
from waysay.jobs.write.author import paths_along
from waysay.jobs.write.speaker import Template, TrainedSpeaker, journeys, template_text, templates
from waysay.models.speaker import Speaker, SpeakerSettings, Tellings
from waysay.records import Route
from waysay.sights import PanoramaSight
from waysay.tensors import device_of, to_device
from waysay.text.words import word_tokenizer
from waysay.training.task import shuffled_batches


class _Example(NamedTuple):
    route: Route
    path: Ints
    template: Template
    words: list[int]


class SpeakerTask:
    metrics: Collection[str] = METRICS
    lower_is_better: Collection[str] = ("perplexity",)

    def __init__(
        self,
        recipe: Recipe,
        data: Path,
        landmarks: Path | None,
        features: Path | None,
        inherited: Checkpoint | None,
    ) -> None:
        self._splits = splits = StreetSplits(
            StreetData(**recipe.data), data, landmarks, features, inherited
        )
        routes, count = [*splits.train, *splits.dev], len(splits.train)
        paths, settings = paths_along(splits.city.graph, routes), SpeakerSettings(**recipe.model)
        if isinstance(splits.sight, PanoramaSight):
            splits.sight.require(np.concatenate(paths))
        # MTST recovers the human text from its masked self; Text-Attn reads the map's directions.
        given = [
            template_text(settings, splits.city, path, route.text if settings.masking else None)
            for route, path in zip(routes, paths, strict=True)
        ]
        texts, known = [route.text for route in routes], inherited.tokenizer if inherited else None
        self.tokenizer = word_tokenizer(
            texts[:count] + given[:count], settings.min_word_count, known
        )
        words = (each.ids for each in self.tokenizer.encode_batch_fast(texts))
        examples = [*map(_Example, routes, paths, templates(self.tokenizer, given), words)]
        self._train, self._dev = examples[:count], examples[count:]

        record = splits.sight.record
        self.model = Speaker(settings, self.tokenizer.get_vocab_size(), record.kind)
        if inherited:
            inherited.restore(self.model, growing=self.model.word_tables)
        self.card = Card(
            job="write",
            architecture=recipe.architecture,
            model=settings.model_dump(),
            inputs=record.model_dump(),
        )
        self.targets: Ints = np.array([len(example.words) + 1 for example in self._train])
        self.dev_size, self.fingerprint = len(self._dev), splits.fingerprint
        self._batch_size = recipe.train.batch_size

    def prepare(self) -> None:
        self._splits.announce(self.card.architecture)

    def batches(self, chance: np.random.Generator) -> list[Ints]:
        return shuffled_batches(chance, len(self._train), self._batch_size)

    def _batch(self, examples: Sequence[_Example]) -> tuple[Tellings, Tensor]:
        routes, paths, given, words = zip(*examples, strict=True)
        previous, labels = teacher_forced(words)
        batch = Tellings(journeys(self._splits.sight, routes, paths, given), previous)
        return to_device((batch, labels), device_of(self.model))

    def loss(self, model: nn.Module, rows: Ints) -> Tensor:
        batch, labels = self._batch([self._train[row] for row in rows])
        return model(batch).loss(labels)

    def predict(self, rows: Ints) -> list[Attempt]:
        examples, sight = [self._dev[row] for row in rows], self._splits.sight
        routes, paths, given, words = zip(*examples, strict=True)
        author = TrainedSpeaker(self.model, self.tokenizer, sight.record)
        texts, totals = author.speak(sight, routes, paths, list(given)), np.zeros(len(rows))
        for group in groups_within([len(path) for path in paths], speaker.PANORAMAS_AT_ONCE):
            batch, labels = self._batch([examples[row] for row in group])
            logs = self.model(batch).log_probabilities(labels)
            totals[group] = summed_by_target(logs, [words[row] for row in group])
        return [*map(Attempt, texts, totals.tolist(), (len(each) + 1 for each in words))]

    def score(self, predictions: Sequence[Attempt]) -> dict[str, float]:
        return dev_scores(predictions, [route.text for route in self._splits.dev], "en")
