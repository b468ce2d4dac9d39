"""Scoring files of predictions. It needs no model, and does not import PyTorch.

Each function imports its own metrics, so that neither waits for the other's libraries to load.
"""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.metrics.measure import Measure, Score, summarise
from waysay.records import Route, Walk

if TYPE_CHECKING:
    from waysay.streets.city import City

_OPENS_JSON = re.compile(r'\s*\[?\s*\{\s*"')


def score_walks(
    files: Sequence[PathLike | Sequence[Walk]], gold: PathLike, graph: PathLike
) -> list[dict[str, Score]]:
    """Each file's scores by metric. Those after the first carry a p-value against the first.

    A list of walks may stand in for a file.
    """
    from waysay.data.cities import read_city
    from waysay.data.routes import read_routes, read_walks
    from waysay.metrics.paths import PathScorer

    _require_lists(files)
    if isinstance(files[0], Walk):
        raise WaysayError("Give a list of walks for each system, as in score_walks([walks], ...).")
    routes, city = read_routes(gold), read_city(graph, with_places=False)
    scorer = PathScorer(city.graph)
    systems = (read_walks(file) if isinstance(file, str | os.PathLike) else file for file in files)
    return _against_first([scorer.measure(walks, routes, _note_on(city)) for walks in systems])


def score_text(
    files: Sequence[PathLike],
    references: Sequence[PathLike],
    lang: str | None = None,
    metrics: Sequence[str] = (),
    meteor: PathLike | None = None,
    graph: PathLike | None = None,
    landmarks: PathLike | None = None,
) -> list[dict[str, Score]]:
    """The same for files of sentences or of routes, against one or more files of references.

    `lang` defaults to the references' suffix, or to English for routes. `metrics` defaults to those
    of translations or of directions. `meteor` is a Meteor 1.5 folder to read in place of the
    installed one. `graph` and `landmarks` let directions be checked against their routes.
    """
    from waysay.metrics.languages import language_of
    from waysay.metrics.texts import TextScorer

    _require_lists(files, references)
    texts, routes = _read_texts([*references, *files])
    if not routes and (graph or landmarks):
        raise WaysayError(
            f"{references[0]} holds plain lines, which have no place on a graph. "
            "Give route files, or drop --graph and --landmarks."
        )
    city = _city_of(graph, landmarks)
    lang = language_of(references, lang or ("en" if routes else None))
    folder = Path(meteor) if meteor else None
    scorer = TextScorer(dict(texts[: len(references)]), lang, metrics, folder, routes, city)
    return _against_first(
        [
            [replace(one, signature=one.signature + _note_on(city)) for one in measures]
            for measures in scorer.measure(texts[len(references) :])
        ]
    )


def _read_texts(files: Sequence[PathLike]) -> tuple[list[tuple[str, list[str]]], list[Route]]:
    """Each file's name and lines, and the routes that the lines describe if there are any."""
    from waysay.data.lines import read_lines

    holds_routes = list(map(_holds_routes, files))
    if all(holds_routes):
        from waysay.data.routes import read_routes
        from waysay.metrics.pairing import pair_texts

        read = list(map(read_routes, files))
        paired = [pair_texts(written, read[0]) for written in read]
        lines = [[_as_a_line(own.text) for own, _ in pairs] for pairs in paired]
        return list(zip(map(str, files), lines, strict=True)), [route for _, route in paired[0]]

    texts = [
        (str(f), read_lines(f)) for f, held in zip(files, holds_routes, strict=True) if not held
    ]
    for name, own in texts:
        if _OPENS_JSON.match("".join(own[:3])):
            raise WaysayError(f"{name} holds JSON. Give routes as a file, not piped or compressed.")
    if any(holds_routes):
        raise WaysayError(
            f"{files[holds_routes.index(True)]} holds routes but {texts[0][0]} holds plain lines, "
            "so they cannot be paired. Give files of one kind."
        )
    return texts, []


def _holds_routes(file: PathLike) -> bool:
    # A pipe can be read only once, and `read_lines` names a file that cannot be read at all.
    if not (Path(file).is_file() and os.access(file, os.R_OK)):
        return False
    with Path(file).open(encoding="utf-8-sig", errors="replace") as opened:
        return Path(file).suffix in (".json", ".jsonl") or bool(_OPENS_JSON.match(opened.read(999)))


def _as_a_line(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _city_of(graph: PathLike | None, landmarks: PathLike | None) -> "City | None":
    if graph is None:
        if landmarks is not None:
            raise WaysayError(f"The places in {landmarks} need the routes' graph. Add --graph.")
        return None
    from waysay.data.cities import read_city

    return read_city(graph, landmarks, need_links=False)


def _note_on(city: "City | None") -> str:
    return "|data:generated" if city and city.origin and city.origin.generated else ""


def _require_lists(*lists: Sequence[object]) -> None:
    for given in lists:
        if isinstance(given, str | Path) or not given:
            raise WaysayError(f"Expected a list of one or more files, and got {given!r}.")


def _against_first(systems: Sequence[Sequence[Measure]]) -> list[dict[str, Score]]:
    baseline, *others = systems
    return [summarise(baseline), *(summarise(measures, baseline) for measures in others)]
