"""What the tests of the viewer and of judging share: awkward data, servers and requests."""

import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import toys
from PIL import Image

from waysay import api
from waysay.data.cities import write_city
from waysay.data.routes import walk_line, write_routes
from waysay.files import write_lines
from waysay.records import Route, Walk
from waysay.streets.city import City
from waysay.viewer import server

SCRIPT = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
FORMULA = '=HYPERLINK("x", "Turn left, then stop")'
FILE_NAME = "=<script>window.ran = 1"
PLACE = "<script>ran = 1</script>"
STREET = "=<b>High St"
SKY = {"north": (220, 30, 30), "east": (30, 200, 30), "south": (30, 30, 220), "west": (0, 0, 0)}

GOLD = ("0_0", "1_0", "2_0", "3_0", "3_1", "3_2", "3_3")
PATHS = {
    "Arrived": GOLD,
    "Wrong start": ("0_0", "0_1", "0_2"),
    "Wrong turn": (*GOLD[:4], "4_0", "5_0"),
    "Stopped early": GOLD[:3],
    "Stopped late": (*GOLD, "3_4", "3_5"),
    "Out of moves": GOLD[:4],
}
TEXTS = [f"Go east. Turn left. Stop at {PLACE}.", SCRIPT, FORMULA, "Go on.", "Walk on.", "Stop."]
ROUTES = [Route(f"r{row}", GOLD, text, 90) for row, text in enumerate(TEXTS)]


def walk_of(route, outcome):
    path = PATHS[outcome]
    actions = "F" * len(path) + ("" if outcome == "Out of moves" else "S")
    odds = [(0.9 - step / 10, 0.1 + step / 10, 0, 0) for step in range(len(path))]
    sentences = tuple(min(step // 3, 2) for step in range(len(path)))
    return Walk(route.id, path, actions, "map", sentences=sentences, probabilities=tuple(odds))


WALKS = [*map(walk_of, ROUTES, PATHS)]


def write_data(folder):
    """Six routes on the toy grid, with a walk for each outcome and three files of directions.

    Each quarter of a panorama has the colour that `SKY` gives to its compass point.
    """
    graph = toys.grid()
    names = [STREET if panoid.endswith("_0") else "" for panoid in graph.panoids]
    write_city(folder, City(graph, [toys.place(40, 20, amenity="cafe", name=PLACE)], names))
    write_routes(folder / "data/dev.json", ROUTES)
    write_lines(folder / f"{FILE_NAME}.jsonl", map(walk_line, WALKS))
    write_lines(folder / "perfect.jsonl", (walk_line(walk_of(r, "Arrived")) for r in ROUTES))
    for name, opening in (("alpha", "Ay"), ("beta", "Bee"), ("gamma", f"{FORMULA} {SCRIPT}")):
        written = (replace(route, text=f"{opening} on, {route.id}.") for route in ROUTES)
        write_routes(folder / f"{name}.json", written)

    panorama = Image.new("RGB", (8, 4))
    for column, point in enumerate(["south", "west", "north", "east", "south"]):
        panorama.paste(SKY[point], (2 * column - 1, 0, 2 * column + 1, 4))
    (folder / "panoramas").mkdir()
    for panoid in GOLD:
        panorama.resize((64, 32), Image.NEAREST).save(folder / f"panoramas/{panoid}.png")
    return folder


def train_stand_ins(streets, captions):
    """Toy runs in the current folder, where they are found before the shipped models."""
    for name, recipe in {"follower": "follower", "writer": "writer", "en-de": "translator"}.items():
        data = captions if recipe == "translator" else streets
        api.train(recipe, data, name, overrides=toys.small(recipe, max_steps=3))


@contextmanager
def serving(app):
    """The address of the app, served from a thread."""
    with server.listen(0) as listener:
        address, running = server.address_of(listener), server.server_for(app)
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            yield address
        finally:
            running.should_exit = True
            thread.join()


@contextmanager
def started(*arguments, port=0):
    """A process of the command line, and the address that it prints."""
    words = [sys.executable, "-m", "waysay", *arguments, "--port", port, "--no-browser"]
    with subprocess.Popen([*map(str, words)], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            yield process, address
        finally:
            process.kill()


def request(address, path="/", body=None, **headers):
    """The status and the bytes of the reply. The path is sent as it is given."""
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    try:
        method, headers["Content-Type"] = "GET" if body is None else "POST", "application/json"
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


def ask(address, path, **question):
    status, reply = request(address, path, json.dumps(question))
    return status, json.loads(reply)


def data_of(page):
    """What a page's scripts are given."""
    return json.loads(re.search(rb'id="data">(.*?)</script>', page)[1])
