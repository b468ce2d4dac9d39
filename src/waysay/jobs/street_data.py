"""What every street model trains on: a city, a sight, and routes for training and for dev."""

import logging
from collections.abc import Sequence
from pathlib import Path

from waysay.checkpoint import Checkpoint
from waysay.config import Settings
from waysay.data.cities import read_city
from waysay.data.routes import MAX_TEXT_CHARACTERS, find_split, read_routes
from waysay.errors import WaysayError
from waysay.features import Panoramas
from waysay.records import Route
from waysay.sights import SightRecord, richest_sight
from waysay.training.task import fingerprint_of

log = logging.getLogger(__name__)


class StreetData(Settings):
    """The `[data]` table of a street model's recipe."""

    train: list[str] | str = []
    """Route files to train on in place of `data/train.json`, relative to the data folder."""


class StreetSplits:
    def __init__(
        self,
        wanted: StreetData,
        data: Path,
        landmarks: Path | None,
        features: Path | None,
        inherited: Checkpoint | None,
    ) -> None:
        self.city = read_city(data, landmarks)
        names = [wanted.train] if isinstance(wanted.train, str) else wanted.train
        files = [data / name for name in names] or [_split(data, "train")]
        self.train = [route for file in files for route in read_routes(file)]
        self.dev = read_routes(_split(data, "dev"))
        require_directions([*self.train, *self.dev])

        self.sight = richest_sight(self.city, Panoramas(features) if features else None)
        record = self.sight.record
        if inherited and inherited.card.inputs != record.model_dump():
            raise WaysayError(
                f"{inherited.folder} was trained on {SightRecord(**inherited.card.inputs)}"
                f", and this run is given {record}. Check --landmarks and --features."
            )
        seen = self.city.places if record.kind == "map" else ()
        contents = [(r.panoids, r.text, r.heading) for r in (*self.train, *self.dev)]
        self.fingerprint = fingerprint_of([contents, sorted(map(ascii, seen))])

    def announce(self, architecture: str) -> None:
        log.info(
            "Training %s on %d routes, with %d for dev. Sight: %s.",
            *(architecture, len(self.train), len(self.dev), self.sight.record),
        )


def require_directions(routes: Sequence[Route]) -> None:
    for route in routes:
        if not route.text.strip():
            raise WaysayError(f"{route.where}: there are no directions ('navigation_text').")
        if len(route.text) > MAX_TEXT_CHARACTERS:
            raise WaysayError(
                f"{route.where}: the directions have {len(route.text):,} characters, and the "
                f"limit is {MAX_TEXT_CHARACTERS:,}."
            )


def _split(data: Path, name: str) -> Path:
    file = find_split(data, name)
    if file is None:
        raise WaysayError(f"{data / 'data' / name}.json is missing. Training needs train and dev.")
    return file
