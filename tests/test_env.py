import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import toys
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

from waysay.data.cities import write_city
from waysay.data.routes import read_routes, write_routes
from waysay.env import Action, StreetEnv, StreetVectorEnv, drawing
from waysay.errors import WaysayError
from waysay.jobs.follow.baselines import ForwardOnly
from waysay.metrics.paths import PathScorer
from waysay.records import Route
from waysay.scoring import score_walks
from waysay.sights import MapSight
from waysay.streets.city import City
from waysay.streets.moves import spell
from waysay.streets.sampling import sample_routes
from waysay.streets.teacher import teach

CITY = City(toys.grid(), toys.PLACES)
ROUTES = list(sample_routes(CITY, 12, nodes=(3, 12)))
EAST = Route("east", ("1_3", "2_3", "3_3", "4_3", "5_3"), "Go east.", 90)
F, L, R, S = Action


def run(env, actions, **options):
    env.reset(options=options)
    return [env.step(action) for action in actions][-1]


def taught(env):
    while not any((last := env.step(env.teacher_action()))[2:4]):
        pass
    return last


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("sight", "keys"),
    [
        ("junctions", {"junction"}),
        ("map", {"junction", "signals", "place_words", "place_offsets"}),
        (None, {"panorama"}),
    ],
)
def test_each_sight_passes_gymnasiums_checker(streets, sight, keys):
    given = {"routes": streets / "data/dev.json", "graph": streets, "sight": sight}
    given |= {"landmarks": streets / "pois.txt", "features": streets / "features"}
    env = gymnasium.make("waysay.env:waysay/Streets-v0", **given, render_mode="rgb_array")
    check_env(env.unwrapped)
    assert set(env.observation_space) == {*keys, "directions"}

    envs = gymnasium.make_vec("waysay/Streets-v0", 3, **given)
    assert isinstance(envs, StreetVectorEnv)
    assert envs.reset(seed=0)[0] in envs.observation_space
    for _ in range(10):
        assert envs.step(envs.unwrapped.teacher_actions())[0] in envs.observation_space


def test_observations_are_the_sights_and_are_the_callers_to_change():
    env, sight = StreetEnv([EAST], CITY), MapSight(CITY)
    env.reset()
    for action in F, F, L, R, L, R:
        observation, *_, info = env.step(action)
        assert observation.pop("directions") == "Go east."
        for name, view in sight.observe(
            np.array([info["node"]]), np.array([info["heading"]])
        ).items():
            assert np.array_equal(observation[name], view[0])
            observation[name][:] = 7


@pytest.mark.parametrize(
    ("actions", "limit", "expected"),
    [
        ([F, F, F, F, S], 5, (1, True, False, True)),
        ([F, F, F, S], 9, (1, True, False, True)),
        ([F, F, S], 9, (0, True, False, False)),
        ([F, F, F, F], 4, (0, False, True, True)),
        ([F, F], 2, (0, False, True, False)),
        ([F, F, F, F], 9, (0, False, False, False)),
    ],
)
def test_termination_truncation_and_reward(actions, limit, expected):
    _, *outcome, info = run(StreetEnv([EAST], CITY, max_actions=limit), actions)
    assert (*outcome, info["success"]) == expected


def test_walks_are_those_of_follow_and_success_is_task_completion():
    env = StreetEnv(ROUTES, CITY, max_actions=5)
    wins = [run(env, [F] * 5, route=row)[-1]["success"] for row in range(len(ROUTES))]
    expected = ForwardOnly().follow(ROUTES, CITY, max_actions=5)
    assert env.walks == [replace(walk, sight="map") for walk in expected]
    completion = PathScorer(CITY.graph).measure(env.walks, ROUTES)[0].value
    assert 0 < completion == pytest.approx(100 * np.mean(wins))


