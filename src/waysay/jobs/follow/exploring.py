"""The follower's two ways to find a path: walking, with one walker, and planning, with a beam."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import log_expit
from torch import Tensor

from waysay.arrays import Bools, Floats, Ints
from waysay.models.following.follower import Follower, Look
from waysay.models.layers import within
from waysay.tensors import device_of, select_rows, to_device
from waysay.text.reading import Column
from waysay.wayfinding import Bearings, Wayfinder

_WORTH_GOING_ON = 0.6
"""One more step gives up a goal just behind, for the chance of finding one ahead. This is the share
of that chance that a walker can expect to make good."""
_HOPELESS = 7.0
"""In planning, a beam this far below the best ending so far, in log probability, is dropped."""
_PATIENCE = 40
"""That margin is gone after this many steps without a better ending. A beam on a wrong street can
go on for miles, and lose nothing by it."""


class Trail(NamedTuple):
    """Each array has a row for each node that a walker stood on."""

    node: Ints
    sentence: Ints
    odds: Floats
    """Of going straight on, left or right, and of stopping."""
    clues: Floats
    """If it ended here: the log probabilities of its ways and its stop, and the weight of the
    places that the text names and that it did not meet, on the way and at the end."""


class _Step(NamedTuple):
    trail: Trail
    owner: Ints
    parent: Ints
    worth: Floats


@torch.inference_mode()
def explore(
    model: Follower,
    wayfinder: Wayfinder,
    texts: list[Tensor],
    at: Bearings,
    limits: Ints,
    plan: bool,
) -> list[Trail]:
    """A trail for each text, of at most `limits` moves."""
    device, settings = device_of(model), model.settings
    memory, state = model.start(to_device(texts, device))
    is_word = memory.present & (memory.words[..., Column.KEY] > 0)
    weights = (torch.nn.functional.softplus(memory.mentions) * is_word[..., None]).cpu().numpy()
    weights *= at.sees_places[:, None, None]
    sentences = memory.words[..., Column.SENTENCE]
    count = int(sentences.max()) + 1

    owner, parent = np.arange(len(texts)), np.full(len(texts), -1)
    ways_log, going_log, stop_before = (np.zeros(len(texts)) for _ in range(3))
    best, best_step = np.full(len(texts), -np.inf), np.zeros(len(texts))
    steps: list[_Step] = []
    visits, carried = 0, owner
    while len(owner):
        # A text costs time for as long as it is in the memory, and dropping one copies the rest.
        if len(live := np.unique(owner)) < 0.8 * len(carried):
            memory = memory.of_texts(to_device(np.searchsorted(carried, live), device))
            carried = live
        seen, ways, manoeuvres = wayfinder.observe(at)
        beams = torch.from_numpy(np.bincount(owner, minlength=len(texts))[carried])
        look = to_device(Look(seen, within(beams, int(beams.max()))), device)
        choices, state = model.step(memory, state, look)
        attended = choices.pointer.new_zeros(len(owner), count)
        sentence = (
            attended.scatter_add_(1, sentences[owner], choices.pointer).argmax(1).cpu().numpy()
        )
        stop, way_logs, near, met = (
            c.cpu().numpy() for c in (choices.stop, choices.ways, choices.is_near, choices.is_met)
        )

        missed = (weights[owner] * ~np.stack([met, near], axis=2)).sum(axis=1)
        is_last = ~seen.is_open.any(axis=1) | (len(steps) + at.turns * plan >= limits[owner])
        stop_log, going_log = going_log + log_expit(stop), going_log + log_expit(-stop)
        around = np.log(np.exp(stop_log) + stop_before + 1e-6)
        shares = np.exp(way_logs + log_expit(-stop)[:, None]) * seen.is_open
        odds = [(shares * (manoeuvres.sides == side)).sum(axis=1) for side in (0, -1, 1)]
        trail = Trail(
            at.node,
            sentence,
            np.stack([*odds, np.maximum(0, 1 - sum(odds))], axis=1),
            np.column_stack([ways_log, around, missed]),
        )

        totals = np.where(seen.is_open & ~is_last[:, None], ways_log[:, None] + way_logs, -np.inf)
        if plan:
            worth = ways_log + stop_log - settings.landmark_weight * missed.sum(axis=1)
            best_step[owner[worth > best[owner]]] = len(steps)
            np.maximum.at(best, owner, worth)
            margin = _HOPELESS * (len(steps) - best_step < _PATIENCE)
            hope = totals + going_log[:, None]
            hope[hope < (best - margin)[owner, None]] = -np.inf
            ranks = hope - settings.landmark_weight * missed[:, :1]
        else:
            goes_on = stop_before + np.exp(stop_log) / 4 < _WORTH_GOING_ON * np.exp(going_log)
            ranks = np.where(goes_on[:, None], totals, -np.inf)
            worth = np.full(len(owner), float(len(steps)))
        steps.append(_Step(trail, owner, parent, worth))

        rows, slots = _best_of_each(ranks, owner, settings.beam if plan else 1)
        at = wayfinder.advance(at.select(rows), ways.first[rows, slots])
        if plan or len(rows) < len(owner):
            state = select_rows(state, to_device(rows, device))
        parent, visits = visits + rows, visits + len(owner)
        owner, ways_log = owner[rows], totals[rows, slots]
        going_log, stop_before = going_log[rows], np.exp(stop_log[rows])
    return _traced(steps, best if plan else None)


def _best_of_each(ranks: Floats, owner: Ints, most: int) -> tuple[Ints, Ints]:
    rows, slots = np.nonzero(np.isfinite(ranks))
    order = np.lexsort((-ranks[rows, slots], owner[rows]))
    owners = owner[rows[order]]
    is_kept: Bools = np.arange(len(order)) - np.searchsorted(owners, owners) < most
    return rows[order[is_kept]], slots[order[is_kept]]


def _traced(steps: list[_Step], best: Floats | None) -> list[Trail]:
    trails, *columns = zip(*steps, strict=True)
    visits = Trail(*map(np.concatenate, zip(*trails, strict=True)))
    owner, parent, worth = map(np.concatenate, columns)
    if best is not None:
        # A goal is worth the chance that it, or a node next to it, is the true one.
        chance, has_parent = np.exp(worth - best[owner]), parent >= 0
        children = np.bincount(parent[has_parent], chance[has_parent], len(parent))
        worth = 1.05 * chance + children + chance[parent] * has_parent
    found = []
    for visit in _best_of_each(worth[:, None], owner, 1)[0].tolist():
        rows = [visit]
        while parent[rows[-1]] >= 0:
            rows.append(parent[rows[-1]])
        found.append(Trail._make(column[rows[::-1]] for column in visits))
    return found
