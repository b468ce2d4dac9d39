"""Our own follower: its contract, what it may know, and the shipped model."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import PLACES, grid, place, small

import waysay
from waysay import Route, WaysayError
from waysay.data.cities import write_city
from waysay.data.routes import read_routes, read_walks, write_routes
from waysay.jobs.follow.confidence import calibrate, confidence
from waysay.jobs.follow.follower_loss import Demonstration, collate, summed_loss
from waysay.models.following.follower import Follower, FollowerSettings, Look
from waysay.phrasing.practice import Practice
from waysay.rollout import rollout
from waysay.scoring import score_walks
from waysay.streets.city import City, Origin
from waysay.streets.graph import Graph
from waysay.streets.legs import legs_of
from waysay.streets.sampling import sample_routes
from waysay.tensors import to_device
from waysay.text.reading import read, vocabulary
from waysay.text.typed import tidied
from waysay.wayfinding import Wayfinder

CITY = City(grid(blocks=4), PLACES)
PRACTICE = Practice(CITY, np.arange(len(CITY.graph)))
EXERCISES = [PRACTICE.exercise(number, 6 + 3 * number, True) for number in range(6)]
NUMBERS = vocabulary([each.text for each in EXERCISES], 1, None).get_vocab()
WAYFINDER = Wayfinder(PRACTICE.city, None, PRACTICE.lightings)
BLOCKS = City(
    grid(blocks=6, side=8),
    [place(88, 205, shop="bakery", name="Zwiebelturm"), place(150, 88, amenity="bank", name="Qux")],
    origin=Origin("test"),
)


def batch_of(exercises):
    shown = [Demonstration.of(e, read(e.text, NUMBERS), False, True, False) for e in exercises]
    return to_device(collate(WAYFINDER, shown), torch.device("cpu"))


def bearings_along(wayfinder, path, heading, handedness=1):
    links, one = wayfinder.city.graph.links_between(path[:-1], path[1:]), np.ones(1, int)
    visits = [wayfinder.begin(path[:1], np.array([heading]), one * handedness, one)]
    for link in links:
        visits.append(wayfinder.advance(visits[-1], np.array([link])))
    return visits


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return Follower(FollowerSettings(width=16, heads=2), len(NUMBERS), "map").eval()


@pytest.fixture(scope="module")
def shipped():
    return waysay.load("follower", "cpu")


@torch.no_grad()
def test_stepping_alone_equals_the_parallel_pass_in_a_batch(model):
    exercises = [each._replace(lighting=1) for each in EXERCISES]
    batch, _ = batch_of(exercises)
    together, first = model(batch)[0], 0
    for exercise, text, present in zip(exercises, batch.texts, batch.look.present, strict=True):
        memory, state = model.start([text])
        for step, at in enumerate(bearings_along(WAYFINDER, exercise.path, exercise.heading)):
            look = Look(WAYFINDER.observe(at)[0], torch.ones(1, 1, dtype=torch.bool))
            alone, state = model.step(memory, state, to_device(look, torch.device("cpu")))
            ways = together.ways[first + step, : alone.ways.shape[1]]
            torch.testing.assert_close(
                alone.stop[0], together.stop[first + step], atol=1e-4, rtol=0
            )
            torch.testing.assert_close(alone.ways[0].exp(), ways.exp(), atol=1e-4, rtol=0)
        first += int(present.sum())


def test_every_weight_is_trained(model):
    batch, labels = batch_of(EXERCISES)
    summed_loss(model.settings, *model(batch), batch, labels).backward()
    assert [n for n, p in model.named_parameters() if p.grad is None or not p.grad.any()] == []


def test_its_counts_are_those_that_the_writer_states():
    for route in sample_routes(CITY, 40, (2, 30)):
        (path,) = CITY.graph.paths_of([route])
        legs, end = legs_of(CITY, path), bearings_along(Wayfinder(CITY), path, route.heading)[-1]
        assert (end.turns[0], end.passed[0, 0]) == (len(legs) - 1, len(legs[-1].passed))


def test_a_mirrored_walker_sees_the_mirrored_city():
    graph = CITY.graph
    mirror = Graph(
        *(graph.panoids, graph.yaw, graph.latitude, -graph.longitude, graph.first_link),
        *(-graph.link_heading % 360, graph.link_target),
    )
    other = Wayfinder(City(mirror, [replace(p, longitude=-p.longitude) for p in PLACES]))
    own, path = Wayfinder(CITY), graph.nodes_of(["0_2", "0_3", "1_3", "2_3", "3_3", "3_4"], "")
    pairs = zip(bearings_along(own, path, 20, -1), bearings_along(other, path, 340), strict=True)
    for shown, true in pairs:
        ours, theirs = own.observe(shown)[0], other.observe(true)[0]
        for name in ("counts", "street", "walked", "place_offsets"):
            np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-3)
        np.testing.assert_allclose(ours.ways[ours.is_open], theirs.ways[theirs.is_open], atol=1e-3)


@pytest.mark.parametrize("plan", [False, True])
@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("Turn right at the first intersection. Stop in front of Qux on your left.", (15, 8)),
        ("go through two intersections and stop next to zwiebelturm", (8, 20.5)),
        ("Take the second left, then stop in the middle of the next intersection.", (0, 16)),
        ("TAKE THE SECOND LFET! STOP IN THE MIDDLE OF THE NEXT INTERSECTION", (0, 16)),
        ("Walk 1,000 feet and stop.", (8, 33.5)),
        ("Head north\n210 m\nTurn right\n0.2 km\nDestination will be on the left", (28, 24)),
    ],
)
def test_the_shipped_model_follows_typed_directions(shipped, text, goal, plan):
    (walk,) = shipped.follow([Route(0, ("8_3",), text, 0.0)], BLOCKS, plan=plan)
    assert np.abs(np.array(walk.panoids[-1].split("_"), int) - goal).sum() <= 1.5
    assert (walk.planned, walk.sight, walk.actions[-1]) == (plan, "map", "S")
    assert len(walk.sentences) == len(walk.panoids)
    assert 0 < walk.confidence < 1


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("Go 0.2 mi, 1,200 ft, 1,5 km or 30 Metres", "Go 322m, 366m, 1500m or 30m"),
        ("Pass 3 M&M shops in 5 min, 1/2 mile on", "Pass 3 M&M shops in 5 min, 1/2 mile on"),
        (
            "Turn R at L'Ecole\nTurn rigth by a\nfelt shop",
            "Turn right at L'Ecole. Turn right by a\nfelt shop",
        ),
    ],
)
def test_typed_text_is_tidied(typed, tidy):
    assert tidied(typed) == tidy


def test_without_a_heading_it_finds_the_street_that_fits(shipped):
    text = "Go to the intersection and turn left. Stop in front of Qux on your left."
    assert shipped.follow_from("8_11", text, BLOCKS).panoids[-1] in ("14_8", "15_8", "16_8")


@pytest.mark.parametrize("routes", [["Turn left."], [Route(0, ())], [Route(0, "8_3", "Go.")]])
def test_routes_of_the_wrong_shape_are_refused(shipped, routes):
    with pytest.raises(WaysayError, match=r"Route|panoids"):
        shipped.follow(routes, BLOCKS)


def test_walking_knows_nothing_of_far_places_and_planning_does(shipped):
    route = Route(0, ("8_3",), "Turn right and stop in front of Qux.", 0.0)
    far = replace(BLOCKS, places=[place(150, 248, amenity="bank", name="Qux")])
    other = replace(far, places=[place(150, 248, amenity="bank", name="Zwiebelturm")])
    assert shipped.follow([route], far) == shipped.follow([route], other)
    assert shipped.follow([route], far, plan=True) != shipped.follow([route], other, plan=True)


def test_walks_obey_the_street_and_the_limit_in_any_order(shipped):
    routes = list(sample_routes(BLOCKS, 12, (10, 40)))
    walks = shipped.follow(routes, BLOCKS, max_actions=25)
    assert walks == shipped.follow(routes[::-1], BLOCKS, max_actions=25)[::-1]
    for route, walk in zip(routes, walks, strict=True):
        start = BLOCKS.graph.nodes_of(route.panoids[:1], "")
        moves, state = BLOCKS.moves.starting_at(start, np.array([route.heading]))
        actions = np.array(["FLRS".index(letter) for letter in walk.actions])
        ((path, _),) = rollout(moves, state, np.array([25]), lambda n, *_, a=actions: a[n : n + 1])
        assert tuple(BLOCKS.graph.panoids[node] for node in path) == walk.panoids


@pytest.mark.parametrize("text", ["!!!", "\U0001f600", "left " * 3000])
def test_odd_directions_and_a_dead_end_give_a_walk(shipped, text):
    routes = [Route(0, ("3_3",), text), Route(1, ("spur",), text, 123.0)]
    for plan in (False, True):
        walks = shipped.follow(routes, City(grid()), plan=plan)
        assert [walk.sight for walk in walks] == ["junctions"] * 2


def test_the_command_line_writes_geojson_and_labels_planning(command, tmp_path):
    write_city(tmp_path, BLOCKS)
    write_routes(gold := tmp_path / "gold.json", sample_routes(BLOCKS, 3))
    given = ("follow", "follower", gold, "--graph", tmp_path)
    assert command(*given, "-o", tmp_path / "walks.geojson")[0] == 0
    feature = json.loads((tmp_path / "walks.geojson").read_text())["features"][0]
    node = BLOCKS.graph.index[read_routes(gold)[0].panoids[0]]
    start = [BLOCKS.graph.longitude[node], BLOCKS.graph.latitude[node]]
    assert feature["geometry"]["coordinates"][0] == pytest.approx(start, abs=1e-6)

    planned = tmp_path / "planned.jsonl"
    assert command(*given, "--plan", "--explain", "-o", planned)[0] == 0
    walks = read_walks(planned)
    assert sum(walks[0].probabilities[0]) == pytest.approx(1, abs=0.01)
    assert "task:planning" in score_walks([planned], gold, tmp_path)[0]["TC"].signature
    with pytest.raises(WaysayError, match="planned and some not"):
        score_walks([[replace(walks[0], planned=False), *walks[1:]]], gold, tmp_path)
    assert "cannot plan" in command("follow", "random", *given[2:], "--plan")[2]


def test_one_trained_on_panoramas_needs_them(streets, tmp_path):
    overrides, store = small("follower", max_steps=2), streets / "features"
    waysay.train("follower", streets, tmp_path / "run", features=store, overrides=overrides)
    agent, dev = waysay.load(tmp_path / "run"), streets / "data/dev.json"
    assert agent.follow(dev, streets, features=store)[0].sight == "panoramas"
    with pytest.raises(WaysayError, match="--features"):
        agent.follow(dev, streets)


def test_calibration_recovers_the_true_chances():
    chance = np.random.default_rng(0)
    clues = -chance.exponential(2, (4000, 4))
    truth = confidence(np.array([-1.5, 0, -0.5, 0, 2]), clues)
    fitted = confidence(calibrate(clues, (chance.random(4000) < truth) * 1.0), clues)
    assert np.abs(fitted - truth).mean() < 0.02
