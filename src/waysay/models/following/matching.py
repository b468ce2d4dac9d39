"""Which words of the directions match which places in sight, or the distance walked."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from waysay.text.reading import Column
from waysay.wayfinding import NAME_KEYS, PLACE_METRES

_TENTS = 11
_PLACE_FLAGS, _DISTANCE_FLAGS = 7, 3
MATCH_FEATURES = _TENTS + 1 + _PLACE_FLAGS + _DISTANCE_FLAGS
_MET_METRES, _REACHED_METRES = 35, 20
_KEYS = 2**31


class Matches(NamedTuple):
    """A row for each pair of a word and a place that share a key."""

    walker: Tensor
    word: Tensor
    features: Tensor
    """Where the place stands, and how well it matches."""
    is_met: Tensor
    """It is close, and matches well enough to be taken for the place that was meant."""


def key_index(text_keys: Tensor) -> Tensor:
    """Every text's keys in one sorted list. Few places match at all, and one search finds those."""
    rows = torch.arange(len(text_keys), device=text_keys.device)[:, None]
    return (text_keys + _KEYS * rows).flatten().sort().values


def find_matches(seen: Any, words: Tensor, sorted_keys: Tensor, owner: Tensor) -> Matches:
    """`seen` is `Surroundings` as tensors, and `owner` is each walker's row of `words`."""
    found = _places(seen, words[..., Column.KEY], sorted_keys, owner)
    if not words[..., Column.METRES].any():
        return found
    return Matches(*map(torch.cat, zip(found, _distances(seen, words, owner), strict=True)))


def _distances(seen: Any, words: Tensor, owner: Tensor) -> Matches:
    """A stated distance is like a place where it ends, measured from the turn or the crossing."""
    walker, word = (words[..., Column.METRES] > 0)[owner].nonzero().unbind(1)
    said = words[owner[walker], word]
    ahead = said[:, Column.METRES, None] - seen.walked[walker]
    # "Turn left in 50 m" gives the distance after its turn.
    legs = said[:, Column.TURNS_BEFORE] - seen.counts[walker, 0]
    is_close = (ahead.abs() <= PLACE_METRES) & ((legs == 0) | (legs == 1))[:, None]
    row, since = is_close.nonzero().unbind(1)
    ahead, legs = ahead[row, since], legs[row]
    flags = [*[torch.zeros_like(ahead)] * _PLACE_FLAGS, since == 0, since == 1, legs == 1]
    is_met = (ahead.abs() <= _REACHED_METRES) & (legs == 0)
    return Matches(walker[row], word[row], _features(ahead, flags), is_met)


def _places(seen: Any, text_keys: Tensor, sorted_keys: Tensor, owner: Tensor) -> Matches:
    wanted = seen.place_keys + _KEYS * owner[seen.place_walker, None]
    at = torch.searchsorted(sorted_keys, wanted).clamp_(max=len(sorted_keys) - 1)
    is_said = (sorted_keys[at] == wanted) & (seen.place_keys > 0)
    places = is_said.any(dim=1).nonzero()[:, 0]
    if not len(places):
        return Matches(places, places, seen.street.new_zeros(0, MATCH_FEATURES), places > 0)
    keys, walker = seen.place_keys[places], seen.place_walker[places]
    equal = keys[:, :, None] == text_keys[owner[walker]][:, None]
    row, word = equal.any(dim=1).nonzero().unbind(1)

    is_name, is_kind = equal[row, :NAME_KEYS, word].any(1), equal[row, NAME_KEYS:, word].any(1)
    said = is_said[places, :NAME_KEYS].sum(1) / (keys[:, :NAME_KEYS] > 0).sum(1).clamp(min=1)
    ahead, right, is_street = seen.place_offsets[places[row]].unbind(1)
    metres, share = torch.hypot(ahead, right), said[row] * is_name
    flags = [
        (right / 8).tanh(),
        right.abs() / 25,
        metres / 25,
        share,
        share == 1,
        is_kind,
        is_street,
    ]
    features = _features(ahead, [*flags, *[torch.zeros_like(ahead)] * _DISTANCE_FLAGS])
    is_met = (metres <= _MET_METRES) & (is_kind | (share >= 0.5)) & (is_street == 0)
    return Matches(walker[row], word, features, is_met)


def _features(ahead: Tensor, flags: list[Tensor]) -> Tensor:
    centres = torch.linspace(-PLACE_METRES, PLACE_METRES, _TENTS, device=ahead.device)
    tents = (1 - (ahead[:, None] - centres).abs() / (centres[1] - centres[0])).clamp(min=0)
    return torch.cat([tents, torch.stack([ahead / 25, *flags], dim=1)], dim=1)
