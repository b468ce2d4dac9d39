"""The names of the text metrics, and which of them can be computed for a given input."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from waysay.errors import WaysayError
from waysay.metrics import meteor, spice

if TYPE_CHECKING:
    from waysay.streets.city import City

METRICS = (
    *("BLEU", "sacreBLEU", "chrF", "METEOR", "repeats"),
    *("ROUGE-L", "CIDEr-D", "SPICE", "tuple-F1", "MR", "infill", "turns", "absent-places"),
)
FOR_TRANSLATIONS = METRICS[:5]
FOR_DIRECTIONS = ("BLEU", "METEOR", *METRICS[5:])
_ON_THE_GRAPH = ("turns", "absent-places")
_ENGLISH_ONLY = ("SPICE", "tuple-F1", "MR", "infill", *_ON_THE_GRAPH)

log = logging.getLogger(__name__)


def choose(asked: Sequence[str], lang: str, are_routes: bool, city: "City | None") -> list[str]:
    """The metrics asked for, all of which must be possible; or else the usual ones that are."""
    usual = FOR_DIRECTIONS if are_routes else FOR_TRANSLATIONS
    chosen = []
    for metric in _named(asked) or [m for m in usual if city or m not in _ON_THE_GRAPH]:
        reason = _why_unavailable(metric, lang, city)
        if reason and asked:
            raise WaysayError(f"{metric} cannot be computed: {reason}")
        if reason:
            log.warning("%s is left out: %s", metric, reason)
        else:
            chosen.append(metric)
    return chosen


def _named(metrics: Sequence[str]) -> list[str]:
    wanted = {metric.lower(): metric for metric in metrics}
    chosen = [metric for metric in METRICS if wanted.pop(metric.lower(), None)]
    for unknown in wanted.values():
        raise WaysayError(f"There is no metric '{unknown}'. Choose from {', '.join(METRICS)}.")
    return chosen


def _why_unavailable(metric: str, lang: str, city: "City | None") -> str | None:
    if metric == "METEOR":
        return meteor.why_unavailable(lang)
    if metric in _ENGLISH_ONLY and lang != "en":
        return f"it reads English, and not '{lang}'."
    if metric == "SPICE":
        return spice.why_unavailable()
    if metric not in _ON_THE_GRAPH:
        return None
    if city is None:
        return "it needs route files, and their graph with --graph."
    if metric == "turns" and not len(city.graph.link_target):
        return "the graph has no links.txt, so there is no telling a turn from a bend."
    if metric == "absent-places" and not any(p.name and not p.is_signal for p in city.places):
        return "the graph has no named places. Give them with --landmarks."
    return None
