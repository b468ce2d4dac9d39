"""A trained navigator, walking."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from waysay.arrays import Ints
from waysay.checkpoint import Checkpoint
from waysay.config import parse
from waysay.errors import WaysayError
from waysay.features import Panoramas
from waysay.jobs.follow.agent import Agent, Outing
from waysay.models import NAVIGATORS, Navigator
from waysay.models.navigators.inputs import Step
from waysay.progress import track
from waysay.records import Route, Walk
from waysay.sights import JunctionSight, MapSight, PanoramaSight, Sight, SightRecord
from waysay.streets.city import City
from waysay.streets.distances import reachable
from waysay.streets.moves import Moves
from waysay.tensors import device_of, predicting, select_rows, to_device

_WALKERS_AT_ONCE = 200


class Follower(Agent):
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        card, where = checkpoint.card, str(checkpoint.folder)
        architecture: Any = NAVIGATORS[card.architecture]
        self.sight = parse(SightRecord, card.inputs, where)
        settings = parse(architecture.Settings, card.model, where)
        self.model = architecture(settings, checkpoint.tokenizer, self.sight.kind).eval()
        checkpoint.restore(self.model)
        self.model.to(device)

    def walk(self, outing: Outing, features: Path | None) -> list[Walk]:
        sight = self._sight_in(outing.city, features)
        require_directions(outing.routes)
        require_pictures(sight, outing)
        texts = self.model.reader.prepare([route.text for route in outing.routes])
        return navigate(self.model, sight, outing, texts, np.arange(len(texts)))

    def _sight_in(self, city: City, features: Path | None) -> Sight:
        if self.sight.kind == "junctions":
            return JunctionSight(city.graph)
        if self.sight.kind == "map":
            if not city.places:
                raise WaysayError(
                    "This model was trained on the map sight, and this graph has no places. "
                    "Give them with --landmarks."
                )
            return MapSight(city)
        if features is None:
            raise WaysayError("This model was trained on panoramas. Give them with --features.")
        sight = PanoramaSight(city.graph, Panoramas(features))
        if sight.record != self.sight:
            raise WaysayError(
                f"{features} holds features from the encoder '{sight.record.encoder}', and this "
                f"model was trained on '{self.sight.encoder}'."
            )
        return sight


def require_directions(routes: Sequence[Route]) -> None:
    for route in routes:
        if not route.text.strip():
            raise WaysayError(f"{route.where}: there are no directions ('navigation_text').")


def require_pictures(sight: Sight, outing: Outing) -> None:
    """An agent may wander anywhere within its action limit, so all of that needs pictures."""
    if isinstance(sight, PanoramaSight):
        sight.require(reachable(outing.city.graph, outing.nodes, int(outing.limits.max()) - 1))


def navigate(
    model: Navigator, sight: Sight, outing: Outing, texts: Sequence[Tensor], rows: Ints
) -> list[Walk]:
    """Greedy walks for these rows of the outing, whose prepared directions are `texts`."""

    def likeness(row: int) -> tuple[Any, ...]:
        # Like lengths pad little, and an order that is not the file's gives the same rounding.
        route = outing.routes[row]
        return len(texts[row]), route.text, route.panoids[0], route.heading

    ordered = np.array(sorted(rows.tolist(), key=likeness))
    batches = np.array_split(ordered, -(-len(ordered) // _WALKERS_AT_ONCE))
    walks: dict[int, Walk] = {}
    with predicting(model):
        views = SeenViews(model, sight, outing.moves)
        for batch in track(batches, "Following"):
            policy = GreedyPolicy(model, views, [texts[row] for row in batch])
            walks.update(zip(batch, outing.walk(batch, policy, sight.record.kind), strict=True))
    return [walks[row] for row in rows]


class SeenViews:
    """Each state's view, encoded on first sight. Walks in one district cross all the time."""

    def __init__(self, model: Navigator, sight: Sight, moves: Moves) -> None:
        self._model, self._sight, self._moves = model, sight, moves
        self._row = np.full(len(moves.node), -1)
        self._encoded, self._count = torch.empty(0), 0

    def __getitem__(self, states: Ints) -> Tensor:
        new = np.unique(states[self._row[states] < 0])
        if len(new):
            views = self._sight.observe(self._moves.node[new], self._moves.heading[new])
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
        return logits.argmax(dim=1).cpu().numpy()[np.searchsorted(self._carried, walkers)]
