"""Time each feature in Python and on the command line: on one item, the usual size, and ten times.

    python benchmarks/interfaces.py DATA [FEATURE...]

DATA is the folder of public data sets that the tests use. Python's time is with the model and the
city already loaded. A command's is the whole process, so on one item it is the start-up.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from timing import command_cost, seconds

import waysay
from waysay.cli.memory import reuse_freed_memory
from waysay.cli.output import print_table
from waysay.data.cities import read_city, write_city
from waysay.data.parallel import read_parallel
from waysay.data.routes import read_routes, walk_line, write_routes
from waysay.files import write_lines
from waysay.scoring import score_text, score_walks
from waysay.sources.osm import import_osm
from waysay.streets.sampling import sample_routes


class Feature(NamedTuple):
    inputs: str
    usual: int
    prepare: Callable
    """From a count, to the work in Python and the same as a command's arguments."""


def features(data, scratch):
    pois, file, out = data / "osm/manhattan_pois.txt", scratch / "given.json", scratch / "out"
    write_city(scratch / "helsinki", import_osm(data / "osm/Helsinki.osm.pbf"))
    places = {
        "Helsinki": (scratch / "helsinki", None),
        "Touchdown": (data / "touchdown_unseen", pois),
        "map2seq": (data / "map2seq_unseen", pois),
        "Manh-50": (data / "manh50", None),
    }
    cities = {name: read_city(*given, need_links=False) for name, given in places.items()}
    follower, writer, translator = map(waysay.load, ("follower", "writer", "en-de"))
    french = read_parallel(data / "multi30k", "train", "en", "fr")

    def routes(name, count):
        if name == "Helsinki":
            found = writer.write([*sample_routes(cities[name], count, (10, 120))], cities[name])
        else:
            dev = cycle(read_routes(places[name][0] / "data/dev.json"))
            found = [replace(route, id=number) for number, route in enumerate(islice(dev, count))]
        write_routes(file, found)
        return found

    def on_streets(name, model, method, **flags):
        def prepare(count):
            given, (graph, landmarks) = routes(name, count), places[name]
            command = [method.__name__, model, file, "--graph", graph, "-o", out]
            command += ["--landmarks", landmarks] if landmarks else []
            command += [f"--{flag}" for flag in flags]
            return lambda: method(given, cities[name], **flags), command

        return prepare

    def translate(count):
        write_lines(file, lines := french.sources[:count])
        return lambda: translator.translate(lines), ["translate", "en-de", file, "-o", out]

    def sample(count):
        command = ["data", "routes", "--graph", scratch / "helsinki", "--count", count, "-o", out]
        return lambda: [*sample_routes(cities["Helsinki"], count)], command

    def walks(count):
        graph, given = places["Touchdown"][0], routes("Touchdown", count)
        write_lines(out, map(walk_line, waysay.load("random").follow(given, cities["Touchdown"])))
        command = ["score", "walks", out, "--gold", file, "--graph", graph]
        return lambda: score_walks([out], file, graph), command

    def texts(count):
        write_lines(out, french.targets[1 : count + 1])
        write_lines(references := scratch / "references.fr", french.targets[:count])
        return lambda: score_text([out], [references]), ["score", "text", out, "--ref", references]

    follow, write = ("follower", follower.follow), ("writer", writer.write)
    return {
        "walk": Feature("map2seq dev", 800, on_streets("map2seq", *follow)),
        "walk-long": Feature("Touchdown dev", 400, on_streets("Touchdown", *follow)),
        "plan": Feature("Helsinki", 100, on_streets("Helsinki", *follow, plan=True)),
        "write": Feature("Helsinki", 500, on_streets("Helsinki", *write)),
        "restyle": Feature("Manh-50 dev", 3100, on_streets("Manh-50", *write, restyle=True)),
        "translate": Feature("Multi30K train", 500, translate),
        "sample": Feature("Helsinki", 1000, sample),
        "score-walks": Feature("Touchdown dev", 800, walks),
        "score-text": Feature("Multi30K in French", 1000, texts),
    }


def measured(feature, count):
    work, command = feature.prepare(count)
    in_python, (whole, gigabytes) = seconds(work, 5 if count == 1 else 1), command_cost(*command)
    return [f"{count:,}", f"{in_python:.3f}", f"{whole:.1f}", f"{gigabytes:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("features", nargs="*")
    given = parser.parse_args()
    reuse_freed_memory()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        known = features(given.data, Path(folder))
        rows = [
            [name, known[name].inputs, *measured(known[name], count)]
            for name in given.features or known
            for count in (1, known[name].usual, 10 * known[name].usual)
        ]
    print_table([["feature", "inputs", "items", "Python, s", "command, s", "command, GB"], *rows])


if __name__ == "__main__":
    main()
