"""Time `waysay score text` beside sacreBLEU and Meteor's jar, each as a whole command.

    python benchmarks/text_metrics.py MULTI30K_CHECKOUT

The references are Multi30K's training captions. The hypotheses are generated from them, by
replacing three words in ten. It needs the `meteor` extra and Java, and runs on Linux or macOS.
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
from pathlib import Path
from typing import NamedTuple

from waysay.cli.output import print_table
from waysay.data.lines import read_lines
from waysay.files import write_lines
from waysay.metrics.meteor import Tables, installed_folder
from waysay.text.moses import corpus_tokens

OURS = [sys.executable, "-m", "waysay", "score", "text", "--json"]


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


def write_files(references: list[str], lang: str, folder: Path) -> None:
    chance, words = random.Random(0), " ".join(references).split()
    hypotheses = [
        " ".join(chance.choice(words) if chance.random() < 0.3 else word for word in line.split())
        for line in references
    ]
    for name, lines in ("hyp", hypotheses), ("ref", references):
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multi30k", type=Path)
    parser.add_argument("--langs", nargs="+", default=["de", "en"])
    parser.add_argument("--lines", nargs="+", type=int, default=[1000, 29000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    rows = [["lang", "lines", "metrics", "ours (wall)", "peers (wall)", "times faster"]]
    for lang in options.langs:
        captions = read_lines(options.multi30k / f"data/task1/raw/train.{lang}.gz")
        for lines in options.lines:
            with tempfile.TemporaryDirectory() as scratch:
                write_files(captions[:lines], lang, Path(scratch))
                for job, ours, peers in compare(lang, Path(scratch), options.repeats):
                    times = [f"{run.processor:.2f} ({run.wall:.2f})" for run in (ours, peers)]
                    rows.append(
                        [lang, str(lines), job, *times, f"{peers.processor / ours.processor:.1f}"]
                    )
    print("Seconds of processor time, start-up included.")
    print_table(rows)


if __name__ == "__main__":
    main()
