"""`waysay features`."""

from typer import Typer

app = Typer()
