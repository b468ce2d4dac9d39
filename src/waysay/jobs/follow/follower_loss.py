"""A batch of routes as the follower would walk them, and what it loses on them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from waysay.arrays import Bools, Ints, pad_with_last
from waysay.models.following.follower import Choices, FollowerSettings, Look, Walks
from waysay.models.layers import Packing
from waysay.phrasing.practice import Exercise
from waysay.text.reading import Column
from waysay.wayfinding import Bearings, Wayfinder

_MENTION_WEIGHT = 0.03


class Demonstration(NamedTuple):
    path: Ints
    heading: float
    words: Ints
    sentences: Ints
    """The one being followed at each node, or -1 if that is not known."""
    is_mirrored: bool
    lighting: int

    @classmethod
    def of(
        cls, exercise: Exercise, words: Ints, is_mirrored: bool, sees_places: bool, uncased: bool
    ) -> Self:
        words[:, Column.IS_CAPITALISED] *= not uncased
        sentences = np.full(len(exercise.path), -1)
        # A full stop in a name makes a sentence more than was written.
        if len(exercise.ends) == words[-1, Column.SENTENCE] + 1:
            sentences = np.searchsorted(exercise.ends, np.arange(len(exercise.path)))
        lighting = exercise.lighting * sees_places
        return cls(exercise.path, exercise.heading, words, sentences, is_mirrored, lighting)


class Labels(NamedTuple):
    goal: Ints
    """(batch,): the step at which to stop."""
    right_ways: Bools
    """(walkers, ways). All are right where the route says nothing."""
    sentence: Ints


def collate(wayfinder: Wayfinder, shown: Sequence[Demonstration]) -> tuple[Walks, Labels]:
    """Each walk goes one node past its goal if it can, since stopping there would also do."""
    graph, crossings = wayfinder.city.graph, wayfinder.city.crossings
    nodes, lengths = pad_with_last([np.append(each.path, each.path[-1]) for each in shown])
    goal, steps = lengths - 2, np.arange(nodes.shape[1])
    links = graph.links_between(nodes[:, :-1].ravel(), nodes[:, 1:].ravel()).reshape(len(shown), -1)
    beyond = _straight_on(wayfinder, nodes[np.arange(len(shown)), goal], links, goal)
    links[np.arange(len(shown)), goal] = beyond
    present = steps <= (goal + (beyond >= 0))[:, None]

    headings = np.array([each.heading for each in shown])
    handedness = np.array([-1 if each.is_mirrored else 1 for each in shown])
    lighting = np.array([each.lighting for each in shown])
    visits = [wayfinder.begin(nodes[:, 0], headings, handedness, lighting)]
    for taken in links.T:
        visits.append(wayfinder.advance(visits[-1], np.maximum(taken, 0)))
    at = Bearings(*(np.stack(column, axis=1)[present] for column in zip(*visits, strict=True)))
    seen, ways, _ = wayfinder.observe(at)

    # In a crossing, the right way is the one by which the route leaves it, if it does.
    taken = np.where(steps < goal[:, None], np.pad(links, ((0, 0), (0, 1))), -1)
    number, exits = crossings.of_node[nodes], taken.copy()
    for step in steps[-2::-1]:
        stays = (number[:, step] >= 0) & (number[:, step] == number[:, step + 1])
        exits[stays, step] = exits[stays, step + 1]
    taken, exits = taken[present][:, None], exits[present][:, None]
    right = seen.is_open & np.where(exits >= 0, ways.exit == exits, ways.first == taken)
    right |= ~right.any(axis=1, keepdims=True)
    sentences = pad_with_last([np.append(each.sentences, -1) for each in shown])[0][present]
    texts = [torch.from_numpy(each.words) for each in shown]
    return Walks(texts, Look(seen, torch.from_numpy(present))), Labels(goal, right, sentences)


def _straight_on(wayfinder: Wayfinder, goals: Ints, links: Ints, steps: Ints) -> Ints:
    """The link that goes most nearly straight on from each goal, or -1."""
    graph, last = wayfinder.city.graph, links[np.arange(len(goals)), steps - 1]
    ways = wayfinder.city.crossings.ways_from(goals)
    turn = np.cos(np.radians(graph.link_heading[ways.first] - graph.link_heading[last, None]))
    turn = np.where(ways.present & wayfinder.can_enter(graph.link_target[ways.first]), turn, -1)
    best = np.arange(len(goals)), turn.argmax(axis=1)
    return np.where((turn[best] > 0) & (steps > 0), ways.first[best], -1)


def summed_loss(
    settings: FollowerSettings, choices: Choices, mentions: Tensor, batch: Walks, labels: Labels
) -> Tensor:
    present, goal = batch.look.present, torch.as_tensor(labels.goal)[:, None]
    packing, steps = Packing(present), torch.arange(present.shape[1], device=present.device)
    ways = choices.ways.masked_fill(~torch.as_tensor(labels.right_ways), -torch.inf).logsumexp(1)

    stop = packing.pad(choices.stop[:, None])[..., 0]
    # The log probability of stopping at each step: of going on at all before it, then not.
    stops = (functional.logsigmoid(-stop).cumsum(dim=1) + stop).masked_fill(~present, -torch.inf)
    near = stops.masked_fill((steps - goal).abs() > 1, -torch.inf).logsumexp(dim=1)
    stopping = stops.gather(1, goal)[:, 0].lerp(near, settings.near_miss_share)

    words, sentence = (
        torch.nn.utils.rnn.pad_sequence(batch.texts, True),
        torch.as_tensor(labels.sentence),
    )
    is_followed = words[present.nonzero()[:, 0], :, Column.SENTENCE] == sentence[:, None]
    pointed = ((choices.pointer * is_followed).sum(dim=1) + 1e-6).log() * (sentence >= 0)

    at_goal = torch.arange(len(goal)), goal[:, 0]
    truth = [packing.pad(each)[at_goal] for each in (choices.is_met, choices.is_near)]
    counted = (words[..., Column.KEY] > 0) & truth[0].any(dim=1, keepdim=True)
    mentioned = functional.binary_cross_entropy_with_logits(
        mentions.float(), torch.stack(truth, dim=2).float(), counted[..., None], reduction="sum"
    )
    fit = ways.sum() + stopping.sum() + settings.pointer_weight * pointed.sum()
    return _MENTION_WEIGHT * mentioned - fit
