"""`waysay score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from waysay.cli.options import AsJson, GraphFolder
from waysay.cli.output import print_scores

app = Typer(help="Score anyone's predictions.", no_args_is_help=True)


@app.command()
def walks(
    files: Annotated[
        list[Path], Argument(metavar="WALKS...", help="JSON lines with route_id and panoids.")
    ],
    gold: Annotated[Path, Option(metavar="ROUTES", help="The routes that were followed.")],
    graph: GraphFolder,
    as_json: AsJson = False,
) -> None:
    """Score walks against their routes. Later files are tested against the first."""
    from waysay.scoring import score_walks

    print_scores(dict(zip(map(str, files), score_walks(files, gold, graph), strict=True)), as_json)
