"""Pairwise judging without a browser. Every vote here is test input, and no person's."""

import csv
import json
import os
import re
import shutil
import threading
from collections import Counter
from http.client import HTTPException
from pathlib import Path

import numpy as np
import pytest
from viewing import FORMULA, ROUTES, SCRIPT, ask, request, serving, started, write_data

from waysay.data.cities import read_city
from waysay.errors import WaysayError
from waysay.viewer.judging.booth import Ballot, Booth, booth_app
from waysay.viewer.judging.study import design
from waysay.viewer.judging.table import comparisons, krippendorff_alpha
from waysay.viewer.judging.votes import Votes, opened
from waysay.viewer.pictures import Views

SAMPLES = Path(__file__).parent / "samples"
STUDY = ["alpha.json", "beta.json", "--gold", "data/dev.json", "--graph", "."]
ANSWERS = ("judge", "describes", "aligned")


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(write_data(tmp_path))


@pytest.fixture
def booth_of():
    def booth_of(*names, **options):
        files = [Path(f"{name}.json") for name in names or ("alpha", "beta")]
        study, material = design(files, Path("data/dev.json"), **options)
        with opened(Path("votes.jsonl"), study) as votes:
            return Booth(votes, material, read_city("."))

    return booth_of


def side_of(texts, opening):
    return "left" if texts[0].startswith(opening) else "right"


def ballot(judge, task, **answers):
    """By default, for the text that begins with "Ay" on one question, and a tie on the other."""
    answers = {"describes": side_of(task["texts"], "Ay"), "aligned": "tie"} | answers
    return {"judge": judge, "study": task["study"], "pair": task["pair"], **answers}


def judge_all(booth, judge):
    tasks, reply = [], booth.next_for(judge)
    while task := reply["task"]:
        tasks.append(task)
        reply = booth.cast(Ballot(**ballot(judge, task)))
    return tasks


def stored(path="votes.jsonl"):
    return [vote for own in Votes(Path(path)).by_pair for vote in own.values()]


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows, **dialect):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*rows[0]], **dialect)
        writer.writeheader()
        writer.writerows(rows)


def test_every_two_systems_meet_in_shuffled_order_and_sides(booth_of):
    booth = booth_of("alpha", "beta", "gamma", pairs=5, judges=2)
    first, second, third = (judge_all(booth, judge) for judge in ("j1", "j2", "j3"))
    assert (len(first), len(second), third) == (15, 15, [])
    assert [task["pair"] for task in first] != [task["pair"] for task in second]
    openings = Counter(tuple(text[0] for text in task["texts"]) for task in first + second)
    assert len(openings) == 6
    assert all(count + openings[right, left] == 10 for (left, right), count in openings.items())
    assert all(task["route"]["id"] in text for task in first for text in task["texts"])


def test_no_system_is_named_to_the_browser():
    study, material = design([Path("alpha.json"), Path("beta.json")], Path("data/dev.json"))
    city = read_city(".")
    with (
        opened(Path("votes.jsonl"), study) as votes,
        serving(booth_app(votes, material, city, Views(city.graph, None))) as address,
    ):
        _, reply = ask(address, "/next", judge="j1")
        sent = json.dumps(ballot("j1", reply["task"]))
        assert request(address, "/vote", sent, Origin="http://other.example")[0] == 403
        assert not stored()
        seen = request(address)[1] + json.dumps(reply).encode() + request(address, "/vote", sent)[1]
    assert len(stored()) == 1
    assert not re.search(rb"alpha|beta", seen)


def test_a_judge_returns_to_the_same_pair_and_votes_on_it_once(booth_of):
    booth = booth_of()
    task = booth.next_for("j 1")["task"]
    following = booth.cast(Ballot(**ballot(" J  1", task)))

    booth = booth_of()
    assert booth.next_for("j 1") | {"notice": ""} == following
    assert booth.cast(Ballot(**ballot("j 1", task))) == following
    assert "stand" in booth.cast(Ballot(**ballot("j 1", task, aligned="left")))["notice"]
    assert [(vote.judge, vote.describes, vote.aligned) for vote in stored()] == [("j 1", 0, None)]
    with pytest.raises(WaysayError, match="another study"):
        booth.cast(Ballot(**ballot("j 1", task | {"study": 1})))


