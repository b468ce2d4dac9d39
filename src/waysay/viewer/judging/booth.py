"""Where judges vote. No system's name, number or side ever reaches the browser."""

import threading
from collections import Counter
from typing import Any

from fastapi import FastAPI
from pydantic import Field

from waysay.config import Settings
from waysay.errors import WaysayError
from waysay.streets.city import City
from waysay.viewer.drawing import drawn_city, drawn_route
from waysay.viewer.judging.study import Material, Side
from waysay.viewer.judging.votes import JudgeName, Vote, Votes
from waysay.viewer.pages import page
from waysay.viewer.pictures import Views
from waysay.viewer.server import LOOPBACK, new_app


class Arrival(Settings):
    judge: JudgeName


class Ballot(Arrival):
    study: int
    pair: int = Field(ge=0)
    describes: Side
    aligned: Side


class Booth:
    def __init__(self, votes: Votes, material: Material, city: City) -> None:
        self._votes, self._study, self._texts = votes, votes.study, material.texts
        self._routes = [drawn_route(city.graph, route) for route in material.routes]
        self._showing: dict[str, int] = {}
        # A page left open may outlive its study, and find another at the same address.
        self._stamp = self._study.chance("stamp").getrandbits(32)

    def next_for(self, judge: str) -> dict[str, Any]:
        """The judge's progress, and the first pair that needs them in an order of their own."""
        votes, order = self._votes, [*range(len(self._study.pairs))]
        self._study.chance("order", judge).shuffle(order)
        done = sum(judge in cast for cast in votes.by_pair)
        waiting = [p for p in order if votes.wanted(p) and judge not in votes.by_pair[p]]
        progress = {"judge": judge, "done": done, "left": len(waiting), "task": None}
        shown = self._showing.pop(judge, None)
        if not waiting:
            return progress
        # A pair whose last places are on other screens comes last, and is still given out in
        # case those judges have gone home.
        held = Counter(self._showing.values())
        pair = min(waiting, key=lambda p: (p != shown, held[p] >= votes.wanted(p)))
        self._showing[judge], route = pair, self._study.pairs[pair].route
        texts = [self._texts[route][system] for system in self._sides(judge, pair)]
        task = {"study": self._stamp, "pair": pair, "route": self._routes[route], "texts": texts}
        return progress | {"task": task}

    def cast(self, ballot: Ballot) -> dict[str, Any]:
        """Save a vote, and go on. Sending one again, as after a lost reply, changes nothing."""
        judge, pair = ballot.judge, ballot.pair
        if ballot.study != self._stamp or pair >= len(self._study.pairs):
            raise WaysayError("This pair belongs to another study. Reload the page.")
        vote = Vote.from_sides(judge, pair, self._sides(judge, pair), dict(ballot))
        earlier, notice = self._votes.by_pair[pair].get(judge), ""
        if earlier and earlier != vote:
            notice = "You had already judged that pair, and your first answers stand."
        elif not earlier and not self._votes.wanted(pair):
            notice = "Other judges finished that pair first, so your answers were not counted."
        elif not earlier:
            self._votes.add([vote])
        return self.next_for(judge) | {"notice": notice}

    def _sides(self, judge: str, pair: int) -> list[int]:
        return self._study.chance("sides", judge, pair).sample(self._study.pairs[pair].systems, 2)


def booth_app(
    votes: Votes, material: Material, city: City, views: Views, host: str = LOOPBACK
) -> FastAPI:
    booth, one_at_a_time = Booth(votes, material, city), threading.Lock()
    content = {"city": drawn_city(city), "hasViews": bool(views.files)}
    app = new_app(page("judge", "Judge directions · waysay", content), views, host)

    @app.post("/next")
    def next_pair(arrival: Arrival) -> dict[str, Any]:
        with one_at_a_time:
            return booth.next_for(arrival.judge)

    @app.post("/vote")
    def vote(ballot: Ballot) -> dict[str, Any]:
        with one_at_a_time:
            return booth.cast(ballot)

    return app
