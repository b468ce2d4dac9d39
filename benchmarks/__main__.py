"""Run every benchmark, one after another.

    python benchmarks DATA [PART...]

DATA is the folder of public data sets that the tests use: see docs/architecture.md.
"""

import argparse
import subprocess
import sys
from pathlib import Path


def parts(data):
    map2seq, places = data / "map2seq_unseen", ("--landmarks", data / "osm/manhattan_pois.txt")
    return {
        "interfaces": (data,),
        "translation": (data / "multi30k",),
        "navigation": (data / "touchdown_unseen",),
        "environment": (map2seq / "data/dev.json", map2seq, *places),
        "viewer": ("follower", map2seq, *places),
        "text_metrics": (data / "multi30k", "--routes", map2seq / "data/dev.json"),
        "features": (),
        "osm": (data / "osm/Helsinki.osm.pbf",),
        "million_nodes": (),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts(Path())))
    given = parser.parse_args()
    known = parts(given.data)
    if unknown := set(given.parts) - known.keys():
        parser.error(f"there is no part called {unknown.pop()}")
    for name in given.parts or known:
        print(f"\n# {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script, *known[name]], check=True)


if __name__ == "__main__":
    main()
