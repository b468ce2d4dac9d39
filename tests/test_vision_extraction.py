import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import toys
from PIL import Image
from streetlearn_database import Pano, write_database

from waysay import api
from waysay.errors import WaysayError
from waysay.features import Panoramas, Store, write_store
from waysay.town import TINY, encoder, make_town
from waysay.vision.encoders import ENCODERS, PanoramaColours
from waysay.vision.extraction import extract_features
from waysay.vision.photographs import PhotographEncoder
from waysay.vision.pictures import Picture
from waysay.vision.workers import encode_pictures


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated") / "town"
    make_town(folder, settings=TINY)
    return folder


@pytest.fixture
def panoramas(town, tmp_path):
    return shutil.copytree(town / "panoramas", tmp_path / "panoramas")


@pytest.fixture
def encoded(monkeypatch):
    """Grows by one for each picture that the town's encoder is given."""
    calls, original = [], encoder.encode_colours
    monkeypatch.setattr(encoder, "encode_colours", lambda p: calls.append(1) or original(p))
    return calls


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_towns_features_are_those_of_its_jpegs(town, tmp_path, command):
    command("features", town / "panoramas", "--out", tmp_path / "store", "--encoder", "colours")
    assert contents(tmp_path / "store") == contents(town / "features")
    assert [path.name for path in tmp_path.iterdir()] == ["store"]


def test_a_killed_run_leaves_no_store_and_resumes(town, tmp_path, encoded):
    script = """
import itertools, os, sys
from waysay.vision.extraction import extract_features
calls, rename = itertools.count(), os.replace
os.replace = lambda *paths: rename(*paths) if next(calls) < 10 else os._exit(9)
extract_features(*sys.argv[1:], encoder="colours")
"""
    out = tmp_path / "store"
    assert subprocess.run([sys.executable, "-c", script, town / "panoramas", out]).returncode == 9
    (unfinished,) = tmp_path.iterdir()
    for folder in (out, unfinished):
        with pytest.raises(WaysayError):
            Panoramas(folder)

    extract_features(town / "panoramas", out, encoder="colours")
    assert len(encoded) == len(Store(out).rows) - 10
    assert contents(out) == contents(town / "features")
    assert list(tmp_path.iterdir()) == [out]


def test_after_a_bad_picture_is_removed_only_new_and_changed_ones_are_encoded(
    town, panoramas, tmp_path, encoded
):
    files = sorted(panoramas.iterdir())
    files[20].write_bytes(files[20].read_bytes()[:3000])
    with pytest.raises(WaysayError, match=f"{files[20].name} is not a whole picture"):
        extract_features(panoramas, tmp_path / "store", encoder="colours")
    files[20].unlink()
    shutil.copyfile(files[1], files[0])
    encoded.clear()

    extract_features(panoramas, tmp_path / "store", encoder="colours")
    assert len(encoded) == 1 + len(files[21:])
    store, original = Panoramas(tmp_path / "store"), Panoramas(town / "features")
    assert files[20].stem not in store.ids
    for ours, theirs in [(0, 1), (19, 19), (21, 21)]:
        assert (store.map_of(files[ours].stem) == original.map_of(files[theirs].stem)).all()


