import csv
import json
import math
import random
import subprocess
import sys

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from waysay.cli import app
from waysay.data.lines import read_lines
from waysay.errors import WaysayError
from waysay.metrics.bleu import bleu, sacre_bleu
from waysay.metrics.chrf import chrf
from waysay.metrics.repeats import repeats
from waysay.scoring import score_text
from waysay.text.moses import corpus_tokens, moses_tokens

REFERENCES = [
    "Ein Mann mit rotem Hut fährt ein Fahrrad.",
    "Zwei Hunde spielen im Schnee, während es schneit.",
    'Auf dem Schild steht "Obst & Gemüse" in Grün.',
    "Ein Kind springt in einen See.",
]
HYPOTHESES = [
    "Ein Mann mit einem roten Hut fährt ein Fahrrad.",
    "Zwei Hunde spielen im im Schnee.",
    'Auf dem Schild steht "Obst & Gemüse".',
    "Ein Junge springt in einen See.",
]
QUICK = ["BLEU", "sacreBLEU", "chrF", "repeats"]


@pytest.fixture
def write(tmp_path):
    def write(name, lines):
        (tmp_path / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        return tmp_path / name

    return write


def tokenised(lines):
    return [" ".join(moses_tokens(line, "de")) for line in lines]


def values(scores):
    return {name: score.value for name, score in scores.items()}


def test_a_worked_example():
    # 6 of 7 words match, 4 of 6 pairs, 2 of 5 triples and 1 of 4 runs of four; one word is short.
    score = bleu(["The dog runs on a beach."], [["The dog runs on the wet beach."]], "en").value
    assert score == pytest.approx(100 * math.exp(1 - 8 / 7) * (6 / 7 * 4 / 6 * 2 / 5 / 4) ** 0.25)


PIECES = ["a", "b", "Ab", " ", " ", " a b ", ".", ",", "3", "-", "&amp;", "'", "\xa0", "\U0001f415"]
sentences = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(st.lists(st.tuples(sentences, sentences, sentences), max_size=6), st.integers(1, 2))
def test_bleu_and_chrf_equal_sacrebleus(rows, references):
    rows = [*rows, ("", "one of four words", "and five in this one")]
    hypotheses, *gold = files = [list(file) for file in zip(*rows, strict=True)][: 1 + references]
    assert sacre_bleu(files).value == pytest.approx(sacrebleu.corpus_bleu(hypotheses, gold).score)
    assert chrf(files).value == pytest.approx(sacrebleu.corpus_chrf(hypotheses, gold).score)


def test_a_word_broken_over_two_lines_is_joined_as_by_sacrebleu():
    hypotheses, gold = (
        ["Walk to the cross-\nroads and stop-\n"],
        ["Walk to the crossroads and stop-"],
    )
    expected = sacrebleu.corpus_bleu(hypotheses, [gold]).score
    assert sacre_bleu([hypotheses, gold]).value == pytest.approx(expected) == 100


@pytest.mark.parametrize("raw_hypotheses", [True, False])
@pytest.mark.parametrize("raw_references", [True, False])
def test_raw_and_tokenised_files_give_one_bleu(write, raw_hypotheses, raw_references):
    hyp = write("hyp", HYPOTHESES if raw_hypotheses else tokenised(HYPOTHESES))
    ref = write("ref.de", REFERENCES if raw_references else tokenised(REFERENCES))
    (scores,) = score_text([hyp], [ref], metrics=QUICK)
    expected = sacrebleu.corpus_bleu(
        tokenised(HYPOTHESES), [tokenised(REFERENCES)], tokenize="none"
    )
    assert scores["BLEU"].value == pytest.approx(expected.score)
    assert scores["repeats"].value == 25
    for name, peer in ("sacreBLEU", sacrebleu.corpus_bleu), ("chrF", sacrebleu.corpus_chrf):
        if raw_hypotheses and raw_references:
            assert scores[name].value == pytest.approx(peer(HYPOTHESES, [REFERENCES]).score)
        else:
            assert (scores[name].value, scores[name].interval) == (None, None)


def test_a_lower_cased_output_is_flagged(write, caplog):
    hyp = write("hyp", [line.lower() for line in REFERENCES])
    (scores,) = score_text([hyp], [write("ref.de", REFERENCES)], metrics=QUICK)
    assert scores["BLEU"].value == pytest.approx(100)
    assert scores["sacreBLEU"].value < 50
    assert "only some have capitals" in caplog.text


def test_silence_scores_zero_but_a_meaningless_score_is_none(write):
    (silent,) = score_text([write("a", [""] * 4)], [write("ref.de", REFERENCES)], metrics=QUICK)
    assert values(silent) == dict.fromkeys(QUICK, 0)
    (short,) = score_text([write("b.de", ["Hund."])], [write("b.de", ["Hund."])], metrics=QUICK)
    assert values(short) == {"BLEU": None, "sacreBLEU": None, "chrF": 100, "repeats": 0}


@pytest.mark.parametrize(
    ("references", "message"),
    [
        ([REFERENCES], "4 hypotheses but 1 lists of references"),
        (REFERENCES, "Hypothesis 1 has the references 'Ein Mann"),
        ([["a"], ["b"], [], ["d"]], "Hypothesis 3"),
    ],
    ids=["transposed", "flat", "none"],
)
def test_references_in_the_wrong_shape_are_refused(references, message):
    with pytest.raises(WaysayError, match=message):
        bleu(HYPOTHESES, references, "de")


def test_hypotheses_may_have_different_numbers_of_references():
    references = [[REFERENCES[0], HYPOTHESES[0]], *([line] for line in HYPOTHESES[1:])]
    assert bleu(HYPOTHESES, references, "de").value == pytest.approx(100)


def test_a_newline_or_bars_in_a_sentence_stay_in_it():
    hypotheses = ["Ein Hund\nläuft ||| weg.", "Es regnet heute sehr."]
    measure = bleu(hypotheses, [["Ein Hund läuft ||| weg."], [hypotheses[1]]], "de")
    assert (measure.value, len(measure.rows)) == (pytest.approx(100), 2)


def test_repeats_counts_outputs_and_ignores_punctuation():
    outputs = ["Ein ein Hund Hund.", "Ein Hund, ein Hund.", "Was?!!", ""]
    assert repeats(corpus_tokens(outputs, "de")).value == 25


def test_unequal_counts_are_refused_with_both_numbers(write):
    ref = write("ref.de", REFERENCES)
    with pytest.raises(WaysayError, match=r"hyp has 3 lines but \S+ref.de has 4"):
        score_text([write("hyp", HYPOTHESES[:3])], [ref])
    with pytest.raises(WaysayError, match=r"has 5 lines but \S+ has 4.* ends with blank lines"):
        score_text([ref], [ref, write("more.de", [*REFERENCES, ""])])
    with pytest.raises(WaysayError, match="lone carriage return"):
        score_text([write("mac", ["\r".join(HYPOTHESES)])], [ref])
    with pytest.raises(WaysayError, match="no text"):
        score_text([ref], [write("empty.de", [""] * 4)])


@pytest.mark.parametrize(
    ("name", "lang", "expected"),
    [
        ("r.de", None, "de"),
        ("r.en.lc.tok.fr", None, "fr"),
        ("r.de.txt", None, "de"),
        ("r.de", "EN", "en"),
    ],
)
def test_the_language_is_given_or_is_the_suffix(write, name, lang, expected):
    ref = write(name, REFERENCES)
    assert f"lang:{expected}" in score_text([ref], [ref], lang, ["bleu"])[0]["BLEU"].signature


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["ref.txt"], {}, "Add --lang"),
        (["ref.de", "ref.en"], {}, "Add --lang"),
        (["ref.de"], {"lang": "german"}, "two-letter code"),
        (["ref.de"], {"lang": "zh"}, "spaces between words"),
        (["ref.de"], {"metrics": ["blue"]}, "no metric 'blue'"),
    ],
)
def test_unclear_settings_are_refused(write, names, options, message):
    files = [write(name, REFERENCES) for name in names]
    with pytest.raises(WaysayError, match=message):
        score_text(files[:1], files, **options)


