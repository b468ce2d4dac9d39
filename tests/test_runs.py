"""Resuming, overwriting, fine-tuning and bad settings."""

import errno
import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toys import small, write_captions, write_json_lines

import waysay
from waysay import WaysayError
from waysay.api import describe
from waysay.checkpoint import open_checkpoint, read_tensors, save_checkpoint, write_tensors
from waysay.jobs.follow.task import FollowTask
from waysay.jobs.registry import JOBS
from waysay.jobs.translate.decoding import Encoded
from waysay.recipes import BUILT_IN, as_overrides, load_recipe
from waysay.training import loop
from waysay.training.loop import Trainer
from waysay.training.run import Run

EVERY_MODEL = ["rconcat", "ga", "vln-transformer", "vln-transformer-finetuned"]
EVERY_MODEL += ["follower", "mtst", "writer", "translator-consistent", "rnn-c", "rnn-baseline"]


class Killed(BaseException):
    pass


@pytest.fixture
def train(streets, captions, bert):
    def run(recipe, out, extra=None, **options):
        settings = {key: options.pop(key) for key in list(options) if key not in ("init", "resume")}
        if load_recipe(recipe).architecture not in JOBS["translate"].architectures:
            data, options["features"] = streets, streets / "features"
        else:
            data, settings["batch_size"] = captions, 110
        overrides = small(recipe, bert, **settings) | (extra or {})
        return waysay.train(recipe, data, out, overrides=overrides, **options)

    return run


def weights(folder):
    return open_checkpoint(folder).weights()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.suffix == ".safetensors"}


def untimed(progress):
    return [entry | {"seconds": 0} for entry in progress.history]


def test_every_architecture_is_covered_and_every_recipe_loads():
    architectures = {name for job in JOBS.values() for name in job.architectures}
    assert {load_recipe(name).architecture for name in EVERY_MODEL} == architectures
    assert {load_recipe(name).architecture for name in BUILT_IN} == architectures


@pytest.mark.parametrize("recipe", EVERY_MODEL)
def test_a_killed_and_resumed_run_equals_an_unbroken_one(recipe, train, tmp_path, monkeypatch):
    settings = {"epochs": 3, "save_minutes": 0, "decay": "linear", "patience": 5}
    unbroken = train(recipe, tmp_path / "unbroken", **settings)
    real_step = Trainer.step

    def dying_step(self, rows, step, done):
        if step == 4:
            raise Killed
        return real_step(self, rows, step, done)

    with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        patch.setattr(Trainer, "step", dying_step)
        train(recipe, tmp_path / "resumed", **settings)
    assert Run(tmp_path / "resumed").saved_progress().step == 4
    resumed = train(recipe, tmp_path / "resumed", resume=True, **settings)

    assert untimed(resumed) == untimed(unbroken)
    assert resumed.evaluations_since_best == unbroken.evaluations_since_best
    for name in ("best", "last"):
        ours, theirs = (weights(tmp_path / run / name) for run in ("resumed", "unbroken"))
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@pytest.mark.parametrize("places", [None, "pois.txt"])
@pytest.mark.parametrize("recipe", ["rconcat", "follower", "speaker", "mtst", "writer"])
def test_every_weight_has_a_gradient_without_panoramas(recipe, places, streets, tmp_path):
    """The penalty needs one for each weight, as several processes do."""
    overrides, landmarks = small(recipe, max_steps=2, l2=1e-4), places and streets / places
    assert (
        waysay.train(recipe, streets, tmp_path, landmarks=landmarks, overrides=overrides).step == 2
    )


def test_two_steps_and_two_more_equal_four(train, streets, tmp_path):
    train("rconcat", tmp_path / "four", max_steps=4)
    train("rconcat", tmp_path / "split", max_steps=2)
    # The first run's overrides come back without being repeated.
    options = {"features": streets / "features", "overrides": ["train.max_steps=4"]}
    waysay.train("rconcat", streets, tmp_path / "split", resume=True, **options)
    ours, theirs = (weights(tmp_path / run / "last") for run in ("split", "four"))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def arguments(recipe, data, out, overrides):
    sets = [part for each in as_overrides(overrides) for part in ("--set", each)]
    return ["-m", "waysay", "train", recipe, "--data", str(data), "--out", str(out), *sets]


