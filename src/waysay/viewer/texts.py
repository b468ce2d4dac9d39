"""Episodes of writers and translators: each output beside its reference, differences marked."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel

from waysay.metrics.chrf import chrf
from waysay.metrics.measure import mean_of
from waysay.viewer.walks import each_of

OUTCOMES = ("Same words", "Different")
_TOKEN = re.compile(r"\w+|\S")
Marked = list[tuple[str, bool]]
"""Pieces that join to give a text, each with whether it differs."""


def text_episodes(
    sources: Sequence[dict[str, Any]],
    references: Sequence[str],
    outputs: Mapping[str, Sequence[str]],
) -> dict[str, Any]:
    """`sources` says what each text was made from, and `outputs` holds every system's texts."""
    episodes: list[dict[str, Any]] = [source | {"results": []} for source in sources]
    systems, wanted = [], [*map(_words, references)]
    found: list[set[int]] = [set() for _ in references]
    for name, texts in outputs.items():
        lengths = np.array([len(text.split()) for text in texts])
        measures = [chrf([texts, references]), mean_of("words", "", lengths)]
        for row, (text, metrics) in enumerate(zip(texts, each_of(measures), strict=True)):
            words = _words(text)
            ours, theirs = _in_common(words, wanted[row])
            found[row] |= theirs
            outcome = OUTCOMES[words != wanted[row]]
            result = {"text": _marked(text, ours), "outcome": outcome, "metrics": metrics}
            episodes[row]["results"].append(result)
        scores = {m.name: round(m.value, 1) for m in measures if np.isfinite(m.value)}
        systems.append({"name": name, "note": "", "scores": scores})
    for episode, reference, kept in zip(episodes, references, found, strict=True):
        episode["reference"] = _marked(reference, kept)
    return {"outcomes": OUTCOMES, "systems": systems, "episodes": episodes}


def _words(text: str) -> list[str]:
    """Case is no difference, since some models write none."""
    return [token.lower() for token in _TOKEN.findall(text)]


def _in_common(ours: list[str], theirs: list[str]) -> tuple[set[int], set[int]]:
    """Where the words of a longest common subsequence lie in each."""
    blocks = Indel.opcodes(ours, theirs).as_matching_blocks()
    pairs = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
    return {ours for ours, _ in pairs}, {theirs for _, theirs in pairs}


def _marked(text: str, kept: set[int]) -> Marked:
    pieces, end = [], 0
    for is_kept, run in groupby(enumerate(_TOKEN.finditer(text)), lambda pair: pair[0] in kept):
        tokens = [token for _, token in run]
        if not is_kept:
            first, last = tokens[0].start(), tokens[-1].end()
            pieces += [(text[end:first], False), (text[first:last], True)]
            end = last
    return [piece for piece in (*pieces, (text[end:], False)) if piece[0]]
