"""The two-stage pipeline, its tables and the demo, at a size that learns nothing."""

import re
import shutil
import socket
from dataclasses import replace

import pytest
from toys import tiny_scale

from waysay.checkpoint import open_checkpoint
from waysay.data.routes import read_routes
from waysay.demo import ALONE, BASELINE, SHUFFLED, run_demo
from waysay.errors import WaysayError
from waysay.recipes import BUILT_IN, as_overrides, load_recipe
from waysay.reproduce import scales
from waysay.reproduce.pipeline import Pipeline, System
from waysay.reproduce.report import plain_text
from waysay.town import TINY


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_every_table_is_made_once_and_shares_its_runs(
    command, streets, bert, tmp_path, monkeypatch
):
    monkeypatch.setitem(scales.SCALES, "laptop", tiny_scale(bert))
    given = ("--data", streets, "--landmarks", streets / "pois.txt", "--out", tmp_path, "--scale")
    status, report, err = command("reproduce", "navigation", *given, "laptop")
    assert status == 0, err
    assert re.findall(r"## (\w+ \d)", report) == [
        *("Table 7", "Table 5", "Figure 5", "Table 2", "Table 3", "Table 4", "Table 8")
    ]
    assert re.search(r"\| vln-transformer\+mtst \| .* \[15\.0\] ", report)
    assert "On dev, 2 seeds" in report
    started = re.findall(r"^Run (.*):$", err, re.MULTILINE)
    assert len(started) == len(set(started)) == len([*(tmp_path / "runs").iterdir()])

    area = {p for route in read_routes(streets / "data/train.json") for p in route.panoids}
    restyled = read_routes(tmp_path / "routes/outside-writer.json")
    assert area.issuperset(panoid for route in restyled for panoid in route.panoids)
    before = contents(tmp_path)
    status, again, err = command("reproduce", "3", *given, "laptop")
    assert (status, "Run " in err, before) == (0, False, contents(tmp_path))
    assert again.split("## ")[1].strip() in report
    assert "scale = 'laptop'" in command("reproduce", "table-3", *given, "paper")[2]


@pytest.mark.parametrize("scale", [scales.PAPER, scales.LAPTOP, scales.DEMO], ids=lambda s: s.name)
def test_a_scale_suits_each_recipe_and_resizes_no_file_of_the_users(scale):
    stages = {"follow": ("alone", "pretrain", "finetune"), "write": ("style",)}
    for name in BUILT_IN:
        job = "translate" if name.startswith(("rnn", "translator")) else "follow"
        job = "write" if name in ("speaker", "text-attn", "mtst", "writer") else job
        for stage in stages.get(job, [job]):
            changes = scale.settings(name, stage)
            recipe = load_recipe(name, as_overrides(changes))
            assert recipe.train.epochs == changes.get("train.epochs", recipe.train.epochs)
    assert not any(key.startswith("model.") for key in scale.settings("gated.toml", "alone"))


def test_fine_tuning_starts_from_the_restyled_routes(streets, tmp_path):
    pipeline = Pipeline(streets, tmp_path, tiny_scale(), outside=streets)
    with pipeline.running():
        runs = [pipeline.navigator(System("ga", style), 0) for style in (None, "writer")]
    alone, pretrained = (open_checkpoint(run).tokenizer.get_vocab() for run in runs)
    assert "stop" in pretrained.keys() - alone.keys()


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("pois.txt", "graph/pois.txt", "sight = 'junctions'"),
        ("data/dev.json", "data/train.json", "a change to the training routes"),
        ("data/train.json", "data/dev.json", "a change to the dev routes"),
    ],
)
def test_results_are_not_reused_once_an_input_has_changed(
    command, streets, tmp_path, source, target, message
):
    data = shutil.copytree(streets, tmp_path / "data", ignore=shutil.ignore_patterns("features"))
    given = ("reproduce", "7", "--data", data, "--out", tmp_path / "out", "--outside", streets)
    assert command(*given)[0] == command(*given, "--set", "train.device=cpu")[0] == 0
    shutil.copy(data / source, data / target)
    assert message in command(*given)[2]


def test_outside_routes_take_the_datas_places_and_keep_out_of_its_dev_area(streets, tmp_path):
    data = shutil.copytree(streets, tmp_path / "data", ignore=shutil.ignore_patterns("features"))
    shutil.copy(data / "pois.txt", data / "graph")
    (data / "data/train.json").write_text((data / "data/train.json").read_text().splitlines()[0])
    pipeline = Pipeline(
        data, tmp_path / "out", replace(tiny_scale(), outside_routes=99), outside=streets
    )
    with pipeline.running():
        assert (
            open_checkpoint(pipeline.navigator(System("ga", "map-style"), 0)).card.inputs["kind"]
            == "map"
        )

    def area(file):
        return {panoid for route in read_routes(file) for panoid in route.panoids}

    unseen = area(data / "data/dev.json") - area(data / "data/train.json")
    assert unseen & area(streets / "data/train.json")
    assert not unseen & area(pipeline.outside_routes())


def test_a_wrong_name_or_folder_is_refused_before_any_work(command, streets, tmp_path):
    given = ("--data", streets, "--out", tmp_path)
    assert "Did you mean 'table-" in command("reproduce", "table-9", *given)[2]
    assert "waysay judge" in command("reproduce", "table-6", *given)[2]
    assert "not a folder of features" in command("reproduce", "2", *given, "--features", "no")[2]
    assert "train.json is missing" in command("reproduce", "2", *given, "--outside", tmp_path)[2]
    (tmp_path / "mine.txt").touch()
    assert "holds other files" in command("reproduce", "2", *given)[2]
    with pytest.raises(WaysayError, match="something other than a demo"):
        run_demo(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_directions_stay_text_in_a_table():
    assert plain_text("a | <b>\n*c*") == r"a \| \<b\> \*c\*"


def test_the_demo_runs_offline_and_a_second_run_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    given = {"control": True, "settings": TINY, "scale": tiny_scale()}
    outcome = run_demo(tmp_path, **given)
    assert {ALONE, BASELINE, SHUFFLED, "pre-trained, mtst"} < outcome.scores.keys()
    assert "generated" in outcome.scores[ALONE]["TC"].signature
    assert "crossing a busy street" in outcome.report.read_text(encoding="utf-8")
    before = contents(tmp_path)
    assert run_demo(tmp_path, **given) == outcome
    assert before == contents(tmp_path)
