"""Translating, as users do it, with a model that has learnt the toy captions."""

import io
import json
import math
import os
import pty
import shutil
import subprocess
import sys
import unicodedata
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from toys import small, write_captions

import waysay
from waysay import WaysayError
from waysay.data.lines import read_lines
from waysay.data.parallel import read_parallel
from waysay.data.pictures import open_pictures
from waysay.features import StoreHeader, write_store
from waysay.recipes import as_overrides
from waysay.text.moses_words import MosesWords
from waysay.text.sentences import split_prose
from waysay.text.subwords import Subwords
from waysay.vision.extraction import extract_features

QUICK = small("translator", batch_size=30, epochs=12, evaluate_every=12, learning_rate=0.01)
QUICK |= {"model.dropout": 0}
ENGLISH, GERMAN = "A green bear sits outside.", "Ein grüner Bär sitzt draußen."


@pytest.fixture(scope="module")
def run(captions, tmp_path_factory):
    folder = tmp_path_factory.mktemp("translator")
    waysay.train("translator", captions, folder, overrides=QUICK)
    return folder


@pytest.fixture(scope="module")
def translator(run):
    return waysay.load(run, "cpu")


def test_it_learns_to_write_raw_cased_text(translator, captions):
    assert translator.translate(read_lines(captions / "val.en")) == read_lines(captions / "val.de")


def test_file_stdin_and_python_agree_and_blank_lines_stay(
    run, translator, command, tmp_path, monkeypatch
):
    lines = [ENGLISH, "", "A red dog eats " * 15]
    (tmp_path / "in.en").write_text("\n".join(lines) + "\n")
    by_python = translator.translate(lines)
    assert by_python[:2] == [GERMAN, ""]
    assert translator.translate([ENGLISH]) == [GERMAN]
    assert command("translate", run, tmp_path / "in.en")[1] == "\n".join(by_python) + "\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\r\n".join(lines).encode())))
    assert command("translate", run)[1] == "\n".join(by_python) + "\n"


def test_a_terminal_is_answered_line_by_line(run):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "waysay", "translate", run]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, text=True) as process:
        os.write(ours, f"{ENGLISH}\n".encode())
        assert process.stdout.readline() == f"{GERMAN}\n"
        os.write(ours, b"\x04")
    assert process.returncode == 0


def test_a_stream_is_read_only_as_far_as_it_is_needed(translator):
    lines = iter([ENGLISH] * 100)
    assert next(translator.stream(lines, lines_at_once=10))[0].text == GERMAN
    assert len(list(lines)) == 90


@pytest.mark.parametrize(
    "text",
    [
        "A green bear \U0001f43b sits outside.",
        "A gréen bear sits outside.",
        unicodedata.normalize("NFD", "A gréen bear sits outside."),
        "A \u201cgreen\u201d bear sits outside.",
        "A GREEN BEAR SITS OUTSIDE.",
        " A\tgreen\u00a0bear sits\u2028outside. ",
    ],
)
def test_unseen_characters_leave_no_marker(translator, text):
    assert translator.translate([text]) == [GERMAN]


def test_long_input_is_never_cut(translator):
    paragraph, endless = f"{ENGLISH} " * 40, "A red dog eats, " * 300
    short, whole, long, emoji = translator.translate([ENGLISH, paragraph, endless, "\U0001f43b"])
    assert (short, whole, emoji) == (GERMAN, " ".join([GERMAN] * 40), "\U0001f43b")
    assert "".join(translator._parts(endless)) == endless.strip()
    assert long.count("Hund") >= len(list(translator._parts(endless))) > 100


def test_prose_is_split_only_between_sentences():
    text = 'Mr. Lee holds a U.S. Army flag. "Look!" He waves. at 3 p.m. today'
    assert split_prose(text) == [
        "Mr. Lee holds a U.S. Army flag.",
        '"Look!"',
        "He waves. at 3 p.m. today",
    ]


