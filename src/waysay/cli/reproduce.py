"""`waysay reproduce`."""

import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from waysay.cli.options import Features, Landmarks, OutFolder, Overrides
from waysay.errors import WaysayError

app = Typer()


@app.command()
def reproduce(
    table: Annotated[
        str,
        Argument(
            help="translation or awareness; or of the navigation paper, table-2, -3, -4, -5, -7, "
            "-8, figure-5, pipeline (the gain from pre-training), or navigation for all of these."
        ),
    ],
    data: Annotated[Path, Option(metavar="DIR", help="The data folder.")],
    out: OutFolder,
    outside: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="A data folder with map-style directions, such as Manh-50.  "
            "[default: routes sampled in the training area]",
        ),
    ] = None,
    landmarks: Landmarks = None,
    features: Features = None,
    scale: Annotated[
        Literal["laptop", "paper"], Option(help="laptop has narrower models and fewer epochs.")
    ] = "paper",
    navigator: Annotated[
        str | None,
        Option(metavar="RECIPE", help="For pipeline.  [default: the VLN Transformer]"),
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Make every run behind a paper's table, and print the report. Run it again to resume."""
    from waysay.config import nearest
    from waysay.reproduce.awareness import reproduce_awareness
    from waysay.reproduce.navigation import PARTS, reproduce_navigation
    from waysay.reproduce.pipeline import Pipeline
    from waysay.reproduce.scales import SCALES
    from waysay.reproduce.translation import reproduce_translation

    name = re.sub(
        r"^(table|figure)?[ _-]?(\d)$", lambda m: f"{m[1] or 'table'}-{m[2]}", table.lower()
    )
    if name in ("translation", "awareness") and (outside or landmarks or navigator):
        raise WaysayError(f"{name} has no use for --outside, --landmarks or --navigator.")
    if name == "translation":
        print(reproduce_translation(data, out, features, SCALES[scale], overrides or ()))
        return
    if name == "awareness":
        print(reproduce_awareness(data, out, features, overrides or ()))
        return
    if name == "table-6":
        raise WaysayError("Table 6 needs people's votes. `waysay judge` collects and reports them.")
    if name not in (names := ["translation", "awareness", "navigation", *PARTS]):
        raise WaysayError(f"There is no '{table}' to reproduce. {nearest(name, names)}")
    pipeline = Pipeline(data, out, SCALES[scale], landmarks, features, outside, overrides or ())
    print(reproduce_navigation(pipeline, [*PARTS] if name == "navigation" else [name], navigator))
