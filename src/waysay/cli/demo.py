"""`waysay demo`."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option, Typer

from waysay.cli.output import print_table

app = Typer()

_METRICS = ("SPD", "SED", "nDTW")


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
    """Generate a town, train an agent in it and score it, offline."""
    from waysay.demo import run_demo

    with nullcontext(out) if out else TemporaryDirectory(prefix="waysay-demo-") as folder:
        agents = run_demo(Path(folder), control)

    print("\nA generated town: test routes in a district that training never entered.\n")
    rows = [["agent", "TC", "95% interval", *_METRICS]]
    for name, scores in agents.items():
        completed = scores["TC"]
        interval = "{:.1f} to {:.1f}".format(*completed.interval) if completed.interval else ""
        others = (f"{scores[metric].value:.1f}" for metric in _METRICS)
        rows.append([name, f"{completed.value:.1f}", interval, *others])
    print_table(rows)
    print("\nTC is the percentage of routes completed; SPD is the hops left to the goal.")
    print("These figures say nothing about real streets.")
    print(
        f"The town, the runs and the walks are in {out}." if out else "--out DIR keeps the files."
    )
