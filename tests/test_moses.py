import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from waysay.data.lines import read_lines
from waysay.text.moses import corpus_tokens, is_tokenised, moses_join, moses_tokens

LANGS = ["en", "de", "fr"]
TOOLS = {lang: (MosesPunctNormalizer(lang), MosesTokenizer(lang)) for lang in LANGS}


@pytest.mark.parametrize(
    ("text", "lang", "tokens"),
    [
        ("A man's dog, 3,000 cats & I.", "en", "a man &apos;s dog , 3,000 cats &amp; i ."),
        ("Er ruft „Hallo“ (laut).", "de", "er ruft &quot; hallo &quot; ( laut ) ."),
        ("Er ruft: „Hallo.“", "de", "er ruft : &quot; hallo &quot; ."),
        ("Ein Ma\u0308dchen mit Obst usw.", "de", "ein mädchen mit obst usw."),
        ("L'homme\tcourt !", "fr", "l&apos; homme court !"),
        ("  ", "en", ""),
    ],
)
def test_tokens(text, lang, tokens):
    assert moses_tokens(text, lang) == tokens.split()


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(["Hund", "a", "v", "no", "usw", "3", "100", "-", "ß", "œ", "ÿ", "é"])),
    st.sampled_from([" ", ", ", ",", "-", ". "]),
    st.sampled_from(["", ".", ",", ". ", ".."]),
    st.sampled_from(LANGS),
)
def test_the_short_cut_for_plain_lines_agrees_with_sacremoses(words, between, end, lang):
    text = between.join(words) + end
    normaliser, tokeniser = TOOLS[lang]
    assert moses_tokens(text, lang) == tokeniser.tokenize(normaliser.normalize(text.lower()))


@pytest.mark.parametrize(
    ("tokens", "lang", "text"),
    [
        ("a man &apos;s dog , ( wet ) .", "en", "a man's dog, (wet)."),
        ("er ruft &quot; hallo &quot; .", "de", 'er ruft "hallo".'),
        ("l&apos; homme court .", "fr", "l'homme court."),
        ("stop . then go .", "en", "stop . then go."),
        ("die nummer 5 .", "de", "die nummer 5 ."),
        ("", "en", ""),
    ],
)
def test_joining_keeps_a_space_only_where_the_tokens_need_it(tokens, lang, text):
    assert moses_join(tokens.split(), lang) == text
    assert moses_tokens(text, lang) == tokens.split()


@pytest.mark.parametrize(
    "lines",
    [
        ["A man's hat (red).", 'It says "hi", too.'],
        ["a man &apos;s hat ( red ) .", "it says &quot; hi , &quot; too ."],
        ["a man 's hat ( red ) .", 'it says " hi , " too .'],
        ["A man 's hat (red) .", 'It says " hi " , too .'],
    ],
    ids=["raw", "tokenised", "unescaped", "cased"],
)
def test_a_file_gives_the_same_tokens_however_far_it_was_prepared(lines):
    expected = ["a man &apos;s hat ( red ) .", "it says &quot; hi , &quot; too ."]
    assert corpus_tokens(lines, "en") == [line.split() for line in expected]


def test_a_marker_in_a_tokenised_file_stays_one_token():
    assert corpus_tokens(["a <UNK> runs .", "it sits ."], "en")[0][1] == "&lt;unk&gt;"


def test_french_spacing_is_not_taken_for_tokenising():
    assert not is_tokenised(["Quel chien !", "Où va-t-il ?", "Il dit : oui"])


@pytest.mark.parametrize("lang", LANGS)
@pytest.mark.parametrize("split", ["val", "test_2016_flickr"])
def test_multi30k_own_tokens(real_data, split, lang):
    task = real_data / "multi30k/data/task1"
    raw = read_lines(task / f"raw/{split}.{lang}.gz")
    tokenised = read_lines(task / f"tok/{split}.lc.norm.tok.{lang}")
    expected = [line.split() for line in tokenised]
    assert corpus_tokens(raw, lang) == expected
    assert corpus_tokens(tokenised, lang) == expected
    assert [moses_tokens(moses_join(tokens, lang), lang) for tokens in expected] == expected
