"""The playground: the shipped models, asked one question at a time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import FastAPI
from pydantic import Field

from waysay import api
from waysay.config import Settings
from waysay.data.routes import MAX_TEXT_CHARACTERS
from waysay.errors import WaysayError
from waysay.records import Route
from waysay.streets.city import City, Origin
from waysay.streets.graph import Graph
from waysay.streets.sampling import route_between
from waysay.text.sentences import split_sentences
from waysay.town.layout import lay_out
from waysay.town.making import MAKER
from waysay.town.things import furnish, mapped_places
from waysay.viewer.drawing import drawn_city, drawn_route
from waysay.viewer.pages import page
from waysay.viewer.pictures import Views
from waysay.viewer.server import new_app
from waysay.viewer.walks import drawn_walk

_TOWN_JUNCTIONS = (8, 6)
_CAPTION_CHARACTERS = 2000
_REWORDING_TEMPERATURE = 0.9
Node = Annotated[int, Field(ge=0)]


class Directions(Settings):
    start: Node
    heading: float = Field(ge=0, le=360)
    text: str = Field(max_length=MAX_TEXT_CHARACTERS)
    plan: bool = False


class Ends(Settings):
    start: Node
    goal: Node
    wording: int = Field(default=0, ge=0, lt=2**32)
    """0 for the likeliest, and any other number for another."""


class Caption(Settings):
    text: str = Field(max_length=_CAPTION_CHARACTERS)


def small_town() -> City:
    """The generated town's streets and shops. Without its panoramas it takes no time to make."""
    chance = np.random.default_rng(0)
    layout = lay_out(*_TOWN_JUNCTIONS, chance)
    places = mapped_places(layout, furnish(layout, chance))
    return City(layout.graph, places, layout.street_names, Origin(MAKER, generated=True))


class Playground:
    def __init__(self, city: City) -> None:
        self._city, self._model = city, cache(lambda name: api.load(name, "cpu"))

    def follow(self, given: Directions) -> dict[str, Any]:
        if not given.text.strip():
            raise WaysayError("Type some directions first.")
        graph, start = self._city.graph, self._panoid(given.start)
        heading = _nearest_link(graph, given.start, given.heading)
        route = Route(0, (start,), given.text, heading, "The directions")
        (walk,) = self._model("follower").follow([route], self._city, plan=given.plan, explain=True)
        stopped = walk.actions.endswith("S")
        return drawn_walk(graph, walk) | {"text": split_sentences(given.text), "stopped": stopped}

    def write(self, given: Ends) -> dict[str, Any]:
        graph, temperature = self._city.graph, _REWORDING_TEMPERATURE if given.wording else None
        route = route_between(graph, self._panoid(given.start), self._panoid(given.goal))
        (written,) = self._model("writer").write(
            [route], self._city, temperature=temperature, seed=given.wording
        )
        return drawn_route(graph, written)

    def translate(self, given: Caption) -> dict[str, Any]:
        return {"text": "\n".join(self._model("en-de").translate(given.text.split("\n")))}

    def warm_up(self) -> None:
        """A model's first answer in a city is its slowest, so it is given to nobody."""
        graph = self._city.graph
        start, goal = int(graph.link_source[0]), int(graph.link_target[0])
        self.write(Ends(start=start, goal=goal))
        self.follow(Directions(start=start, heading=0, text="Stop."))
        self.translate(Caption(text="A dog."))

    def _panoid(self, node: int) -> str:
        if node >= len(self._city.graph):
            raise WaysayError(f"This city has no node {node}. Reload the page.")
        return self._city.graph.panoids[node]


def _nearest_link(graph: Graph, node: int, heading: float) -> float:
    """The page knows only where nodes lie, and an agent must face a link exactly to take it."""
    headings = graph.link_heading[graph.links_of(node)].tolist()
    return min(headings, key=lambda own: abs((own - heading + 180) % 360 - 180), default=heading)


def playground_app(city: City, panoramas: Path | None = None) -> FastAPI:
    playground, views = Playground(city), Views(city.graph, panoramas)
    content = {"city": drawn_city(city), "hasViews": bool(views.files)}
    app = new_app(page("playground", "Playground · waysay", content), views)
    # One thread has the models. They load there while the page opens, and questions wait in turn.
    worker = ThreadPoolExecutor(1)
    worker.submit(playground.warm_up)

    def in_turn(answer: Callable[[Any], dict[str, Any]], question: Settings) -> dict[str, Any]:
        return worker.submit(answer, question).result()

    @app.post("/follow")
    def follow(given: Directions) -> dict[str, Any]:
        return in_turn(playground.follow, given)

    @app.post("/write")
    def write(given: Ends) -> dict[str, Any]:
        return in_turn(playground.write, given)

    @app.post("/translate")
    def translate(given: Caption) -> dict[str, Any]:
        return in_turn(playground.translate, given)

    return app