def test_n_best_scores_agree_with_scoring(run, translator, command, tmp_path):
    (tmp_path / "in.en").write_text(ENGLISH)
    found = json.loads(command("translate", run, tmp_path / "in.en", "--n-best", 3)[1])
    assert len({each["text"] for each in found}) == 3
    assert [each["score"] for each in found] == sorted((e["score"] for e in found), reverse=True)
    (tmp_path / "in.de").write_text(found[0]["text"])
    total = float(command("translate", run, tmp_path / "in.en", "--score", tmp_path / "in.de")[1])
    (tokens,) = translator.codec.encode_targets([GERMAN])
    assert total / (len(tokens) + 1) ** 1.5 == pytest.approx(found[0]["score"], abs=1e-3)
    assert translator.score([ENGLISH], ["A green bear"]) == [-math.inf]
    assert translator.score([ENGLISH], [GERMAN + "\u72ac"]) == [-math.inf]


def test_an_ensemble_averages_probabilities(translator, captions, tmp_path):
    waysay.train("translator", captions, tmp_path, overrides=QUICK | {"train.max_steps": 1})
    other = waysay.load(tmp_path, "cpu")
    good, both, bad = (
        each.score([ENGLISH], [GERMAN]) for each in (translator, translator.ensemble(other), other)
    )
    assert good > both > bad
    assert translator.ensemble(other).translate([ENGLISH]) == [GERMAN]


def test_mistakes_are_named(run, translator, command, streets):
    with pytest.raises(WaysayError, match="list of texts"):
        translator.translate(ENGLISH)
    with pytest.raises(WaysayError, match="<= 256"):
        translator.translate([ENGLISH], beam=10**6)
    err = command("follow", run, streets / "data/dev.json", "--graph", streets)[2]
    assert "trained to translate, and cannot follow" in err


def test_ctranslate2_gives_the_same_greedy_output(run, translator, captions, command, tmp_path):
    ctranslate2 = pytest.importorskip("ctranslate2")
    assert command("export", run, "--out", tmp_path)[0] == 0
    tokenizer, lines = (
        translator.codec.tokenizer,
        [*read_lines(captions / "val.en"), "dog A eats red"],
    )
    pieces = [tokenizer.encode(line).tokens for line in lines]
    results = ctranslate2.Translator(str(tmp_path)).translate_batch(pieces, beam_size=1)
    theirs = [tokenizer.decoder.decode(result.hypotheses[0]) for result in results]
    assert theirs == translator.translate(lines, beam=1)


def test_the_picture_is_used_and_some_lines_may_lack_one(tmp_path, caplog):
    data = write_captions(tmp_path / "data", hide_colour=True)
    names, vectors = [], []
    for split in ("train", "val"):
        rows = np.load(data / f"features/{split}-toy.npy")
        listed = [f"{split}{line}.jpg" for line in range(len(rows))]
        (data / f"{split}.images").write_text("\n".join(listed))
        step = 2 if split == "train" else 1
        names, vectors = names + listed[::step], [*vectors, *rows[::step]]
    write_store(
        tmp_path / "store", StoreHeader(encoder="toy"), names, ({"pooled": v} for v in vectors)
    )
    overrides = QUICK | {"train.epochs": 20}
    waysay.train(
        "translator", data, tmp_path / "run", features=tmp_path / "store", overrides=overrides
    )
    assert "150 pictures" in caplog.text
    assert "train1.jpg" in caplog.text

    translator, sources = waysay.load(tmp_path / "run"), read_lines(data / "val.en")
    seen = translator.translate(
        sources, features=tmp_path / "store", image_list=data / "val.images"
    )
    assert seen == read_lines(data / "val.de")
    blind = translator.translate(sources)
    assert blind != seen
    assert [line.split()[2:] for line in blind] == [line.split()[2:] for line in seen]
    with pytest.raises(WaysayError, match=r"'unrecorded'\. The model was trained on 8, from 'toy'"):
        translator.translate(sources, features=data / "features/val-toy.npy")


