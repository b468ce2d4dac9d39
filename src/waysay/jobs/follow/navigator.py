"""A trained navigator, walking."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from waysay.arrays import Floats, Ints, rows_by_owner
from waysay.checkpoint import Checkpoint
from waysay.config import parse
from waysay.jobs.follow.agent import Agent, Outing
from waysay.jobs.street_data import require_directions
from waysay.models import NAVIGATORS, Navigator
from waysay.models.navigators.inputs import Step
from waysay.progress import track
from waysay.records import Walk
from waysay.sights import PanoramaSight, Sight, SightRecord, recorded_sight
from waysay.streets.distances import reachable
from waysay.streets.moves import Moves
from waysay.tensors import device_of, predicting, select_rows, to_device

_WALKERS_AT_ONCE = 200


class TrainedNavigator(Agent):
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        card, where = checkpoint.card, str(checkpoint.folder)
        architecture: Any = NAVIGATORS[card.architecture]
        self.sight = parse(SightRecord, card.inputs, where)
        settings = parse(architecture.Settings, card.model, where)
        self.model = architecture(settings, checkpoint.tokenizer, self.sight.kind).eval()
        checkpoint.restore(self.model)
        self.model.to(device)

    def walk(self, outing: Outing, features: Path | None) -> list[Walk]:
        sight = recorded_sight(self.sight, outing.city, features)
        require_directions(outing.routes)
        require_pictures(sight, outing)
        texts = self.model.reader.prepare([route.text for route in outing.routes])
        return navigate(self.model, sight, outing, texts, np.arange(len(texts)))


def require_pictures(sight: Sight, outing: Outing) -> None:
    """An agent may wander anywhere within its action limit, so all of that needs pictures."""
    if isinstance(sight, PanoramaSight):
        sight.require(reachable(outing.city.graph, outing.nodes, int(outing.limits.max()) - 1))


def navigate(
    model: Navigator, sight: Sight, outing: Outing, texts: Sequence[Tensor], rows: Ints
) -> list[Walk]:
    """Greedy walks for these rows of the outing, whose prepared directions are `texts`."""

    # Like lengths pad little.
    ordered = np.array(
        sorted(outing.in_fixed_order(rows).tolist(), key=lambda row: len(texts[row]))
    )
    batches = np.array_split(ordered, -(-len(ordered) // _WALKERS_AT_ONCE))
    walks: dict[int, Walk] = {}
    with predicting(model):
        views = SeenViews(model, sight, outing.moves)
        for batch in track(batches, "Following"):
            policy = GreedyPolicy(model, views, [texts[row] for row in batch])
            walked = outing.walk(batch, policy, sight.record.kind)
            for row, walk, odds in zip(batch, walked, policy.odds(), strict=True):
                walks[row] = replace(walk, probabilities=outing.explained(odds))
    return [walks[row] for row in rows]


class SeenViews:
    """Each state's view, encoded on first sight. Walks in one district cross all the time."""

    def __init__(self, model: Navigator, sight: Sight, moves: Moves) -> None:
        self._model, self._sight, self.moves = model, sight, moves
        self._row = np.full(len(moves.node), -1)
        self._encoded, self._count = torch.empty(0), 0

    def __getitem__(self, states: Ints) -> Tensor:
        new = np.unique(states[self._row[states] < 0])
        if len(new):
            views = self._sight.observe(self.moves.node[new], self.moves.heading[new])
            encoded = self._model.see(to_device(views, device_of(self._model)))
            end = self._count + len(new)
            if end > len(self._encoded):
                room = encoded.new_empty(end, encoded.shape[1])
                self._encoded = torch.cat([self._encoded, room]) if self._count else room
            self._encoded[self._count : end] = encoded
            self._row[new], self._count = np.arange(self._count, end), end
        return self._encoded[self._row[states]]


class GreedyPolicy:
    def __init__(self, model: Navigator, views: SeenViews, texts: list[Tensor]) -> None:
        self._model, self._views, self._device = model, views, device_of(model)
        self._memory: Any
        self._state: Any
        self._memory, self._state = model.start(to_device(texts, self._device))
        self._carried: Ints = np.arange(len(texts))
        self._steps: list[tuple[Ints, Ints, Floats]] = []

    def __call__(self, step: int, walkers: Ints, states: Ints, previous: Ints) -> Ints:
        # Dropping walkers who have stopped copies every cache, so it waits until it pays.
        if len(walkers) < 0.8 * len(self._carried):
            kept = to_device(np.searchsorted(self._carried, walkers), self._device)
            self._memory, self._state = select_rows((self._memory, self._state), kept)
            self._carried = walkers
        # One who has stopped is shown a neighbour's view, and its answer is ignored.
        shown = np.searchsorted(walkers, self._carried).clip(max=len(walkers) - 1)
        inputs = Step(step, self._views[states[shown]], to_device(previous[shown], self._device))
        logits, self._state = self._model.step(self._memory, self._state, inputs)
        odds = logits.softmax(dim=1).cpu().numpy()[np.searchsorted(self._carried, walkers)]
        self._steps.append((walkers, self._views.moves.node[states], odds))
        return odds.argmax(axis=1)

    def odds(self) -> list[Floats]:
        """For each walker, the actions' probabilities on its arrival at each node."""
        owners, nodes, odds = map(np.concatenate, zip(*self._steps, strict=True))
        return [
            odds[own][np.append(True, np.diff(nodes[own]) != 0)] for own in rows_by_owner(owners)
        ]
