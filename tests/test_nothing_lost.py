"""Kills at random moments and full disks: what is there opens, and the work ends as if unbroken."""

import random
import sys
import time
from functools import partial

import numpy as np
import pytest
from PIL import Image
from processes_apart import cap_file_size, finish, start
from toys import small, use_tiny_laptop_scale

from waysay.checkpoint import open_checkpoint
from waysay.features import Store
from waysay.files import locked
from waysay.recipes import as_overrides
from waysay.training.run import Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and sets resource limits")
KILLS = {"train": 18, "features": 16, "reproduce": 16}
KEPT = ("*/weights.safetensors", "*.npy", "ids.txt", "routes/*", "walks/*", "*.md")


@pytest.fixture(scope="module")
def commands(streets, tmp_path_factory):
    pictures, chance = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    for number in range(24):
        pixels = chance.integers(256, size=(32, 64, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(pictures / f"{number}.png")
    settings = as_overrides(small("ga", epochs=8, save_minutes=1e-6))
    return {
        "train": ("train", "ga", "--data", streets, "--resume", *(f"--set={s}" for s in settings)),
        "features": ("features", pictures, "--encoder", "colours"),
        "reproduce": (
            "reproduce",
            "pipeline",
            "--data",
            streets,
            "--navigator=ga",
            "--scale=laptop",
        ),
    }


@pytest.fixture(scope="module", params=KILLS)
def unbroken(request, commands, tmp_path_factory):
    """A command's name and arguments, and how long it takes and what it makes if left alone."""
    folder, arguments = tmp_path_factory.mktemp("unbroken"), commands[request.param]
    finish(["--help"], folder / "messages")
    began = time.perf_counter()
    given = [*arguments, "--out", folder / "out"]
    status, said = finish(given, folder / "messages", use_tiny_laptop_scale)
    assert status == 0, said
    return request.param, arguments, time.perf_counter() - began, results(folder / "out")


def results(out):
    files = (file for pattern in KEPT for file in out.rglob(pattern))
    return {name: file.read_bytes() for file in files if is_shown(name := file.relative_to(out))}


def is_shown(path):
    return not any(part.startswith(".") for part in path.parts)


def assert_whole(out, finished):
    """Checkpoints open. Every other result is either absent or final."""
    for name, contents in results(out).items():
        if name.suffix == ".safetensors":
            assert open_checkpoint(out / name.parent).weights()
            Run((out / name).parents[1]).saved_progress()
        else:
            assert contents == finished[name], name
    if (out / "store.json").exists():
        assert len(Store(out).array("maps")) == 24


def test_kills_at_random_moments(unbroken, tmp_path):
    name, arguments, seconds, finished = unbroken
    chance, kills, attempt = random.Random(0), 0, 0
    while kills < KILLS[name]:
        out, attempt, status = tmp_path / f"out-{attempt}", attempt + 1, None
        while status != 0 and not (out / "store.json").exists():
            process = start([*arguments, "--out", out], tmp_path / "said", use_tiny_laptop_scale)
            process.join(chance.uniform(0, 0.6 * seconds) if kills < KILLS[name] else None)
            process.kill()
            process.join()
            status, kills = process.exitcode, kills + (process.exitcode == -9)
            assert status in (0, -9), (tmp_path / "said").read_text()
            assert_whole(out, finished)
        assert results(out) == finished


def test_a_full_disk(unbroken, tmp_path):
    _, arguments, _, finished = unbroken
    given = [*arguments, "--out", out := tmp_path / "out"]
    largest = max(map(len, finished.values()))
    for size in (2000, largest // 2, largest - 1):
        status, said = finish(
            given, tmp_path / "said", use_tiny_laptop_scale, partial(cap_file_size, size)
        )
        assert (status, said.splitlines()[-1][:7]) == (1, "error: "), said
        assert_whole(out, finished)
    assert finish(given, tmp_path / "said", use_tiny_laptop_scale)[0] == 0
    assert results(out) == finished


def test_two_commands_cannot_share_a_folder(unbroken, tmp_path):
    name, arguments, _, _ = unbroken
    with locked(tmp_path / ("out.unfinished-features/lock" if name == "features" else "out")):
        status, said = finish([*arguments, "--out", tmp_path / "out"], tmp_path / "said")
    assert status == 1
    assert "Another command is working in" in said
