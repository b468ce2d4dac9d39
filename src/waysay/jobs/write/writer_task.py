"""Teaching the writer: people's words with the names taken out, and the places that they named."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from waysay.arrays import Ints
from waysay.checkpoint import Card, Checkpoint
from waysay.config import Recipe
from waysay.jobs.generating import METRICS, Attempt, dev_scores, summed_by_target, teacher_forced
from waysay.jobs.street_data import StreetData, StreetSplits
from waysay.jobs.write.author import Commission, paths_along
from waysay.jobs.write.writer import PLACE, TrainedWriter
from waysay.models.writer import Samples, Writer
from waysay.phrasing.outline import Roadside
from waysay.tensors import device_of, to_device
from waysay.text.direction_words import WORD, composed, match_keys
from waysay.text.words import UNKNOWN, tokenizer_of
from waysay.training.task import sorted_batches

_SCORED_AT_ONCE = 100

log = logging.getLogger(__name__)


class WriterTask:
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
        if features:
            log.info("The writer names only what is on the map, so it leaves --features unread.")
        self._splits = splits = StreetSplits(
            StreetData(**recipe.data), data, landmarks, None, inherited
        )
        self._paths = paths_along(splits.city.graph, splits.train)
        self._dev_paths = paths_along(splits.city.graph, splits.dev)
        self._traits, self._settings = splits.city.landmarks.traits(), recipe.train

        settings = Writer.Settings(**recipe.model)
        counts = Counter(word for route in splits.train for word in without_names(route.text))
        known = inherited.tokenizer if inherited else None
        self.tokenizer = tokenizer_of(counts, settings.min_word_count, known)
        self._numbers = self.tokenizer.get_vocab()
        self.model = Writer(settings, len(self._numbers))
        if inherited:
            inherited.restore(self.model, growing=self.model.word_tables)
        self.card = Card(
            job="write",
            architecture=recipe.architecture,
            model=settings.model_dump(),
            inputs=splits.sight.record.model_dump(),
        )
        self._words = [self._encoded(route.text) for route in splits.train]
        self.targets: Ints = np.array([len(words) + 1 for words in self._words])
        self.dev_size, self.fingerprint = len(splits.dev), splits.fingerprint

    def prepare(self) -> None:
        self._splits.announce(self.card.architecture)
        city, unranked = self._splits.city, np.zeros(len(self._traits))
        self._passed = []
        for route, path in zip(self._splits.train, self._paths, strict=True):
            roadside, said = Roadside(city, path, unranked), set(match_keys(route.text))
            keys = map(match_keys, roadside.words)
            is_named = [2 * len(said.intersection(each)) > len(each) for each in keys]
            self._passed.append((roadside.near, np.array(is_named, dtype=np.float32)))

    def _encoded(self, text: str) -> list[int]:
        return [self._numbers.get(word, UNKNOWN) for word in without_names(text)]

    def batches(self, chance: np.random.Generator) -> list[Ints]:
        return sorted_batches(chance, self.targets, self._settings)

    def loss(self, model: nn.Module, rows: Ints) -> Tensor:
        previous, labels = teacher_forced([self._words[row] for row in rows])
        places, is_named = map(np.concatenate, zip(*(self._passed[r] for r in rows), strict=True))
        batch = Samples(
            previous, torch.from_numpy(self._traits[places]), torch.from_numpy(is_named)
        )
        readout = model(to_device(batch, device_of(model)))
        return readout.loss(labels.to(device_of(model))) + readout.side_loss

    def predict(self, rows: Ints) -> list[Attempt]:
        routes, paths = ([each[r] for r in rows] for each in (self._splits.dev, self._dev_paths))
        writer = TrainedWriter(self.model, self._numbers)
        texts = writer.texts(routes, paths, Commission(self._splits.city))
        references, totals = [self._encoded(route.text) for route in routes], []
        for first in range(0, len(rows), _SCORED_AT_ONCE):
            some = references[first : first + _SCORED_AT_ONCE]
            previous, labels = teacher_forced(some)
            batch = Samples(previous, torch.from_numpy(self._traits[:0]), torch.zeros(0))
            batch, labels = to_device((batch, labels), device_of(self.model))
            totals += summed_by_target(self.model(batch).log_probabilities(labels), some)
        return [*map(Attempt, texts, totals, (len(words) + 1 for words in references))]

    def score(self, predictions: Sequence[Attempt]) -> dict[str, float]:
        return dev_scores(predictions, [route.text for route in self._splits.dev], "en")


def without_names(text: str) -> list[str]:
    """Lower-cased words, with one marker for each run of capitalised ones inside a sentence."""
    found, words = WORD.findall(composed(text)), list[str]()
    for before, word in zip([".", *found], found, strict=False):
        if before == "." or not word[0].isupper():
            words.append(word.lower())
        elif words[-1] != PLACE:
            words.append(PLACE)
    return words
