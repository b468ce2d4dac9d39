"""Route files as people have them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import write_json_lines

from waysay import Route, WaysayError
from waysay.data.routes import MAX_PATH_NODES, read_routes, write_routes
from waysay.text.sentences import split_sentences

LINES = [
    {"route_id": 1, "route_panoids": ["-a", "b"], "navigation_text": "Go.", "start_heading": 90},
    {"route_id": 2, "route_panoids": ["b"], "navigation_text": "Café.", "start_heading": 12.5},
]
ROUTES = [Route(1, ("-a", "b"), "Go.", 90), Route(2, ("b",), "Café.", 12.5)]
CLEAN = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in LINES)
RELEASE = [
    {
        "instructions": line["navigation_text"],
        "instructions_id": line["route_id"],
        "route": {"pano_path": line["route_panoids"], "initial_heading": line["start_heading"]},
    }
    for line in LINES
]
SHAPES = {
    "clean": CLEAN,
    "array": json.dumps(LINES),
    "indented array": json.dumps(LINES, indent=2),
    "indented objects": "\n".join(json.dumps(line, indent=2) for line in LINES),
    "map2seq release": json.dumps(RELEASE),
    "map2seq lines": CLEAN.replace("route_id", "id"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no last line end": CLEAN.strip(),
    "data frame": CLEAN.replace('"route_id": 1', '"route_id": null, "id": 1.0'),
    "numbers as strings": CLEAN.replace("90", '"90"'),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_routes(tmp_path, shape):
    (tmp_path / "dev.json").write_bytes(SHAPES[shape].encode())
    assert read_routes(tmp_path / "dev.json") == ROUTES


@pytest.mark.parametrize(
    ("given", "read"), [(None, 0), (360, 0), (-1e-15, 0), (-90, 270), (22.5, 22.5)]
)
def test_headings(tmp_path, given, read):
    path = write_json_lines(tmp_path / "r.json", [LINES[0] | {"start_heading": given}])
    assert read_routes(path)[0].heading == read


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [
        ('{"route_id": 2, "route_panoids": ["b"', "not valid JSON"),
        ('{"route_id": 2}', "'route_panoids' is missing"),
        ('{"route_panoids": ["b"]}', "'route_id' is missing"),
        ('{"route_id": 2, "route_panoids": []}', "at least 1 item"),
        ('{"route_id": 2, "route_panoids": "b"}', "'route_panoids' is 'b'"),
        ('{"route_id": 2, "route_panoids": ["b"], "start_heading": NaN}', "finite"),
        (json.dumps({"id": 2, "route_panoids": ["b"] * (MAX_PATH_NODES + 1)}), "at most 5000"),
        ("[" * 100_000, "nested too deeply"),
        ("7", "expected a JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named(tmp_path, second_line, cause):
    (tmp_path / "dev.json").write_text(f"{json.dumps(LINES[0])}\n{second_line}\n")
    with pytest.raises(WaysayError, match=f"dev.json line 2: .*{cause}"):
        read_routes(tmp_path / "dev.json")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bad", "message"),
    [(b'{"id": 3,}', r"not valid JSON \(.*: line 5 column"), (b'{"id": "\xe9"}', "not UTF-8")],
)
def test_a_fault_further_down_is_given_its_own_line(tmp_path, end, bad, message):
    before = (CLEAN.replace("Go", "\ufffd") * 2).replace("\n", end)
    (tmp_path / "dev.json").write_bytes(before.encode() + bad)
    with pytest.raises(WaysayError, match=f"dev.json line 5: {message}"):
        read_routes(tmp_path / "dev.json")


@pytest.mark.parametrize(
    ("heading", "start", "reached"),
    [
        ({}, "3_3", ["3_4", "3_5"]),
        ({"start_heading": 360}, "3_3", ["3_4", "3_5"]),
        ({"start_heading": -90}, "3_3", ["2_3", "1_3"]),
        # Facing no link, the first step only turns to the nearest.
        ({"start_heading": 179.5}, "3_3", ["3_2"]),
        ({"start_heading": 0}, "1_3", ["2_3"]),
    ],
)
def test_a_walk_sets_out_on_the_files_heading(tmp_path, streets, command, heading, start, reached):
    path = write_json_lines(tmp_path / "r.json", [{"id": 1, "route_panoids": [start]} | heading])
    out = command("follow", "forward-only", path, "--graph", streets, "--max-actions", 2)[1]
    assert json.loads(out)["panoids"] == [start, *reached]


def test_routes_that_share_a_number_are_each_followed(tmp_path, streets, command):
    merged = [{"route_id": 1, "route_panoids": ["3_3"]}, {"id": 1, "route_panoids": ["6_6"]}]
    path = write_json_lines(tmp_path / "r.json", merged)
    out = command("follow", "random", path, "--graph", streets)[1]
    walks = map(json.loads, out.splitlines())
    assert [(walk["route_id"], walk["panoids"][0]) for walk in walks] == [(1, "3_3"), (1, "6_6")]


def test_data_check_counts_and_names_unfollowable_routes(tmp_path, streets, command):
    paths = {"fine": ["3_1", "3_2", "3_1"], "goal": ["3_0", "spur"], "long": ["3_1", "3_2"] * 18}
    routes = [{"id": name, "route_panoids": p, "instructions": "Go."} for name, p in paths.items()]
    path = write_json_lines(tmp_path / "r.json", routes)
    status, out, _ = command("data", "check", path, "--graph", streets)
    assert status == 0
    assert "2 of 3 routes cannot be followed" in out
    assert "r.json line 2, route goal: " in out
    assert "r.json line 3, route long: it needs 70 actions" in out


@given(st.text().map(str.strip), st.integers() | st.text().map(str.strip), st.floats(0, 359))
def test_what_is_written_is_read_back(tmp_path_factory, text, route_id, heading):
    path, route = tmp_path_factory.mktemp("r") / "r.json", Route(route_id, ("a",), text, heading)
    write_routes(path, [route])
    assert read_routes(path) == [route]


@given(st.integers(0, len(CLEAN)), st.integers(0, 6), st.binary(max_size=6))
def test_a_damaged_file_never_gives_another_error(tmp_path_factory, at, cut, noise):
    path = tmp_path_factory.mktemp("r") / "r.json"
    path.write_bytes(CLEAN.encode()[:at] + noise + CLEAN.encode()[at + cut :])
    try:
        outcome = f"{read_routes(path)[0].source}"
    except WaysayError as error:
        outcome = str(error)
    assert outcome.startswith(str(path))


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("go left", ["go left"]),
        ("Go left. Stop", ["Go left. ", "Stop"]),
        ("Go left.Stop...", ["Go left.", "Stop..."]),
        ("Walk past St. Mark's. Stop.", ["Walk past St. Mark's. ", "Stop."]),
        ("Turn onto 38th St. Stop.", ["Turn onto 38th St. ", "Stop."]),
        ("Go 1.5 blocks.", ["Go 1.5 blocks."]),
    ],
)
def test_sentences(text, sentences):
    assert split_sentences(text) == sentences


@given(st.text("St. a1\n").filter(str.strip))
def test_sentences_lose_nothing(text):
    assert "".join(split_sentences(text)) == text


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("map2seq_unseen/release_format_sample.json", 20),
        ("map2seq_unseen/data/train.json", 1907),
        ("touchdown_unseen/data/dev.json", 800),
    ],
)
def test_real_routes_lie_on_the_graph(real_data, manhattan, file, count):
    routes = read_routes(real_data / file)
    assert len(manhattan.graph.paths_of(routes)) == count
    assert all(route.text for route in routes)


def test_data_check_prints_table_7_without_links(real_data, command):
    status, out, _ = command("data", "check", real_data / "manh50")
    assert status == 0
    assert "dev.json 465 7134 38.0 23.8 2.7 n/a" in " ".join(out.split())
