"""The trained writer: it outlines a route, and words the outline as people would."""

import math
import random
import zlib
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch

from waysay.arrays import Floats, Ints
from waysay.checkpoint import Checkpoint
from waysay.config import parse
from waysay.jobs.write.author import Author, Commission, headings_along
from waysay.models.writer import Writer
from waysay.phrasing.grammar import Passage, passages
from waysay.phrasing.map_style import enriched, stated_outline
from waysay.phrasing.outline import outline_of
from waysay.phrasing.patterns import begin, spelt_out
from waysay.records import Route
from waysay.streets.city import City
from waysay.tensors import device_of, predicting, select_rows, to_device
from waysay.text.words import START, UNKNOWN

PLACE = "@place"
"""Stands for any name in the language model's vocabulary."""
_RESTYLING_TEMPERATURE = 0.9
_UNKNOWN_PENALTY = 5.0
"""The unknown word's probability is that of all rare words together."""


class TrainedWriter(Author):
    def __init__(self, model: Writer, numbers: Mapping[str, int]) -> None:
        self.model, self._numbers = model, numbers
        self._traits = lru_cache(1)(lambda city: city.landmarks.traits())
        self._numbers_of = lru_cache(2**14)(self._look_up)

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> "TrainedWriter":
        numbers = checkpoint.tokenizer.get_vocab()
        settings = parse(Writer.Settings, checkpoint.card.model, str(checkpoint.folder))
        model = Writer(settings, len(numbers)).eval()
        checkpoint.restore(model)
        return cls(model.to(device), numbers)

    def texts(self, routes: list[Route], paths: list[Ints], commission: Commission) -> list[str]:
        city, temperature = commission.city, commission.temperature
        if temperature is None:
            temperature = _RESTYLING_TEMPERATURE if commission.restyle else 0.0
        with predicting(self.model):
            traits = to_device(self._traits(city), device_of(self.model))
            salience = self.model.salience(traits).cpu().numpy()
            plan = _restyled if commission.restyle else _from_nothing
            drafts = [
                _Draft(plan(city, route, path, salience), _chance(route, commission.seed))
                for route, path in zip(routes, paths, strict=True)
            ]
            self._word(drafts, temperature)
        return [" ".join(draft.written) for draft in drafts]

    def _word(self, drafts: list["_Draft"], temperature: float) -> None:
        device, previous = device_of(self.model), [START] * len(drafts)
        _, state = self.model.start(len(drafts))
        while drafts:
            scores, state = self.model.step(None, state, torch.tensor(previous, device=device))
            logits = scores.cpu().numpy()
            logits[:, UNKNOWN] -= _UNKNOWN_PENALTY
            previous = []
            for draft, row in zip(drafts, logits, strict=True):
                numbers = self._numbers_of(draft.progress.words)
                previous.append(int(numbers[draft.choose(row[numbers].tolist(), temperature)]))
            going = [row for row, draft in enumerate(drafts) if draft.pending]
            if len(going) < len(drafts):
                state = select_rows(state, torch.tensor(going, dtype=torch.long, device=device))
                drafts, previous = [drafts[row] for row in going], [previous[row] for row in going]

    def _look_up(self, words: tuple[str, ...]) -> Ints:
        known = (PLACE if word[0] == "@" else word.lower() for word in words)
        return np.array([self._numbers.get(word, UNKNOWN) for word in known])


class _Draft:
    """One route's directions, part of the way through being worded."""

    def __init__(self, planned: list[Passage], chance: random.Random) -> None:
        self.pending, self._chance = planned[::-1], chance
        self.progress, self._words = begin(planned[0].pattern), list[str]()
        self.written: list[str] = []

    def choose(self, logits: list[float], temperature: float) -> int:
        """Add one of `progress.words`, given their logits, and say which."""
        chosen = logits.index(most := max(logits))
        if temperature and len(logits) > 1:
            weights = [math.exp((logit - most) / temperature) for logit in logits]
            (chosen,) = self._chance.choices(range(len(logits)), weights)
        self._words.append(self.progress.words[chosen])
        self.progress = self.progress.after(self._words[-1])
        if self.progress.is_finished:
            self.written.append(spelt_out(self._words, self.pending.pop().slots))
            if self.pending:
                self.progress, self._words = begin(self.pending[-1].pattern), []
        return chosen


def _chance(route: Route, seed: int) -> random.Random:
    """Seeded by the route, so that its words do not depend on the others in the file."""
    return random.Random(zlib.crc32(ascii((seed, str(route.id), route.panoids)).encode()))


def _from_nothing(city: City, route: Route, path: Ints, salience: Floats) -> list[Passage]:
    """A route that doubles back is told in parts, each of which then begins by turning around."""
    planned, heading = [], route.heading
    for first, last in pairwise([0, *(np.flatnonzero(path[2:] == path[:-2]) + 1), len(path) - 1]):
        part = path[first : last + 1]
        planned += passages(outline_of(city, part, heading, salience))
        heading = float(headings_along(city.graph, part[-2:])[0])
    return planned


def _restyled(city: City, route: Route, path: Ints, salience: Floats) -> list[Passage]:
    """The text's turns are kept. The map adds its counts and places if it agrees about them."""
    outline = stated_outline(route.text, city.graph.position[path])
    if city.graph.has_links and not (path[2:] == path[:-2]).any():
        outline = enriched(outline, outline_of(city, path, route.heading, salience))
    return passages(outline, plain_turns=True)
