"""`waysay translate`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from waysay import api
from waysay.cli.options import Device, Features, OutputFile
from waysay.cli.output import emit, protect_inputs

app = Typer()


@app.command()
def translate(
    model: Annotated[str, Argument(help="A run, a checkpoint, or en-de.")],
    file: Annotated[
        Path | None, Argument(help="One text a line.  [default: standard input]")
    ] = None,
    features: Features = None,
    image_list: Annotated[
        Path | None, Option(metavar="FILE", help="The name in the store of each line's picture.")
    ] = None,
    image: Annotated[
        Path | None, Option(metavar="FILE", help="A photograph that goes with every line.")
    ] = None,
    beam: Annotated[int | None, Option(metavar="N", help="[default: the model's]")] = None,
    n_best: Annotated[
        int | None, Option(metavar="N", help="Print the best N, with scores, as JSON lines.")
    ] = None,
    others: Annotated[
        list[str] | None, Option("--with", metavar="MODEL", help="Average with this model too.")
    ] = None,
    score: Annotated[
        Path | None, Option(metavar="FILE", help="Print the log probability of these translations.")
    ] = None,
    device: Device = "auto",
    output: OutputFile = None,
) -> None:
    """Translate, one line out for each line in."""
    from waysay.data.lines import iter_lines, read_lines
    from waysay.jobs.translate.translator import LINES_AT_ONCE

    names = [model, *(others or ())]
    protect_inputs(output, file, features, image_list, image, score, *map(Path, names))
    first, *rest = (api.load(name, device, job="translate") for name in names)
    translator = first.ensemble(*rest)
    pictures = translator.pictures(
        features=features, image_list=image_list, image=image, text_file=file
    )
    with file.open("rb") if file else sys.stdin.buffer as source:
        lines = iter_lines(source, str(file or "standard input"))
        if score:
            totals = translator.score(list(lines), read_lines(score), pictures)
            emit((f"{total:.4f}" for total in totals), output)
            return
        results = translator.stream(
            lines,
            beam=beam,
            n_best=1 if n_best is None else n_best,
            pictures=pictures,
            lines_at_once=1 if source.isatty() else LINES_AT_ONCE,
        )
        if n_best is None:
            emit((found[0].text for found in results), output)
        else:
            lists = ([each._asdict() for each in found] for found in results)
            emit((json.dumps(found, ensure_ascii=False) for found in lists), output)