def test_judges_at_once_get_different_pairs_and_none_is_judged_too_often(booth_of):
    booth = booth_of(pairs=3, judges=1)
    tasks = {judge: booth.next_for(judge)["task"] for judge in ("j1", "j2", "j3", "j4")}
    assert sorted(task["pair"] for task in [*tasks.values()][:3]) == [0, 1, 2]
    notices = [booth.cast(Ballot(**ballot(*each)))["notice"] for each in tasks.items()]
    assert ["not counted" in notice for notice in notices] == [False, False, False, True]
    assert len(stored()) == 3


def test_a_vote_is_synced_before_it_is_acknowledged(booth_of, monkeypatch):
    booth, synced = booth_of(), []
    vote = Ballot(**ballot("j1", booth.next_for("j1")["task"]))

    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(WaysayError, match="could not be saved: No space"):
        booth.cast(vote)
    assert booth.next_for("j1")["done"] == 0
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(len(stored())))
    assert booth.cast(vote)["done"] == 1
    assert synced == [1]


def test_a_killed_server_loses_no_acknowledged_vote(command):
    acknowledged, enough = [], threading.Event()

    def vote_until_cut_off(address, team):
        try:
            for judge in (f"{team}-{number}" for number in range(1000)):
                reply = ask(address, "/next", judge=judge)[1]
                while task := reply["task"]:
                    status, reply = ask(address, "/vote", **ballot(judge, task))
                    acknowledged.extend([(judge, task["pair"], 0)] if status == 200 else [])
                    if len(acknowledged) >= 40:
                        enough.set()
        except (OSError, HTTPException):
            pass

    with started("judge", *STUDY, "--judges", 1000) as (process, address):
        teams = [threading.Thread(target=vote_until_cut_off, args=[address, n]) for n in "abc"]
        for team in teams:
            team.start()
        assert enough.wait(60)
        assert "Another waysay" in command("judge", *STUDY, "--judges", 1000, "--port", 0)[2]
        process.kill()
        for team in teams:
            team.join()
    kept = {(vote.judge, vote.pair, vote.describes) for vote in stored()}
    assert set(acknowledged) <= kept
    assert len(kept) <= len(acknowledged) + len(teams)


def test_a_file_cut_anywhere_in_its_last_vote_goes_on(booth_of):
    judge_all(booth_of(pairs=2), "j1")
    whole = Path("votes.jsonl").read_bytes()
    for length in range(whole.rindex(b"\n{"), len(whole), 7):
        Path("votes.jsonl").write_bytes(whole[:length])
        judge_all(booth_of(pairs=2), "j1")
        assert Path("votes.jsonl").read_bytes().strip() == whole.strip()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "newer waysay"),
        ('"format_version": 1', '"route_id": 1', "not a votes file"),
        ('"pair":0', '"pair":99', r"line \d+: the study has no pair 99"),
        ('"left":0', '"left":7', r"line \d+: the study has no pair"),
        ('{"judge"', '"judge"', "line 2: not a JSON object"),
    ],
)
def test_a_damaged_votes_file_is_explained(old, new, message):
    Path("votes.jsonl").write_text((SAMPLES / "votes.jsonl").read_text().replace(old, new, 1))
    with pytest.raises(WaysayError, match=message):
        stored()


def test_a_votes_file_keeps_to_its_study(command, booth_of):
    judge_all(booth_of(), "j1")
    before = Path("votes.jsonl").read_bytes()
    assert "--pairs 6 --judges 5 --seed 0" in command("judge", *STUDY, "--seed", 1, "--port", 0)[2]
    assert "not these files" in command("judge", "alpha.json", "gamma.json", "--report")[2]
    shutil.copy("gamma.json", "beta.json")
    assert "holds another study" in command("judge", *STUDY, "--port", 0)[2]
    assert Path("votes.jsonl").read_bytes() == before


def test_the_sample_file_opens_and_gives_its_table(command):
    status, out, _ = command("judge", "--report", "--votes", SAMPLES / "votes.jsonl")
    assert status == 0
    assert out.startswith("Test input made by a script, and no person's votes.\n12 of 12 votes")
    assert re.search(r"street view +75.0 \(.+\) +25.0 \(.+\) +0.0 ", out)

    out = command("judge", "--report", "--json", "--votes", SAMPLES / "votes.jsonl")[1]
    describes, aligned = json.loads(out)["comparisons"]
    # One judge in three on each of three pairs chose beta, and none on the fourth.
    assert describes["first"]["interval"] == pytest.approx([200 / 3, 275 / 3])
    assert describes["agreement"] == pytest.approx(1 - (6 / 12) / (2 * 9 * 3 / (12 * 11)))
    assert [aligned[share]["value"] for share in ("first", "second", "tie")] == [0, 25, 75]
    assert aligned["agreement"] == 1


