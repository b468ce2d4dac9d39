"""Path metrics, and `score walks` on anyone's predictions."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import grid, write_json_lines

from waysay.metrics.measure import mean_of, summarise
from waysay.metrics.paths import PathScorer

GRAPH = grid()
SCORER = PathScorer(GRAPH)
NORTH, EAST = ["3_1", "3_2", "3_3", "3_4", "3_5"], ["1_3", "2_3", "3_3", "4_3"]
GOLD = [{"route_id": 1, "route_panoids": NORTH}, {"route_id": 2, "route_panoids": EAST}]
PERFECT = [{"route_id": 1, "panoids": NORTH}, {"route_id": 2, "panoids": EAST}]


def test_worked_example():
    walk = GRAPH.nodes_of(["3_1", "3_2", "3_3", "4_3"], "")
    values = {k: v[0] for k, v in SCORER.compare([walk], [GRAPH.nodes_of(NORTH, "")]).items()}
    coverage = (3 + math.exp(-1) + math.exp(-2)) / 5
    assert values == pytest.approx(
        {
            **dict.fromkeys(["TC", "SED", "SDTW"], 0),
            "SPD": 3,
            "DTW": 4,  # 3_3 stays for 3_4 at 1 hop, then 4_3 takes 3_5 at 3.
            "nDTW": math.exp(-4 / (2 * math.sqrt(5))),
            "nDTW_standard": math.exp(-4 / 5),
            "CLS": coverage * 5 * coverage / (5 * coverage + abs(5 * coverage - 4)),
            "KPA": 1 / 3,  # The first move, but neither the junction nor the goal.
        }
    )


paths = st.lists(st.integers(0, len(GRAPH) - 1), min_size=1, max_size=12).map(np.array)


@given(st.lists(st.tuples(paths, paths), min_size=1, max_size=5))
def test_metrics_are_bounded_and_ignore_batch_mates(pairs):
    together = SCORER.compare(*zip(*pairs, strict=True))
    alone = SCORER.compare([pairs[0][0]], [pairs[0][1]])
    assert {name: values[0] for name, values in together.items()} == {
        name: values[0] for name, values in alone.items()
    }
    for name in together.keys() - {"SPD", "DTW"}:
        assert ((together[name] >= 0) & (together[name] <= 1)).all()


def test_interval_and_paired_test_agree_with_theory():
    wins = (np.arange(400) < 100).astype(float)
    score = summarise([mean_of("TC", "", wins)])["TC"]
    margin = 1.96 * math.sqrt(0.25 * 0.75 / 400)
    assert score.interval == pytest.approx((0.25 - margin, 0.25 + margin), abs=0.006)
    four_more = (np.arange(400) < 104).astype(float)
    paired = summarise([mean_of("TC", "", four_more)], [mean_of("TC", "", wins)])["TC"]
    assert paired.p_value == pytest.approx(2 / 2**4, abs=0.025)


@pytest.fixture
def score(tmp_path, streets, command):
    def run(*systems, gold=GOLD):
        files = [write_json_lines(tmp_path / f"w{n}.json", each) for n, each in enumerate(systems)]
        gold_file = write_json_lines(tmp_path / "gold.json", gold)
        return command("score", "walks", *files, "--gold", gold_file, "--graph", streets, "--json")

    return run


def test_a_perfect_run(score):
    scores = {name: each["value"] for name, each in json.loads(score(PERFECT)[1]).items()}
    assert [scores[name] for name in ("TC", "SED", "CLS", "nDTW", "SDTW")] == [100] * 5
    assert scores["SPD"] == 0


def test_percentages_are_scaled_and_hops_are_not(score):
    scores = json.loads(score([PERFECT[0], {"route_id": 2, "panoids": EAST[:-1]}])[1])
    assert (scores["TC"]["value"], scores["SPD"]["value"]) == (100, 0.5)
    assert (scores["S_SPD"]["value"], scores["F_SPD"]["value"]) == (0.5, None)
    assert "sight:unstated" in scores["TC"]["signature"]


def test_order_and_the_type_of_ids_do_not_matter(score):
    walks = [PERFECT[0], {"route_id": 2, "panoids": EAST[:1]}]
    other = [walk | {"route_id": str(walk["route_id"])} for walk in reversed(walks)]
    assert score(walks)[1] == score(other, gold=GOLD[::-1])[1]


@pytest.mark.parametrize(
    ("walks", "message"),
    [
        (PERFECT[:1], "1 of the 2 routes have no walk: 2"),
        ([*PERFECT, PERFECT[0]], "w0.json line 3: route 1 already has a walk"),
        ([*PERFECT, {"route_id": 3, "panoids": EAST}], "no gold route has the id 3"),
        ([PERFECT[0], {"route_id": 2, "panoids": ["x7"]}], "line 2: panorama 'x7' is not in"),
    ],
)
def test_missing_or_extra_walks_are_errors(score, walks, message):
    status, out, err = score(walks)
    assert (status, out) == (1, "")
    assert message in err


def test_a_number_used_as_route_id_and_as_id_is_two_routes(score):
    merged = [GOLD[0], {"id": 1, "route_panoids": EAST}]
    walks = [{"route_id": 1, "panoids": EAST}, {"route_id": 1, "panoids": NORTH[:1]}]
    scores = json.loads(score(walks, gold=merged)[1])
    assert (scores["TC"]["value"], scores["SPD"]["value"]) == (50, 2)
    twins = [GOLD[0], {"id": 1, "route_panoids": NORTH[:2]}]
    assert "cannot be told apart" in score(walks, gold=twins)[2]


def test_waypoints_as_gold_are_refused_with_the_line(score):
    gold = [GOLD[0], {"route_id": 2, "route_panoids": ["0_0", "9_9"]}]
    assert (
        "gold.json line 2: no link leads from '0_0' to '9_9', 127 m" in score(PERFECT, gold=gold)[2]
    )


def test_gold_from_another_city_is_refused_with_the_line(score):
    err = score(PERFECT, gold=[GOLD[0], {"route_id": 2, "route_panoids": ["x7"]}])[2]
    assert "gold.json line 2: panorama 'x7' is not in this graph" in err
    assert "another city" in err


@pytest.mark.parametrize(
    "path",
    [["spur", "3_0", "3_1"], ["3_1", "3_0", "spur"], ["3_1", "3_2"] * 18 + ["3_3"]],
    ids=["from a dead end", "to a dead end", "past the action limit"],
)
def test_an_unfollowable_route_stays_in_the_denominator(score, path):
    gold = [GOLD[0], {"route_id": 2, "route_panoids": path, "start_heading": 90}]
    scores = json.loads(score([PERFECT[0], {"route_id": 2, "panoids": path[:1]}], gold=gold)[1])
    assert scores["TC"]["value"] == 50


def test_a_walk_that_leaves_the_links_is_scored_and_flagged(score):
    status, out, err = score([PERFECT[0], {"route_id": 2, "panoids": [EAST[0], EAST[-1]]}])
    assert (status, json.loads(out)["TC"]["value"]) == (0, 100)
    assert "1 walks leave the links" in err


def test_later_files_are_tested_against_the_first(score):
    first, second = json.loads(score(PERFECT, PERFECT)[1]).values()
    assert (first["TC"]["p_value"], second["TC"]["p_value"]) == (None, 1)


def test_scoring_and_help_do_not_import_pytorch():
    modules = "waysay.cli, waysay.scoring, waysay.data.check"
    code = f"import sys, {modules}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
