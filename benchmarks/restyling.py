"""Whether restyled directions keep their turns, and read as people's do.

    python benchmarks/restyling.py MANH50_FOLDER MAP2SEQ_FOLDER [MODEL]

The judge is naive Bayes on words. It learns from map2seq's training directions and Google's for
Manh-50's test routes, and is then shown both dev splits, and Manh-50's restyled.
"""

import argparse
import math
import re
from collections import Counter
from pathlib import Path

import waysay
from waysay.cli.output import print_table
from waysay.data.cities import read_city
from waysay.data.routes import read_routes


def words(text):
    return re.findall(r"[a-z]+", text.lower())


def turns(text):
    return re.findall("turn (left|right)", text.lower())


def judge(human, mapped):
    counts = [
        Counter(word for route in side for word in words(route.text)) for side in (human, mapped)
    ]
    known = counts[0].keys() | counts[1].keys()
    totals = [side.total() + len(known) for side in counts]
    odds = {
        w: math.log((counts[0][w] + 1) * totals[1] / ((counts[1][w] + 1) * totals[0]))
        for w in known
    }
    return lambda text: sum(odds.get(word, 0) for word in words(text)) > 0


def turn_wordings(routes):
    """The distinct pairs of words that come before "turn", among the first 500 turns."""
    found = [
        m for r in routes for m in re.findall(r"(\w+\W+\w+)\W+turn (?:left|right)", r.text.lower())
    ]
    return len(set(found[:500]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manh50", type=Path)
    parser.add_argument("map2seq", type=Path)
    parser.add_argument("model", nargs="?", default="writer")
    given = parser.parse_args()
    google, city = (
        read_routes(given.manh50 / "data/dev.json"),
        read_city(given.manh50, need_links=False),
    )
    restyled = waysay.load(given.model).write(google, city, restyle=True)
    kept = sum(
        turns(old.text) == turns(new.text) for old, new in zip(google, restyled, strict=True)
    )
    print(f"Turns kept: {kept} of {len(google)}")

    is_human = judge(
        read_routes(given.map2seq / "data/train.json"), read_routes(given.manh50 / "data/test.json")
    )
    people = read_routes(given.map2seq / "data/dev.json")[: len(google)]
    rows = [["directions", "taken for people's, %", "distinct, %", "ways into 500 turns"]]
    for name, routes in {"people's": people, "Google's": google, "restyled": restyled}.items():
        shares = (sum(is_human(r.text) for r in routes), len({r.text for r in routes}))
        rows.append(
            [name, *(f"{100 * s / len(routes):.1f}" for s in shares), str(turn_wordings(routes))]
        )
    print_table(rows)


if __name__ == "__main__":
    main()
