"""`waysay data get`, `osm` and `streetlearn`: data folders from outside sources."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from waysay.cli.options import OutFolder
from waysay.errors import WaysayError
from waysay.files import new_folder

if TYPE_CHECKING:
    from waysay.streets.city import City

app = Typer()


@app.command()
def get(
    name: Annotated[
        str,
        Argument(
            help="touchdown, touchdown_unseen, map2seq_seen, map2seq_unseen, manh50, manh50_mask, "
            "manhattan_landmarks or multi30k."
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to fill.  [default: ./NAME]")
    ] = None,
    mirror: Annotated[
        str | None,
        Option(metavar="URL", envvar="WAYSAY_MIRROR", help="A server to use in place of GitHub."),
    ] = None,
) -> None:
    """Download a published data set, or verify the files already there."""
    from waysay.sources.downloads import GITHUB, download, find_data_set

    data_set, out = find_data_set(name), out or Path(name)
    fetched = download(data_set, out, mirror or GITHUB)
    print(f"{out}: {len(data_set.files)} files verified, {len(fetched)} of them downloaded now")
    print(data_set.credit)


@app.command()
def osm(
    file: Annotated[Path, Argument(help="An extract: .osm, .osm.bz2, .osm.gz or .pbf.")],
    out: OutFolder,
) -> None:
    """Make a graph, with street names and places, from OpenStreetMap."""
    from waysay.data.cities import write_city
    from waysay.sources.osm import import_osm

    with new_folder(out) as folder:
        city = import_osm(file)
        write_city(folder, city)
    _report(out, city, f"{len(city.places)} places")


@app.command()
def streetlearn(
    database: Annotated[Path, Argument(metavar="DB", help="The LevelDB folder. It is only read.")],
    out: OutFolder,
    instructions: Annotated[
        Path | None, Option(metavar="FILE", help="Instructions to make data/train.json from.")
    ] = None,
    dev_instructions: Annotated[
        Path | None, Option(metavar="FILE", help="Instructions to make data/dev.json from.")
    ] = None,
    max_panos: Annotated[
        int | None,
        Option(min=2, metavar="N", help="Keep routes of at most N panoramas: 50 for Manh-50."),
    ] = None,
) -> None:
    """Make a graph and routes from StreetLearn's database and instruction files."""
    from waysay.data.cities import write_city
    from waysay.data.routes import write_routes
    from waysay.sources.streetlearn import open_database
    from waysay.sources.streetlearn_routes import read_instructions

    splits = {"train": instructions, "dev": dev_instructions}
    if max_panos and not any(splits.values()):
        raise WaysayError("--max-panos chooses among routes, so it needs --instructions FILE.")
    if out.resolve().is_relative_to(database.resolve()):
        raise WaysayError(
            f"{out} is inside the database, which is only read. Choose another --out."
        )
    with open_database(database) as opened:
        city = opened.city()
    counts = []
    with new_folder(out) as folder:
        write_city(folder, city)
        for split, file in splits.items():
            if file:
                routes = read_instructions(file, city.graph, max_panos)
                write_routes(folder / "data" / f"{split}.json", routes)
                counts.append(f"{len(routes)} {split} routes")
    _report(out, city, *counts)


def _report(out: Path, city: "City", *counts: str) -> None:
    junctions = (city.graph.degree > 2).sum()
    print(", ".join([f"{out}: {len(city.graph)} nodes", f"{junctions} junctions", *counts]))
    if city.origin:
        print(city.origin.credit)
