"""Against values made by running the published simulator, teacher and scorer."""

import csv
import gzip
import json

import numpy as np
import pytest

from waysay.data.check import problems
from waysay.data.routes import read_routes
from waysay.metrics.paths import PathScorer
from waysay.streets.moves import Action, spell
from waysay.streets.teacher import teach


@pytest.fixture(scope="module")
def touchdown_dev(real_data):
    return read_routes(real_data / "touchdown_unseen/data/dev.json")


def reference(real_data, name):
    lines = (real_data / "reference/navigation" / name).read_text().splitlines()
    return [json.loads(line) for line in lines]


def test_every_transition(real_data, manhattan):
    with gzip.open(real_data / "reference/navigation/transitions.tsv.gz", "rt") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 63_319
    nodes = manhattan.graph.nodes_of([row["panoid"] for row in rows], "reference")
    headings = np.array([float(row["heading"]) for row in rows])
    moves, states = manhattan.moves.starting_at(nodes, headings)
    for action in (Action.FORWARD, Action.LEFT, Action.RIGHT):
        name = action.name.lower()
        after = moves.step(states, np.full(len(rows), action))
        reached = [manhattan.graph.panoids[node] for node in moves.node[after]]
        assert reached == [row[f"{name}_panoid"] for row in rows]
        assert moves.heading[after].tolist() == [float(row[f"{name}_heading"]) for row in rows]


def test_teacher_on_every_followable_route(real_data, manhattan, touchdown_dev):
    ids = [route.id for route in touchdown_dev]
    lessons = dict(zip(ids, teach(manhattan.moves, touchdown_dev), strict=True))
    followable = [row for row in reference(real_data, "teacher.jsonl") if row["follows_route"]]
    assert len(followable) == 799
    for row in followable:
        lesson = lessons[row["route_id"]]
        assert (spell(lesson.actions), lesson.obstacle) == (row["actions"], "")
        assert lesson.headings.tolist() == row["headings"]


def test_six_metrics_on_every_trajectory(real_data, manhattan, touchdown_dev):
    rows, graph = reference(real_data, "metrics.jsonl"), manhattan.graph
    assert len(rows) == 620
    routes = {route.id: route for route in touchdown_dev}
    values = PathScorer(graph).compare(
        [graph.nodes_of(row["pred"], "reference") for row in rows],
        graph.paths_of([routes[row["route_id"]] for row in rows]),
    )
    for name in ("TC", "SPD", "SED", "CLS", "nDTW", "SDTW"):
        np.testing.assert_allclose(values[name], [row[name] for row in rows], rtol=0, atol=1e-9)


def test_unfollowable_routes_are_the_known_ones(real_data, manhattan, touchdown_dev):
    reasons = {found.route.id: found.reason for found in problems(manhattan, touchdown_dev)}
    assert reasons.keys() == {6299, 11566}
    assert "starts on the dead end" in reasons[6299]
    assert "needs 70 actions" in reasons[11566]
    assert len(problems(manhattan, read_routes(real_data / "map2seq_unseen/data/dev.json"))) == 4
