"""From alignments to METEOR: a weighted F-measure, less a penalty for fragmentation."""

from functools import partial

import numpy as np

from waysay.arrays import Floats, Ints, groups_within
from waysay.errors import WaysayError
from waysay.metrics.corpus import Corpus, best_reference
from waysay.metrics.measure import Measure
from waysay.metrics.meteor.alignment import align
from waysay.metrics.meteor.matchers import Matchers, Matches, Side, ragged
from waysay.metrics.meteor.tables import Language, Tables

MAX_TOKENS = 2000
"""In one line. Matches grow with the square of its length."""
_GROUP_TOKENS = 2**13


def meteor(corpus: Corpus, tables: Tables) -> Measure:
    """The jar's system-level score on the same tokens. A line's best reference counts."""
    for line in np.flatnonzero(corpus.lengths.max(axis=1) > MAX_TOKENS)[:1]:
        raise WaysayError(
            f"Line {line + 1} has {corpus.lengths[line].max()} tokens, and METEOR aligns at most "
            f"{MAX_TOKENS}. Put one sentence on each line, or choose other metrics with --metric."
        )
    examples, references = len(corpus.lengths), corpus.lengths.shape[1] - 1
    starts, lengths = _by_pair(corpus.starts), _by_pair(corpus.lengths)
    sizes, statistics = lengths.max(axis=1), _Statistics(corpus, tables)
    rows: Floats = np.zeros((len(sizes), 6))
    for group in groups_within(sizes, _GROUP_TOKENS):
        rows[group] = statistics.of(starts[group], lengths[group])
    rows = rows.reshape(examples, references, -1)
    reduce = partial(_reduce, tables.language)
    signature = (
        f"protocol:meteor-1.5|lang:{tables.lang}|tok:multi30k|matchers:{'+'.join(tables.matchers)}"
        f"|refs:{references}"
    )
    return Measure("METEOR", signature, best_reference(rows, reduce(rows)), reduce)


class _Statistics:
    def __init__(self, corpus: Corpus, tables: Tables) -> None:
        self._symbols, self._matchers = corpus.symbols, Matchers(corpus, tables)
        language = tables.language
        self._match_weights = np.array([language.weights[name] for name in tables.matchers])
        is_function = np.array([word in tables.function_words for word in corpus.words], dtype=bool)
        self._word_weights = np.where(is_function, 1 - language.delta, language.delta)

    def of(self, starts: Ints, lengths: Ints) -> Floats:
        """A row for each pair, whose two sentences are given by `starts` and `lengths`."""
        pairs = len(starts)
        hyp, ref = (_side(starts[:, side], lengths[:, side]) for side in (0, 1))
        proposed = _only_exact_if_equal(self._matchers.propose(hyp, ref), lengths)
        chosen = align(proposed, pairs, int(lengths.max()))

        columns = []
        spans = (chosen.hyp_start, chosen.hyp_end), (chosen.ref_start, chosen.ref_end)
        for side, first, (start, end) in zip((hyp, ref), starts.T, spans, strict=True):
            match, nth = ragged(end - start)
            weights = self._weights((first[chosen.pair] + start)[match] + nth)
            weights *= self._match_weights[chosen.matcher[match]]
            columns.append(np.bincount(chosen.pair[match], weights, pairs))
            columns.append(np.bincount(side.pair, self._weights(side.at), pairs))
        words = np.bincount(chosen.pair, sum(end - start for start, end in spans), pairs)
        chunks = _chunks(chosen, pairs)
        # A sentence that is matched whole and in order has no penalty.
        chunks[(chunks == 1) & (words == lengths.sum(axis=1))] = 0
        return np.column_stack([*columns, chunks, words / 2])

    def _weights(self, at: Ints) -> Floats:
        return self._word_weights[self._symbols[at]]


def _by_pair(by_example: Ints) -> Ints:
    """From (examples, 1 + references) to (pairs, 2): the hypothesis beside each reference."""
    sides = np.broadcast_arrays(by_example[:, :1], by_example[:, 1:])
    return np.stack(sides, axis=-1).reshape(-1, 2)


def _side(starts: Ints, lengths: Ints) -> Side:
    pair, position = ragged(lengths)
    return Side(pair, position, starts[pair] + position)


def _only_exact_if_equal(matches: Matches, lengths: Ints) -> Matches:
    """The jar runs no other matcher on two equal sentences, lest the beam lose its way."""
    exact = matches.matcher == 0
    in_place = matches.pair[exact & (matches.hyp_start == matches.ref_start)]
    equal = np.bincount(in_place, minlength=len(lengths)) == lengths.max(axis=1)
    return matches.take(exact | ~equal[matches.pair])


def _chunks(chosen: Matches, pairs: int) -> Ints:
    """How many runs of matches are adjacent and in the same order in both sentences."""
    opens = np.ones(len(chosen.pair), dtype=bool)
    opens[1:] = (
        (chosen.pair[1:] != chosen.pair[:-1])
        | (chosen.hyp_start[1:] != chosen.hyp_end[:-1])
        | (chosen.ref_start[1:] != chosen.ref_end[:-1])
    )
    return np.bincount(chosen.pair[opens], minlength=pairs)


def _reduce(language: Language, totals: Floats) -> Floats:
    hyp_matched, hyp_length, ref_matched, ref_length, chunks, matches = np.moveaxis(totals, -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = 1 / (
            (1 - language.alpha) * hyp_length / hyp_matched
            + language.alpha * ref_length / ref_matched
        )
        penalty = language.gamma * (chunks / matches) ** language.beta
    return np.where(ref_length > 0, np.where(matches > 0, 100 * mean * (1 - penalty), 0), np.nan)
