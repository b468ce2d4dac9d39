"""The command line: it parses, calls the library and prints.

Commands import what they need when they run, so that `--help` answers at once.
"""

import logging
import os
import sys

import typer

from waysay.cli import (
    data,
    demo,
    features,
    follow,
    judge,
    models,
    reproduce,
    score,
    translate,
    view,
    write,
)
from waysay.cli.memory import reuse_freed_memory
from waysay.errors import WaysayError

app = typer.Typer(
    help="Follow directions through a city, write them, and translate captions with pictures.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(demo.app)
app.add_typer(follow.app)
app.add_typer(write.app)
app.add_typer(translate.app)
app.add_typer(models.app)
app.add_typer(reproduce.app)
app.add_typer(data.app, name="data")
app.add_typer(features.app)
app.add_typer(score.app, name="score")
app.add_typer(view.app)
app.add_typer(judge.app)


def main() -> None:
    logger = logging.getLogger("waysay")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    logger.propagate = False
    reuse_freed_memory()
    try:
        app(prog_name="waysay")
    except (WaysayError, OSError) as error:
        sys.exit(f"error: {error}")
