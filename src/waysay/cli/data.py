"""`waysay data`: check a data folder, or make one."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from waysay.cli import data_sources
from waysay.cli.options import GraphFolder, OutFolder, OutputFile, Seed
from waysay.cli.output import emit, print_table, protect_inputs
from waysay.errors import WaysayError
from waysay.files import STANDARD_INPUT

app = Typer(help="Check, sample and make data.", no_args_is_help=True)
app.add_typer(data_sources.app)


@app.command()
def check(
    path: Annotated[Path, Argument(help="A data folder, or one route file.")],
    graph: Annotated[
        Path | None, Option(metavar="DIR", help="The graph.  [default: the data folder's]")
    ] = None,
) -> None:
    """Print the routes' statistics, and every route that cannot be followed.

    Exits with 1 if training or scoring would refuse a route.
    """
    from waysay.data.check import problems, statistics
    from waysay.data.cities import read_city
    from waysay.data.routes import SPLIT_NAMES, find_split, read_routes

    if path == STANDARD_INPUT:
        raise WaysayError("This command does not read standard input. Give a file or a folder.")
    if not path.exists():
        raise WaysayError(f"{path}: No such file or folder.")
    files = [path] if path.is_file() else [f for s in SPLIT_NAMES if (f := find_split(path, s))]
    city = read_city(
        graph or (path.resolve().parents[1] if path.is_file() else path), need_links=False
    )
    splits = {file.name: read_routes(file) for file in files}

    links = len(city.graph.link_target)
    print(f"{len(city.graph)} nodes, {links} links, {len(city.places)} places")
    if city.origin:
        print(city.origin.credit)
    if not splits:
        print("There are no routes: data/train.json, dev.json and test.json are all missing.")
        return
    rows = [["file", "#path", "#pano", "#pano/path", "instr_len", "#sent/path", "#turn/path"]]
    for name, routes in splits.items():
        found = statistics(city, routes)
        means = (found.panoramas_per_route, found.words, found.sentences, found.junctions)
        shown = ["n/a" if mean is None else f"{mean:.1f}" for mean in means]
        rows.append([name, str(found.routes), str(found.panoramas), *shown])
    print_table(rows)
    if not links:
        print("The graph has no links.txt, so these routes cannot be followed on it.")
        return

    off_graph = False
    for name, routes in splits.items():
        unfollowable = problems(city, routes)
        count = len({id(problem.route) for problem in unfollowable})
        print(f"\n{name}: {count} of {len(routes)} routes cannot be followed")
        for problem in unfollowable:
            print(f"  {problem.route.where}, route {problem.route.id}: {problem.reason}")
        off_graph |= any(problem.is_error for problem in unfollowable)
    raise Exit(int(off_graph))


@app.command()
def routes(
    graph: GraphFolder,
    count: Annotated[int, Option(min=1, metavar="N", help="How many routes.")],
    nodes: Annotated[
        tuple[int, int] | None,
        Option(metavar="MIN MAX", help="The range of route lengths.  [default: 10 45]"),
    ] = None,
    within: Annotated[
        Path | None, Option(metavar="ROUTES", help="Keep to the nodes that these routes visit.")
    ] = None,
    seed: Seed = 0,
    output: OutputFile = None,
) -> None:
    """Sample routes, with directions in the style of a map application."""
    import numpy as np

    from waysay.data.cities import find_graph, read_city
    from waysay.data.routes import read_routes, route_line
    from waysay.progress import track
    from waysay.streets.sampling import DEFAULT_NODES, sample_routes

    protect_inputs(output, within, find_graph(graph))
    city = read_city(graph, with_places=False)
    area = None
    if within:
        area = np.concatenate(
            [city.graph.nodes_of(r.panoids, r.where) for r in read_routes(within)]
        )
    sampled = sample_routes(city, count, nodes or DEFAULT_NODES, area, seed)
    emit(map(route_line, track(sampled, "Sampling", count) if output else sampled), output)


@app.command()
def town(out: OutFolder, seed: Seed = 0) -> None:
    """Generate a small town with panoramas, features and routes."""
    from waysay.town import make_town

    make_town(out, seed=seed)