def test_a_real_kill_leaves_a_run_that_resumes(streets, tmp_path):
    overrides = small("ga", epochs=30, save_minutes=0, patience=None, evaluate_every=10)
    process = subprocess.Popen(
        [sys.executable, *arguments("ga", streets, tmp_path / "a", overrides)]
    )
    while not (tmp_path / "a/resume.safetensors").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    for run in ("a", "b"):
        waysay.train("ga", streets, tmp_path / run, overrides=overrides, resume=True)
    torch.testing.assert_close(weights(tmp_path / "a/last"), weights(tmp_path / "b/last"))


def test_two_processes_equal_one(streets, tmp_path):
    # Eleven routes in fives leave a last batch that only one process has a share of.
    overrides = small("rconcat", epochs=2, batch_size=5)
    one = waysay.train("rconcat", streets, tmp_path / "one", overrides=overrides)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*launch, *arguments("rconcat", streets, tmp_path / "two", overrides)]
    loopback = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    subprocess.run(command, check=True, env=os.environ | loopback)
    torch.testing.assert_close(weights(tmp_path / "two/last"), weights(tmp_path / "one/last"))
    assert Run(tmp_path / "two").saved_progress().history[-1]["dev"] == one.history[-1]["dev"]


def test_a_run_resumes_after_its_model_has_gained_a_setting(train, tmp_path):
    train("translator", tmp_path, max_steps=1)
    tensors, note = read_tensors(file := tmp_path / "resume.safetensors")
    saved = json.loads(note)
    del saved["recipe"]["model"]["length_power"]
    write_tensors(file, tensors, json.dumps(saved))
    assert train("translator", tmp_path, max_steps=2, resume=True).step == 2


def test_nothing_left_to_do_says_how_to_go_on(train, tmp_path, caplog):
    train("ga", tmp_path, max_steps=2)
    before = contents(tmp_path)
    with caplog.at_level(logging.INFO):
        train("ga", tmp_path, max_steps=2, resume=True)
    assert "Nothing left to do" in caplog.text
    assert "--set train.max_steps=N" in caplog.text
    assert contents(tmp_path) == before


def test_patience_ends_a_run_and_tensorboard_has_its_curves(train, tmp_path):
    progress = train("ga", tmp_path, learning_rate=1e-12, patience=2)
    assert [entry["best"] for entry in progress.history] == [True, False, False]
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("dev/TC")] == [3, 6, 9]
    assert len((tmp_path / "log.jsonl").read_text().splitlines()) == 3


def test_a_run_is_never_overwritten(train, tmp_path):
    train("ga", tmp_path / "run", max_steps=1)
    before = contents(tmp_path)
    with pytest.raises(WaysayError, match="already holds a run"):
        train("ga", tmp_path / "run", max_steps=1)
    with pytest.raises(WaysayError, match="already holds other files"):
        train("ga", tmp_path, max_steps=1)
    with pytest.raises(WaysayError, match=r"train.learning_rate = 0.00025, and cannot resume"):
        train("ga", tmp_path / "run", max_steps=2, learning_rate=0.01, resume=True)
    with (
        Run(tmp_path / "run").claimed(Run(tmp_path / "run").saved_progress()),
        pytest.raises(WaysayError, match="Another command"),
    ):
        train("ga", tmp_path / "run", max_steps=2, resume=True)
    assert contents(tmp_path) == before


def test_a_run_does_not_resume_on_other_data(train, streets, tmp_path):
    train("ga", tmp_path, max_steps=1)
    progress = Run(tmp_path).saved_progress()
    data = shutil.copytree(streets, tmp_path / "other")
    shutil.copy(data / "data/dev.json", data / "data/train.json")
    with pytest.raises(WaysayError, match="trained on other data"):
        waysay.train("ga", data, tmp_path, features=data / "features", resume=True)
    assert Run(tmp_path).saved_progress() == progress


def test_output_may_not_name_an_input(streets, command):
    for target in (streets / "data/dev.json", streets / "graph/nodes.txt"):
        before = target.read_bytes()
        status, _, err = command(
            "follow", "random", streets / "data/dev.json", "--graph", streets, "-o", target
        )
        assert (status, target.read_bytes()) == (1, before)
        assert "is an input of this command" in err


