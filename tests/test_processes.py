"""Several processes, on loopback, give what one gives."""

import os
import socket
import subprocess
import sys
import time

import psutil
import pytest
import torch
from toys import small

import waysay
from waysay.checkpoint import open_checkpoint
from waysay.recipes import as_overrides
from waysay.training.run import Run

TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--local-addr=127.0.0.1"]
TWO = [*TORCHRUN, "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
LOOPBACK = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
NO_DROPOUT = {
    "follower": {"model.dropout": 0, "model.word_dropout": 0},
    "writer": {"model.dropout": 0},
    "translator": {"model.dropout": 0, "train.batch_size": 133},
}


def launch(launcher, *arguments, **options):
    command = [*launcher, "-m", "waysay", *map(str, arguments)]
    return subprocess.Popen(command, env=LOOPBACK, text=True, **options)


def training(recipe, data, out, overrides):
    return [
        "train",
        recipe,
        "--data",
        data,
        "--out",
        out,
        *(f"--set={o}" for o in as_overrides(overrides)),
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def assert_same_weights(one, other):
    weights = (open_checkpoint(run / "last").weights() for run in (one, other))
    torch.testing.assert_close(*weights, atol=2e-3, rtol=0)


@pytest.mark.parametrize("recipe", ["follower", "writer", "translator"])
def test_two_processes_train_as_one(recipe, streets, captions, tmp_path):
    # Each last batch is short, and the writer's leaves one process with no share at all.
    data = captions if recipe == "translator" else streets
    overrides = small(recipe, epochs=2, batch_size=5) | NO_DROPOUT[recipe]
    one = waysay.train(recipe, data, tmp_path / "one", overrides=overrides)
    assert launch(TWO, *training(recipe, data, tmp_path / "two", overrides)).wait() == 0
    assert_same_weights(tmp_path / "one", tmp_path / "two")
    two = Run(tmp_path / "two").saved_progress()
    assert two.history[-1]["loss"] == pytest.approx(one.history[-1]["loss"], rel=1e-4)
    assert two.history[-1]["dev"] == pytest.approx(one.history[-1]["dev"], rel=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the threads' names from /proc")
def test_each_process_can_load_the_run_and_no_gloo_thread_outlives_it(streets, tmp_path):
    # Such a thread aborts the process, if it happens to free a tensor while Python closes.
    (tmp_path / "job.py").write_text(f"""
import atexit, os, pathlib, waysay
def count():
    names = (each.read_text() for each in pathlib.Path("/proc/self/task").glob("*/comm"))
    os.write(1, b"%d " % any("gloo" in name for name in names))
atexit.register(count)
run = {str(tmp_path / "run")!r}
waysay.train("rconcat", {str(streets)!r}, run, overrides={small("rconcat", epochs=1)!r})
waysay.load(run)
count()
""")
    job = subprocess.run([*TWO, tmp_path / "job.py"], env=LOOPBACK, stdout=subprocess.PIPE)
    assert (job.returncode, sorted(job.stdout.split())) == (0, [b"0", b"0", b"1", b"1"])


def test_a_killed_rank_fails_the_job_and_one_process_finishes_it(streets, tmp_path):
    overrides = small("rconcat", epochs=15, batch_size=5, save_minutes=0, patience=None)
    job = launch(TWO, *training("rconcat", streets, tmp_path / "killed", overrides))
    while not (tmp_path / "killed/log.jsonl").exists():
        assert job.poll() is None
        time.sleep(0.01)
    psutil.Process(job.pid).children()[-1].kill()
    assert job.wait(timeout=120) != 0
    assert Run(tmp_path / "killed").saved_progress().epoch < 15
    for run in ("killed", "whole"):
        waysay.train("rconcat", streets, tmp_path / run, overrides=overrides, resume=True)
    assert_same_weights(tmp_path / "killed", tmp_path / "whole")


def test_two_launcher_nodes_follow_each_route_once_and_in_order(command, streets):
    given = ("follow", "follower", streets / "data/train.json", "--graph", streets)
    nodes = [*TORCHRUN, "--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    jobs = [launch([*nodes, f"--node-rank={n}"], *given, stdout=subprocess.PIPE) for n in (0, 1)]
    assert [job.communicate()[0] for job in jobs] == [command(*given)[1], ""]


def test_two_processes_write_as_one(command, streets, tmp_path):
    given = ("write", "writer", streets / "data/train.json", "--graph", streets, "--restyle")
    assert launch(TWO, *given, "-o", tmp_path / "two.json").wait() == 0
    assert (tmp_path / "two.json").read_text() == command(*given)[1]


def test_two_processes_answer_typed_directions_once(command, streets):
    given = ("follow", "follower", "--graph", streets, "--from", "3_1", "--text", "Turn right.")
    assert launch(TWO, *given, stdout=subprocess.PIPE).communicate()[0] == command(*given)[1] != ""


def test_two_processes_translate_each_line_with_its_own_picture(command, captions, tmp_path):
    features, overrides = captions / "features", small("translator", max_steps=2)
    waysay.train("translator", captions, tmp_path / "run", features=features, overrides=overrides)
    given = ("translate", tmp_path / "run", captions / "val.en", "--features", features)
    given += ("--score", captions / "val.de")
    shared = launch(TWO, *given, stdout=subprocess.PIPE).communicate()[0]
    scores = ([*map(float, output.split())] for output in (shared, command(*given)[1]))
    assert next(scores) == pytest.approx(next(scores), abs=1e-3)
