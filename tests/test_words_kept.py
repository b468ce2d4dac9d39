"""Text on its way to a model or a metric: no word is lost, and its spelling changes nothing."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from waysay import Route
from waysay.data.routes import write_routes
from waysay.scoring import score_text
from waysay.text.moses_words import MosesWords
from waysay.text.reading import Column, read, vocabulary
from waysay.text.words import END, joined, word_tokenizer


@pytest.mark.parametrize(
    "text",
    [
        "head north",
        "head north .",
        "head north . turn left",
        "turn left at st . turn right",
        "turn left . " * 30 + "head north .",
        "turn left " * 300,
    ],
    ids=["no stop", "one sentence", "after the stop", "St.", "31 sentences", "600 words"],
)
def test_the_follower_reads_every_word(text):
    typed = text.replace(" .", ".").replace(" st", " St")
    numbers = vocabulary([text], 1, None).get_vocab()
    expected = [*(numbers[word] for word in text.split()), END]
    assert read(typed, numbers)[:, Column.WORD].tolist() == expected


def test_composed_and_decomposed_directions_agree():
    forms = [unicodedata.normalize(f, "Stop at the café on Mäkelänkatu.") for f in ("NFC", "NFD")]
    numbers, tokenizer = vocabulary(forms[:1], 1, None).get_vocab(), word_tokenizer(forms[:1], 1)
    np.testing.assert_array_equal(*(read(text, numbers) for text in forms))
    assert tokenizer.encode(forms[0]).ids == tokenizer.encode(forms[1]).ids


CLAUSES = st.lists(st.text("abäß", min_size=1, max_size=4), min_size=1, max_size=4).map(" ".join)
SENTENCES = st.lists(CLAUSES, min_size=1, max_size=3).map(lambda parts: ", ".join(parts) + "!")


@given(SENTENCES)
def test_whole_word_vocabularies_give_back_the_text(text):
    assert joined(word_tokenizer([text], 1).encode(text).tokens) == text
    words = MosesWords.learn((["other"], [text]), ("en", "de"), (1, 1))
    assert words.decode(words.encode_targets([text])[0]) == text


def test_a_newline_or_bars_shift_no_metric(tmp_path):
    def scores(first):
        texts = [first, "Go to the light and stop there.", "Pass the old bank on your right."]
        write_routes(file := tmp_path / "r.json", (Route(t[0], ("a",), t) for t in texts))
        metrics = ["BLEU", "chrF", "ROUGE-L", "CIDEr-D", "MR"]
        return {n: s.value for n, s in score_text([file], [file], metrics=metrics)[0].items()}

    found = scores("Turn left ||| at\nthe red door.")
    assert found == scores("Turn left ||| at the red door.")
    assert [found[name] for name in ("BLEU", "chrF", "ROUGE-L")] == pytest.approx([100] * 3)
