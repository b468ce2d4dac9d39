"""Input past a stated limit is refused, under caps on memory and time."""

import json
import struct
import sys
import zlib

import pytest
from processes_apart import cap_memory_and_time, finish

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's resource limits")
FOLLOW = ("follow", "random", "FILE", "--graph", "STREETS")


def route(**changes):
    return json.dumps({"id": 1, "route_panoids": ["3_3"], "navigation_text": "Go."} | changes)


def png_header(width, height):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    size = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", size) + chunk(b"IDAT", b"")


CASES = {
    "route length": (FOLLOW, lambda: route(route_panoids=["3_3"] * 5001), "5000"),
    "directions": (FOLLOW, lambda: route(navigation_text="go " * 10_000), "20000"),
    "one object": (FOLLOW, lambda: '{"id": "' + "x" * 2**26, "16,777,216"),
    "JSON nesting": (FOLLOW, lambda: '{"id": ' + "[" * 10**6, "nested too deeply"),
    "typed directions": (
        ("follow", "follower", "--graph", "STREETS", "--from", "3_3", "--text", "go " * 10_000),
        lambda: "",
        "20,000",
    ),
    "TOML nesting": (
        ("train", "FILE", "--data", "STREETS", "--out", "OUT"),
        lambda: "a = " + "[" * 10**6,
        "not valid TOML",
    ),
    "line length": (("translate", "en-de", "FILE"), lambda: "dog " * 2**22, "1,048,576 bytes"),
    "beam": (("translate", "en-de", "FILE", "--beam", 10**9), lambda: "A dog.", "256"),
    "n-best": (("translate", "en-de", "FILE", "--n-best", 10**9), lambda: "A dog.", "256"),
    "actions": ((*FOLLOW, "--max-actions", 10**12), route, "4999"),
}


def assert_refused(arguments, tmp_path, naming):
    status, said = finish(arguments, tmp_path / "messages", cap_memory_and_time)
    assert (status, said.splitlines()[-1][:7]) == (1, "error: "), said[-1000:]
    assert naming in said
    assert len(said) < 600


@pytest.mark.parametrize("case", CASES)
def test_text_past_a_limit(case, streets, tmp_path):
    arguments, contents, naming = CASES[case]
    paths = {"FILE": tmp_path / "given.txt", "STREETS": streets, "OUT": tmp_path / "out"}
    paths["FILE"].write_text(contents())
    assert_refused([paths.get(each, each) for each in arguments], tmp_path, naming)


def test_a_picture_of_too_many_pixels(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    (folder / "huge.png").write_bytes(png_header(100_000, 50_000))
    given = ("features", folder, "--out", tmp_path / "store", "--encoder", "colours")
    assert_refused(given, tmp_path, "huge.png is too large")