@pytest.mark.parametrize("job", ["write", "translate"])
def test_other_jobs_do_not_write_over_their_input(job, streets, tmp_path, command):
    file = shutil.copy(streets / "data/dev.json", tmp_path / "given")
    given = ("writer", file, "--graph", streets) if job == "write" else ("en-de", file)
    assert "is an input of this command" in command(job, *given, "-o", file)[2]
    assert file.read_bytes() == (streets / "data/dev.json").read_bytes()


def test_a_pair_with_a_blank_side_takes_its_picture_with_it(tmp_path, monkeypatch, caplog):
    data, seen, real = write_captions(tmp_path / "data", train=4, dev=2), [], Encoded.paired
    (data / "train.en").write_text("a\na a\na a a\na a a a\n")
    (data / "train.de").write_text("b\n\nb b b\nb b b b\n")
    np.save(data / "features/train-toy.npy", np.arange(1.0, 5)[:, None].repeat(8, axis=1))

    def noting(self, targets, rows):
        seen.append([(len(self.tokens[r]), len(targets[r]), self.pictures[0][r, 0]) for r in rows])
        return real(self, targets, rows)

    monkeypatch.setattr(Encoded, "paired", noting)
    overrides = small("rnn-d", max_steps=1)
    waysay.train("rnn-d", data, tmp_path / "run", features=data / "features", overrides=overrides)
    assert sorted(seen[0]) == [(1, 1, 1), (3, 3, 3), (4, 4, 4)]
    assert "1 pairs have an empty side and are left out, at lines 2" in caplog.text


