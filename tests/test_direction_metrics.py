import json
import os
import random
import subprocess
import sys
from dataclasses import replace

import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from waysay.data.cities import read_city, write_city
from waysay.data.routes import read_routes, route_line, write_routes
from waysay.errors import WaysayError
from waysay.files import write_lines
from waysay.metrics import spice
from waysay.metrics.absent_places import PlaceChecker
from waysay.metrics.cider import cider_d
from waysay.metrics.rouge import rouge_l
from waysay.metrics.scenes import infill, scene_tuples, tuple_f1
from waysay.metrics.turns import match_rate
from waysay.records import Route
from waysay.scoring import score_text
from waysay.streets.city import City, Origin
from waysay.text.moses import corpus_tokens

QUICK = ["BLEU", "ROUGE-L", "CIDEr-D", "tuple-F1", "MR", "infill"]
EAST = tuple(f"{x}_6" for x in range(1, 7))
GOLD = [
    Route(1, (*EAST, "6_7", "6_8"), "Pass the Blue Cup and turn left. Stop at the red door."),
    Route(2, (*EAST, "6_5", "6_4"), "Take a right at the second light.\nThen stop."),
    Route(3, (*EAST, "7_6"), "Go straight past a bank with green awnings."),
]
PLACES = [
    toys.place(30, 65, name="Blue Cup", amenity="cafe"),
    toys.place(170, 170, name="Zabar's", shop="deli"),
]


def with_texts(*texts):
    return [replace(route, text=text) for route, text in zip(GOLD, texts, strict=True)]


WRITTEN = with_texts("Turn left at Zabars.", "Turn left at the light.", "Go past a green bank.")


@pytest.fixture
def write(tmp_path):
    def write(name, routes):
        write_routes(tmp_path / name, routes)
        return tmp_path / name

    return write


@pytest.fixture
def graph(tmp_path):
    write_city(tmp_path, City(toys.grid(blocks=2, side=6), PLACES, origin=Origin("t", "", True)))
    return tmp_path / "graph"


@pytest.fixture(autouse=True)
def spice_folder(tmp_path, monkeypatch):
    """A scorer without its parser, whatever is installed."""
    (tmp_path / "spice/lib").mkdir(parents=True)
    monkeypatch.setattr(spice, "installed_folder", lambda: tmp_path / "spice")
    return tmp_path / "spice"


def assert_equal_to_coco(files):
    hypotheses, *references = ([" ".join(words) for words in file] for file in files)
    gold = dict(enumerate(map(list, zip(*references, strict=True))))
    written = {row: [text] for row, text in enumerate(hypotheses)}
    for ours, theirs in (rouge_l, Rouge()), (cider_d, Cider()):
        expected = 100 * theirs.compute_score(gold, written)[1]
        assert ours(files, "").rows[:, 0] == pytest.approx(expected, abs=1e-6)


words = st.lists(st.sampled_from(["a", "b", "c", "dog"]), max_size=9)


@given(st.lists(st.tuples(words, words, words, words), max_size=6), st.integers(1, 3))
def test_rouge_and_cider_equal_cocos(rows, references):
    rows = [*rows, (["a"], ["a", "z"], ["a"], []), ([], ["b"], ["b"], ["b"])]
    assert_equal_to_coco([list(file) for file in zip(*rows, strict=True)][: 1 + references])


def test_rouge_and_cider_equal_cocos_on_real_directions(real_data):
    def tokens(name):
        return corpus_tokens(
            [r.text for r in read_routes(real_data / name / "data/dev.json")], "en"
        )

    assert_equal_to_coco([tokens("manh50_mask"), tokens("manh50")])


def test_cider_on_one_pair_is_not_zero_but_none(write):
    one = write("one.json", GOLD[:1])
    (scores,) = score_text([one], [one], metrics=["cider-d", "rouge-l"])
    assert (scores["CIDEr-D"].value, scores["ROUGE-L"].value) == (None, pytest.approx(100))


def test_plain_lines_may_ask_and_punctuation_and_order_do_not_count(tmp_path):
    def score(pairs):
        for name, lines in zip(["hyp", "ref.en"], zip(*pairs, strict=True), strict=True):
            write_lines(tmp_path / name, lines)
        return score_text([tmp_path / "hyp"], [tmp_path / "ref.en"], metrics=QUICK)[0]

    same = score([('Go to the "red" door!', "go to the red door."), ("Stop, now.", "Stop now.")])
    assert same["ROUGE-L"].value == pytest.approx(100)
    chance, vocabulary = random.Random(0), GOLD[0].text.split()
    pairs = [[" ".join(chance.choices(vocabulary, k=20)) for _ in "ab"] for _ in range(40)]
    assert score(pairs) == score(pairs[::-1])


