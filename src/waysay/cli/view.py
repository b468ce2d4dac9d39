"""`waysay view`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from waysay.cli.options import Features, Landmarks
from waysay.errors import WaysayError

if TYPE_CHECKING:
    from socket import socket

    from fastapi import FastAPI

    from waysay.viewer.runs import Wishes

app = Typer()
log = logging.getLogger(__name__)
_SIGNS_OF_A_CITY = ("nodes.txt", "graph/nodes.txt")

Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the address.")]
Pictures = Annotated[
    Path | None,
    Option(metavar="DIR", help="Panoramas or photographs.  [default: the data folder's own]"),
]


@app.command()
def view(
    path: Annotated[
        Path | None,
        Argument(help="A run, a model, a file of walks or of directions, or a city's folder."),
    ] = None,
    other: Annotated[Path | None, Argument(help="A second one, to show beside it.")] = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="The data folder.  [default: the run's]")
    ] = None,
    gold: Annotated[
        Path | None, Option(metavar="ROUTES", help="[default: the data folder's dev routes]")
    ] = None,
    graph: Annotated[Path | None, Option(metavar="DIR", help="[default: the data folder]")] = None,
    landmarks: Landmarks = None,
    features: Features = None,
    pictures: Pictures = None,
    plan: Annotated[bool, Option("--plan", help="Let a follower search the map first.")] = False,
    port: Port = 8642,
    no_browser: NoBrowser = False,
) -> None:
    """Watch a run's episodes in the browser. With a city or with nothing, open the playground."""
    from waysay.viewer.runs import Wishes, runs_app
    from waysay.viewer.server import LOOPBACK, listen

    wishes = Wishes(data, landmarks, features, gold, graph, pictures, plan)
    with listen(port) as listener:
        if path is None or any((path / name).is_file() for name in _SIGNS_OF_A_CITY):
            pages = _playground(path, other, wishes)
        else:
            pages = runs_app([path, other] if other else [path], wishes)
        show(pages, listener, LOOPBACK, no_browser)


def _playground(folder: Path | None, other: Path | None, wishes: "Wishes") -> "FastAPI":
    from waysay.data.cities import read_city
    from waysay.viewer.pictures import own_pictures
    from waysay.viewer.playground import playground_app, small_town

    usable = ("landmarks", "pictures") if folder else ()
    given = [f"--{name}" for name, value in vars(wishes).items() if value and name not in usable]
    if other or given:
        raise WaysayError(
            f"The playground has no use for {other or given[0]}. "
            "Give a city's folder to play in, or a run to look at."
        )
    if folder is None:
        return playground_app(small_town())
    city = read_city(folder, wishes.landmarks)
    return playground_app(city, wishes.pictures or own_pictures(folder))


def show(pages: "FastAPI", listener: "socket", host: str, no_browser: bool) -> None:
    """Print the address, and serve until interrupted."""
    from waysay.viewer import server

    address = server.address_of(listener, host)
    print(address, flush=True)
    log.info("Press Ctrl+C to stop.")
    server.serve(pages, listener, None if no_browser else address)
