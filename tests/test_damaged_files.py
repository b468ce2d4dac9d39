"""Each reader, on seeded damage: a usable result, or a message that names the file."""

import gzip
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import grid

from waysay import Walk, WaysayError, load
from waysay.api import describe
from waysay.data.cities import read_city
from waysay.data.parallel import read_parallel
from waysay.data.pictures import open_pictures
from waysay.data.places import read_places
from waysay.data.routes import read_routes, read_walks, route_line, walk_line
from waysay.features import Store, StoreHeader, write_store
from waysay.recipes import load_recipe
from waysay.sources.streetlearn_routes import read_instructions
from waysay.viewer.judging.crowd import import_answers
from waysay.viewer.judging.votes import Vote, Votes

SAMPLES = Path(__file__).parent / "samples"
VOTES, GRAPH = (SAMPLES / "votes.jsonl").read_bytes(), grid()
WALK = Walk(7, ("a", "b"), "FS", "map", "", True, 0.5, (0, 1), ((1.0, 0.0),))
HARD = [b"", b"\\ud800", b"\\u0000", b"\0", b"\xff", b"\r", b"\n", b'"', b"-", b"(", b"NaN"]
HARD += [b"9" * 5000, b"[" * 2000, b"a." * 2000]


def routes(path):
    found = read_routes(path)
    assert all(0 <= route.heading < 360 for route in found)
    return [*map(route_line, found)]


def origin(path):
    (path.parent / "nodes.txt").write_text("a,0,0,0\n")
    return asdict(read_city(path.parent, need_links=False).origin)


def parallel(path):
    (path.parent / "train.en").write_text("One.\nTwo.\n")
    text = read_parallel(path.parent, "train", "en", "de")
    return [*zip(text.sources, text.targets, strict=True)]


def pictures(path):
    if not (listed := path.parent / "listed").exists():
        listed.write_text("b.jpg\na.jpg\n")
    found = open_pictures(path.parent, picture_list=listed)
    found.check_count(2, "the text")
    return [found.encoder, found.of_lines(np.arange(2))[0].tolist()]


def votes(path):
    """What opens can also be added to."""
    found = Votes(path)
    found.add([Vote(judge="new", pair=0, left=0, describes=None, aligned=None)])
    assert Votes(path).by_pair == found.by_pair
    return found.study.model_dump()


def answers(path):
    """All of the votes are added, or none."""
    (study := path.parent / "votes.jsonl").write_bytes(VOTES.partition(b"\n")[0])
    added = 0
    try:
        return (added := import_answers(path, Votes(study)))
    finally:
        assert sum(map(len, Votes(study).by_pair)) == added


# The file's name: a sample folder to put it in, its contents unless they are there, and its reader.
READERS = {
    "routes.json": ("", b'{"id": 1, "route_panoids": ["a"], "start_heading": -1e-20}', routes),
    "walks.jsonl": ("", walk_line(WALK).encode(), lambda p: [*map(walk_line, read_walks(p))]),
    "pois.txt": (
        "",
        b'1,40.7,-74,{"name": "Bo"}',
        lambda p: [each.tags for each in read_places(p)],
    ),
    "origin.json": ("", b'{"maker": "town", "credit": "Generated.", "generated": true}', origin),
    "train.de": ("", b"Eins.\nZwei.\n", parallel),
    "train.de.gz": ("", gzip.compress(b"Eins.\nZwei.\n", mtime=0), parallel),
    "listed": ("store-1", b"b.jpg\na.jpg\n", pictures),
    "store.json": ("store-1", None, pictures),
    "ids.txt": ("store-1", None, pictures),
    "pooled.npy": ("store-1", None, pictures),
    "checkpoint.json": ("checkpoints/writer-1", None, lambda path: describe(path.parent)),
    "tokenizer.json": ("checkpoints/writer-1", None, lambda path: describe(path.parent)),
    "mine.toml": (
        "",
        b'base = "ga"\n[train]\nepochs = 4\nrates.reader = 0.01\n',
        lambda path: load_recipe(path).model_dump(),
    ),
    "votes.jsonl": ("", VOTES, votes),
    "answers.csv": ("", (SAMPLES / "votes-answers.csv").read_bytes(), answers),
    "steps.txt": (
        "",
        b"0\t0\t0\t0\t90\t20\t3_1\tGo north\n0\t1\t0\t0\t0\t0\t3_3\n",
        lambda path: [*map(route_line, read_instructions(path, GRAPH))],
    ),
}


def clean_file(folder, name):
    sample, clean, _ = READERS[name]
    if sample:
        shutil.copytree(SAMPLES / sample, folder, dirs_exist_ok=True)
    if clean:
        (folder / name).write_bytes(clean)
    return folder / name


def outcome(path):
    """The result as it could be printed, or the message."""
    try:
        return json.dumps(READERS[path.name][2](path), ensure_ascii=False).encode()
    except WaysayError as error:
        return str(error)


