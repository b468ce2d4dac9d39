"""`waysay score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from waysay.cli.options import AsJson, GraphFolder, Landmarks
from waysay.cli.output import print_scores

app = Typer(help="Score anyone's predictions.", no_args_is_help=True)


@app.command()
def walks(
    files: Annotated[
        list[Path], Argument(metavar="WALKS...", help="JSON lines with route_id and panoids.")
    ],
    gold: Annotated[Path, Option(metavar="ROUTES", help="The routes that were followed.")],
    graph: GraphFolder,
    as_json: AsJson = False,
) -> None:
    """Score walks against their routes. Later files are tested against the first."""
    from waysay.scoring import score_walks

    print_scores(dict(zip(map(str, files), score_walks(files, gold, graph), strict=True)), as_json)


@app.command()
def text(
    files: Annotated[
        list[Path],
        Argument(metavar="HYP...", help="Route files, or one sentence a line, raw or tokenised."),
    ],
    references: Annotated[
        list[Path], Option("--ref", metavar="FILE", help="References. Repeat it for each set.")
    ],
    lang: Annotated[
        str | None,
        Option(
            metavar="L", help="A two-letter code.  [default: the references' suffix; en for routes]"
        ),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        Option(
            "--metric",
            "-m",
            metavar="NAME",
            help="BLEU, sacreBLEU, chrF, METEOR, repeats, ROUGE-L, CIDEr-D, SPICE, tuple-F1, MR, "
            "infill, turns or absent-places. Repeat it for each.  [default: the first five for "
            "lines; BLEU, METEOR and the last eight for routes]",
        ),
    ] = None,
    meteor: Annotated[
        Path | None,
        Option(metavar="DIR", help="A Meteor 1.5 folder, for paraphrases in other languages."),
    ] = None,
    graph: Annotated[
        Path | None,
        Option(metavar="DIR", help="The routes' graph, to check turns and places against."),
    ] = None,
    landmarks: Landmarks = None,
    as_json: AsJson = False,
) -> None:
    """Score translations or directions. Later files are tested against the first."""
    from waysay.scoring import score_text

    scores = score_text(files, references, lang, metrics or (), meteor, graph, landmarks)
    print_scores(dict(zip(map(str, files), scores, strict=True)), as_json)
