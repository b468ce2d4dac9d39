"""The viewer without a browser: what its pages hold, and what its server refuses."""

import csv
import json
import shutil
import signal
import socket
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import toys
from PIL import Image
from test_docs import example, run_all
from viewing import (
    FILE_NAME,
    PATHS,
    SKY,
    TEXTS,
    ask,
    data_of,
    request,
    serving,
    started,
    train_stand_ins,
    write_data,
)

from waysay import api
from waysay.data.cities import read_city
from waysay.scoring import score_walks
from waysay.town.making import TINY, make_town
from waysay.viewer import server
from waysay.viewer.playground import playground_app
from waysay.viewer.runs import Wishes, runs_app
from waysay.viewer.texts import text_episodes


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def address(data):
    with serving(runs_app([data / f"{FILE_NAME}.jsonl"], Wishes(data=data))) as address:
        yield address


def shown(paths, **wishes):
    with serving(runs_app(paths, Wishes(**wishes))) as address:
        return data_of(request(address)[1])


def colour_of(jpeg):
    picture = Image.open(BytesIO(jpeg))
    return picture.getpixel((picture.width // 2, picture.height // 2))


def test_episodes_keep_their_order_and_name_each_failure(data, address):
    page = data_of(request(address)[1])
    assert ["".join(episode["sentences"]) for episode in page["episodes"]] == TEXTS
    assert [episode["results"][0]["outcome"] for episode in page["episodes"]] == [*PATHS]

    (scores,) = score_walks([data / f"{FILE_NAME}.jsonl"], data / "data/dev.json", data)
    for name, value in page["systems"][0]["scores"].items():
        each = [episode["results"][0]["metrics"][name] for episode in page["episodes"]]
        assert value == pytest.approx(scores[name].value, abs=0.05)
        assert np.mean(each) == pytest.approx(scores[name].value, abs=0.01)


def test_differences_are_marked_word_by_word():
    outputs = {"one": ["a red dog runs."], "two": ["A dog sleeps outside."]}
    (episode,) = text_episodes([{}], ["A big dog runs."], outputs)["episodes"]
    texts = [*(result["text"] for result in episode["results"]), episode["reference"]]
    assert [[piece for piece, differs in text if differs] for text in texts] == [
        ["red"],
        ["sleeps outside"],
        ["big"],
    ]
    assert "".join(piece for piece, _ in texts[1]) == "A dog sleeps outside."


def test_a_view_faces_its_heading(data, address):
    node = read_city(data).graph.index["3_0"]
    for heading, colour in zip((0, 90, 180, 270), SKY.values(), strict=True):
        status, jpeg = request(address, f"/views/{node}/{heading}")
        assert (status, colour_of(jpeg)) == (200, pytest.approx(colour, abs=10))


@pytest.mark.parametrize(("recipe", "job"), [("rconcat", "follow"), ("speaker", "write")])
def test_a_run_finds_its_data_and_shows_its_curves(streets, tmp_path, recipe, job):
    run, places = tmp_path / "run", streets / "pois.txt"
    api.train(recipe, streets, run, landmarks=places, overrides=toys.small(recipe, epochs=2))
    log = [*map(json.loads, (run / "log.jsonl").read_text().splitlines())]
    log[0]["dev"]["undefined"] = float("nan")
    toys.write_json_lines(run / "log.jsonl", log)

    page = shown([run, run / "last"])
    assert (page["job"], len(page["episodes"])) == (job, 6)
    assert [system["name"] for system in page["systems"]] == ["run", "last"]
    for system in page["systems"]:
        assert [each["loss"] for each in system["evaluations"]] == [each["loss"] for each in log]
        assert system["evaluations"][0]["dev"]["undefined"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["perfect.jsonl"], "or --gold ROUTES and --graph DIR"),
        (["perfect.jsonl", "alpha.json", "--data", "."], "cannot be compared"),
        (["perfect.jsonl", "perfect.jsonl"], "given twice"),
        (["perfect.jsonl", "--data", ".", "--plan"], "--plan needs a `follower`"),
        (["perfect.jsonl", "--data", ".", "--pictures", "graph"], "no panorama of this graph"),
        ([".", "--gold", "alpha.json"], "no use for --gold"),
        (["nothing"], "nothing is not a checkpoint"),
    ],
)
def test_what_cannot_be_shown_is_explained(command, data, monkeypatch, arguments, message):
    monkeypatch.chdir(data)
    status, out, err = command("view", *arguments, "--port", 0, "--no-browser")
    assert (status, out) == (1, "")
    assert message in err


def test_a_busy_port_is_explained(command, data):
    files = [data / "alpha.json", data / "beta.json", "--gold", data / "data/dev.json"]
    judging = ["judge", *files, "--graph", data, "--votes", data / "votes.jsonl"]
    with server.listen(0) as taken:
        port = taken.getsockname()[1]
        for words in (["view"], judging):
            status, _, err = command(*words, "--port", port, "--no-browser")
            assert status == 1
            assert f"Port {port} is in use" in err
    assert not (data / "votes.jsonl").exists()