@pytest.mark.parametrize("name", READERS)
def test_damage_gives_a_result_or_names_the_place(tmp_path, name):
    path = clean_file(tmp_path, name)
    clean = path.read_bytes()
    assert isinstance(outcome(path), bytes)

    @given(st.integers(0, len(clean)), st.integers(0, 5), st.sampled_from(HARD) | st.binary())
    def check(at, cut, added):
        path.write_bytes(clean[:at] + added + clean[at + cut :])
        found = outcome(path)
        assert isinstance(found, bytes) or str(tmp_path) in found

    check()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("pois.txt", b"Bo", b"\\ud800", "pois.txt line 1: the tags"),
        ("origin.json", b"Generated", b"\\ud800", "origin.json line 1: 'origin.credit'"),
        ("origin.json", READERS["origin.json"][1], b"", "origin.json is empty"),
        ("store.json", b"counting", b"\\ud800", "store.json is damaged"),
        ("store.json", b'"counting"', b"[" * 10_000, "store.json is damaged"),
        ("ids.txt", b"b.jpg", b"a.jpg", "ids.txt line 1: 'a.jpg' is repeated"),
        ("pooled.npy", b"(2, 4)", b"(2, 4(", "pooled.npy is not a whole NumPy array"),
        ("pooled.npy", b"(2, 4)", b"(    )", "pooled.npy holds float16 in the shape ()"),
        ("pooled.npy", b"(2, 4)", b"(2, 0)", "pooled.npy holds float16 in the shape (2, 0)"),
        ("pooled.npy", b"<f2", b"|S2", "pooled.npy holds |S2"),
        ("checkpoint.json", b'"write"', b'"\\ud800"', "checkpoint.json is damaged"),
        ("mine.toml", b'"ga"', b'"GA"', "mine.toml: the base 'GA' is neither a recipe nor a file"),
        ("mine.toml", b'"ga"', b'"\\u0000"', "mine.toml: the base"),
        ("mine.toml", b"4", b"4" * 5000, "mine.toml is not valid TOML"),
        ("mine.toml", b"epochs", b"a." * 1100 + b"a", "mine.toml: a key or a value is nested"),
        ("votes.jsonl", b"Test input", b"\\ud800", "votes.jsonl line 1: not a JSON object"),
        ("train.de", b"\n", b"\r", "train.de line 1: a lone carriage return"),
    ],
    ids=lambda value: ascii(value)[:16],
)
def test_rare_damage_is_explained(tmp_path, name, old, new, message):
    path = clean_file(tmp_path, name)
    path.write_bytes(path.read_bytes().replace(old, new))
    assert message in outcome(path)


@pytest.mark.parametrize(
    ("table", "key", "message"),
    [("inputs", "picture_size", "cannot be built"), ("model", "encoder_layers", "equal to 256")],
)
def test_a_card_with_an_impossible_size_is_explained(tmp_path, table, key, message):
    shutil.copytree(SAMPLES / "checkpoints/transformer-1", tmp_path, dirs_exist_ok=True)
    card = json.loads((tmp_path / "checkpoint.json").read_text())
    card[table][key] = 10**30
    (tmp_path / "checkpoint.json").write_text(json.dumps(card))
    with pytest.raises(WaysayError, match=message):
        load(tmp_path, "cpu")


SAVED_AS = {
    "byte-order mark": lambda text: b"\xef\xbb\xbf" + text,
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "blank lines at the end": lambda text: text + b"\n \n\n",
    "no last line end": bytes.rstrip,
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize(
    "name", ["walks.jsonl", "listed", "mine.toml", "votes.jsonl", "answers.csv"]
)
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, name, form):
    expected = outcome(clean_file(tmp_path, name))
    path = clean_file(tmp_path, name)
    path.write_bytes(SAVED_AS[form](path.read_bytes()))
    assert outcome(path) == expected


WORDS = st.text().map(str.strip)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@given(
    st.builds(
        Walk,
        st.integers() | WORDS,
        st.lists(WORDS, min_size=1).map(tuple),
        st.text("FLRS"),
        WORDS,
        planned=st.booleans(),
        confidence=st.none() | NUMBERS,
        probabilities=st.lists(st.tuples(NUMBERS, NUMBERS)).map(tuple),
    )
)
def test_any_walk_reads_back_as_written(tmp_path_factory, walk):
    (path := tmp_path_factory.getbasetemp() / "walk.jsonl").write_bytes(walk_line(walk).encode())
    assert read_walks(path) == [walk]


@given(st.lists(st.text("aé #.\t\u2028"), min_size=1, unique=True), WORDS)
def test_any_store_reads_back_as_written(tmp_path_factory, ids, encoder):
    folder, header = tmp_path_factory.mktemp("store"), StoreHeader(encoder=encoder)
    write_store(folder, header, ids, ({"pooled": np.full(2, row)} for row in range(len(ids))))
    store = Store(folder)
    assert store.header == header
    assert [store.array("pooled")[store.rows[name], 0] for name in ids] == [*range(len(ids))]


@given(st.text("0.1,- °NSe()_3") | st.text())
def test_a_typed_place_is_a_node_or_is_quoted_in_the_message(typed):
    try:
        found = f"{typed} is {GRAPH.panoids[GRAPH.locate(typed)]}"
    except WaysayError as error:
        found = str(error)
    assert found.removeprefix("'").startswith(typed)


def test_a_tokeniser_that_makes_its_library_panic_is_named(tmp_path):
    shutil.copytree(SAMPLES / "checkpoints/transformer-1", tmp_path, dirs_exist_ok=True)
    fields = json.loads((path := tmp_path / "tokenizer.json").read_bytes())
    fields["model"]["continuing_subword_prefix"] = "longer than any piece"
    path.write_text(json.dumps(fields))
    assert "tokenizer.json is damaged" in outcome(path)
