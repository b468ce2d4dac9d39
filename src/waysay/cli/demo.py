"""`waysay demo`."""

import shutil
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option, Typer

from waysay.cli.output import print_table

app = Typer()


@app.command()
def demo(
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep the town, the runs and the walks here, and reuse them."),
    ] = None,
    control: Annotated[
        bool, Option("--control", help="Also train with the panoramas shuffled among the nodes.")
    ] = False,
) -> None:
    """Run the navigation paper's pipeline in a generated town, offline, and write a report."""
    from waysay.demo import run_demo

    with nullcontext(out) if out else TemporaryDirectory(prefix="waysay-demo-") as folder:
        outcome = run_demo(Path(folder), control)
        report = outcome.report if out else Path(shutil.copy(outcome.report, _unused_name()))

    print("\nA generated town: test routes in a district that training never entered.\n")
    print_table(outcome.table())
    print("\nTC is the percentage of routes completed; SPD is the hops left to the goal.")
    print("p is against the first row. These figures say nothing about real streets.\n")
    print_table(outcome.translations)
    print(f"\nOpen {report} for the map, the walks and the directions.")
    print(f"The town and the runs are in {out}." if out else "--out DIR keeps the other files.")


def _unused_name() -> Path:
    names = (Path(f"waysay-demo{f'-{number}' if number > 1 else ''}.html") for number in count(1))
    return next(name for name in names if not name.exists())
