"""Scoring files of predictions. It needs no model, and does not import PyTorch.

Each function imports its own metrics, so that neither waits for the other's libraries to load.
"""

from collections.abc import Sequence
from pathlib import Path

from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.metrics.measure import Measure, Score, summarise


def score_walks(
    files: Sequence[PathLike], gold: PathLike, graph: PathLike
) -> list[dict[str, Score]]:
    """Each file's scores by metric. Those after the first carry a p-value against the first."""
    from waysay.data.cities import read_city
    from waysay.data.routes import read_routes, read_walks
    from waysay.metrics.paths import PathScorer

    _require_lists(files)
    routes, city = read_routes(gold), read_city(graph, with_places=False)
    scorer = PathScorer(city.graph)
    note = "|data:generated" if city.origin and city.origin.generated else ""
    return _against_first([scorer.measure(read_walks(file), routes, note) for file in files])


def score_text(
    files: Sequence[PathLike],
    references: Sequence[PathLike],
    lang: str | None = None,
    metrics: Sequence[str] = (),
    meteor: PathLike | None = None,
) -> list[dict[str, Score]]:
    """The same for files of sentences, raw or tokenised, against one or more files of references.

    `lang` defaults to the references' suffix, and `metrics` to all. `meteor` is a Meteor 1.5 folder
    to read in place of the installed one.
    """
    from waysay.data.lines import read_lines
    from waysay.metrics.languages import language_of
    from waysay.metrics.texts import TextScorer

    _require_lists(files, references)
    gold = {str(file): read_lines(file) for file in references}
    systems = [(str(file), read_lines(file)) for file in files]
    folder = Path(meteor) if meteor else None
    scorer = TextScorer(gold, language_of(references, lang), metrics, folder)
    return _against_first(scorer.measure(systems))


def _require_lists(*lists: Sequence[PathLike]) -> None:
    for given in lists:
        if isinstance(given, str | Path) or not given:
            raise WaysayError(f"Expected a list of one or more files, and got {given!r}.")


def _against_first(systems: Sequence[Sequence[Measure]]) -> list[dict[str, Score]]:
    baseline, *others = systems
    return [summarise(baseline), *(summarise(measures, baseline) for measures in others)]
