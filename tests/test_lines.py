import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waysay.data.lines import MAX_LINE_BYTES, iter_lines, read_lines
from waysay.errors import WaysayError

LINES = ["Ein Hund läuft.", "", "Zwei Katzen."]
CLEAN = "".join(f"{line}\n" for line in LINES).encode()
BOM = b"\xef\xbb\xbf"


def read(tmp_path, content, name="text.de"):
    (tmp_path / name).write_bytes(content)
    return read_lines(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN[:-1],
        BOM + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"Zwei", BOM + b"Zwei"),
        CLEAN.replace("ä".encode(), "a\u0308".encode()),
    ],
    ids=["clean", "no last end", "bom", "crlf", "joined files", "decomposed"],
)
def test_every_spelling_of_a_file_gives_the_same_lines(tmp_path, content):
    assert read(tmp_path, content) == LINES
    assert read(tmp_path, gzip.compress(content), "text.de.gz") == LINES


@pytest.mark.parametrize("inside", ["\t", "\xa0", "\u2028", "\u2029", "\r", "\x85", "\f", "\x1c"])
def test_only_a_newline_ends_a_line(tmp_path, inside):
    assert read(tmp_path, f"a{inside}b\nc\n".encode()) == [f"a{inside}b", "c"]


@given(
    st.lists(st.text("aä \t\xa0\u2028\x85\r").filter(lambda line: not line.endswith("\r"))),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_lines_read_back_as_written(lines, end):
    content = "".join(line + end for line in lines).encode()
    assert list(iter_lines(io.BytesIO(content), "text")) == lines


def test_blank_lines_at_either_end_are_kept(tmp_path):
    assert read(tmp_path, b"\na\n\n") == ["", "a", ""]
    assert read(tmp_path, b"") == []


def test_a_line_is_given_before_the_next_is_read():
    file = io.BytesIO(b"one\ntwo\n")
    assert next(iter_lines(file, "stdin")) == "one"
    assert file.tell() == 4


@pytest.mark.parametrize("end", [b"", b"\n", b"\r\n"])
def test_the_limit_on_a_line_is_exact(tmp_path, end):
    assert read(tmp_path, b"a" * MAX_LINE_BYTES + end) == ["a" * MAX_LINE_BYTES]
    with pytest.raises(WaysayError, match="line 2: longer than 1,048,576 bytes"):
        read(tmp_path, b"fine\n" + b"a" * (MAX_LINE_BYTES + 1) + end)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("ok\nläuft\n".encode("latin-1"), "text.de", "text.de line 2: not UTF-8"),
        ("ok\n".encode("utf-16-le"), "text.de", "line 1: holds a zero byte"),
        (CLEAN, "text.gz", "not a whole gzip file"),
        (gzip.compress(CLEAN)[:-12], "text.gz", "not a whole gzip file"),
    ],
    ids=["latin-1", "utf-16", "not gzip", "cut short"],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, content, name, message):
    with pytest.raises(WaysayError, match=message):
        read(tmp_path, content, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(WaysayError, match=r"absent\.de: No such file"):
        read_lines(tmp_path / "absent.de")


def test_multi30k_stays_paired_with_its_pictures(real_data):
    task = real_data / "multi30k/data/task1"
    files = ["raw/train.en.gz", "raw/train.de.gz", "image_splits/train.txt"]
    english, german, pictures = (read_lines(task / file) for file in files)
    assert len(english) == len(german) == len(pictures) == 29_000
    assert "\t" in german[7365]
