"""`-` in place of a file."""

import io
import json
import sys

import pytest

from waysay import WaysayError
from waysay.data.lines import read_lines
from waysay.data.routes import read_routes


@pytest.fixture
def pipe(monkeypatch):
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


def test_routes_and_walks_go_through_pipes(pipe, command, streets):
    dev, graph = streets / "data/dev.json", ("--graph", streets)
    walks = command("follow", "random", dev, *graph)[1]
    pipe(b"\xef\xbb\xbf" + dev.read_bytes())
    assert command("follow", "random", "-", *graph)[:2] == (0, walks)
    pipe(walks.encode())
    scores = json.loads(command("score", "walks", "-", "--gold", dev, *graph, "--json")[1])
    assert "n:6" in scores["TC"]["signature"]


def test_lines_go_through_a_pipe(pipe):
    pipe("Ein Bär.\r\n\r\na\rb\n".encode())
    assert read_lines("-") == ["Ein Bär.", "", "a\rb"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "standard input holds no routes"),
        (b"\n{}", "standard input line 2: 'route_id' is missing"),
        (b"\xff", "standard input: not UTF-8"),
    ],
)
def test_messages_name_it(pipe, content, message):
    pipe(content)
    with pytest.raises(WaysayError, match=message):
        read_routes("-")


def test_it_is_read_once_and_by_one_process(pipe, command, streets, monkeypatch):
    pipe((streets / "data/dev.json").read_bytes())
    assert "one file only" in command("score", "walks", "-", "--gold", "-", "--graph", streets)[2]
    pipe((streets / "data/dev.json").read_bytes())
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(WaysayError, match="Several processes"):
        read_routes("-")


def test_translate_takes_it_in_and_out_and_data_check_refuses_it(pipe, command):
    pipe(b"Two dogs play in the snow.")
    assert command("translate", "en-de", "-", "-o", "-")[1] == "Zwei Hunde spielen im Schnee.\n"
    assert "does not read standard input" in command("data", "check", "-")[2]