def test_on_the_route_the_teacher_is_that_of_training():
    block = ("3_3", "4_3", "5_3", "6_3", "6_4", "6_5", "6_6", "5_6", "4_6", "3_6", "3_5", "3_4")
    revisits = [
        Route("loop", ("2_3", *block, "3_3", "3_2"), heading=17),
        Route("back", ("1_3", "2_3", "3_3", "2_3", "1_3")),
    ]
    env = StreetEnv(routes := [*revisits, *ROUTES], CITY)
    for route, lesson in zip(routes, teach(CITY.moves, routes), strict=True):
        env.reset(options={"route_id": route.id})
        assert taught(env)[1] == 1
        assert (env.walks[-1].actions, env.walks[-1].panoids) == (
            spell(lesson.actions),
            route.panoids,
        )


def test_the_teacher_leads_a_lost_agent_to_the_goal():
    env, chance = StreetEnv(ROUTES, CITY, max_actions=99), np.random.default_rng(0)
    strayed = 0
    for row, route in [*enumerate(ROUTES)] * 3:
        info = run(env, chance.choice(3, 20, p=[0.7, 0.15, 0.15]), route=row)[-1]
        strayed += CITY.graph.panoids[info["node"]] not in route.panoids
        assert CITY.graph.panoids[taught(env)[-1]["node"]] == route.panoids[-1]
    assert strayed > 15


def test_the_teacher_takes_the_short_way_back_and_stops_by_a_dead_end():
    env = StreetEnv([EAST, Route("spur", ("1_0", "2_0", "3_0", "spur"), heading=90)], CITY)
    run(env, [F, F, L, F], route=0)
    taught(env)
    assert env.walks[0].panoids[2:] == ("3_3", "3_4", "3_3", "4_3", "5_3")
    env.reset(options={"route": 1})
    assert taught(env)[1:3] == (1, True)


def test_a_seed_fixes_rounds_in_which_each_route_comes_once():
    env = StreetEnv(ROUTES, CITY)

    def order(seed):
        return [env.reset(seed=None if turn else seed)[1]["route"] for turn in range(17)]

    assert order(1) == order(1) != order(2)
    assert sorted(order(1)[:12]) == list(range(12))


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_steps_as_gymnasiums_loop_over_single_environments(mode):
    # One route, since the two draw their next routes differently.
    ours = StreetVectorEnv([EAST], CITY, 5, max_actions=6, autoreset_mode=mode)
    theirs = SyncVectorEnv(
        [lambda: StreetEnv([EAST], CITY, max_actions=6)] * 5, autoreset_mode=mode
    )

    def masked(info):
        return {
            name: masked(values) if isinstance(values, dict) else list(values[info[f"_{name}"]])
            for name, values in info.items()
            if name[0] != "_"
        }

    def assert_same(one, other):
        assert data_equivalence(one[:-1], other[:-1], exact=True)
        np.testing.assert_equal(masked(one[-1]), masked(other[-1]))

    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    chance, totals = np.random.default_rng(0), np.zeros(3)
    for actions in chance.choice(4, (60, 5), p=[0.7, 0.05, 0.05, 0.2]):
        assert_same(stepped := ours.step(actions), theirs.step(actions))
        totals += np.sum(stepped[1:4], axis=1)
        if mode is AutoresetMode.DISABLED and (ended := stepped[2] | stepped[3]).any():
            with pytest.raises(WaysayError, match="autoreset is disabled"):
                ours.step(actions)
            assert_same(*(envs.reset(options={"reset_mask": ended}) for envs in (ours, theirs)))
    assert totals.all()


def test_subprocesses_give_the_directions_or_refuse_shared_memory():
    def make(**options):
        return AsyncVectorEnv([lambda: StreetEnv([EAST], CITY)], **options)

    with pytest.raises(ValueError, match="shared_memory=False"):
        make()
    with closing(make(shared_memory=False)) as envs:
        assert envs.reset(seed=0)[0]["directions"] == (EAST.text,)


def test_agents_on_different_routes_walk_as_they_do_alone():
    envs, env = StreetVectorEnv(ROUTES, CITY, 5), StreetEnv(ROUTES, CITY)
    chosen = [ROUTES[row].id for row in (4, 0, 0, 9, 2)]
    assert envs.reset(options={"route_id": chosen})[1]["route"].tolist() == [4, 0, 0, 9, 2]
    for row in range(len(ROUTES)):
        env.reset(options={"route": row})
        taught(env)
    for _ in range(100):
        envs.step(envs.teacher_actions())
    assert set(envs.walks) == set(env.walks)


