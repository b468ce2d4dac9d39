"""`waysay train`, `info` and `export`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from waysay import api
from waysay.cli.options import (
    Features,
    Landmarks,
    Overrides,
)

app = Typer()


@app.command()
def train(
    recipe: Annotated[
        str,
        Argument(help="A TOML file, or a built-in name such as follower, writer or translator."),
    ],
    data: Annotated[Path, Option(metavar="DIR", help="The data folder.")],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder to make.")],
    landmarks: Landmarks = None,
    features: Features = None,
    overrides: Overrides = None,
    init: Annotated[
        Path | None, Option(metavar="MODEL", help="Start from this model's weights.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from where RUN stopped.")] = False,
) -> None:
    """Train a model. A street model takes the richest sight that it is given."""
    api.train(
        recipe,
        data,
        out,
        landmarks=landmarks,
        features=features,
        overrides=overrides or (),
        init=init,
        resume=resume,
    )


@app.command()
def info(path: Annotated[str, Argument(help="A model or a feature store.")]) -> None:
    """Say what a model or a store is, as JSON."""
    print(json.dumps(api.describe(path), indent=2, ensure_ascii=False))


@app.command()
def export(
    model: Annotated[str, Argument(help="A Transformer translator.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to make.  [default: MODEL-ct2]")
    ] = None,
) -> None:
    """Write a translator in CTranslate2's format, and print the folder's name."""
    from waysay.jobs.translate.export import export_ctranslate2

    out = out or Path(f"{Path(model)}-ct2")
    export_ctranslate2(api.load(model, "cpu", job="translate"), out)
    print(out)
