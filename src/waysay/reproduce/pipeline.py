"""The navigation paper's two stages: restyle outside routes and pre-train on them, then fine-tune.

Every step writes one file or run under `out`, and is skipped if that is already whole. So the work
resumes after a kill, and tables that need the same run share it.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from waysay import api
from waysay.data.cities import find_graph, read_city
from waysay.data.routes import find_split, read_routes, stream_routes, walk_line, write_routes
from waysay.errors import WaysayError
from waysay.features import Panoramas
from waysay.files import read_text, write_lines
from waysay.jobs.write.author import Commission
from waysay.models.navigators.bert_reader import remembering
from waysay.recipes import as_overrides, load_recipe
from waysay.records import Route
from waysay.reproduce.folder import claimed
from waysay.reproduce.scales import Scale
from waysay.sights import SightRecord, richest_sight
from waysay.streets.city import City
from waysay.streets.sampling import sample_routes
from waysay.training.run import Inputs

MAP_STYLE = "map-style"
"""As a style: the outside routes' own directions, not restyled."""
_FREE_TO_CHANGE = ("train.device", "train.precision", "train.save_minutes")

log = logging.getLogger(__name__)


class System(NamedTuple):
    """A navigator's recipe, and the style of the outside routes that it is pre-trained on."""

    navigator: str
    style: str | None = None

    def __str__(self) -> str:
        return (
            f"{Path(self.navigator).stem}+{self.style}" if self.style else Path(self.navigator).stem
        )


