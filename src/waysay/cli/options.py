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
    Option(metavar="FILE", help="Places and signals.  [default: the graph's pois.txt]"),
]
Features = Annotated[
    Path | None,
    Option(metavar="STORE", help="A feature store, or a folder of <panoid>.npy files."),
]
OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to make.")]
OutputFile = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here and not to standard output."),
]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu or cuda.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON and not a table.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same output.")]
