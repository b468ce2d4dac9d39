"""Time `waysay score text` beside sacreBLEU, Meteor's jar and pycocoevalcap, as whole commands.

    python benchmarks/text_metrics.py [MULTI30K_CHECKOUT] [--routes ROUTES]

The references are Multi30K's training captions, or the routes' directions. The hypotheses are
generated from them, by replacing three words in ten. It needs the `meteor` extra and Java, and runs
on Linux or macOS.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from waysay.cli.output import print_table
from waysay.data.lines import read_lines
from waysay.data.routes import read_routes, write_routes
from waysay.files import write_lines
from waysay.metrics.meteor import Tables, installed_folder
from waysay.text.moses import corpus_tokens

OURS = [sys.executable, "-m", "waysay", "score", "text", "--json"]
# What pycocoevalcap's own evaluation runs, apart from SPICE.
COCO = """
import json
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

def read(name):
    texts = [json.loads(line)["navigation_text"] for line in open(name, encoding="utf-8")]
    return PTBTokenizer().tokenize({row: [{"caption": text}] for row, text in enumerate(texts)})

gold, written = read("ref.json"), read("hyp.json")
scores = [scorer.compute_score(gold, written)[0] for scorer in (Bleu(), Meteor(), Rouge(), Cider())]
print(json.dumps([scores[0][3], *scores[1:]]))
"""
COCO_METRICS = ("BLEU", "METEOR", "ROUGE-L", "CIDEr-D")


class Run(NamedTuple):
    processor: float
    wall: float
    output: str


def fastest(command: Sequence[str], folder: Path, repeats: int) -> Run:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    runs = []
    for _ in range(repeats):
        processor, wall = spent(), time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        runs.append(Run(spent() - processor, time.perf_counter() - wall, done.stdout))
    return min(runs)


def garbled(references: list[str]) -> list[str]:
    chance, words = random.Random(0), " ".join(references).split()
    return [
        " ".join(chance.choice(words) if chance.random() < 0.3 else word for word in line.split())
        for line in references
    ]


def write_files(references: list[str], lang: str, folder: Path) -> None:
    for name, lines in ("hyp", garbled(references)), ("ref", references):
        write_lines(folder / name, lines)
        write_lines(folder / f"{name}.tok", map(" ".join, corpus_tokens(lines, lang)))


def compare(lang: str, folder: Path, repeats: int) -> list[tuple[str, Run, Run]]:
    """Each job, with our run and the peers'. Both are checked to give the same scores."""

    def run(*command: str) -> Run:
        return fastest(command, folder, repeats)

    raw, tokenised = ["hyp", "--ref", "ref"], ["hyp.tok", "--ref", "ref.tok"]
    cased = run(*OURS, *raw, "--lang", lang, "-m", "sacreBLEU", "-m", "chrF")
    meteor = run(*OURS, *tokenised, "--lang", lang, "-m", "METEOR")
    everything = run(*OURS, *raw, "--lang", lang)
    # sacreBLEU keeps its default of 1,000 resamples against our 2,000. The jar has no intervals.
    sacrebleu = run(
        *[sys.executable, "-m", "sacrebleu", "ref", "-i", "hyp", "-m", "bleu", "chrf"],
        *["--confidence", "--width", "6"],
    )
    jar = run(
        *["java", "-Xmx2G", "-Duser.language=en", "-XX:+UseSerialGC", "-jar"],
        *[str(installed_folder() / "meteor-1.5.jar"), "hyp.tok", "ref.tok", "-l", lang],
        *["-m", " ".join(Tables(lang).matchers), "-q"],
    )

    ours = [
        json.loads(everything.output)[name]["value"] for name in ("sacreBLEU", "chrF", "METEOR")
    ]
    theirs = [*(score["score"] for score in json.loads(sacrebleu.output)), 100 * float(jar.output)]
    if any(abs(a - b) > 0.01 for a, b in zip(ours, theirs, strict=True)):
        sys.exit(f"The scores differ: {ours} against {theirs}.")
    both = Run(sacrebleu.processor + jar.processor, sacrebleu.wall + jar.wall, "")
    return [
        ("sacreBLEU, chrF", cased, sacrebleu),
        ("METEOR", meteor, jar),
        ("all", everything, both),
    ]


def compare_directions(file: Path, folder: Path, repeats: int) -> list[tuple[str, Run, Run]]:
    routes = read_routes(file)
    texts = [" ".join(route.text.split()) for route in routes]
    for name, lines in ("hyp.json", garbled(texts)), ("ref.json", texts):
        write_routes(
            folder / name, (replace(r, text=t) for r, t in zip(routes, lines, strict=True))
        )
    command = [*OURS, "hyp.json", "--ref", "ref.json"]
    shared = fastest([*command, *(f"--metric={name}" for name in COCO_METRICS)], folder, repeats)
    everything = fastest(command, folder, repeats)
    coco = fastest([sys.executable, "-c", COCO], folder, repeats)
    # The two tokenise differently. The tests compare them on the same tokens.
    for name, theirs in zip(COCO_METRICS, json.loads(coco.output.splitlines()[-1]), strict=True):
        ours = json.loads(shared.output)[name]["value"]
        print(f"{name}: {ours:.2f} on our tokens, {100 * theirs:.2f} on pycocoevalcap's")
    return [(", ".join(COCO_METRICS), shared, coco), ("all for routes", everything, coco)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multi30k", type=Path, nargs="?")
    parser.add_argument("--routes", type=Path)
    parser.add_argument("--langs", nargs="+", default=["de", "en"])
    parser.add_argument("--lines", nargs="+", type=int, default=[1000, 29000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not (options.multi30k or options.routes):
        parser.error("give a Multi30K checkout, --routes, or both")

    rows = [["lang", "lines", "metrics", "ours (wall)", "peers (wall)", "times faster"]]

    def report(lang: str, lines: int, jobs: list[tuple[str, Run, Run]]) -> None:
        for job, ours, peers in jobs:
            times = [f"{run.processor:.2f} ({run.wall:.2f})" for run in (ours, peers)]
            rows.append([lang, str(lines), job, *times, f"{peers.processor / ours.processor:.1f}"])

    with tempfile.TemporaryDirectory() as scratch:
        for lang in options.langs if options.multi30k else ():
            captions = read_lines(options.multi30k / f"data/task1/raw/train.{lang}.gz")
            for lines in options.lines:
                write_files(captions[:lines], lang, Path(scratch))
                report(lang, lines, compare(lang, Path(scratch), options.repeats))
        if options.routes:
            jobs = compare_directions(options.routes, Path(scratch), options.repeats)
            report("en", len(read_routes(options.routes)), jobs)
    print("Seconds of processor time, start-up included.")
    print_table(rows)


if __name__ == "__main__":
    main()
