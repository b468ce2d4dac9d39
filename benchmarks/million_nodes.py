"""Load, step and score on generated graphs of a million nodes, with the peak memory.

    python benchmarks/million_nodes.py [--nodes N]

Each graph is measured in a fresh process. Exits with 1 if a peak reaches 2 GB. Linux only.
"""

import argparse
import math
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from waysay.data.cities import read_city, write_city
from waysay.data.routes import read_routes, write_routes
from waysay.metrics.measure import summarise
from waysay.metrics.paths import PathScorer
from waysay.records import Walk
from waysay.sources.bearings import graph_with_bearings
from waysay.streets.city import BENCHMARK_ACTIONS, City, Origin
from waysay.streets.moves import Action
from waysay.streets.sampling import sample_routes
from waysay.streets.teacher import teach

LIMIT_BYTES = 2e9
WALKS = 800
BLOCK_LINKS = {"streets": 10, "lattice": 1}
"""Links from one junction to the next. A lattice is all junctions, the worst case for scoring."""


def generate(folder: Path, nodes: int, block: int) -> None:
    """A square grid of streets with nodes 10 m apart, and ids as long as Street View's."""
    side = math.ceil(math.sqrt(nodes / (2 * block - 1))) * block + 1
    on_street = np.arange(side) % block == 0
    row, column = np.nonzero(on_street[:, None] | on_street[None, :])
    number = np.full((side + 1, side + 1), -1, dtype=np.int32)
    number[row, column] = np.arange(len(row))
    one = np.tile(np.arange(len(row)), 2)
    other = np.concatenate([number[row + 1, column], number[row, column + 1]])
    one, other = one[other >= 0], other[other >= 0]
    graph = graph_with_bearings(
        [f"generated{node:013}" for node in range(len(row))],
        yaw=np.zeros(len(row)),
        latitude=row * 9e-5,
        longitude=column * 9e-5,
        source=np.concatenate([one, other]),
        target=np.concatenate([other, one]),
    )
    city = City(graph, origin=Origin("benchmark", generated=True))
    write_city(folder, city)
    write_routes(folder / "routes.json", sample_routes(city, WALKS, nodes=(35, 45)))


def measure(folder: Path) -> tuple[int, list[float], int]:
    """The number of nodes; the seconds to load, step and score; and the peak in bytes."""
    times = [time.perf_counter()]
    city, routes = read_city(folder), read_routes(folder / "routes.json")
    times.append(time.perf_counter())

    # An agent that mostly goes forward and never stops, so that its walks stray from their routes.
    lessons = teach(city.moves, routes)
    moves, state = city.moves.starting_at(
        np.array([lesson.nodes[0] for lesson in lessons]),
        np.array([route.heading for route in routes]),
    )
    chance, visited = np.random.default_rng(0), [moves.node[state]]
    for _ in range(BENCHMARK_ACTIONS):
        state = moves.step(state, chance.choice(list(Action), WALKS, p=[0.9, 0.05, 0.05, 0]))
        visited.append(moves.node[state])
    paths = (nodes[np.diff(nodes, prepend=-1) != 0] for nodes in np.array(visited).T)
    walks = [
        Walk(route.id, tuple(city.graph.panoids[node] for node in path))
        for route, path in zip(routes, paths, strict=True)
    ]
    times.append(time.perf_counter())

    summarise(PathScorer(city.graph).measure(walks, routes))
    times.append(time.perf_counter())
    # Not `getrusage`, whose peak is inherited from the parent process.
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return len(city.graph), np.diff(times).tolist(), int(kilobytes) * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    wanted, highest = parser.parse_args().nodes, 0
    print("generated graph      nodes  load s  step s  score s  peak GB")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for name, block in BLOCK_LINKS.items():
            with TemporaryDirectory() as folder:
                fresh.submit(generate, Path(folder), wanted, block).result()
                nodes, (load, step, score), peak = fresh.submit(measure, Path(folder)).result()
            print(f"{name:15} {nodes:10} {load:7.1f} {step:7.1f} {score:8.1f} {peak / 1e9:8.2f}")
            highest = max(highest, peak)
    return int(highest >= LIMIT_BYTES)


if __name__ == "__main__":
    sys.exit(main())