def test_the_order_of_lines_changes_nothing(write):
    def score(order):
        files = [HYPOTHESES, REFERENCES, REFERENCES[::-1]]
        a, b, ref = (write(f"{k}.de", [file[at] for at in order]) for k, file in enumerate(files))
        return score_text([a, b], [ref], metrics=QUICK)

    assert score([0, 1, 2, 3]) == score([2, 0, 3, 1])


def test_later_files_are_tested_against_the_first(write):
    ref = write("ref.de", REFERENCES * 10)
    files = [write("raw", HYPOTHESES * 10), ref, write("tok", tokenised(HYPOTHESES) * 10)]
    arguments = ["score", "text", *files, "--ref", ref, "-m", "bleu", "-m", "chrf", "--json"]
    first, better, same = json.loads(CliRunner().invoke(app, map(str, arguments)).stdout).values()
    assert first["BLEU"]["p_value"] is None
    assert better["BLEU"]["p_value"] < 0.001
    assert same["BLEU"]["p_value"] == 1
    assert (same["chrF"]["value"], same["chrF"]["p_value"]) == (None, None)


def test_the_command_needs_neither_torch_nor_a_utf8_locale(write, monkeypatch):
    files = write("hyp", HYPOTHESES), write("ref.de", REFERENCES)
    for name, value in {"LC_ALL": "de_DE.ISO-8859-1", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-X", "importtime", "-m", "waysay", "score", "text", "--json"]
    run = subprocess.run([*command, files[0], "--ref", files[1]], capture_output=True, check=True)
    scores = json.loads(run.stdout)
    assert {name: score["value"] for name, score in scores.items()} == values(
        score_text(files[:1], files[1:])[0]
    )
    assert all(score["signature"].startswith("protocol:") for score in scores.values())
    assert b"numpy" in run.stderr
    assert b"torch" not in run.stderr


@pytest.mark.parametrize(
    "ref", ["raw/test_2018_flickr.de.gz", "tok/test_2018_flickr.lc.norm.tok.de"]
)
def test_bleu_is_within_a_tenth_of_every_published_wmt18_row(real_data, ref):
    folder = real_data / "reference/wmt18_en-de"
    rows = list(csv.DictReader(read_lines(folder / "published_en-de.tsv"), delimiter="\t"))
    references = [[line] for line in read_lines(real_data / "multi30k/data/task1" / ref)]
    ours = [bleu(read_lines(folder / row["file"]), references, "de").value for row in rows]
    assert len(rows) == 17
    assert ours == pytest.approx([float(row["BLEU"]) for row in rows], abs=0.1)


def test_cased_metrics_equal_sacrebleus_on_real_captions(real_data):
    captions = read_lines(real_data / "multi30k/data/task1/raw/val.de.gz")
    chance = random.Random(0)
    outputs = [" ".join(w for w in line.split() if chance.random() < 0.8) for line in captions]
    gold = [captions, captions[1:] + captions[:1]]
    peers = sacrebleu.corpus_bleu(outputs, gold).score, sacrebleu.corpus_chrf(outputs, gold).score
    assert (sacre_bleu([outputs, *gold]).value, chrf([outputs, *gold]).value) == pytest.approx(
        peers
    )
