"""The votes as the paper's Table 6, with intervals and the judges' agreement."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from waysay.arrays import Floats
from waysay.metrics.measure import Measure, Score, summarise
from waysay.viewer.judging.study import QUESTIONS
from waysay.viewer.judging.votes import Votes


@dataclass(frozen=True)
class Comparison:
    """Two systems on one question. Each score is a percentage of the votes."""

    systems: tuple[str, str]
    question: str
    first: Score
    """Its p-value is against `second`."""
    second: Score
    tie: Score
    agreement: float | None
    """Krippendorff's alpha."""
    pairs: int
    votes: int


def comparisons(votes: Votes) -> list[Comparison]:
    """Of systems that have met in a vote. Pairs are resampled, since their votes go together."""
    study, found = votes.study, []
    for first, second in combinations(range(len(study.systems)), 2):
        pairs = zip(study.pairs, votes.by_pair, strict=True)
        cast = [own.values() for pair, own in pairs if own and pair.systems == (first, second)]
        for key, question in QUESTIONS.items() if cast else ():
            choices = [[getattr(vote, key) for vote in own] for own in cast]
            counts = np.array([[own.count(c) for c in (first, second, None)] for own in choices])
            won, lost, tied = (_share(key, column, counts.sum(axis=1)) for column in counts.T)
            comparison = Comparison(
                (study.systems[first], study.systems[second]),
                question,
                first=summarise([won], [lost])[key],
                second=summarise([lost])[key],
                tie=summarise([tied])[key],
                agreement=krippendorff_alpha(counts),
                pairs=len(cast),
                votes=int(counts.sum()),
            )
            found.append(comparison)
    return found


def _share(name: str, chosen: Floats, cast: Floats) -> Measure:
    rows = np.stack([100.0 * chosen, cast], axis=1)
    # One pair gives nothing to resample, and would claim an interval of no width.
    return Measure(name, f"{name}|over:pairs", rows, resampled=len(rows) > 1)


def krippendorff_alpha(counts: Floats) -> float | None:
    """Nominal, from (items, choices) counts of judges: 1 if they always agree, 0 as by chance.

    None if no item has two judges, or if only one choice was ever made.
    """
    counts = counts[counts.sum(axis=1) > 1]
    judges, chosen, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    by_chance = total**2 - (chosen**2).sum()
    if not by_chance:
        return None
    disagreeing = ((judges**2 - (counts**2).sum(axis=1)) / (judges - 1)).sum()
    return float(1 - (total - 1) * disagreeing / by_chance)