@dataclass(frozen=True)
class Pipeline:
    data: Path
    out: Path
    scale: Scale
    landmarks: Path | None = None
    features: Path | None = None
    outside: Path | None = None
    """A data folder of routes with map-style directions. Without one, they are sampled."""
    overrides: Sequence[str] = field(default=())
    """For every navigator's runs."""

    @contextmanager
    def running(self) -> Iterator[None]:
        self._check_inputs()
        with claimed(self.out, self._settings(), self._contents()), remembering():
            yield

    def _settings(self) -> dict[str, str | None]:
        given = {name: getattr(self, name) for name in ("data", "landmarks", "features", "outside")}
        paths = {name: path and str(path.resolve()) for name, path in given.items()}
        fixed = (each for each in self.overrides if not each.startswith(_FREE_TO_CHANGE))
        return paths | {"scale": self.scale.name, "set": " ".join(fixed), "sight": str(self.sight)}

    def _contents(self) -> dict[str, object]:
        """A file may be changed under the same name."""
        files = {"training": self._split(self.data, "train"), **self.splits}
        files |= {"outside": self._split(self.outside, "train")} if self.outside else {}
        cities = (self.city, self.outside_city)
        return {
            **{f"the {name} routes": read_text(file) for name, file in files.items()},
            # Outside routes were kept clear only of the splits that there were.
            "the set of splits": self.outside and [*self.splits],
            "the places": [sorted(map(ascii, city.places)) for city in cities],
            "the graph": [(city.graph.panoids, city.graph.link_target.tolist()) for city in cities],
        }

    def _check_inputs(self) -> None:
        for folder in filter(None, (self.data, self.outside)):
            for split in ("train", "dev"):
                self._split(folder, split)
        if (other := _sight(self.outside_city, self._outside_features)) != self.sight:
            raise WaysayError(
                f"{self.data} is seen as {self.sight} and {self.outside} as {other}, but a "
                "navigator keeps one sight. Check --landmarks and --features."
            )

    def _split(self, folder: Path, name: str) -> Path:
        if file := find_split(folder, name):
            return file
        remedy = " Without --outside, routes are sampled in the training area."
        raise WaysayError(
            f"{folder / 'data' / name}.json is missing.{remedy if folder != self.data else ''}"
        )

    @cached_property
    def sight(self) -> SightRecord:
        return _sight(self.city, self.features)

    @cached_property
    def city(self) -> City:
        return read_city(self.data, self.landmarks)

    @cached_property
    def outside_city(self) -> City:
        return read_city(self.outside, self._outside_landmarks) if self.outside else self.city

    @property
    def _outside_landmarks(self) -> Path | None:
        """The data's places serve an outside graph that has none, where they are what is seen."""
        if self.landmarks or self.features or not (self.outside and self.city.places):
            return self.landmarks
        has_own = (find_graph(self.outside) / "pois.txt").exists()
        return None if has_own else find_graph(self.data) / "pois.txt"

    @property
    def _outside_features(self) -> Path | None:
        own = self.outside and self.outside / "features"
        return own if self.features and own and own.is_dir() else self.features

    @cached_property
    def splits(self) -> dict[str, Path]:
        """The route files that there are to score."""
        return {name: file for name in ("dev", "test") if (file := find_split(self.data, name))}

    @cached_property
    def train_routes(self) -> list[Route]:
        return read_routes(self._split(self.data, "train"))

    def outside_routes(self, style: str = MAP_STYLE) -> Path:
        file = self.out / "routes" / f"outside-{style}.json"
        if file.exists():
            return file
        if style != MAP_STYLE:
            author, given = api.load(self.style_model(style)), self.outside_routes()
            log.info("Restyling the outside routes with %s.", style)
            commission = Commission(self.outside_city, self._outside_features, restyle=True)
            write_routes(file, author.stream(stream_routes(given), commission))
        elif self.outside:
            routes = self._clear_of_evaluation(read_routes(self._split(self.outside, "train")))
            write_routes(file, routes[: self.scale.outside_routes])
        else:
            paths = self.city.graph.paths_of(self.train_routes)
            shortest, longest = np.percentile([*map(len, paths)], [5, 95]).astype(int).clip(min=2)
            area, count = np.concatenate(paths), self.scale.outside_routes
            write_routes(file, sample_routes(self.city, count, (int(shortest), int(longest)), area))
        return file

    def _clear_of_evaluation(self, routes: list[Route]) -> list[Route]:
        """Without those that enter streets which dev or test has and training does not."""
        scored = (route for file in self.splits.values() for route in read_routes(file))
        unseen = {panoid for route in scored for panoid in route.panoids}
        unseen.difference_update(*(route.panoids for route in self.train_routes))
        kept = [route for route in routes if unseen.isdisjoint(route.panoids)]
        if not kept:
            raise WaysayError(f"Every route of {self.outside} enters the dev or test area.")
        if left_out := len(routes) - len(kept):
            log.warning("%d outside routes enter the dev or test area, and are left out.", left_out)
        return kept

    def style_model(self, style: str) -> Path:
        features = None if style == "writer" else self.features
        settings = as_overrides(self.scale.settings(style, "style"))
        inputs = Inputs(data=self.data, landmarks=self.landmarks, features=features)
        return self._trained(style, style, inputs, settings)

    def written(self, style: str, restyle: bool = False) -> Path:
        """The dev routes with a style model's directions: from nothing, or from people's."""
        file = self.out / "routes" / f"dev-{style}{'-recovered' if restyle else ''}.json"
        if not file.exists():
            commission = Commission(self.city, self.features, restyle)
            author = api.load(self.style_model(style))
            write_routes(file, author.stream(stream_routes(self.splits["dev"]), commission))
        return file

    def navigator(self, system: System, seed: int) -> Path:
        def settings(stage: str) -> list[str]:
            own: Mapping[str, object] = self.scale.settings(system.navigator, stage)
            first = load_recipe(system.navigator, self.overrides).train.seed
            return [*as_overrides(own), *self.overrides, f"train.seed={first + seed}"]

        name = f"{system}-{seed + 1}"
        own = Inputs(data=self.data, landmarks=self.landmarks, features=self.features)
        if system.style is None:
            return self._trained(system.navigator, name, own, settings("alone"))
        routes = as_overrides({"data.train": self.outside_routes(system.style).resolve()})
        outside = Inputs(
            data=self.outside or self.data,
            landmarks=self._outside_landmarks,
            features=self._outside_features,
        )
        first = self._trained(
            system.navigator, f"{name}-pretrain", outside, settings("pretrain") + routes
        )
        return self._trained(system.navigator, name, own, settings("finetune"), first / "last")

    def walks(self, system: System, seed: int, split: str) -> Path:
        file = self.out / "walks" / f"{system}-{seed + 1}-{split}.jsonl"
        if not file.exists():
            agent = api.load(self.navigator(system, seed))
            walked = agent.follow(self.splits[split], self.city, features=self.features)
            write_lines(file, map(walk_line, walked))
        return file

    def _trained(
        self, recipe: str, name: str, inputs: Inputs, overrides: list[str], init: Path | None = None
    ) -> Path:
        run = self.out / "runs" / name
        if not (finished := run / ".finished").exists():
            log.info("Run %s:", name)
            api.train(recipe, out=run, **dict(inputs), overrides=overrides, init=init, resume=True)
            finished.touch()
        return run


def _sight(city: City, features: Path | None) -> SightRecord:
    return richest_sight(city, Panoramas(features) if features else None).record
