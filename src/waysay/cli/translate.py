"""`waysay translate`."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from waysay import api
from waysay.cli.options import Device, Features, OutputFile
from waysay.cli.output import emit_shared, protect_inputs
from waysay.errors import WaysayError
from waysay.files import STANDARD_INPUT, name_of, open_input
from waysay.processes import process_count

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
    shuffle_pictures: Annotated[
        bool, Option("--shuffle-pictures", help="Give each line another's, to check that it looks.")
    ] = False,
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

    file = None if file == STANDARD_INPUT else file
    if file and " " in str(file) and not os.path.lexists(file):
        raise WaysayError(f"There is no file '{file}'. Give a sentence on standard input.")
    names = [model, *(others or ())]
    protect_inputs(output, file, features, image_list, image, score, *map(Path, names))
    first, *rest = (api.load(name, device, job="translate") for name in names)
    translator = first.ensemble(*rest)
    pictures = translator.pictures(
        features=features, image_list=image_list, image=image, text_file=file
    )
    if shuffle_pictures:
        if pictures is None:
            raise WaysayError("--shuffle-pictures needs --features.")
        pictures = pictures.shuffled()
    with open_input(file or STANDARD_INPUT) as source:
        lines: Iterable[str] = iter_lines(source, name_of(file or STANDARD_INPUT))
        given = read_lines(score) if score else []
        if process_count() > 1 and (pictures or score):
            # Counted whole, since a process that has only a share could not tell.
            lines = list(lines)
            translator.check_counts(len(lines), len(given) if score else len(lines), pictures)

        def translated(some: Iterable[str], span: slice) -> Iterable[str]:
            seen = pictures and pictures.for_lines(span)
            if score:
                return (f"{total:.4f}" for total in translator.score([*some], given[span], seen))
            at_once = 1 if source.isatty() else LINES_AT_ONCE
            wanted = 1 if n_best is None else n_best
            results = translator.stream(
                some, beam=beam, n_best=wanted, pictures=seen, lines_at_once=at_once
            )
            if n_best is None:
                return (found[0].text for found in results)
            return (
                json.dumps([t._asdict() for t in found], ensure_ascii=False) for found in results
            )

        emit_shared(translated, lines, iter, output)
