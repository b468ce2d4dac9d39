"""The paper's three style models, and our own writer."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import PLACES, grid, small

import waysay
from waysay import Route, WaysayError
from waysay.data.cities import read_city
from waysay.data.routes import read_routes, write_routes
from waysay.jobs.generating import teacher_forced
from waysay.jobs.write.speaker import MASK_WORD, journeys, template_text
from waysay.models.speaker import Speaker, SpeakerSettings, Tellings
from waysay.models.writer import Samples, Writer, WriterSettings
from waysay.sights import MapSight
from waysay.streets.city import City
from waysay.streets.landmarks import TRAITS
from waysay.streets.legs import legs_of
from waysay.streets.sampling import route_along, sample_routes
from waysay.tensors import select_rows
from waysay.text.guidance import turns_in
from waysay.text.words import PAD

CITY = City(grid(blocks=4), PLACES)
ROUTES = list(sample_routes(CITY, 30, (4, 25)))
PATHS = CITY.graph.paths_of(ROUTES)
TEMPLATES, TARGETS = [[[4, 5], [6]], [[7]], [[5], [4], [8, 9, 4]]], [[4, 5, 6], [7], [8, 9]]
CLOSE = {"atol": 1e-5, "rtol": 1e-4}


def tellings(rows):
    given = ([each[row] for row in rows] for each in (ROUTES, PATHS, TEMPLATES))
    previous, labels = teacher_forced([TARGETS[row] for row in rows])
    return Tellings(journeys(MapSight(CITY), *given), previous), labels


@pytest.fixture(params=[False, True], ids=["speaker", "text attention"])
def speaker(request):
    torch.manual_seed(0)
    settings = SpeakerSettings(text_attention=request.param, word_size=8, hidden_size=16, dropout=0)
    return Speaker(settings, 10, "map").eval()


@pytest.fixture(scope="module")
def writer():
    return waysay.load("writer", "cpu")


@torch.no_grad()
def test_a_speaker_stepping_in_a_batch_equals_its_parallel_pass_alone(speaker):
    batch, _ = tellings([0, 1, 2])
    memory, state = speaker.start(batch.journeys)
    steps, live = torch.zeros(*batch.previous.shape, 10), torch.ones(3, dtype=torch.bool)
    for at, previous in enumerate(batch.previous.T):
        state, live = select_rows(state, (previous != PAD)[live].nonzero()[:, 0]), previous != PAD
        steps[live, at], state = speaker.step(memory, state, previous[:, None])
    alone = torch.cat([speaker(tellings([row])[0]).logits() for row in range(3)])
    torch.testing.assert_close(steps[batch.previous != PAD], alone, **CLOSE)
    torch.testing.assert_close(speaker(batch).logits(), alone, **CLOSE)


def test_every_weight_of_a_speaker_is_trained(speaker):
    batch, labels = tellings([0, 1, 2])
    speaker(batch).loss(labels).backward()
    assert [n for n, p in speaker.named_parameters() if p.grad is None or not p.grad.any()] == []


@torch.no_grad()
def test_the_writers_steps_equal_its_parallel_pass():
    model, (previous, _) = Writer(WriterSettings(size=8), 10).eval(), teacher_forced(TARGETS)
    (_, state), steps = model.start(3), []
    for words in previous.T:
        logits, state = model.step(None, state, words)
        steps.append(logits)
    whole = model(Samples(previous, torch.zeros(0, TRAITS), torch.zeros(0))).logits()
    torch.testing.assert_close(torch.stack(steps, dim=1)[previous != PAD], whole, **CLOSE)


def test_the_two_switches_decide_what_text_is_attended_to():
    def template(text, **switches):
        given = template_text(SpeakerSettings(**switches), CITY, PATHS[0], text)
        return re.sub(r" +(?=[ .])", "", given).replace(MASK_WORD, "_")

    text, mtst = "Head north on Elm St. Turn left onto Oak Ave.", {"masking": True}
    assert template(text) == ""
    assert template(text, text_attention=True) == text
    assert template(None, text_attention=True) == ROUTES[0].text
    assert template(text, text_attention=True, **mtst) == "Head _ on _. Turn left onto _."
    assert template("Turn right at the red awning.", text_attention=True, **mtst) == (
        "Turn right at the _."
    )


@pytest.mark.parametrize("sight", ["junctions", "map", "panoramas"])
def test_mtst_learns_its_routes_on_each_sight(streets, tmp_path, sight):
    given = {"landmarks": streets / "pois.txt"} if sight == "map" else {}
    given |= {"features": streets / "features"} if sight == "panoramas" else {}
    overrides = small("mtst", epochs=40, evaluate_every=40, learning_rate=0.02, l2=0, batch_size=11)
    waysay.train("mtst", streets, tmp_path / "run", overrides=overrides, **given)
    routes, model = read_routes(streets / "data/train.json"), waysay.load(tmp_path / "run")
    written = model.write(routes, streets, restyle=True, **given)
    assert (
        sum(turns_in(a.text) == turns_in(b.text) for a, b in zip(routes, written, strict=True)) > 8
    )
    assert all(route.text.startswith("head") for route in written)
    if given:
        with pytest.raises(WaysayError, match=f"--{next(iter(given))}"):
            model.write(routes, streets)


@pytest.mark.parametrize("temperature", [0, 1, 100])
def test_the_writer_keeps_the_geometrys_turns_and_the_route(writer, temperature):
    written = writer.write([replace(r, text="") for r in ROUTES], CITY, temperature=temperature)
    for route, path, own in zip(ROUTES, PATHS, written, strict=True):
        assert turns_in(own.text) == [leg.turn.side for leg in legs_of(CITY, path)[:-1]]
        assert replace(own, text=route.text) == route
    assert any("Blue Cup" in route.text for route in written)


def test_wordings_vary_by_seed_and_not_by_order(writer):
    first, again, other = (
        writer.write(routes, CITY, temperature=1, seed=seed)
        for routes, seed in ((ROUTES, 0), (ROUTES[::-1], 0), (ROUTES, 1))
    )
    assert first == again[::-1]
    assert sum(a != b for a, b in zip(first, other, strict=True)) > 25


def test_one_who_faces_away_or_doubles_back_is_told_to_turn_around(writer):
    there = Route(0, ("3_1", "3_2"), heading=180.0)
    back = route_along(CITY.graph, CITY.graph.nodes_of(["3_0", "3_1", "3_2", "3_1"], ""), 1, "")
    away, doubled = (route.text for route in writer.write([there, back], CITY))
    assert away.startswith("Turn around.")
    assert ". Turn around. " in doubled


def test_restyling_needs_only_nodes_and_writing_says_that_it_needs_links(
    command, streets, tmp_path
):
    (tmp_path / "graph").mkdir()
    shutil.copy(streets / "graph/nodes.txt", tmp_path / "graph")
    given = ("write", "writer", streets / "data/train.json", "--graph", tmp_path)
    assert "only --restyle works" in command(*given)[2]
    assert command(*given, "--restyle", "-o", tmp_path / "out.json")[0] == 0
    for old, new in zip(read_routes(given[2]), read_routes(tmp_path / "out.json"), strict=True):
        assert turns_in(new.text) == turns_in(old.text)
        assert not re.search("north|south|east|west|destination", new.text)


def test_from_one_place_to_another(command, streets):
    given = ("write", "writer", "--graph", streets, "--from", "3_1")
    route = json.loads(command(*given, "--to", "5_3")[1])
    assert route["route_panoids"] == ["3_1", "3_2", "3_3", "4_3", "5_3"]
    assert turns_in(route["navigation_text"]) == ["right"]
    assert route["navigation_text"].startswith("Head north. ")
    assert "same place" in command(*given, "--to", "3_1")[2]
    assert "--from and --to" in command(*given)[2]


def test_a_bad_route_leaves_an_earlier_output_whole(command, streets, tmp_path):
    write_routes(routes := tmp_path / "routes.json", [Route(1, ("3_1",))])
    (out := tmp_path / "out.json").write_text("mine")
    status, _, err = command("write", "writer", routes, "--graph", streets, "-o", out)
    assert (status, out.read_text()) == (1, "mine")
    assert "routes.json line 1: it has one panorama" in err


def test_googles_directions_keep_their_turns_and_lose_their_streets(writer, real_data):
    routes = read_routes(real_data / "manh50/data/dev.json")
    city = read_city(real_data / "manh50", need_links=False)
    for old, new in zip(routes, writer.write(routes, city, restyle=True), strict=True):
        assert re.findall("turn (left|right)", new.text.lower()) == re.findall(
            "turn (left|right)", old.text.lower()
        )
        assert not re.search(
            r"\b(St|Ave|Avenue|(north|south)(east|west)?|east|west)\b|[@<\[]", new.text
        )


def test_the_follower_completes_what_the_writer_writes(writer):
    city = City(grid(blocks=5, side=7), PLACES)
    routes = writer.write(list(sample_routes(city, 40, (10, 45))), city)
    walks = waysay.load("follower").follow(routes, city)
    ends = [
        [w.panoids[-1].split("_"), r.panoids[-1].split("_")]
        for w, r in zip(walks, routes, strict=True)
    ]
    assert (np.abs(np.diff(np.array(ends, int), axis=1)).sum(axis=(1, 2)) <= 1).mean() >= 0.85