def test_match_rate_is_literal():
    written = ["Turn left. TURN RIGHT.", "Take a left.", "Turn right, turn left.", "Return left."]
    gold = ["turn left, turn right", "Turn left.", "Turn left, turn right.", "Make a right."]
    assert match_rate([written, gold]).rows[:, 0].tolist() == [100, 0, 0, 100]
    assert match_rate([written, gold, written]).value == 100


def test_infill_counts_distinct_words_over_all_texts():
    assert infill(["Pass the red door.", "Turn right at a red bank.", "A Red door.", ""]).value == 3


def test_scene_tuples():
    assert scene_tuples("Turn left at a red bank with green awnings. Stop at the door.") == {
        *[("bank",), ("awning",), ("door",)],
        *[("bank", "red"), ("awning", "green"), ("bank", "with", "awning")],
    }
    # One of two tuples is right, and one of four is found. The second reference has none.
    files = [["A red bank.", "A door."], ["A green bank by a door.", "Turn left."]]
    assert tuple_f1(files).value == pytest.approx(100 / 3)


def test_the_command_on_route_files(command, write, graph):
    files = write("out.jsonl", WRITTEN), "--ref", write("dev.json", GOLD)
    status, out, err = command("score", "text", *files, "--graph", graph, "--json", "-m", "turns")
    assert (status, json.loads(out)["turns"]["value"]) == (0, pytest.approx(200 / 3))

    status, out, err = command("score", "text", *files, "--graph", graph, "--json")
    scores = json.loads(out)
    assert list(scores) == ["BLEU", "METEOR", *QUICK[1:], "turns", "absent-places"]
    assert "SPICE is left out" in err
    assert scores["absent-places"]["value"] == pytest.approx(100 / 3)
    assert scores["infill"]["interval"] is None
    assert all("|data:generated|" in score["signature"] for score in scores.values())


def test_order_and_file_shape_change_nothing(write, graph, tmp_path):
    array = tmp_path / "array.txt"
    array.write_text(f"\ufeff[\n{','.join(map(route_line, WRITTEN[::-1]))}]", encoding="utf-8")
    options = {"metrics": [*QUICK, "turns", "absent-places"], "graph": graph}
    expected = score_text([write("a.json", WRITTEN)], [write("dev.json", GOLD)], **options)
    assert score_text([array], [write("b.json", GOLD[1:] + GOLD[:1])], **options) == expected


def test_later_files_are_tested_against_the_first(write):
    def many(routes):
        return [replace(route, id=f"{route.id}.{copy}") for route in routes for copy in range(12)]

    gold = write("dev.json", many(GOLD))
    _, better = score_text([write("a.json", many(WRITTEN)), gold], [gold], metrics=QUICK)
    assert better.pop("infill").p_value is None
    assert all(score.p_value < 0.01 for score in better.values())


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (WRITTEN[:2], "1 of the 3 routes have no text: 3"),
        ([*WRITTEN, WRITTEN[0]], "line 4: route 1 already has a text"),
        ([*WRITTEN, replace(WRITTEN[0], id=9)], "no gold route has the id 9"),
        ([*WRITTEN[:2], replace(WRITTEN[0], id=3)], "line 3: route 3 starts or ends elsewhere"),
    ],
)
def test_missing_and_extra_texts_are_errors(write, written, message):
    with pytest.raises(WaysayError, match=message):
        score_text([write("out.json", written)], [write("dev.json", GOLD)])


def test_what_cannot_be_computed_is_refused(write, graph, tmp_path):
    routes, lines = [write("dev.json", GOLD)], [tmp_path / "lines.en"]
    write_lines(lines[0], [f"[MASK] {number}" for number in range(3)])
    subprocess.run([sys.executable, "-m", "gzip", routes[0]], check=True)
    for files, references, options, message in [
        (lines, routes, {}, "files of one kind"),
        ([tmp_path / "dev.json.gz"], routes, {}, "not piped or compressed"),
        (lines, lines, {"graph": graph}, "no place on a graph"),
        (routes, routes, {"landmarks": graph / "pois.txt"}, "Add --graph"),
        (routes, routes, {"metrics": ["turns"]}, "with --graph"),
        (routes, routes, {"metrics": ["MR"], "lang": "de"}, "reads English"),
        (routes, routes, {"metrics": ["SPICE"]}, "SPICE cannot be computed.*CoreNLP"),
    ]:
        with pytest.raises(WaysayError, match=message):
            score_text(files, references, **options)


def test_a_graph_without_links_has_places_but_no_turns(write, graph):
    (graph / "links.txt").unlink()
    gold = [write("dev.json", GOLD)]
    (scores,) = score_text(gold, gold, metrics=["absent-places"], graph=graph)
    assert scores["absent-places"].value == 0
    with pytest.raises(WaysayError, match=r"no links\.txt"):
        score_text(gold, gold, metrics=["turns"], graph=graph)


