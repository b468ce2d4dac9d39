"""Break a file of walks down by outcome, by the route's length and by the follower's confidence.

    python benchmarks/walks.py WALKS ROUTES GRAPH

ROUTES are those that were followed.
"""

import argparse
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

from waysay.data.cities import read_city
from waysay.data.routes import read_routes, read_walks
from waysay.viewer.walks import walk_episodes

BANDS = {"nodes": (10, 30, 50, 70, 90, np.inf), "confidence": (0, 20, 40, 60, 80, np.inf)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("walks", "routes", "graph"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    graph, routes = read_city(given.graph, with_places=False).graph, read_routes(given.routes)
    episodes = walk_episodes(graph, routes, {"": read_walks(given.walks)})["episodes"]
    results = [episode["results"][0] for episode in episodes]
    for outcome, count in Counter(result["outcome"] for result in results).most_common():
        print(f"{outcome}: {count}")

    completed = np.array([result["metrics"]["TC"] for result in results])
    values = {
        "nodes": np.array([len(route.panoids) for route in routes]),
        "confidence": np.array([result["metrics"].get("confidence", -1) for result in results]),
    }
    for name, edges in BANDS.items():
        for low, high in pairwise(edges):
            if len(band := completed[(low <= values[name]) & (values[name] < high)]):
                print(f"{name} from {low}: TC {band.mean():.1f} on {len(band)} routes")


if __name__ == "__main__":
    main()
