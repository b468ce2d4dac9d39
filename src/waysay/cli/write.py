"""`waysay write`."""

from collections.abc import Iterable
from functools import partial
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
    Seed,
)
from waysay.cli.output import emit_shared, protect_inputs
from waysay.errors import WaysayError
from waysay.records import Route

app = Typer()
_PLACE = "A panorama id or latitude,longitude."


@app.command()
def write(
    model: Annotated[str, Argument(help="A run, a checkpoint, or the shipped writer.")],
    graph: GraphFolder,
    routes: Annotated[Path | None, Argument(help="A route file.")] = None,
    start: Annotated[str | None, Option("--from", metavar="PLACE", help=_PLACE)] = None,
    goal: Annotated[str | None, Option("--to", metavar="PLACE", help=_PLACE)] = None,
    restyle: Annotated[
        bool, Option("--restyle", help="Start from the routes' own map-style directions.")
    ] = False,
    temperature: Annotated[
        float | None,
        Option(metavar="T", help="How much the wording varies.  [default: 0, or 0.9 to restyle]"),
    ] = None,
    seed: Seed = 0,
    landmarks: Landmarks = None,
    features: Features = None,
    device: Device = "auto",
    output: OutputFile = None,
) -> None:
    """Write directions, and print each route with them as a line of JSON."""
    from waysay.data.cities import find_graph, read_city
    from waysay.data.routes import route_line, stream_routes
    from waysay.jobs.write.author import Commission

    if (start or goal) if routes else (restyle or not (start and goal)):
        raise WaysayError(
            f"Give either a route file, or --from and --to without --restyle. {QUOTE_PLACES}"
        )
    if output and output.suffix.lower() == ".geojson":
        raise WaysayError("This writes routes as JSON lines. Only `follow` writes GeoJSON.")
    protect_inputs(output, routes, landmarks, features, find_graph(graph), Path(model))
    city = read_city(graph, landmarks, need_links=False)
    commission = Commission(city, features, restyle, temperature, seed)
    author = api.load(model, device, job="write")
    options = {"features": features, "temperature": temperature, "seed": seed}

    def written(some: Iterable[Any], _: slice) -> Iterable[Route]:
        if routes:
            return author.stream(some, commission)
        return [author.between(*ends, city, **options) for ends in some]

    wanted: Iterable[Any] = stream_routes(routes) if routes else [(start, goal)]
    emit_shared(written, wanted, partial(map, route_line), output)