def test_the_server_listens_on_loopback_and_replies_without_delay():
    with server.listen(0) as listener, socket.create_connection(listener.getsockname()):
        assert listener.getsockname()[0] == "127.0.0.1"
        with listener.accept()[0] as connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_command_serves_until_interrupted(data):
    with started("view", data / "perfect.jsonl", "--data", data) as (process, address):
        assert len(data_of(request(address)[1])["episodes"]) == 6
        process.send_signal(signal.SIGINT)
        # Under a shell's `&`, Python inherits an ignored SIGINT, and only the server heeds it.
        assert process.wait(30) == (0 if signal.getsignal(signal.SIGINT) == signal.SIG_IGN else 130)


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:{port}", 200),
        ("Host", "other.example:{port}", 403),
        ("Host", "127.0.0.1.other.example", 403),
        ("Host", "", 403),
        ("Origin", "http://127.0.0.1:{port}", 200),
        ("Origin", "http://other.example", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
    ],
)
def test_a_foreign_host_or_origin_is_turned_away(address, header, value, status):
    port = address.rstrip("/").rpartition(":")[2]
    found, reply = request(address, **{header: value.format(port=port)})
    assert found == status
    assert (b"episodes" in reply) == (status == 200)


def test_requests_are_limited_in_size(address):
    most = server.MAX_REQUEST_BYTES
    assert request(address, body=b"x" * most)[0] == 405
    # Refused on the header alone, before any of the body has come.
    assert request(address, body=b"", **{"Content-Length": str(most + 1)})[0] == 413
    assert request(address, body=b"0\r\n\r\n", **{"Transfer-Encoding": "chunked"})[0] == 411


@pytest.mark.parametrize(
    "path",
    [
        "/graph/nodes.txt",
        "/../data/dev.json",
        "/views/../../perfect.jsonl",
        "/views/..%2fperfect.jsonl/0",
        "/views/-1/0",
        "/views/99999/0",
        "/docs",
    ],
)
def test_no_request_names_a_file(address, path):
    assert request(address, path)[0] in (404, 422)


@pytest.mark.parametrize("link", ["panoramas/3_0.png", "panoramas"])
def test_no_link_is_followed_out_of_the_folder(data, tmp_path, caplog, link):
    copy = shutil.copytree(data, tmp_path / "data")
    (copy / link).symlink_to((copy / link).rename(tmp_path / "outside.png"))
    node = read_city(data).graph.index["3_0"]
    with serving(runs_app([copy / "perfect.jsonl"], Wishes(data=copy))) as address:
        assert request(address, f"/views/{node}/0")[0] == 404
    assert "links that lead out of" in caplog.text


def test_a_translator_shows_only_photographs_from_its_folder(tmp_path):
    data, run = toys.write_captions(tmp_path / "captions", train=8, dev=3), tmp_path / "run"
    api.train("translator", data, run, overrides=toys.small("translator", max_steps=1))
    (data / "images").mkdir()
    for path in (data / "images/dog.png", tmp_path / "outside.png"):
        Image.new("RGB", (8, 8), SKY["east"]).save(path)
    (data / "val.images").write_text(f"dog.png\n../../outside.png\n{tmp_path}/outside.png\n")

    with serving(runs_app([run], Wishes())) as address:
        episodes = data_of(request(address)[1])["episodes"]
        replies = [request(address, f"/photographs/{line}") for line in (1, 2, 3)]
    assert [status for status, _ in replies] == [200, 404, 404]
    assert colour_of(replies[0][1]) == pytest.approx(SKY["east"], abs=10)
    outputs = ["".join(piece for piece, _ in each["results"][0]["text"]) for each in episodes]
    assert outputs == api.load(run).translate((data / "val.en").read_text().splitlines())


def test_the_playground_explains_a_bad_question(data):
    good = {"start": 0, "heading": 0, "text": "Stop."}
    questions = [
        ("/follow", good | {"text": " "}, "Type some directions"),
        ("/follow", good | {"text": "x" * 20_001}, "at most 20000 characters"),
        ("/follow", good | {"text": "\ud800"}, "text:"),
        ("/follow", good | {"start": 10**6}, "no node 1000000"),
        ("/follow", good | {"heading": float("nan")}, "heading:"),
        ("/write", {"start": 1, "goal": 1}, "the same place"),
        ("/translate", {}, "text: Field required"),
    ]
    with serving(playground_app(read_city(data))) as address:
        for path, question, message in questions:
            status, answer = ask(address, path, **question)
            assert status in (400, 422)
            assert message in answer["detail"]
        assert request(address, "/follow", b"{")[0] == 422


def test_the_manuals_examples(command, streets, captions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_town(Path("town"), settings=TINY)
    train_stand_ins(streets, captions)
    titles, listen = [], server.listen

    def visit(app, listener, open_at):
        with serving(app) as address:
            titles.append(data_of(request(address)[1])["title"].removesuffix(" · waysay"))

    monkeypatch.setattr(server, "listen", lambda *given: listen(0))
    monkeypatch.setattr(server, "serve", visit)
    run_all(command, example("viewer.md", "Looking at a run"))
    run_all(command, example("viewer.md", "The playground"))
    run_all(command, example("judging.md", "Running a study"))
    assert titles[:3] == ["rconcat", "rconcat and follower", "walks"]
    assert titles[3:] == ["Playground", "Playground", "Judge directions"]

    export, take_in = example("judging.md", "Crowd platforms").splitlines()
    run_all(command, export)
    task = next(csv.DictReader(Path("tasks.csv").read_text().splitlines()))["task"]
    Path("answers.csv").write_text(f"task,judge,describes,aligned\n{task},j1,left,tie\n")
    run_all(command, take_in)
    assert "1 of 20 votes" in command("judge", "--report")[1]