def test_users_own_features(captions, tmp_path):
    h5py = pytest.importorskip("h5py")
    vectors = np.load(captions / "features/val-toy.npy")
    np.save(tmp_path / "spatial.npy", np.broadcast_to(vectors[:, :, None, None], (40, 8, 3, 3)))
    with h5py.File(tmp_path / "fc7.hdf5", "w") as file:
        file["feats"] = vectors
    for name in ("spatial.npy", "fc7.hdf5"):
        assert (open_pictures(tmp_path / name).of_lines(np.arange(40))[0] == vectors).all()

    features = shutil.copytree(captions / "features", tmp_path / "features")
    np.save(features / "val-toy.npy", vectors[:-1])
    with pytest.raises(WaysayError, match=r"39 rows and .*val\.en has 40 lines"):
        waysay.train("rnn-d", captions, tmp_path / "run", features=features)


def test_lines_stay_paired(tmp_path, caplog):
    (tmp_path / "train.en").write_bytes("a\tb\n\nc\u2028d\re\nlast\n\n\n".encode())
    (tmp_path / "train.de").write_text("eins\nzwei\ndrei\nvier\n")
    text = read_parallel(tmp_path, "train", "en", "de")
    assert list(zip(text.sources, text.targets, strict=True))[1:] == [
        ("", "zwei"),
        ("c\u2028d\re", "drei"),
        ("last", "vier"),
    ]
    (tmp_path / "train.de").write_text("eins\nzwei\n")
    with pytest.raises(WaysayError, match=r"train\.en has 4 lines and .*train\.de has 2"):
        read_parallel(tmp_path, "train", "en", "de")


ALPHABET = "abÄß.,'-<>&1 "
SUBWORDS = Subwords.learn([ALPHABET, "<end> ab ab"], ["ba ba ßÄ"], size=30)


@given(st.text(ALPHABET))
def test_subwords_give_back_the_text(text):
    assert SUBWORDS.decode(SUBWORDS.encode_targets([text])[0]) == " ".join(text.split())


@given(st.text() | st.just("<end> <pad>"))
def test_no_text_becomes_a_marker(text):
    assert min(SUBWORDS.encode_sources([text])[0], default=4) >= 4


def test_the_papers_vocabulary_rule(real_data):
    text = read_parallel(real_data / "multi30k", "train", "en", "de")
    words = MosesWords.learn((text.sources, text.targets), ("en", "de"), (1, 2))
    assert words.source_size - 4 == 10_210
    assert words.tokenizer.get_vocab_size() - words.source_size == pytest.approx(7855, abs=3)


def test_fine_tuning_to_a_language_that_the_vocabulary_cannot_spell_is_refused(tmp_path):
    for split in ("train", "val"):
        (tmp_path / f"{split}.en").write_text("A boy.\n")
        (tmp_path / f"{split}.fr").write_text("Un garçon.\n", encoding="utf-8")
    with pytest.raises(waysay.WaysayError, match="cannot spell 1 of the 1 fr lines"):
        waysay.train(
            "translator", tmp_path, tmp_path / "run", init="en-de", overrides={"data.target": "fr"}
        )


def test_a_new_users_slips_are_explained(command, tmp_path):
    for name in ("train.en", "train.fr"):
        (tmp_path / name).write_text("A dog.\n")
    train = ("train", "translator", "--out", tmp_path / "run", "--data")
    assert "is not a folder" in command(*train, tmp_path / "train.en")[2]
    assert "train.fr" in command(*train, tmp_path)[2]
    assert "Hold some pairs out" in command(*train, tmp_path, "--set", "data.target=fr")[2]
    assert "on standard input" in command("translate", "en-de", "A dog runs.")[2]
    with pytest.raises(waysay.WaysayError, match="dotted keys"):
        waysay.train("translator", tmp_path, tmp_path / "run", overrides={"train": {"epochs": 1}})


