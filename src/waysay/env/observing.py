"""A sight and the directions, as Gymnasium's observations and their space."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces
from gymnasium.error import CustomSpaceError
from gymnasium.vector.utils import create_shared_memory

from waysay.arrays import Ints
from waysay.data.graphs import MAX_LINKS_AT_A_NODE
from waysay.errors import WaysayError
from waysay.features import Panoramas
from waysay.files import PathLike
from waysay.sights import WORD_BUCKETS, JunctionSight, PanoramaSight, Sight, Views, richest_sight
from waysay.streets.city import City
from waysay.streets.moves import Moves

_BOUNDS: dict[str, tuple[float, float]] = {
    "junction": (0, MAX_LINKS_AT_A_NODE),
    "place_words": (0, WORD_BUCKETS - 1),
    "place_offsets": (-1, 1),
    "signals": (-1, 1),
}
_ANY_FLOAT = float(np.finfo(np.float32).min), float(np.finfo(np.float32).max)
_NEEDS = {"map": "places: give `landmarks`", "panoramas": "their features: give `features`"}


class Directions(spaces.Text):
    """Text that refuses shared memory, from which `AsyncVectorEnv` would give only blanks."""


@create_shared_memory.register(Directions)
def _refuse_shared_memory(space: Directions, *_: Any, **__: Any) -> NoReturn:
    raise CustomSpaceError("Gymnasium reads shared text only once, before any is written.")


def choose_sight(city: City, features: PathLike | None, kind: str | None) -> Sight:
    """The sight of this kind, or else the richest that is given."""
    if kind == "junctions":
        return JunctionSight(city.graph)
    if kind is not None and kind not in _NEEDS:
        raise WaysayError(f"There is no sight {kind!r}. Choose junctions, map or panoramas.")
    sight = richest_sight(city, Panoramas(Path(features)) if features and kind != "map" else None)
    if kind is not None and sight.record.kind != kind:
        raise WaysayError(f"The sight '{kind}' needs {_NEEDS[kind]}.")
    return sight


class Observer:
    """`example` is any state that can be seen."""

    def __init__(self, sight: Sight, moves: Moves, texts: Sequence[str], example: Ints) -> None:
        self._sight, self._moves, self._texts = sight, moves, np.array(texts, dtype=object)
        views = self._look(example)
        boxes = {
            name: spaces.Box(*_BOUNDS.get(name, _ANY_FLOAT), view.shape[1:], view.dtype.type)
            for name, view in views.items()
        }
        characters = "".join(sorted(set(" ").union(*texts)))
        directions = Directions(max(1, *map(len, texts)), min_length=0, charset=characters)
        self.space = spaces.Dict({**boxes, "directions": directions})

        # A view is worked out on first sight and kept, unless it is a panorama's 40 kB.
        states = 0 if isinstance(sight, PanoramaSight) else len(moves.node)
        self._is_seen = np.zeros(states, dtype=bool)
        self._seen = {name: np.zeros((states, *v.shape[1:]), v.dtype) for name, v in views.items()}

    def observe(self, states: Ints, routes: Ints) -> dict[str, Any]:
        """Fresh arrays with a row for each state, and a tuple of the routes' directions."""
        views = self._recall(states) if len(self._is_seen) else self._look(states)
        return {**views, "directions": tuple(self._texts[routes].tolist())}

    def _recall(self, states: Ints) -> Views:
        if len(new := states[~self._is_seen[states]]):
            for name, view in self._look(new).items():
                self._seen[name][new] = view
            self._is_seen[new] = True
        return {name: table.take(states, axis=0) for name, table in self._seen.items()}

    def _look(self, states: Ints) -> Views:
        views = self._sight.observe(self._moves.node[states], self._moves.heading[states])
        return {
            name: view.astype(np.float32 if view.dtype.kind == "f" else np.int64, copy=False)
            for name, view in views.items()
        }


def row_of(batch: dict[str, Any], row: int) -> dict[str, Any]:
    return {name: values[row] for name, values in batch.items()}
