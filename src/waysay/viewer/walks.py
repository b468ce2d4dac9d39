"""Episodes: each route with what every agent made of it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from waysay.arrays import Ints, without_repeats
from waysay.metrics.measure import Measure
from waysay.metrics.pairing import pair_walks
from waysay.metrics.paths import PathScorer
from waysay.records import Route, Walk
from waysay.streets.graph import Graph
from waysay.viewer.drawing import drawn_route

OUTCOMES = ("Arrived", "Wrong start", "Wrong turn", "Stopped early", "Stopped late", "Out of moves")
_HEADLINE = ("TC", "SPD", "SED", "nDTW")


def walk_episodes(
    graph: Graph, routes: Sequence[Route], walks: Mapping[str, Sequence[Walk]]
) -> dict[str, Any]:
    """`walks` holds one walk for each route, by the agent's name. The routes keep their order."""
    scorer, systems = PathScorer(graph), []
    episodes: list[dict[str, Any]] = [drawn_route(graph, r) | {"results": []} for r in routes]
    episode_of = dict(zip(map(id, routes), episodes, strict=True))
    for name, own in walks.items():
        measures = scorer.measure(own, routes)
        for (walk, route), metrics in zip(pair_walks(own, routes), each_of(measures), strict=True):
            path, gold = (graph.nodes_of(each.panoids, each.where) for each in (walk, route))
            outcome = outcome_of(path, gold, bool(metrics["TC"]), walk.actions)
            metrics |= {} if walk.confidence is None else {"confidence": 100 * walk.confidence}
            result = drawn_walk(graph, walk) | {"outcome": outcome, "metrics": metrics}
            episode_of[id(route)]["results"].append(result)
        sight = "+".join(sorted({walk.sight or "unstated" for walk in own}))
        planned = ", planned" if any(walk.planned for walk in own) else ""
        scores = {m.name: round(m.value, 1) for m in measures if m.name in _HEADLINE}
        systems.append({"name": name, "note": f"sight: {sight}{planned}", "scores": scores})
    return {"outcomes": OUTCOMES, "systems": systems, "episodes": episodes}


def drawn_walk(graph: Graph, walk: Walk) -> dict[str, Any]:
    return {
        "path": graph.nodes_of(walk.panoids, walk.where).tolist(),
        "sentences": walk.sentences,
        "probabilities": walk.probabilities,
        "confidence": walk.confidence,
    }


def each_of(measures: Sequence[Measure]) -> list[dict[str, float]]:
    """Each example's own values, without those that mean nothing for it."""
    names, columns = [m.name for m in measures], [m.reduce(m.rows).tolist() for m in measures]
    return [
        {name: round(v, 2) for name, v in zip(names, row, strict=True) if not math.isnan(v)}
        for row in zip(*columns, strict=True)
    ]


def outcome_of(path: Ints, gold: Ints, arrived: bool, actions: str = "") -> str:
    """A walk that fails is named for the first thing that it did wrong."""
    if arrived:
        return "Arrived"
    path, gold = without_repeats(path), without_repeats(gold)
    shared = min(len(path), len(gold))
    strayed = path[:shared] != gold[:shared]
    if strayed.any():
        return "Wrong start" if strayed.argmax() <= 1 else "Wrong turn"
    if len(path) > len(gold):
        return "Stopped late"
    return "Out of moves" if actions and not actions.endswith("S") else "Stopped early"
