"""Checkpoints and stores of every format version still open, and give what they gave when saved.

Each sample is a tiny model trained on the toy data, with its outputs then in `expected.json`.
Never remake one: add another for a new format. Only a change to decoding may change its outputs.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from toys import PLACES, grid

import waysay
from waysay import Route
from waysay.checkpoint import open_checkpoint
from waysay.features import Store
from waysay.jobs.registry import JOBS
from waysay.streets.city import City

SAMPLES = Path(__file__).parent / "samples"
CHECKPOINTS = sorted((SAMPLES / "checkpoints").iterdir())
ROUTE = Route(0, ("3_1", "3_2", "3_3", "4_3"), "Head north. Turn right at the 1st cross street.")


def outputs(folder):
    model, city = waysay.load(folder, "cpu"), City(grid(), PLACES)
    if hasattr(model, "follow"):
        return [model.follow([ROUTE], city, max_actions=12)[0].actions]
    if hasattr(model, "write"):
        return [model.write([ROUTE], city)[0].text]
    return model.score(["A red dog runs."], ["Ein roter Hund rennt."])


def test_every_architecture_has_a_sample():
    sampled = {open_checkpoint(folder).card.architecture for folder in CHECKPOINTS}
    assert sampled == {name for job in JOBS.values() for name in job.architectures}


@pytest.mark.parametrize("folder", CHECKPOINTS, ids=lambda folder: folder.name)
def test_a_checkpoint(folder):
    expected = json.loads((folder / "expected.json").read_text())
    assert outputs(folder) == pytest.approx(expected, abs=1e-3)


def test_a_store():
    store = Store(SAMPLES / "store-1")
    assert (store.header.encoder, list(store.rows)) == ("counting", ["a.jpg", "b.jpg"])
    np.testing.assert_array_equal(store.array("pooled"), np.arange(8).reshape(2, 4))
