"""Time the shipped follower and writer, through Python and the command line.

python benchmarks/follower.py MAP2SEQ_FOLDER POIS MANH50_FOLDER
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from timing import command_gigabytes, command_seconds, seconds

import waysay
from waysay.cli.memory import reuse_freed_memory
from waysay.data.cities import read_city
from waysay.data.routes import read_routes, write_routes


def time_in_python(city, routes):
    follower, writer, some = waysay.load("follower"), waysay.load("writer"), routes[:40]
    jobs = {
        "walking": lambda given: follower.follow(given, city),
        "planning": lambda given: follower.follow(given, city, plan=True),
        "writing": lambda given: writer.write(given, city),
    }
    for name, job in jobs.items():
        job(routes[:1])
        together = len(routes) / seconds(lambda job=job: job(routes), 2)
        alone = 1000 * seconds(lambda job=job: [job([route]) for route in some], 1) / len(some)
        print(f"{name}: {together:.0f} routes/s together, {alone:.0f} ms alone")


def time_restyling(manh50, scratch):
    routes = read_routes(manh50 / "data/dev.json")
    for count in (3100, 31_000):
        write_routes(scratch, (replace(routes[n % len(routes)], id=n) for n in range(count)))
        given = ("write", "writer", scratch, "--graph", manh50, "--restyle", "-o", f"{scratch}.out")
        memory = []
        taken = seconds(
            lambda given=given, memory=memory: memory.append(command_gigabytes(*given)), 1
        )
        print(f"waysay write --restyle, {count} routes: {taken:.0f} s, {memory[0]:.2f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "pois", "manh50"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    reuse_freed_memory()
    dev = given.data / "data/dev.json"
    time_in_python(read_city(given.data, given.pois), read_routes(dev))
    for job, model in (("follow", "follower"), ("write", "writer")):
        arguments = (job, model, dev, "--graph", given.data, "--landmarks", given.pois)
        print(f"waysay {job}, all of dev: {command_seconds(*arguments, repeats=1):.1f} s")
    with tempfile.TemporaryDirectory() as folder:
        time_restyling(given.manh50, Path(folder) / "routes.json")


if __name__ == "__main__":
    main()
