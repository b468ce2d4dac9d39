"""The page of one or two runs. All is predicted and read before the first request comes."""

import logging
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Response

from waysay.data.cities import read_city
from waysay.data.parallel import find_picture_list, read_parallel
from waysay.data.pictures import read_picture_names
from waysay.data.routes import find_split, read_routes, read_walks
from waysay.errors import WaysayError
from waysay.metrics.pairing import pair_texts
from waysay.records import Route, Walk
from waysay.streets.city import City
from waysay.viewer.drawing import drawn_city, drawn_route
from waysay.viewer.pages import page
from waysay.viewer.pictures import Views, own_pictures, photograph_jpeg, pictures_in
from waysay.viewer.server import new_app
from waysay.viewer.systems import System, open_system, short_names
from waysay.viewer.texts import text_episodes
from waysay.viewer.walks import walk_episodes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wishes:
    """What the user gave, which counts for more than what a run recorded."""

    data: Path | None = None
    landmarks: Path | None = None
    features: Path | None = None
    gold: Path | None = None
    graph: Path | None = None
    pictures: Path | None = None
    plan: bool = False


class _Finder:
    """Finds each input. A system that recorded none borrows those of the one beside it."""

    def __init__(self, systems: Mapping[str, System], wishes: Wishes) -> None:
        self.systems, self.wishes = systems, wishes
        self.first = max(systems.values(), key=lambda system: bool(system.inputs))

    def find(self, name: str, system: System | None = None) -> Path | None:
        if given := getattr(self.wishes, name):
            return given
        owner = system if system and system.inputs else self.first
        path = owner.inputs.get(name)
        if path and not path.exists():
            raise WaysayError(f"{owner.path} was trained with {path}, which is gone. Add --{name}.")
        return path

    def data(self) -> Path:
        if data := self.find("data"):
            return data
        remedy = (
            "--data DIR" if self.first.model else "--data DIR, or --gold ROUTES and --graph DIR"
        )
        raise WaysayError(f"{self.first.path} does not say what data it goes with. Add {remedy}.")


def runs_app(paths: Sequence[Path], wishes: Wishes) -> FastAPI:
    systems = dict(zip(short_names(paths), map(open_system, paths), strict=True))
    first, *others = systems.values()
    for other in others:
        if other.job != first.job:
            raise WaysayError(
                f"{first.path} is made to {first.job} and {other.path} to {other.job}, "
                "so they cannot be compared. View them one at a time."
            )
    if wishes.plan and not any(getattr(each.model, "can_plan", False) for each in systems.values()):
        raise WaysayError("--plan needs a `follower`: no other model can plan.")
    make = _translators_app if first.job == "translate" else _streets_app
    return make(_Finder(systems, wishes))


def _streets_app(finder: _Finder) -> FastAPI:
    wishes, job = finder.wishes, finder.first.job
    gold, graph = wishes.gold or find_split(finder.data(), "dev"), wishes.graph or finder.data()
    if gold is None:
        raise WaysayError(f"{finder.data()} has no data/dev.json. Name the routes with --gold.")
    city_with = cache(lambda landmarks: read_city(graph, landmarks, need_links=job == "follow"))
    routes, city = read_routes(gold), city_with(finder.find("landmarks"))
    views = Views(city.graph, wishes.pictures or own_pictures(graph))

    predict, predicted = _walks if job == "follow" else _directions, dict[str, Any]()
    for name, system in finder.systems.items():
        if system.model:
            log.info("Running %s on the %d routes of %s.", system.path, len(routes), gold)
        own_city = city_with(finder.find("landmarks", system))
        predicted[name] = predict(finder, system, routes, own_city)
    if job == "follow":
        content = walk_episodes(city.graph, routes, predicted)
    else:
        sources = [drawn_route(city.graph, route) for route in routes]
        content = text_episodes(sources, [route.text for route in routes], predicted)
    content |= {"city": drawn_city(city), "hasViews": bool(views.files)}
    return new_app(_page(finder, gold, content), views)


def _walks(finder: _Finder, system: System, routes: list[Route], city: City) -> list[Walk]:
    if system.model is None:
        return read_walks(system.path)
    features, plan = finder.find("features", system), finder.wishes.plan and system.model.can_plan
    return system.model.follow(routes, city, features=features, plan=plan, explain=True)


def _directions(finder: _Finder, system: System, routes: list[Route], city: City) -> list[str]:
    if system.model is None:
        written = read_routes(system.path)
    else:
        written = system.model.write(routes, city, features=finder.find("features", system))
    texts = {id(route): own.text for own, route in pair_texts(written, routes)}
    return [texts[id(route)] for route in routes]


def _translators_app(finder: _Finder) -> FastAPI:
    languages = {(s.model.inputs.source, s.model.inputs.target) for s in finder.systems.values()}
    if len(languages) > 1:
        pairs = " and ".join(sorted(map("-".join, languages)))
        raise WaysayError(f"These translate {pairs}. View them one at a time.")
    if finder.wishes.gold or finder.wishes.graph:
        raise WaysayError("A translator has no use for --gold or --graph. It reads --data.")
    dev, outputs = read_parallel(finder.data(), "dev", *languages.pop()), {}
    photographs = _photographs(finder, dev.source_file)
    for name, system in finder.systems.items():
        log.info("Running %s on the %d lines of %s.", name, len(dev.sources), dev.source_file)
        features = finder.find("features", system) if system.model.inputs.picture_size else None
        pictures = system.model.pictures(features=features, text_file=dev.source_file)
        outputs[name] = [
            best.text for best, *_ in system.model.stream(dev.sources, pictures=pictures)
        ]
    sources = [
        {"id": str(line), "sentences": [text], "hasPhotograph": line in photographs}
        for line, text in enumerate(dev.sources, start=1)
    ]
    app = new_app(_page(finder, dev.source_file, text_episodes(sources, dev.targets, outputs)))

    @app.get("/photographs/{line}")
    def photograph(line: int) -> Response:
        if line not in photographs:
            raise HTTPException(404, "This line has no photograph.")
        return Response(photograph_jpeg(photographs[line]), media_type="image/jpeg")

    return app


def _photographs(finder: _Finder, text_file: Path) -> dict[int, Path]:
    """By the number of the line, for the lines that have one."""
    folder, listed = finder.wishes.pictures, find_picture_list(text_file)
    if folder and not listed:
        raise WaysayError(f"Nothing says which picture goes with each line of {text_file}.")
    if not listed or not (folder := folder or own_pictures(finder.data(), "images")):
        return {}
    files = {unicodedata.normalize("NFC", name): path for name, path in pictures_in(folder).items()}
    names = enumerate((name.partition("#")[0] for name in read_picture_names(listed)), start=1)
    return {line: files[name] for line, name in names if name in files}


def _page(finder: _Finder, split: Path, content: dict[str, Any]) -> str:
    for shown, system in zip(content["systems"], finder.systems.values(), strict=True):
        shown["evaluations"] = system.evaluations
    title = f"{' and '.join(finder.systems)} · waysay"
    return page("runs", title, content | {"job": finder.first.job, "split": split.name})
