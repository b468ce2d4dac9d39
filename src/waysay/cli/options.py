"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

GraphFolder = Annotated[
    Path,
    Option(
        "--graph", metavar="DIR", help="The folder with nodes.txt, or the data folder above it."
    ),
]
Landmarks = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Places: a pois.txt or an OpenStreetMap extract.  [default: the graph's pois.txt]",
    ),
]
Features = Annotated[
    Path | None,
    Option(metavar="STORE", help="A feature store, or your own .npy or HDF5 features."),
]
OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to make.")]
OutputFile = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here and not to standard output."),
]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu or cuda.")]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in train.max_steps=100."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON and not a table.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same output.")]
QUOTE_PLACES = "Coordinates with a space in them need quotes."