def test_a_full_disk_leaves_the_earlier_checkpoint(train, tmp_path, monkeypatch):
    train("ga", tmp_path, max_steps=1)
    before = contents(tmp_path)

    def fill_disk(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(safetensors.torch, "save_file", fill_disk)
    with pytest.raises(OSError, match="No space"):
        train("ga", tmp_path, max_steps=2, resume=True)
    assert contents(tmp_path) == before
    assert not list(tmp_path.rglob("*.partial"))


def test_a_loss_that_turns_nan_stops_before_any_save(train, tmp_path, monkeypatch):
    train("ga", tmp_path, max_steps=1)
    before, real_loss = contents(tmp_path), FollowTask.loss
    monkeypatch.setattr(FollowTask, "loss", lambda *given: real_loss(*given) * torch.nan)
    with pytest.raises(WaysayError, match=r"NaN\) at step 2"):
        train("ga", tmp_path, max_steps=3, save_minutes=0, resume=True)
    assert contents(tmp_path) == before


def test_init_takes_weights_only_and_embeddings_stay_with_their_words(train, streets, tmp_path):
    train("rconcat", tmp_path / "first", max_steps=3)
    route = {"id": 1, "route_panoids": ["3_1", "3_2"], "navigation_text": "zebra zebra left"}
    other = {"data.train": write_json_lines(tmp_path / "other.json", [route])}
    progress = train(
        "rconcat",
        tmp_path / "second",
        other,
        init=tmp_path / "first",
        max_steps=1,
        learning_rate=1e-9,
    )
    assert [(entry["step"], entry["best"]) for entry in progress.history] == [(1, True)]
    first, second = (waysay.load(tmp_path / run).model.reader for run in ("first", "second"))
    assert second.tokenizer.get_vocab().keys() - first.tokenizer.get_vocab().keys() == {"zebra"}
    for word, number in first.tokenizer.get_vocab().items():
        row = second.words.weight[second.tokenizer.token_to_id(word)]
        torch.testing.assert_close(row, first.words.weight[number])


def test_init_from_a_better_run_starts_its_own_best_and_patience(train, tmp_path, monkeypatch):
    scores = iter([90, 80, 10, 20, 15, 15])
    monkeypatch.setattr(Trainer, "evaluate", lambda self: {"TC": next(scores)})
    assert train("ga", tmp_path / "first", epochs=2).best == 90
    progress = train("ga", tmp_path / "second", init=tmp_path / "first", patience=2)
    assert [entry["best"] for entry in progress.history] == [True, True, False, False]
    assert (progress.best, progress.step) == (20, 12)


def test_a_translator_tuned_on_other_words_keeps_its_embeddings(train, tmp_path):
    train("translator", tmp_path / "first", max_steps=1)
    data = write_captions(tmp_path / "data", train=4, dev=2)
    (data / "train.en").write_text("Two zebras graze.\n" * 4)
    overrides = small("translator", max_steps=1, learning_rate=1e-9)
    waysay.train(
        "translator", data, tmp_path / "next", init=tmp_path / "first", overrides=overrides
    )
    first, second = (open_checkpoint(tmp_path / run) for run in ("first", "next"))
    assert second.tokenizer.get_vocab() == first.tokenizer.get_vocab()
    torch.testing.assert_close(second.weights(), first.weights())


def test_init_from_a_model_that_does_not_fit_is_refused(train, streets, tmp_path):
    train("ga", tmp_path / "ga", max_steps=1)
    with pytest.raises(WaysayError, match="is a ga, not a rconcat"):
        train("rconcat", tmp_path / "b", init=tmp_path / "ga")
    with pytest.raises(WaysayError, match="do not fit"):
        train("ga", tmp_path / "b", {"model.hidden_size": 8}, init=tmp_path / "ga")
    with pytest.raises(WaysayError, match="trained on panoramas"):
        waysay.train("ga", streets, tmp_path / "b", init=tmp_path / "ga")


def test_bert_is_frozen_or_trained_at_its_own_rate(train, bert, tmp_path):
    name = "encoder.layer.0.output.dense.weight"
    original = safetensors.torch.load_file(bert / "model.safetensors")[name]
    for recipe, rate in (("vln-transformer", 0), ("vln-transformer-finetuned", 1e-5)):
        train(recipe, tmp_path / recipe, max_steps=1)
        # Adam's first step moves a weight by its learning rate.
        moved = (weights(tmp_path / recipe)[f"reader.bert.{name}"] - original).abs().max()
        assert moved == pytest.approx(rate, rel=0.02)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            "train.learning_rte=0.1",
            "'train.learning_rte' is not a setting. Did you mean 'train.learning_rate'",
        ),
        ("model.hiden_size=4", "Did you mean 'model.hidden_size'"),
        ("model.hidden_size=1000000000", "less than or equal to 16384"),
        ("trian.epochs=4", "Did you mean 'train'"),
        ("train.learning_rate=5", "'train.learning_rate' is 5"),
        ("train.learning_rate=nan", "'train.learning_rate' is nan"),
        ("train.select=tc", "'train.select' is 'tc'"),
        ("train.rates.nothing=0.001", "no trained weight's name begins with 'nothing'"),
        ("architecture=gaa", "Did you mean 'ga'"),
        ("train.epochs", "expected KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named_before_anything_is_written(
    streets, tmp_path, command, override, message
):
    status, _, err = command(
        "train", "ga", "--data", streets, "--out", tmp_path / "r", "--set", override
    )
    assert (status, (tmp_path / "r").exists()) == (1, False)
    assert message in err


def test_a_damaged_record_of_progress_is_named(streets, tmp_path):
    safetensors.torch.save_file({}, tmp_path / "resume.safetensors", {"note": "{"})
    with pytest.raises(WaysayError, match=r"resume\.safetensors is damaged"):
        waysay.train("ga", streets, tmp_path, resume=True)


def test_a_recipe_file_builds_on_another(tmp_path):
    (tmp_path / "mine.toml").write_bytes(b'\xef\xbb\xbfbase = "ga"\r\n[train]\r\nepochs = 3\r\n')
    assert load_recipe(tmp_path / "mine.toml") == load_recipe("ga", ["train.epochs=3"])


@pytest.mark.parametrize("file", ["checkpoint.json", "tokenizer.json", "weights.safetensors"])
def test_a_damaged_checkpoint_is_named(train, tmp_path, file):
    train("ga", tmp_path, max_steps=1)
    path = tmp_path / "best" / file
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(WaysayError, match="damaged"):
        waysay.load(tmp_path)