@pytest.mark.skipif(os.name != "posix", reason="the mock of Java is a script")
def test_spice_is_read_from_the_scorers_answer(write, spice_folder, monkeypatch):
    """The mock gives each text a tenth for each of its words, and answers in another order."""
    for jar in "stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar":
        (spice_folder / "lib" / jar).touch()
    java = spice_folder / "java"
    java.write_text(
        f"""#!{sys.executable}
import json, sys
given, answer = sys.argv[sys.argv.index("-jar") + 2], sys.argv[sys.argv.index("-out") + 1]
scores = lambda each: dict(All=dict(f=len(each["test"].split()) / 10))
rows = [dict(image_id=e["image_id"], scores=scores(e)) for e in json.load(open(given))]
open(answer, "w").write(json.dumps(rows[::-1]))
"""
    )
    java.chmod(0o755)
    monkeypatch.setenv("PATH", str(spice_folder))
    assert spice.spice([[["a"], ["a", "b"]]] * 2, "").rows[:, 0] == pytest.approx([10, 20])
    files = [write("out.json", WRITTEN)], [write("dev.json", GOLD)]
    assert score_text(*files, metrics=["SPICE"])[0]["SPICE"].value == pytest.approx(140 / 3)
    java.write_text(f"#!{sys.executable}\nraise SystemExit('out of memory')")
    with pytest.raises(WaysayError, match="scorer failed: out of memory"):
        score_text(*files, metrics=["SPICE"])


def test_translations_are_scored_without_the_libraries_of_directions(tmp_path):
    write_lines(tmp_path / "ref.de", ["ein hund läuft weg ."])
    command = [sys.executable, "-X", "importtime", "-m", "waysay", "score", "text", "--json"]
    run = subprocess.run(
        [*command, "ref.de", "--ref", "ref.de"], cwd=tmp_path, capture_output=True, check=True
    )
    assert list(json.loads(run.stdout)) == ["BLEU", "sacreBLEU", "chrF", "METEOR", "repeats"]
    assert b"waysay.metrics.texts" in run.stderr
    assert not [name for name in (b"scipy", b"nltk", b"rapidfuzz") if name in run.stderr]


@pytest.fixture(scope="module")
def checker():
    near = ["Chase", "Wells Fargo Bank", "St. Patrick's Old Cathedral", "Joe's Coffee"]
    far = ["Chase Bank", "Wells Fargo", "St. Patrick's Cathedral", "Joe's Pizza", "McDonald's"]
    far += ["The Corner", "Deli", "Chatham", "Madison", "Caf\u00e9 Rakka", "Barnes & Noble"]
    far += ["Staples", "Union Square", "23rd Street", *["Subway", "Chase"] * 3]
    places = [toys.place(100, 49, name=name) for name in near]
    places += [toys.place(100, 51, name=name) for name in far]
    graph = toys.graph_of({"a": (0, 0), "b": (200, 0)}, [("a", "b")])
    return PlaceChecker(City(graph, places, ["Union Square East"] * 2))


@pytest.mark.parametrize(
    ("text", "absent"),
    [
        ("Pass Chase, Chase Bank, Wells Fargo and St. Patrick's Cathedral.", []),
        ("Pass Joe's Coffee and stop at Joe\u2019s Pizza.", ["Joe\u2019s Pizza"]),
        ("pass mcdonalds , then mcdonald ' s .", ["mcdonalds", "mcdonald ' s"]),
        ("Cafe Rakka is by Barnes and Noble's door.", ["Cafe Rakka", "Barnes and Noble's"]),
        ("Stop at the Deli on the corner.", []),
        ("Pass the subway, a Subway entrance and Subway.", ["Subway"]),
        ("Staples hold it. Pass some staples, then Staples.", ["Staples"]),
        ("Pass Chatham Professional Suites, then Chatham.", ["Chatham"]),
        ("Turn onto Madison Ave, 23rd Street and Union Square East.", []),
        ("Wave to Barnes. And noble dogs bark.", []),
    ],
)
def test_absent_places(checker, text, absent):
    assert checker.absent(text, Route(1, ("a", "b"))) == absent


def test_the_papers_output_matches_186_of_465(real_data):
    files = ([real_data / name / "data/dev.json"] for name in ("manh50_mask", "manh50"))
    assert score_text(*files, metrics=["MR"])[0]["MR"].value == pytest.approx(100 * 186 / 465)


def test_people_seldom_name_absent_places_but_another_routes_text_does(real_data):
    city = read_city(real_data / "map2seq_unseen", real_data / "osm/manhattan_pois.txt")
    routes = read_routes(real_data / "map2seq_unseen/data/dev.json")
    checker, texts = PlaceChecker(city), [route.text for route in routes]
    assert checker.measure(texts, routes).value < 2.5
    assert checker.measure(texts[1:] + texts[:1], routes).value > 75
