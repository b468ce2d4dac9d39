"""How close translations or directions are to their references, by every text metric."""

import html
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from waysay.errors import WaysayError
from waysay.metrics import meteor, spice
from waysay.metrics.bleu import multi30k_bleu, sacre_bleu
from waysay.metrics.choices import choose
from waysay.metrics.chrf import chrf
from waysay.metrics.cider import cider_d
from waysay.metrics.corpus import Corpus, Tokens
from waysay.metrics.measure import Measure
from waysay.metrics.repeats import repeats
from waysay.metrics.rouge import rouge_l
from waysay.records import Route
from waysay.text.moses import corpus_tokens, is_cased, is_tokenised

if TYPE_CHECKING:
    from waysay.metrics.directions import DirectionScorer
    from waysay.streets.city import City

_ON_RAW_TEXT = {"sacreBLEU": sacre_bleu, "chrF": chrf}

log = logging.getLogger(__name__)


class TextScorer:
    """`references` holds the lines of each file of references, by the file's name.

    `routes` are those that the lines describe, if any. `metrics` defaults to the usual ones for
    translations or for directions, as far as they can be computed here.
    """

    def __init__(
        self,
        references: dict[str, list[str]],
        lang: str,
        metrics: Sequence[str] = (),
        meteor_folder: Path | None = None,
        routes: Sequence[Route] = (),
        city: "City | None" = None,
    ) -> None:
        self._references, self._lang = references, lang
        self._routes, self._city = routes, city
        self._metrics = choose(metrics, lang, bool(routes), city)
        if "METEOR" in self._metrics:
            self._tables = meteor.Tables(lang, meteor_folder)
            if "paraphrase" not in self._tables.matchers:
                log.warning(
                    "METEOR has no paraphrases for '%s', so it is not comparable with published "
                    "figures. To add them, name a full Meteor 1.5 folder with --meteor.",
                    lang,
                )
        for name, lines in references.items():
            if not any(line.strip() for line in lines):
                raise WaysayError(f"{name}: there is no text in it. Is it the right file?")
            self._check(lines, name)

    def measure(self, systems: Sequence[tuple[str, list[str]]]) -> list[list[Measure]]:
        """The chosen metrics for each system, which is given as its name and its lines.

        Rows are sorted by their text, so that intervals do not depend on the order of the lines.
        """
        for name, lines in systems:
            self._check(lines, name)
        gold = map(sorted, zip(*self._references.values(), strict=True))
        texts = list(zip(gold, *(lines for _, lines in systems), strict=True))
        order = np.array(sorted(range(len(texts)), key=texts.__getitem__))
        return [
            [replace(one, rows=one.rows[order]) for one in self._measure(lines, name)]
            for name, lines in systems
        ]

    def _check(self, lines: list[str], name: str) -> None:
        first, expected = next(iter(self._references.items()))
        if len(lines) != len(expected):
            raise WaysayError(
                f"{name} has {len(lines)} lines but {first} has {len(expected)}. "
                + _advice(*sorted([lines, expected], key=len))
            )

    def _measure(self, hypotheses: list[str], name: str) -> list[Measure]:
        tokens = cache(lambda: corpus_tokens(hypotheses, self._lang))
        corpus = cache(lambda: Corpus.of_tokens([tokens(), *self._reference_tokens]))
        words = cache(lambda: list(map(_without_marks, [tokens(), *self._reference_tokens])))
        coco = f"protocol:coco|lang:{self._lang}|case:lc|tok:moses|punct:no"
        on_raw_text = self._on_raw_text(hypotheses, name)
        on_tokens: dict[str, Callable[[], Measure]] = {
            "BLEU": lambda: multi30k_bleu(corpus(), self._lang),
            "METEOR": lambda: meteor.meteor(corpus(), self._tables),
            "repeats": lambda: repeats(tokens()),
            "ROUGE-L": lambda: rouge_l(words(), coco),
            "CIDEr-D": lambda: cider_d(words(), coco),
            "SPICE": lambda: spice.spice(words(), coco),
        }
        files = [hypotheses, *self._references.values()]
        return [
            on_tokens[metric]()
            if metric in on_tokens
            else on_raw_text.get(metric) or self._directions.measure(metric, files)
            for metric in self._metrics
        ]

    def _on_raw_text(self, hypotheses: list[str], name: str) -> dict[str, Measure]:
        metrics = [metric for metric in self._metrics if metric in _ON_RAW_TEXT]
        if not metrics:
            return {}
        files = [hypotheses, *self._references.values()]
        named = zip([name, *self._references], files, strict=True)
        if tokenised := next((name for name, lines in named if is_tokenised(lines)), None):
            log.warning("%s is tokenised, so it gives no %s.", tokenised, " or ".join(metrics))
            # With no reference to compare with, a metric's rows keep their shape and mean nothing.
            files = [[""] * len(hypotheses)] * len(files)
        elif len(set(map(is_cased, files))) > 1:
            log.warning(
                "Of %s and its references, only some have capitals. That lowers %s.",
                name,
                " and ".join(metrics),
            )
        return {metric: _ON_RAW_TEXT[metric](files) for metric in metrics}

    @cached_property
    def _directions(self) -> "DirectionScorer":
        # Imported here because it brings in SciPy, which translations do not need.
        from waysay.metrics.directions import DirectionScorer

        return DirectionScorer(self._routes, self._city)

    @cached_property
    def _reference_tokens(self) -> list[Tokens]:
        return [corpus_tokens(lines, self._lang) for lines in self._references.values()]


def _advice(shorter: Sequence[str], longer: Sequence[str]) -> str:
    if any("\r" in line for line in shorter):
        return "A lone carriage return does not end a line: save the shorter file with LF or CRLF."
    if not any(line.strip() for line in longer[len(shorter) :]):
        return "The longer file ends with blank lines: remove them, unless they are sentences."
    return "Each file needs one line for each sentence, even if that line is blank."


def _without_marks(lines: Tokens) -> Tokens:
    """COCO's scorer drops punctuation, which Moses may have escaped."""
    is_word = cache(lambda token: any(map(str.isalnum, html.unescape(token))))
    return [list(filter(is_word, line)) for line in lines]