def test_a_checkpoint_from_a_later_release_is_refused(train, tmp_path):
    train("ga", tmp_path, max_steps=1)
    (tmp_path / "best/checkpoint.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(WaysayError, match="newer waysay"):
        waysay.load(tmp_path)


@pytest.mark.parametrize("recipe", EVERY_MODEL)
def test_mixed_precision_trains_like_float32(recipe, train, tmp_path, monkeypatch):
    if not loop.has_native_bfloat16(torch.device("cpu")):
        # Emulated, by PyTorch's own kernels: oneDNN has no LSTM for it on such a CPU.
        monkeypatch.setattr(loop, "has_native_bfloat16", lambda device: True)
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    full, mixed = (
        train(recipe, tmp_path / precision, max_steps=2, precision=precision).history[0]["loss"]
        for precision in ("float32", "bfloat16")
    )
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.05)


@pytest.mark.cuda
@pytest.mark.parametrize("recipe", EVERY_MODEL)
def test_training_on_a_gpu(recipe, streets, captions, bert, tmp_path):
    # In a process of its own, since Accelerate keeps to one device for the life of a process.
    data = (
        streets
        if load_recipe(recipe).architecture not in JOBS["translate"].architectures
        else captions
    )
    overrides = small(recipe, bert, epochs=3, device="cuda", precision="auto", learning_rate=0.003)
    subprocess.run([sys.executable, *arguments(recipe, data, tmp_path, overrides)], check=True)
    history = Run(tmp_path).saved_progress().history
    assert history[-1]["loss"] < history[0]["loss"]


def test_a_pause_between_evaluations_changes_neither_best_nor_patience(
    train, tmp_path, monkeypatch
):
    def scripted(self, rows, step, done):
        score[0] = {2: 50, 3: 10, 4: 60}.get(step + 1, 0)
        return real_step(self, rows, step, done)

    score, real_step = [0], Trainer.step
    monkeypatch.setattr(Trainer, "step", scripted)
    monkeypatch.setattr(Trainer, "evaluate", lambda self: {"TC": score[0]})
    unbroken = train("ga", tmp_path / "unbroken", patience=2)
    for pause in (2, 4):
        train("ga", tmp_path / "paused", patience=2, max_steps=pause, resume=True)
        torch.testing.assert_close(*(weights(tmp_path / "paused" / n) for n in ("best", "last")))
    resumed = train("ga", tmp_path / "paused", patience=2, max_steps=None, resume=True)
    assert untimed(resumed) == untimed(unbroken)
    torch.testing.assert_close(*(weights(tmp_path / run) for run in ("paused", "unbroken")))


def test_a_kill_during_the_first_save_leaves_a_folder_that_can_be_used(
    train, tmp_path, monkeypatch
):
    def die_after_saving(*given):
        save_checkpoint(*given)
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr("waysay.training.run.save_checkpoint", die_after_saving)
        with pytest.raises(Killed):
            train("ga", tmp_path, max_steps=1)
    assert train("ga", tmp_path, max_steps=1, resume=True).step == 1
    (tmp_path / "resume.safetensors").unlink()
    with pytest.raises(WaysayError, match="cannot go on"):
        train("ga", tmp_path, max_steps=2, resume=True)
    assert describe(tmp_path)["best"]["step"] == 1


def test_a_later_setting_wins_and_none_restores_the_default():
    assert load_recipe("translator", ["train.batch_size=2"]).train.batch_tokens is None
    cleared = load_recipe("town", ["train.decay=none", "train.rates.reader=none"]).train
    assert (cleared.decay, "reader" in cleared.rates) == ("none", False)


def test_output_goes_through_a_pipe_and_may_sit_beside_the_model(train, streets, tmp_path, command):
    train("ga", tmp_path, max_steps=1)
    follow = ("follow", tmp_path, streets / "data/dev.json", "--graph", streets)
    follow += ("--features", streets / "features", "--max-actions", 3, "-o")
    assert [command(*follow, tmp_path / "dev.jsonl")[0] for _ in range(2)] == [0, 0]
    assert "is an input" in command(*follow, tmp_path / "best/weights.safetensors")[2]
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    command(*follow, tmp_path / "pipe")
    assert os.read(reader, 2**16) == (tmp_path / "dev.jsonl").read_bytes()
    os.close(reader)
