"""Downloads, against a server on the loopback interface. Nothing here reaches any other host."""

import csv
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from waysay.cli import app
from waysay.data.cities import read_city
from waysay.data.routes import find_split
from waysay.errors import WaysayError
from waysay.sources import downloads
from waysay.sources.downloads import DataSet, data_sets, download, find_data_set

# The ids are what `git hash-object` prints for these contents.
CONTENTS = {"data/dev.json": b"hello\n", "graph/nodes.txt": b"test content\n"}
SMALL = DataSet(
    "Generated.",
    "owner/repository",
    "abc123",
    "sets/small/",
    {
        "data/dev.json": "ce013625030ba8dba906f756967f9e9ca394464a",
        "graph/nodes.txt": "d670460b4b4aece5915caf5c68d12f560a9fe3e4",
    },
)
NODES = "/owner/repository/abc123/sets/small/graph/nodes.txt"


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, length, body = self.server.replies.get(self.path, (404, 0, b""))
        if status is None:
            self.server.finished.wait()
            return
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.asked, server.finished = [], threading.Event()
        server.replies = {
            SMALL.url(file, ""): (200, len(body), body) for file, body in CONTENTS.items()
        }
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        # Should the mirror setting ever be ignored, the request still stays on this server.
        monkeypatch.setattr(downloads, "GITHUB", f"{server.url}/default")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.finished.set()
        server.shutdown()


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_files_arrive_once(tmp_path, mirror):
    assert len(download(SMALL, tmp_path, mirror.url + "/")) == 2
    assert download(SMALL, tmp_path, mirror.url) == []
    assert files_in(tmp_path) == CONTENTS
    assert len(mirror.asked) == 2


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        pytest.param((200, 0, b""), "of 0 bytes, is not the pinned file", id="empty"),
        pytest.param((200, 13, b"test"), "IncompleteRead|of 4 bytes", id="cut off"),
        pytest.param((200, None, b"test"), "of 4 bytes", id="cut off with no length"),
        pytest.param((200, 13, b"<html></html>"), "not the pinned file", id="a login page"),
        pytest.param((404, 0, b""), "404", id="404"),
        pytest.param((503, 0, b""), "503", id="503"),
        pytest.param((None, 0, b""), "timed out", id="silence"),
    ],
)
def test_a_failure_is_explained_and_never_kept(tmp_path, mirror, monkeypatch, reply, reason):
    good, mirror.replies[NODES] = mirror.replies[NODES], reply
    (tmp_path / "data").mkdir()
    (tmp_path / "data/dev.json").write_bytes(CONTENTS["data/dev.json"])
    with monkeypatch.context() as impatient:
        if reply[0] is None:
            impatient.setattr(downloads, "_SILENCE_SECONDS", 0.05)
        with pytest.raises(WaysayError, match=reason) as failure:
            download(SMALL, tmp_path, mirror.url)
    advice = str(failure.value).partition("by hand")[2]
    assert "graph/nodes.txt" in advice
    assert "dev.json" not in advice
    assert list(files_in(tmp_path)) == ["data/dev.json"]

    mirror.replies[NODES] = good
    assert download(SMALL, tmp_path, mirror.url) == [tmp_path / "graph/nodes.txt"]
    assert files_in(tmp_path) == CONTENTS


def test_without_a_network_files_can_be_placed_by_hand(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{never_listening.getsockname()[1]}"
        with pytest.raises(WaysayError, match=r"(?s)by hand.*data/dev.json\n  graph/nodes.txt"):
            download(SMALL, tmp_path, url)
        assert files_in(tmp_path) == {}
        for file, body in CONTENTS.items():
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_bytes(body)
        assert download(SMALL, tmp_path, url) == []


def test_a_different_file_is_named_and_survives(tmp_path, mirror):
    (tmp_path / "graph").mkdir()
    (tmp_path / "graph/nodes.txt").write_bytes(b"my own")
    with pytest.raises(WaysayError, match=r"nodes\.txt is not the published file"):
        download(SMALL, tmp_path, mirror.url)
    assert files_in(tmp_path) == {"graph/nodes.txt": b"my own"}
    assert mirror.asked == []


def test_mistyped_arguments_get_a_next_step(tmp_path):
    with pytest.raises(WaysayError, match="Did you mean 'multi30k'"):
        find_data_set("multi30K")
    with pytest.raises(WaysayError, match="must start with http"):
        download(SMALL, tmp_path, "some/folder")


def test_the_command_takes_its_mirror_from_the_environment(tmp_path, mirror, monkeypatch):
    monkeypatch.setattr(downloads, "data_sets", lambda: {"small": SMALL})
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["data", "get", "small"], env={"WAYSAY_MIRROR": mirror.url})
    assert result.stdout.splitlines()[-1] == SMALL.credit
    assert files_in(tmp_path / "small") == CONTENTS


def test_help_names_every_data_set():
    shown = CliRunner().invoke(app, ["data", "get", "--help"]).stdout.replace(",", " ")
    assert set(data_sets()) <= set(shown.replace(".", " ").split())


def test_the_manifest_holds_the_published_pins(real_data):
    with (real_data / "downloads.tsv").open() as table:
        published = {tuple(row) for row in list(csv.reader(table, delimiter="\t"))[1:]}
    assert published == {
        (name, each.repository, each.commit, each.folder + file, blob)
        for name, each in data_sets().items()
        for file, blob in each.files.items()
    }


def test_published_files_verify_and_land_where_they_are_read(tmp_path, mirror, real_data):
    routes, places = find_data_set("touchdown_unseen"), find_data_set("manhattan_landmarks")
    at_hand = ("data/dev.json", "graph/nodes.txt", "graph/links.txt")
    routes = replace(routes, files={file: routes.files[file] for file in at_hand})
    served = {routes.url(file, ""): real_data / "touchdown_unseen" / file for file in at_hand}
    served[places.url("graph/pois.txt", "")] = real_data / "osm/manhattan_pois.txt"
    mirror.replies = {path: (200, None, file.read_bytes()) for path, file in served.items()}
    for data_set in (routes, places):
        download(data_set, tmp_path, mirror.url)
    city = read_city(tmp_path)
    assert (len(city.graph), len(city.places)) == (29_641, 6_794)
    assert find_split(tmp_path, "dev") == tmp_path / "data/dev.json"