def test_agreement():
    assert krippendorff_alpha(np.array([[2, 0, 0], [0, 2, 0], [0, 0, 1]])) == 1
    # Of the ordered pairings of votes, 2 of the 6 within items differ, and 18 of all 30.
    assert krippendorff_alpha(np.array([[2, 0], [1, 1], [0, 2]])) == pytest.approx(
        1 - (2 / 6) / (18 / 30)
    )
    assert krippendorff_alpha(np.array([[3, 0], [2, 0]])) is None
    assert krippendorff_alpha(np.array([[1, 0], [0, 1]])) is None


def test_one_pair_gives_no_interval(booth_of):
    judge_all(booth_of(pairs=1), "j1")
    describes, _ = comparisons(Votes(Path("votes.jsonl")))
    assert (describes.first.value, describes.first.interval) == (100, None)


def test_exported_cells_are_never_formulas(command):
    assert command("judge", "gamma.json", *STUDY[1:], "--export", "=tasks.csv")[0] == 0
    rows = read_csv("=tasks.csv")
    cells = {cell for row in rows for cell in row.values()}
    assert len(rows) == 5 * len(ROUTES)
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert {f"'{FORMULA}", SCRIPT, f"'{FORMULA} {SCRIPT} on, r0."} <= cells
    assert not re.search("gamma|beta", Path("=tasks.csv").read_text())
    assert "is taken" in command("judge", "gamma.json", *STUDY[1:], "--export", "=tasks.csv")[2]


@pytest.fixture
def answers(command):
    """Two judges on each of two pairs, who prefer alpha on one question and beta on the other."""
    assert command("judge", *STUDY, "--pairs", 2, "--judges", 2, "--export", "tasks.csv")[0] == 0
    rows = sorted(read_csv("tasks.csv"), key=lambda row: row["route"])
    for row, judge in zip(rows, ["j1", "j2"] * 2, strict=True):
        texts = row["left"], row["right"]
        row |= {"judge": judge, "describes": side_of(texts, "Ay"), "aligned": side_of(texts, "Bee")}
    return rows


def as_mechanical_turk(row):
    given = {f"Input.{name}": "" if name in ANSWERS else cell for name, cell in row.items()}
    answered = {f"Answer.{name}": row[name].title() for name in ANSWERS[1:]}
    return {"WorkerId": row["judge"].upper()} | given | answered


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("layout", [dict, as_mechanical_turk])
def test_answers_come_back_once(command, answers, layout, separator):
    write_csv("answers.csv", [*map(layout, answers)], delimiter=separator)
    assert "Added 4 votes" in command("judge", "--import", "answers.csv")[2]
    assert "Added 0 votes" in command("judge", "--import", "answers.csv")[2]
    assert Counter((v.judge, v.describes, v.aligned) for v in stored()) == {
        ("j1", 0, 1): 2,
        ("j2", 0, 1): 2,
    }


def test_a_second_answer_to_a_pair_is_left_out_and_exported_again(command, answers):
    answers[1] |= {"judge": "j1", "aligned": "tie"}
    write_csv("answers.csv", [*answers, answers[2] | {"judge": "j3"}])
    status, _, err = command("judge", "--import", "answers.csv")
    assert status == 0
    assert "already judged those pairs: lines 3." in err
    assert "have all their judges: lines 6." in err
    assert [vote.aligned for vote in stored()] == [1, 1, 1]
    command("judge", *STUDY, "--pairs", 2, "--judges", 2, "--export", "more.csv")
    assert [row["reference"] for row in read_csv("more.csv")] == [answers[1]["reference"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"task": "t0"}, "line 5: 't0' is not a task"),
        ({"aligned": "both"}, "line 5: 'aligned' is 'both'"),
        ({"aligned": ""}, "line 5: 'aligned' is ''"),
        ({"judge": ""}, "line 5: 'judge' is ''"),
    ],
)
def test_one_wrong_row_stops_the_whole_import(command, answers, change, message):
    write_csv("answers.csv", [*answers[:3], answers[3] | change])
    assert message in command("judge", "--import", "answers.csv")[2]
    assert not stored()


def test_tasks_exported_earlier_still_mean_the_same(command):
    """A task's id and sides are drawn again on import, so those draws must never change."""
    study = (SAMPLES / "votes.jsonl").read_text().partition("\n")[0]
    Path("votes.jsonl").write_text(study)
    assert command("judge", "--import", SAMPLES / "votes-answers.csv")[0] == 0
    assert stored() == stored(SAMPLES / "votes.jsonl")