def test_two_processes_make_the_same_store_as_one(town, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    torchrun += ["--local-addr", "127.0.0.1", "--nproc-per-node", "2"]
    arguments = [town / "panoramas", "--out", tmp_path / "store", "--encoder", "colours"]
    subprocess.run([*torchrun, "-m", "waysay", "features", *arguments], check=True, timeout=300)
    assert contents(tmp_path / "store") == contents(town / "features")


def test_pictures_are_read_only_a_few_ahead_however_many_there_are(town):
    pictures = iter([Picture.from_file(next((town / "panoramas").iterdir()))] * 1000)
    next(encode_pictures(PanoramaColours(), pictures, workers=2))
    assert len(list(pictures)) > 990


def test_panoramas_come_straight_from_a_streetlearn_database(town, tmp_path):
    panos = [Pano(path.stem, jpeg=path.read_bytes()) for path in (town / "panoramas").iterdir()]
    database = write_database(tmp_path / "database", panos)
    before = contents(database)
    extract_features(database, tmp_path / "store", encoder="colours")
    assert contents(tmp_path / "store") == contents(town / "features")
    assert contents(database) == before


def test_a_folder_of_text_files_is_described_and_left_alone(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/notes.txt").write_text("hello")
    with pytest.raises(WaysayError, match=r"holds notes.txt. Expected pictures.*CURRENT"):
        extract_features(tmp_path / "folder", tmp_path / "store")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["folder", "notes.txt"]


def test_mistakes_are_named(town, panoramas, tmp_path):
    def refused(message, source=panoramas, out=tmp_path / "store", encoder="colours", **options):
        with pytest.raises(WaysayError, match=message):
            extract_features(source, out, encoder=encoder, **options)

    refused("Did you mean 'resnet18'", encoder="resnet-18")
    refused("already exists", out=town / "features")
    refused("a feature store already", source=town / "features")
    refused("is not a folder", source=panoramas / "town0000.jpg")
    refused("is for .npy files", yaw_convention="centre")
    Image.new("RGB", (64, 32)).save(panoramas / "town0000.png")
    refused("share an id: town0000")
    Image.new("RGB", (60, 40)).save(panoramas / "town0000.png")
    (panoramas / "town0000.jpg").unlink()
    refused("town0000.png is 60 x 40")


def test_photographs_in_subfolders_are_named_by_their_paths(town, panoramas, tmp_path, monkeypatch):
    for name in ("a.jpg", "2023/a.jpg", ".thumbnails/a.jpg"):
        for folder in (tmp_path / "photos", panoramas / "more"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (8, 8)).save(folder / name)
    mean = PhotographEncoder(lambda x: x.mean((2, 3)), torch.device("cpu"), Image.Resampling.BOX)
    monkeypatch.setitem(ENCODERS, "resnet50", lambda device: mean)
    extract_features(tmp_path / "photos", tmp_path / "store")
    assert list(Store(tmp_path / "store").rows) == ["a.jpg", "2023/a.jpg"]
    extract_features(panoramas, tmp_path / "views", encoder="colours")
    assert Store(tmp_path / "views").rows == Store(town / "features").rows


def test_the_help_names_every_encoder(command):
    shown = "".join(command("features", "--help")[1].split())
    assert all(name in shown for name in ENCODERS)


@pytest.mark.pretrained
def test_jpegs_go_through_resnet_to_a_trained_vln_transformer(town, tmp_path, bert):
    # ResNet takes a second or two for each panorama, so the nodes share two of them.
    (tmp_path / "two").mkdir()
    for path in sorted((town / "panoramas").iterdir())[:2]:
        shutil.copy(path, tmp_path / "two")
    extract_features(tmp_path / "two", tmp_path / "two-store")
    two = Store(tmp_path / "two-store")
    assert (two.header.encoder, two.array("pooled").shape) == ("resnet18", (2, 8, 512))
    panoids = list(Store(town / "features").rows)
    rows = ({"maps": two.array("maps")[row % 2]} for row in range(len(panoids)))
    write_store(tmp_path / "store", two.header, panoids, rows)

    overrides = toys.small("vln-transformer", bert, max_steps=2)
    run = tmp_path / "run"
    api.train("vln-transformer", town, run, features=tmp_path / "store", overrides=overrides)
    walks = api.load(run).follow(town / "data/test.json", town, features=tmp_path / "store")
    assert [walk.sight for walk in walks] == ["panoramas"] * TINY.held_out_routes
    with pytest.raises(WaysayError, match=r"encoder 'colours'.*trained on 'resnet18'"):
        api.load(run).follow(town / "data/test.json", town, features=town / "features")


@pytest.mark.pretrained
def test_a_store_of_photographs_is_keyed_by_file_name(tmp_path):
    (tmp_path / "photos").mkdir()
    names = ["A.JPG", "A.png", "b c.jpeg"]
    for name, colour in zip(names, ["red", "blue", "red"], strict=True):
        Image.new("RGB", (90, 70), colour).save(tmp_path / "photos" / name)
    (tmp_path / "photos/._A.JPG").write_bytes(b"a Mac's note on A.JPG")
    extract_features(tmp_path / "photos", tmp_path / "store")

    store = Store(tmp_path / "store")
    assert (store.header.encoder, store.header.yaw_convention) == ("resnet50", None)
    assert list(store.rows) == names
    red, blue, red_again = store.array("pooled")
    assert red.shape == (2048,)
    np.testing.assert_allclose(red, red_again, atol=1e-2)
    assert np.abs(red - blue).max() > 0.1
