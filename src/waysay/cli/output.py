"""Results on standard output or in a file."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from waysay.errors import WaysayError
from waysay.files import STANDARD_INPUT, write_lines
from waysay.processes import Item, Result, Work, processes, shared

if TYPE_CHECKING:
    from waysay.metrics.measure import Score


_READ_FROM_FOLDERS = (
    *("nodes.txt", "links.txt", "pois.txt", "streets.txt", "origin.json"),
    *("store.json", "ids.txt", "*.npy", "*.h5", "*.hdf5"),
    *("checkpoint.json", "tokenizer.json", "recipe.json", "log.jsonl", "*.safetensors"),
)


def protect_inputs(output: Path | None, *inputs: Path | None) -> None:
    """Refuse an output that would replace an input file, or part of a graph, store or model."""
    if output is not None and output.is_dir():
        raise WaysayError(f"{output} is a folder. Give -o the name of a file.")
    if output is None or not output.is_file():
        return
    for given in filter(None, inputs):
        is_inside = output.resolve().is_relative_to(given.resolve())
        if (given.is_file() and given.samefile(output)) or (
            is_inside and any(map(output.match, _READ_FROM_FOLDERS))
        ):
            raise WaysayError(f"{output} is an input of this command. Give -o another name.")


def emit(lines: Iterable[str], output: Path | None) -> None:
    if output is None or output == STANDARD_INPUT:
        for line in lines:
            print(line, flush=True)
    else:
        write_lines(output, lines)


def emit_shared(
    work: Work[Item, Result],
    items: Iterable[Item],
    as_lines: Callable[[Iterable[Result]], Iterable[str]],
    output: Path | None,
) -> None:
    """Under a launcher, each process works on its share, and the first writes all the results."""
    with processes() as (rank, count):
        results = shared(work, items, rank, count)
        if rank == 0:
            emit(as_lines(results), output)
        else:
            deque(results, maxlen=0)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Plain aligned text, the same in a terminal and in a pipe."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_scores(systems: Mapping[str, Mapping[str, "Score"]], as_json: bool) -> None:
    """A table a system. JSON is keyed by metric, under each name if there are several."""
    if as_json:
        fields = {
            system: {name: asdict(score) for name, score in scores.items()}
            for system, scores in systems.items()
        }
        print(json.dumps(fields if len(fields) > 1 else next(iter(fields.values())), indent=2))
        return
    baseline = next(iter(systems))
    for system, scores in systems.items():
        rows = [["metric", "value", "95% interval", "p", "signature"]]
        for name, score in scores.items():
            value = "n/a" if score.value is None else f"{score.value:.2f}"
            interval = "{:.2f} to {:.2f}".format(*score.interval) if score.interval else ""
            p_value = "" if score.p_value is None else f"{score.p_value:.4f}"
            rows.append([name, value, interval, p_value, score.signature])
        if system == baseline:
            rows = [row[:3] + row[4:] for row in rows]
        if len(systems) > 1:
            print(system if system == baseline else f"\n{system}, with p against {baseline}")
        print_table(rows)
