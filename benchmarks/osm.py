"""Time the OpenStreetMap import, on an extract and on copies of it laid side by side.

    python benchmarks/osm.py EXTRACT [--osmnx PYTHON]

PYTHON is an interpreter that has OSMnx, to time as a peer on the same streets. Each run is a fresh
process, timed from start to exit, and the fastest of three is shown. Linux only.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import osmium

from waysay.sources.osm import is_street

USAGE_AT_EXIT = """
import atexit, time
def peak(): return open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
atexit.register(lambda: print(time.process_time(), peak()))
"""
WAYSAY = """
import sys, waysay.cli
waysay.cli.app(["data", "osm", sys.argv[1], "--out", "out"])
"""
PLAIN_READ = """
import sys, osmium
objects = osmium.FileProcessor(sys.argv[1]).with_locations()
print(sum(len(dict(item.tags)) for item in objects), "tags")
"""
OSMNX = """
import sys, osmnx
graph = osmnx.project_graph(osmnx.graph_from_xml(sys.argv[1]))
graph = osmnx.consolidate_intersections(graph, tolerance=10, dead_ends=True).to_undirected()
junctions = sum(len(set(graph[node]) - {node}) > 2 for node in graph)
print(f"version {osmnx.__version__}, {junctions} junctions")
"""


def write_copies(extract: Path, path: Path, copies: int) -> None:
    """The extract's nodes and ways, repeated 0.1 degrees further east each time."""
    numbers: dict[tuple[int, int], int] = {}

    def renumbered(copy: int, number: int) -> int:
        return numbers.setdefault((copy, number), len(numbers) + 1)

    with osmium.SimpleWriter(str(path)) as writer:
        for copy in range(copies):
            for node in osmium.FileProcessor(extract, osmium.osm.NODE):
                location = (node.lon + copy / 10, node.lat)
                writer.add_node(node.replace(id=renumbered(copy, node.id), location=location))
        for copy in range(copies):
            for way in osmium.FileProcessor(extract, osmium.osm.WAY):
                nodes = [renumbered(copy, node.ref) for node in way.nodes]
                writer.add_way(way.replace(id=renumbered(copy, -way.id), nodes=nodes))


def write_streets(extract: Path, path: Path) -> None:
    """OSMnx reads only XML, takes every way for a street, and needs all of a way's nodes."""
    with osmium.BackReferenceWriter(path, ref_src=extract) as writer:
        for item in osmium.FileProcessor(extract).with_locations():
            if item.is_way() and is_street(dict(item.tags)):
                nodes = [node.ref for node in item.nodes if node.location.valid()]
                if len(nodes) > 1:
                    writer.add_way(item.replace(nodes=nodes))


def run(python: str | Path, program: str, file: Path) -> tuple[float, float, float, str]:
    """Seconds, CPU seconds, peak megabytes and the first line printed, in an empty folder."""
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [python, "-c", USAGE_AT_EXIT + program, file]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    found, *_, usage = done.stdout.splitlines()
    cpu, kibibytes = map(float, usage.split())
    return seconds, cpu, kibibytes * 1024 / 1e6, found.removeprefix("out: ")


def report(name: str, program: str, file: Path, python: str | Path = sys.executable) -> None:
    seconds, cpu, peak, found = min(run(python, program, file) for _ in range(3))
    print(f"{name:24} {seconds:7.1f} {cpu:6.1f} {peak:8.0f}  {found}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extract", type=lambda name: Path(name).absolute())
    parser.add_argument("--osmnx", metavar="PYTHON", type=lambda name: Path(name).absolute())
    arguments = parser.parse_args()
    print(f"{'':24} seconds  CPU s  peak MB")
    report("waysay data osm", WAYSAY, arguments.extract)
    report("pyosmium, reading only", PLAIN_READ, arguments.extract)
    with TemporaryDirectory() as folder:
        if arguments.osmnx:
            write_streets(arguments.extract, streets := Path(folder, "streets.osm"))
            report("OSMnx, streets only", OSMNX, streets, arguments.osmnx)
        for copies in (4, 16):
            write_copies(arguments.extract, larger := Path(folder, f"{copies}.pbf"), copies)
            report(f"waysay, {copies} copies", WAYSAY, larger)


if __name__ == "__main__":
    main()
