import gzip
import json
import random
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from waysay.data.lines import read_lines
from waysay.errors import WaysayError
from waysay.metrics.corpus import Corpus
from waysay.metrics.meteor import Tables, installed_folder, meteor, why_unavailable
from waysay.scoring import score_text
from waysay.text.moses import corpus_tokens

pytestmark = pytest.mark.skipif(bool(why_unavailable("en")), reason="needs the meteor extra")

PARAPHRASES = [
    ("a man", "someone"),
    ("close to", "next to"),
    ("in front of", "before"),
    ("near", "next to"),
    ("next to", "by"),
    ("next to", "near"),
]


@pytest.fixture(scope="module")
def small_folder(tmp_path_factory):
    """A Meteor folder whose table of paraphrases loads at once."""
    folder = tmp_path_factory.mktemp("meteor")
    shutil.copy(installed_folder() / "meteor-1.5.jar", folder)
    (folder / "data").mkdir()
    table = "".join(f"0.5\n{phrase}\n{other}\n" for phrase, other in PARAPHRASES)
    for lang in "en", "de", "fr", "es":
        (folder / f"data/paraphrase-{lang}.gz").write_bytes(gzip.compress(table.encode()))
    return folder


def measure(tables, *files):
    return meteor(Corpus.of_tokens([[line.split() for line in file] for file in files]), tables)


def english(precision, recall, chunks, matches):
    mean = precision * recall / (0.85 * precision + 0.15 * recall)
    return 100 * mean * (1 - 0.6 * (chunks / matches) ** 0.2)


@pytest.mark.parametrize(
    ("hypothesis", "reference", "expected"),
    [
        ("dogs chase cats", "dogs chase cats", 100),
        ("cats chase dogs", "dogs chase cats", english(1, 1, 3, 3)),
        ("the dog", "a dog", english(0.75, 0.75, 1, 1)),
        ("red skateboarding", "red skateboarded", 100 * 1.6 / 2),
        ("red sofa", "red couch", 100 * 1.8 / 2),
        ("dog near", "dog next to", english(1.2 / 1.5, 1.35 / 1.75, 0, 2.5)),
        ("", "a dog", 0),
    ],
    ids=["equal", "order", "function word", "stem", "synonym", "paraphrase", "blank"],
)
def test_worked_examples(small_folder, hypothesis, reference, expected):
    score = measure(Tables("en", small_folder), [hypothesis], [reference]).value
    assert score == pytest.approx(expected)


def test_a_long_line_leaves_the_others_unharmed_and_a_longer_one_is_named():
    tables, words = Tables("de"), [f"w{k}" for k in range(2001)]
    pair = "ein hund und ein mann", "ein mann und ein hund"
    both = measure(tables, [pair[0], " ".join(words[:1200])], [pair[1], " ".join(words[:1200])])
    assert both.rows[0] == pytest.approx(measure(tables, [pair[0]], [pair[1]]).rows[0])
    assert both.reduce(both.rows[1]) == pytest.approx(100)
    with pytest.raises(WaysayError, match="Line 2 has 2001 tokens"):
        measure(tables, ["a", " ".join(words)], ["a", "b"])


def test_the_signature_and_a_warning_say_when_paraphrases_are_missing(
    tmp_path, small_folder, caplog
):
    (ref := tmp_path / "ref.de").write_text("Ein Hund ||| rennt weg.\n")
    full = score_text([ref], [ref], meteor=small_folder)[0]["METEOR"]
    assert ("matchers:exact+stem+paraphrase|" in full.signature, caplog.text) == (True, "")
    partial = score_text([ref], [ref])[0]["METEOR"]
    assert "matchers:exact+stem|" in partial.signature
    assert "not comparable with published" in caplog.text
    assert partial.value == pytest.approx(100)
    with pytest.raises(WaysayError, match="Name the folder that holds"):
        score_text([ref], [ref], meteor=tmp_path)


def test_without_the_extra_it_is_left_out_with_a_hint(tmp_path, monkeypatch, caplog):
    (ref := tmp_path / "ref.de").write_text("Ein Hund rennt weg.\n")
    monkeypatch.setitem(sys.modules, "pycocoevalcap", None)
    assert list(score_text([ref], [ref])[0]) == ["BLEU", "sacreBLEU", "chrF", "repeats"]
    assert ["pip install '.[meteor]'" in message for message in caplog.messages] == [True]
    with pytest.raises(WaysayError, match="pip install"):
        score_text([ref], [ref], metrics=["METEOR"])


def assert_equals_the_jar(files, lang, folder, scratch):
    """Every sentence's score, and the corpus's."""
    if not shutil.which("java"):
        pytest.skip("needs Java, to run Meteor's jar")
    tables = Tables(lang, folder)
    hypotheses, *references = files
    interleaved = [tokens for row in zip(*references, strict=True) for tokens in row]
    for name, lines in ("hyp", hypotheses), ("ref", interleaved):
        (scratch / name).write_bytes("".join(f"{' '.join(line)}\n" for line in lines).encode())
    java = ["java", "-Xmx2G", "-Duser.language=en", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    options = ["-l", lang, "-r", str(len(references)), "-m", " ".join(tables.matchers)]
    command = [*java, "-jar", folder / "meteor-1.5.jar", "hyp", "ref", *options]
    printed = subprocess.run(command, cwd=scratch, capture_output=True, check=True).stdout.decode()
    theirs = 100 * np.array(re.findall(r"(?:Segment \d+|Final) score:\s+(\S+)", printed), float)
    ours = meteor(Corpus.of_tokens(files), tables)
    assert [*ours.reduce(ours.rows), ours.value] == pytest.approx(theirs.tolist(), abs=1e-6)


@pytest.mark.parametrize("lang", ["en", "de", "fr", "es"])
def test_equals_the_jar_on_generated_sentences_full_of_ties(small_folder, tmp_path, lang):
    pieces = ["a", "the", "dog", "dogs", "ran", "running", "sofa", "couch", "rojo", "rojas", "."]
    pieces += [phrase for pair in PARAPHRASES for phrase in pair]
    chance = random.Random(0)
    files = [
        [" ".join(chance.choices(pieces, k=chance.randint(1, 60))).split() for _ in range(60)]
        for _ in range(3)
    ]
    files[1][:5] = files[0][:5]
    assert_equals_the_jar(files, lang, small_folder, tmp_path)


def test_equals_the_jar_on_the_wmt18_outputs(real_data, tmp_path):
    systems = sorted((real_data / "reference/wmt18_en-de").glob("*.tok"))
    outputs = [tokens for file in systems for tokens in corpus_tokens(read_lines(file), "de")]
    gold = read_lines(real_data / "multi30k/data/task1/tok/test_2018_flickr.lc.norm.tok.de")
    assert len(outputs) == 18 * 1071
    files = [outputs, corpus_tokens(gold, "de") * 18]
    assert_equals_the_jar(files, "de", installed_folder(), tmp_path)


def test_equals_the_jar_on_english_directions_and_captions(real_data, tmp_path):
    def directions(name):
        lines = read_lines(next((real_data / name).rglob("dev.json")))
        return corpus_tokens([json.loads(line)["navigation_text"] for line in lines], "en")

    captions = corpus_tokens(read_lines(real_data / "multi30k/data/task1/raw/val.en.gz"), "en")
    chance, words = random.Random(0), [word for caption in captions for word in caption]
    perturbed = [
        [chance.choice(words) if chance.random() < 0.3 else w for w in c] for c in captions
    ]
    files = [directions("manh50_mask") + perturbed, directions("manh50") + captions]
    assert_equals_the_jar(files, "en", installed_folder(), tmp_path)
