"""The navigation paper's two stages: restyle outside routes and pre-train on them, then fine-tune.

Every step writes one file or run under `out`, and is skipped if that is already whole. So the work
resumes after a kill, and tables that need the same run share it.
"""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from waysay import api
from waysay.data.cities import read_city
from waysay.data.routes import find_split, read_routes, stream_routes, walk_line, write_routes
from waysay.errors import WaysayError
from waysay.files import locked, read_text, write_lines
from waysay.jobs.write.author import Commission
from waysay.models.navigators.bert_reader import remembering
from waysay.recipes import as_overrides, load_recipe
from waysay.reproduce.scales import Scale
from waysay.streets.city import City
from waysay.streets.sampling import sample_routes

MAP_STYLE = "map-style"
"""As a style: the outside routes' own directions, not restyled."""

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
        """Keep others out of the folder, and refuse one that holds the steps of other settings."""
        given = {
            "data": self.data,
            "landmarks": self.landmarks,
            "features": self.features,
            "outside": self.outside,
        }
        settings = {name: path and str(path.resolve()) for name, path in given.items()}
        settings |= {"scale": self.scale.name, "set": " ".join(self.overrides)}
        record = self.out / "pipeline.json"
        self._check_inputs()
        if not record.exists():
            if self.out.is_file() or any(self.out.glob("[!.]*")):
                raise WaysayError(f"{self.out} holds other files. Choose another folder.")
            write_lines(record, [json.dumps(settings, indent=2)])
        for name, before in json.loads(read_text(record)).items():
            if before != settings.get(name):
                raise WaysayError(
                    f"{self.out} was made with {name} = {before!r}, and not "
                    f"{settings.get(name)!r}. Give the same again, or choose another folder."
                )
        with locked(self.out), remembering():
            yield

    def _check_inputs(self) -> None:
        for split in ("train", "dev"):
            if not find_split(self.data, split):
                raise WaysayError(f"{self.data / 'data' / split}.json is missing.")
            if self.outside and not find_split(self.outside, split):
                raise WaysayError(
                    f"{self.outside / 'data' / split}.json is missing, and pre-training needs it. "
                    "Without --outside, routes are sampled in the training area."
                )
        _ = self.city, self.outside_city

    @cached_property
    def city(self) -> City:
        return read_city(self.data, self.landmarks)

    @cached_property
    def outside_city(self) -> City:
        return read_city(self.outside, self.landmarks) if self.outside else self.city

    @property
    def _outside_features(self) -> Path | None:
        own = self.outside and self.outside / "features"
        return own if self.features and own and own.is_dir() else self.features

    @cached_property
    def splits(self) -> dict[str, Path]:
        """The route files that there are to score."""
        return {name: file for name in ("dev", "test") if (file := find_split(self.data, name))}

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
            routes = read_routes(find_split(self.outside, "train") or "")
            write_routes(file, routes[: self.scale.outside_routes])
        else:
            paths = self.city.graph.paths_of(read_routes(find_split(self.data, "train") or ""))
            shortest, longest = np.percentile([*map(len, paths)], [5, 95]).astype(int).clip(min=2)
            area, count = np.concatenate(paths), self.scale.outside_routes
            write_routes(file, sample_routes(self.city, count, (int(shortest), int(longest)), area))
        return file

    def style_model(self, style: str) -> Path:
        features = None if style == "writer" else self.features
        settings = as_overrides(self.scale.settings(style, "style"))
        return self._trained(style, style, self.data, features, settings)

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
        if system.style is None:
            return self._trained(
                system.navigator, name, self.data, self.features, settings("alone")
            )
        routes = as_overrides({"data.train": self.outside_routes(system.style).resolve()})
        given = self.outside or self.data, self._outside_features, settings("pretrain") + routes
        pretrained = self._trained(system.navigator, f"{name}-pretrain", *given) / "last"
        given = self.data, self.features, settings("finetune")
        return self._trained(system.navigator, name, *given, init=pretrained)

    def walks(self, system: System, seed: int, split: str) -> Path:
        file = self.out / "walks" / f"{system}-{seed + 1}-{split}.jsonl"
        if not file.exists():
            agent = api.load(self.navigator(system, seed))
            walked = agent.follow(self.splits[split], self.city, features=self.features)
            write_lines(file, map(walk_line, walked))
        return file

    def _trained(
        self,
        recipe: str,
        name: str,
        data: Path,
        features: Path | None,
        overrides: list[str],
        init: Path | None = None,
    ) -> Path:
        run = self.out / "runs" / name
        if not (finished := run / ".finished").exists():
            log.info("Run %s:", name)
            api.train(
                recipe,
                data,
                run,
                landmarks=self.landmarks,
                features=features,
                overrides=overrides,
                init=init,
                resume=True,
            )
            finished.touch()
        return run
