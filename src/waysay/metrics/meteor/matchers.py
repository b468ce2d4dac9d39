"""Every match that Meteor's four matchers propose between hypotheses and references."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from waysay.arrays import Ints
from waysay.metrics.corpus import Corpus
from waysay.metrics.meteor.tables import Tables

_LONGEST_PHRASE = 7
"""Words, in Meteor's tables of paraphrases."""


class Side(NamedTuple):
    """The words of one side of some pairs of sentences."""

    pair: Ints
    position: Ints
    """Within the sentence."""
    at: Ints
    """Within the corpus."""


class Matches(NamedTuple):
    pair: Ints
    hyp_start: Ints
    hyp_end: Ints
    ref_start: Ints
    ref_end: Ints
    matcher: Ints
    """An index into `Tables.matchers`; 0 is exact."""

    def take(self, which: np.ndarray) -> "Matches":
        return Matches(*(column[which] for column in self))


Spans = tuple[Ints, Ints, Ints | int, Ints | int]
"""Each match's first word in the hypothesis `Side` and in the reference's, and its two lengths."""


def ragged(counts: Ints) -> tuple[Ints, Ints]:
    """For rows of these lengths laid end to end, each item's row and its place in that row."""
    row = np.repeat(np.arange(len(counts)), counts)
    return row, np.arange(len(row)) - (counts.cumsum() - counts)[row]


class Matchers:
    """The tables, narrowed to the words and phrases of one corpus."""

    def __init__(self, corpus: Corpus, tables: Tables) -> None:
        self._corpus, self._tables = corpus, tables

    def propose(self, hyp: Side, ref: Side) -> Matches:
        """The matches in Meteor's order, on which its search breaks ties."""
        finders = {
            "exact": [self._exact],
            "stem": [self._stem],
            "synonym": [self._synonym],
            "paraphrase": [self._paraphrase_of_reference, self._paraphrase_of_hypothesis],
        }
        found = []
        for matcher, name in enumerate(self._tables.matchers):
            for find in finders[name]:
                h, r, hyp_length, ref_length = find(hyp, ref)
                hyp_span = hyp.position[h], hyp.position[h] + hyp_length
                ref_span = ref.position[r], ref.position[r] + ref_length
                found.append((ref.pair[r], *hyp_span, *ref_span, np.full(len(r), matcher)))
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def _exact(self, hyp: Side, ref: Side) -> Spans:
        r, h = _join_in_pairs(ref.pair, self._words(ref), hyp.pair, self._words(hyp))
        return h, r, 1, 1

    def _stem(self, hyp: Side, ref: Side) -> Spans:
        stems = self._stems
        r, h = _join_in_pairs(ref.pair, stems[self._words(ref)], hyp.pair, stems[self._words(hyp)])
        return self._unless_exact(hyp, ref, h, r)

    def _synonym(self, hyp: Side, ref: Side) -> Spans:
        word, sense = self._senses
        (h, of_h), (r, of_r) = _join(self._words(hyp), word), _join(self._words(ref), word)
        in_r, in_h = _join_in_pairs(ref.pair[r], sense[of_r], hyp.pair[h], sense[of_h])
        h, r, _, _ = self._unless_exact(hyp, ref, h[in_h], r[in_r])
        # Two words may share several senses.
        r, h = np.unique(np.stack([r, h]), axis=1)
        return h, r, 1, 1

    def _paraphrase_of_reference(self, hyp: Side, ref: Side) -> Spans:
        r, h, ref_length, hyp_length = self._paraphrase_of_hypothesis(ref, hyp)
        return h, r, hyp_length, ref_length

    def _paraphrase_of_hypothesis(self, hyp: Side, ref: Side) -> Spans:
        phrase_at, source, target = self._phrases
        hyp_phrases, ref_phrases = phrase_at[hyp.at], phrase_at[ref.at]
        (h, h_extra), (r, r_extra) = np.nonzero(hyp_phrases >= 0), np.nonzero(ref_phrases >= 0)
        found, entry = _join(hyp_phrases[h, h_extra], source)
        in_entries, in_r = _join_in_pairs(
            hyp.pair[h[found]], target[entry], ref.pair[r], ref_phrases[r, r_extra]
        )
        in_h = found[in_entries]
        return h[in_h], r[in_r], h_extra[in_h] + 1, r_extra[in_r] + 1

    def _unless_exact(self, hyp: Side, ref: Side, h: Ints, r: Ints) -> Spans:
        differ = self._words(hyp)[h] != self._words(ref)[r]
        return h[differ], r[differ], 1, 1

    def _words(self, side: Side) -> Ints:
        return self._corpus.symbols[side.at]

    @cached_property
    def _stems(self) -> Ints:
        ids: dict[str, int] = defaultdict(count().__next__)
        return _ints([ids[stem] for stem in self._tables.stems(self._corpus.words)])

    @cached_property
    def _senses(self) -> tuple[Ints, Ints]:
        """Words, and beside each one of its senses."""
        senses = [self._tables.synsets(word) for word in self._corpus.words]
        word, _ = ragged(_ints([len(own) for own in senses]))
        return word, _ints([sense for own in senses for sense in own])

    @cached_property
    def _phrases(self) -> tuple[Ints, Ints, Ints]:
        """The phrase of each length at each word (-1 if it has no entry), and the entries."""
        spelt = [word.encode() for word in self._corpus.words]
        words = [spelt[symbol] for symbol in self._corpus.symbols.tolist()]
        sizes = self._corpus.lengths.ravel()
        sentence, position = ragged(sizes)
        ids: dict[bytes, int] = defaultdict(count().__next__)
        phrase_at = np.full((len(words), _LONGEST_PHRASE), -1)
        for extra in range(_LONGEST_PHRASE):
            fits = position + extra < sizes[sentence]
            windows = zip(*(words[shift:] for shift in range(extra + 1)), strict=False)
            phrases = map(b" ".join, compress(windows, fits.tolist()))
            phrase_at[fits, extra] = np.fromiter(map(ids.__getitem__, phrases), dtype=np.int64)
        entries = _ints([ids[phrase] for pair in self._tables.paraphrases(ids) for phrase in pair])
        phrase_at[~np.isin(phrase_at, entries)] = -1
        source, target = entries.reshape(-1, 2).T
        order = np.argsort(source, kind="stable")
        return phrase_at, source[order], target[order]


def _ints(values: Sequence[int]) -> Ints:
    return np.array(values, dtype=np.int64)


def _join(left: Ints, ascending: Ints) -> tuple[Ints, Ints]:
    """The indices of all equal items, ordered by the left one and then by the right one."""
    first = np.searchsorted(ascending, left)
    in_left, nth = ragged(np.searchsorted(ascending, left, side="right") - first)
    return in_left, first[in_left] + nth


def _join_in_pairs(left_pair: Ints, left: Ints, right_pair: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The same for items in any order, which count as equal only within one pair."""
    keys = right_pair << 32 | right
    order = np.argsort(keys, kind="stable")
    in_left, in_right = _join(left_pair << 32 | left, keys[order])
    return in_left, order[in_right]
