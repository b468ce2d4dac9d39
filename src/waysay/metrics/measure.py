"""Values, intervals and paired tests, all from the same rows of statistics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from waysay.arrays import Floats

RESAMPLES = 2000
_SEED = 0


def ratio(totals: Floats) -> Floats:
    """The reducer of a mean, whose rows are (value, weight). NaN where there is no weight."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return totals[..., 0] / totals[..., 1]


@dataclass(frozen=True, eq=False)
class Measure:
    """One metric on one system's output."""

    name: str
    signature: str
    rows: Floats
    """(examples, k) statistics that add up over examples."""
    reduce: Callable[[Floats], Floats] = ratio
    """From totals (..., k) to values (...)."""
    resampled: bool = True
    """False where resampled rows would not give the metric, which then has no interval or test."""

    @property
    def value(self) -> float:
        return float(self.reduce(self.rows.sum(axis=0)))


@dataclass(frozen=True)
class Score:
    """A value that means nothing, such as the mean over no examples, is None."""

    value: float | None
    interval: tuple[float, float] | None
    """95%, by the percentile bootstrap over examples."""
    signature: str
    p_value: float | None = None
    """Two-sided, against the baseline, by paired randomisation."""


def mean_of(name: str, signature: str, values: Floats, where: Floats | None = None) -> Measure:
    """The mean of `values`, over the examples for which `where` is 1."""
    weights = np.ones(len(values)) if where is None else where
    return Measure(name, signature, np.stack([values * weights, weights], axis=1))


def summarise(
    measures: Sequence[Measure], baseline: Sequence[Measure] | None = None
) -> dict[str, Score]:
    """Scores by name. `baseline` holds the same metrics on the same examples in the same order."""
    resampled = _weighted_totals([measure.rows for measure in measures], _bootstrap_counts)
    p_values = _p_values(measures, baseline) if baseline else [None] * len(measures)
    scores = {}
    for measure, totals, p_value in zip(measures, resampled, p_values, strict=True):
        signature = f"{measure.signature}|n:{len(measure.rows)}"
        signature += f"|resamples:{RESAMPLES}" if measure.resampled else ""
        if np.isnan(measure.value):
            scores[measure.name] = Score(None, None, signature)
        elif not measure.resampled:
            scores[measure.name] = Score(measure.value, None, signature)
        else:
            low, high = np.nanpercentile(measure.reduce(totals), [2.5, 97.5]).round(10).tolist()
            scores[measure.name] = Score(measure.value, (low, high), signature, p_value)
    return scores


def _p_values(measures: Sequence[Measure], baseline: Sequence[Measure]) -> list[float | None]:
    """How often swapping the systems on a random half of the examples leaves as wide a gap."""
    pairs = list(zip(measures, baseline, strict=True))
    swapped = _weighted_totals([theirs.rows - ours.rows for ours, theirs in pairs], _coin_flips)
    p_values: list[float | None] = []
    for (ours, theirs), moved in zip(pairs, swapped, strict=True):
        gap = abs(ours.value - theirs.value)
        gaps = ours.reduce(ours.rows.sum(0) + moved) - ours.reduce(theirs.rows.sum(0) - moved)
        as_wide = np.count_nonzero(~(np.abs(gaps) < gap - 1e-9))
        p_values.append(None if np.isnan(gap) else (int(as_wide) + 1) / (RESAMPLES + 1))
    return p_values


def _bootstrap_counts(chance: np.random.Generator, draws: int, examples: int) -> Floats:
    picks = chance.integers(examples, size=(draws, examples)) + examples * np.arange(draws)[:, None]
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(draws, examples).astype(float)


def _coin_flips(chance: np.random.Generator, draws: int, examples: int) -> Floats:
    return chance.integers(2, size=(draws, examples)).astype(float)


def _weighted_totals(
    tables: Sequence[Floats], weights: Callable[[np.random.Generator, int, int], Floats]
) -> list[Floats]:
    """For each table of rows, its (resamples, k) totals under the same random weights."""
    rows, chance = np.hstack(tables), np.random.default_rng(_SEED)

    def blocks() -> Iterator[Floats]:
        size = max(1, 2**20 // len(rows))
        for done in range(0, RESAMPLES, size):
            yield weights(chance, min(size, RESAMPLES - done), len(rows)) @ rows

    edges = np.cumsum([table.shape[1] for table in tables])[:-1]
    return np.hsplit(np.vstack(list(blocks())), edges)
