"""Meteor's beam search for an alignment, run on many pairs of sentences at once.

It walks along the reference. At each word a path takes a match whose words are free, or skips the
word. Paths are ranked by words covered, then by fewest chunks, then by distance. To give the jar's
scores it also follows the jar where that differs from the paper, as marked.
"""

import numpy as np

from waysay.arrays import Bools, Ints
from waysay.metrics.meteor.matchers import Matches, ragged

BEAM = 40
_NOWHERE = -1


def align(matches: Matches, pairs: int, longest: int) -> Matches:
    """The matches chosen, ordered by pair and by their place in the reference."""
    # One more step than there are words, in which every path closes its last chunk.
    steps = longest + 1
    options = _with_skips(matches, pairs, steps, _certain(matches, pairs, steps))
    counts = np.bincount(options.ref_start * pairs + options.pair)
    firsts = (counts.cumsum() - counts).reshape(steps, pairs)
    counts = counts.reshape(steps, pairs)
    needs = _bit_masks(options.hyp_start, options.hyp_end, steps)
    is_match = options.hyp_start != _NOWHERE
    distance = np.abs(options.hyp_start - options.ref_start) * is_match

    # One integer holds a path's pair and all three criteria, so that one sort ranks every beam.
    per_chunk = int(np.bincount(options.pair, distance).max()) + 1
    per_word = per_chunk * (steps + 1)
    reward = _words_covered(options) * per_word
    pair: Ints = np.arange(pairs)
    cost: Ints = pair * per_word * (2 * steps + 1)
    used = np.zeros((pairs, needs.shape[1]), dtype=np.uint64)
    # Each path's last option. They start from a skip, as the last of all options is.
    last: Ints = np.full(pairs, len(is_match) - 1)
    reached: Ints = np.zeros(pairs, dtype=np.int64)

    history: list[tuple[Ints, Ints]] = []
    for step in range(steps):
        # A path that is inside a phrase has one child: itself.
        inside = reached > step
        parent, nth = ragged(np.where(inside, 1, counts[step, pair]))
        option, inside = np.where(inside, last, firsts[step, pair])[parent] + nth, inside[parent]
        free = np.flatnonzero(inside | ~(used[parent] & needs[option]).any(axis=1))
        parent, option, inside = parent[free], option[free], inside[free]

        chunk_end = options.hyp_end[last][parent]
        breaks = (chunk_end != _NOWHERE) & (chunk_end != options.hyp_start[option])
        # The jar charges a match's distance to the options after it, and not to the match itself.
        before = distance[option].cumsum() - distance[option]
        charged = before - before[_first_of_run(parent)]
        cost = cost[parent] + (breaks * per_chunk + charged - reward[option]) * ~inside

        pair = pair[parent]
        kept = np.argsort(cost, kind="stable")[np.arange(len(pair)) - _first_of_run(pair) < BEAM]
        pair, cost, parent, last = pair[kept], cost[kept], parent[kept], option[kept]
        used, reached = used[parent] | needs[last], options.ref_end[last]
        history.append((parent, last))

    chosen = np.zeros(len(is_match), dtype=bool)
    best: Ints = np.searchsorted(pair, np.arange(pairs))
    for parent, last in reversed(history):
        chosen[last[best]] = True
        best = parent[best]
    found = options.take(chosen & is_match)
    return found.take(np.argsort(found.pair, kind="stable"))


def _certain(matches: Matches, pairs: int, steps: int) -> Bools:
    """The matches that share no word with another. They cannot be skipped."""
    certain = np.ones(len(matches.pair), dtype=bool)
    for start, end in (matches.hyp_start, matches.hyp_end), (matches.ref_start, matches.ref_end):
        match, nth = ragged(end - start)
        word = (matches.pair * steps + start)[match] + nth
        certain[match[np.bincount(word, minlength=pairs * steps)[word] > 1]] = False
    return certain


def _with_skips(matches: Matches, pairs: int, steps: int, certain: Bools) -> Matches:
    """For each word of the reference in turn, and each pair: its matches and then the skip."""
    may_skip = np.ones((steps, pairs), dtype=bool)
    may_skip[matches.ref_start[certain], matches.pair[certain]] = False
    step, pair = np.nonzero(may_skip)
    nowhere = np.full(len(pair), _NOWHERE)
    skips = Matches(pair, nowhere, nowhere, step, step + 1, nowhere)
    options = Matches(*map(np.concatenate, zip(matches, skips, strict=True)))
    return options.take(np.argsort(options.ref_start * pairs + options.pair, kind="stable"))


def _words_covered(options: Matches) -> Ints:
    """The jar halves an inexact match and rounds each side down, so one word counts for nothing."""
    hyp, ref = options.hyp_end - options.hyp_start, options.ref_end - options.ref_start
    return np.where(options.matcher == 0, hyp + ref, hyp // 2 + ref // 2)


def _bit_masks(start: Ints, end: Ints, bits: int) -> np.ndarray:
    """(spans, 64-bit words), with the bits from `start` up to `end` set."""
    below = np.array([2**bit - 1 for bit in range(65)], dtype=np.uint64)
    offsets = np.arange(0, bits, 64)
    return (
        below[(end[:, None] - offsets).clip(0, 64)] ^ below[(start[:, None] - offsets).clip(0, 64)]
    )


def _first_of_run(ascending: Ints) -> Ints:
    """For each item, the index of the first that equals it."""
    counts = np.bincount(ascending)
    return (counts.cumsum() - counts)[ascending]
