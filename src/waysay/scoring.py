"""Scoring files of predictions. It needs no model, and does not import PyTorch."""

from collections.abc import Sequence

from waysay.data.cities import read_city
from waysay.data.routes import read_routes, read_walks
from waysay.files import PathLike
from waysay.metrics.measure import Score, summarise
from waysay.metrics.paths import PathScorer


def score_walks(
    files: Sequence[PathLike], gold: PathLike, graph: PathLike
) -> list[dict[str, Score]]:
    """Each file's scores by metric. Those after the first carry a p-value against the first."""
    routes, city = read_routes(gold), read_city(graph, with_places=False)
    scorer = PathScorer(city.graph)
    note = "|data:generated" if city.origin and city.origin.generated else ""
    baseline, *others = (scorer.measure(read_walks(file), routes, note) for file in files)
    return [summarise(baseline), *(summarise(measures, baseline) for measures in others)]