def test_reproduce_makes_the_table_and_the_figure(captions, command, tmp_path):
    data = shutil.copytree(captions, tmp_path / "data")
    for name in ("val.en", "val.de", "features/val-toy.npy"):
        shutil.copy(data / name, data / name.replace("val", "test"))
    settings = {"model.size": 32, "model.dropout": 0, "train.epochs": 4, "train.batch_size": 30}
    sets = [f"--set={each}" for each in as_overrides(settings | {"train.learning_rate": 0.02})]
    given = ("reproduce", "translation", "--data", data, "--out", tmp_path / "out", *sets)
    status, report, _ = command(*given, "--features", data / "features")
    rows = [line.split(" | ") for line in report.splitlines() if line.startswith("| rnn-")]
    assert (status, len(rows)) == (0, 6)
    assert float(rows[3][1].split()[0]) > 50
    assert len(ElementTree.parse(tmp_path / "out/figure-3.svg").findall("{*}polyline")) == 3
    _, again, err = command(*given, "--features", data / "features")
    assert (again, err.count("Nothing left to do")) == (report, 6)
    assert "cannot resume" in command(*given, "--scale", "laptop")[2]


def test_the_awareness_check_finds_that_masked_colours_come_from_pictures(
    captions, command, tmp_path
):
    data = shutil.copytree(captions, tmp_path / "data")
    for name in ("val.en", "val.de", "features/val-toy.npy"):
        shutil.copy(data / name, data / name.replace("val", "test"))
    overrides = small(
        "translator-fast", epochs=12, batch_size=30, evaluate_every=12, learning_rate=0.02
    )
    sets = [f"--set={each}" for each in as_overrides(overrides)]
    given = ("--data", data, "--features", data / "features", "--out", tmp_path / "out", *sets)
    status, report, err = command("reproduce", "awareness", *given)
    assert status == 0, err
    assert (tmp_path / "out/masked/train.en").read_text().startswith("A _ _ ")
    written = [
        (tmp_path / f"out/awareness-{n}-pictures.de").read_text() for n in ("true", "shuffled")
    ]
    wanted = [line.split()[1] for line in (data / "test.de").read_text().splitlines()]
    true, shuffled = (
        sum(colour in line for colour, line in zip(wanted, text.splitlines(), strict=True))
        for text in written
    )
    assert (true, shuffled < 20) == (40, True)
    assert "p against shuffled" in report


@pytest.mark.pretrained
def test_a_photograph_gives_the_features_that_its_store_has(captions, tmp_path):
    data = shutil.copytree(captions, tmp_path / "data")
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (300, 200), "red").save(photo := tmp_path / "photos/red.jpg")
    extract_features(tmp_path / "photos", tmp_path / "store", encoder="dinov2-small")
    for split, count in (("train", 300), ("val", 40)):
        (data / f"{split}.images").write_text("red.jpg\n" * count)
    overrides = QUICK | {"train.max_steps": 1}
    waysay.train(
        "translator", data, tmp_path / "run", features=tmp_path / "store", overrides=overrides
    )
    translator, lines = waysay.load(tmp_path / "run"), read_lines(data / "val.en")
    stored = translator.pictures(features=tmp_path / "store", text_file=data / "val.en")
    by_photo, by_store, blind = (
        translator.score(lines, [GERMAN] * 40, pictures)
        for pictures in (translator.pictures(image=photo), stored, None)
    )
    assert by_photo == pytest.approx(by_store, abs=1e-3)
    assert by_photo != pytest.approx(blind, abs=1e-3)


def test_the_shipped_model_opens_and_translates_a_caption():
    lines = ["Two dogs play in the snow.", "A WOMAN IN A RED COAT WAITS FOR THE BUS."]
    assert waysay.load("en-de").translate(lines) == [
        "Zwei Hunde spielen im Schnee.",
        "Eine Frau in einem roten Mantel wartet auf den Bus.",
    ]