def test_the_picture_has_north_at_the_top():
    env = StreetEnv(
        [Route(1, ("3_1", "3_2", "3_3", "3_4", "3_5", "3_6"))], CITY, render_mode="rgb_array"
    )
    run(env, [F, F])
    frame, middle, metre = env.render(), drawing.PIXELS // 2, drawing.PIXELS / drawing.METRES
    assert tuple(frame[middle - round(30 * metre), middle]) == drawing.GOAL
    assert tuple(frame[middle + round(15 * metre), middle]) == drawing.WALK
    assert tuple(frame[middle, middle + round(50 * metre)]) == drawing.STREET
    assert tuple(frame[middle, middle - round(50 * metre)]) == drawing.GROUND


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda env: env.step(F), "Call reset"),
        (lambda env: env.teacher_action(), "Call reset"),
        (lambda env: run(env, [S, F]), "Call reset"),
        (lambda env: run(env, [4]), r"actions are \[4\]"),
        (lambda env: run(env, [-1]), r"actions are \[-1\]"),
        (lambda env: run(env, ["F"]), r"0 \(forward\)"),
        (lambda env: run(env, [F], route=2), "Give 0 to 1"),
        (lambda env: run(env, [F], route_id="west"), "0 routes have the id 'west'"),
        (lambda env: run(env, [F], route_id="east"), "2 routes have the id 'east'"),
        (lambda env: run(env, [F], rout=0), "Give 'route' or 'route_id'"),
        (lambda _: StreetEnv([], CITY), "one or more routes"),
        (lambda _: StreetEnv([EAST], City(CITY.graph), sight="map"), "give `landmarks`"),
        (lambda _: StreetEnv([EAST], CITY, sight="panoramas"), "give `features`"),
        (lambda _: StreetEnv([EAST], CITY, sight="sonar"), "no sight 'sonar'"),
        (lambda _: StreetEnv([EAST], CITY, render_mode="human"), "no render mode"),
        (lambda _: StreetVectorEnv([EAST], CITY, 2).step([F, F]), "Call reset"),
        (lambda _: run(StreetVectorEnv([EAST], CITY, 2), [[F]]), "Give 2, each"),
        (lambda _: run(StreetVectorEnv([EAST], CITY, 2), [], route=[0] * 3), "has 3 values"),
        (lambda _: StreetVectorEnv([EAST], CITY, autoreset_mode="x"), "no autoreset mode"),
    ],
)
def test_mistakes_are_named(use, message):
    with pytest.raises(WaysayError, match=message):
        use(StreetEnv([EAST, EAST], CITY))


def test_missing_features_are_refused_at_once(tmp_path):
    store = toys.write_random_store(tmp_path / "store", EAST.panoids)
    with pytest.raises(WaysayError, match="has no features for"):
        StreetEnv([EAST], CITY, features=store)


def test_the_manuals_examples_run_without_torch(tmp_path):
    write_city(tmp_path / "town", CITY)
    write_routes(
        tmp_path / "town/data/test.json", [EAST, replace(EAST, id=2, panoids=EAST.panoids[:3])]
    )
    page = (Path(__file__).parents[1] / "docs/gymnasium.md").read_text()
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    code += "import sys; print(len(envs.walks), 'torch' in sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["50.0 (0.0, 100.0)", "2 False"], done.stderr


def test_the_teacher_on_touchdown(real_data, manhattan):
    gold = real_data / "touchdown_unseen/data/dev.json"
    envs = StreetVectorEnv(routes := read_routes(gold), manhattan, 400, sight="junctions")
    envs.reset(seed=0)
    while len(envs.walks) < len(routes):
        envs.step(envs.teacher_actions())
    actions = {walk.route_id: walk.actions for walk in envs.walks}
    lessons = zip(routes, teach(manhattan.moves, routes), strict=True)
    # One starts on a dead end, and the other needs 70 actions.
    assert {r.id for r, lesson in lessons if spell(lesson.actions) != actions[r.id]} == {
        6299,
        11566,
    }
    (scores,) = score_walks([envs.walks], gold, real_data / "touchdown_unseen")
    assert scores["TC"].value >= 100 * 798 / 800
