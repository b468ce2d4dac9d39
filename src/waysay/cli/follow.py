"""`waysay follow`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from waysay import api
from waysay.cli.options import (
    QUOTE_PLACES,
    Device,
    Features,
    GraphFolder,
    Landmarks,
    OutputFile,
)
from waysay.cli.output import emit_shared, protect_inputs
from waysay.errors import WaysayError
from waysay.records import Walk

app = Typer()


@app.command()
def follow(
    model: Annotated[str, Argument(help="A run, a checkpoint, follower, forward-only or random.")],
    graph: GraphFolder,
    routes: Annotated[Path | None, Argument(help="A route file.")] = None,
    start: Annotated[
        str | None,
        Option("--from", metavar="PLACE", help="A panorama id or latitude,longitude, for --text."),
    ] = None,
    heading: Annotated[
        float | None,
        Option(
            metavar="H",
            help="Compass degrees at --from.  [default: 0; a follower tries each street]",
        ),
    ] = None,
    text: Annotated[str | None, Option(help="Directions to follow in place of ROUTES.")] = None,
    landmarks: Landmarks = None,
    features: Features = None,
    max_actions: Annotated[
        int | None,
        Option(metavar="N", help="[default: 55, or more on a graph that waysay made]"),
    ] = None,
    plan: Annotated[
        bool, Option("--plan", help="Search the whole map before moving: a different task.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Add the probabilities of the actions at each panorama.")
    ] = False,
    geojson: Annotated[
        bool, Option("--geojson", help="Write GeoJSON, as an -o that ends in .geojson also does.")
    ] = False,
    device: Device = "auto",
    output: OutputFile = None,
) -> None:
    """Follow directions, and print each walk as a line of JSON."""
    from waysay.data.cities import find_graph, read_city
    from waysay.data.routes import read_routes, walk_line, walks_geojson

    typed = [start is not None, text is not None]
    if (any(typed) or heading is not None) if routes else not all(typed):
        raise WaysayError(f"Give either a route file, or --from and --text. {QUOTE_PLACES}")
    protect_inputs(output, routes, landmarks, features, find_graph(graph), Path(model))
    city = read_city(graph, landmarks)
    wanted: Sequence[Any] = read_routes(routes) if routes else [start]
    agent = api.load(model, device, job="follow")
    options = {"features": features, "max_actions": max_actions, "plan": plan, "explain": explain}

    def as_lines(walks: Iterable[Walk]) -> Iterable[str]:
        if geojson or (output and output.suffix.lower() == ".geojson"):
            return [walks_geojson(walks, city)]
        return map(walk_line, walks)

    def walked(some: Iterable[Any], _: slice) -> list[Walk]:
        if routes:
            return agent.follow(some, city, **options)
        return [agent.follow_from(place, text, city, heading=heading, **options) for place in some]

    emit_shared(walked, wanted, as_lines, output)
