"""Beam search over any model that steps. It knows token numbers, not text."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from waysay.tensors import select_rows
from waysay.text.words import END, PAD, START, UNKNOWN

MAX_BEAM = 256
_BLOCK = 32


class Hypothesis(NamedTuple):
    score: float
    """The log probability for each token, the end marker included."""
    tokens: list[int]


def beam_search(
    models: Sequence[Any], batch: Any, limits: Tensor, beam: int, n_best: int = 1
) -> list[list[Hypothesis]]:
    """The best outputs of each example, of 1 to `limits` - 1 tokens. Several models are averaged.

    An example ends only when nothing still in its beam could win by growing longer. So a wide beam
    is an exhaustive search, and a beam of one is greedy.
    """
    memories, states = zip(*(model.start(batch) for model in models), strict=True)
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    examples = torch.arange(len(limits), device=limits.device)
    scores = torch.zeros(len(limits), 1, device=limits.device)  # (examples, beams)
    to_beat = torch.full_like(scores[:, 0], -math.inf)
    tokens = limits.new_full((len(limits), 1), START)  # (examples x beams, length)

    while len(examples):
        length, width = tokens.shape[1], scores.shape[1]
        steps = [
            m.step(*own, tokens[:, -1]) for m, *own in zip(models, memories, states, strict=True)
        ]
        logs, states = mixed_log_probabilities([s[0] for s in steps]), tuple(s[1] for s in steps)
        # Without the unknown word, the next most likely takes its place.
        logs[:, [PAD, START, UNKNOWN, END] if length == 1 else [PAD, START, UNKNOWN]] = -math.inf
        at_limit = (limits == length).repeat_interleave(width).nonzero()[:, 0]
        logs[at_limit, END + 1 :] = -math.inf

        scores, parents, chosen = _best_continuations(scores, logs, beam)
        parents += width * torch.arange(len(examples), device=parents.device)[:, None]
        rows, slots = ((chosen == END) & (scores / length > to_beat[:, None])).nonzero().unbind(1)
        ended = (examples[rows], scores[rows, slots] / length, tokens[parents[rows, slots], 1:])
        bars = {}
        for row, example, *hypothesis in zip(*(t.tolist() for t in (rows, *ended)), strict=True):
            found = sorted([*finished[example], Hypothesis(*hypothesis)], reverse=True)[:n_best]
            finished[example], bars[row] = (
                found,
                found[-1].score if len(found) == n_best else -math.inf,
            )
        to_beat[list(bars)] = to_beat.new_tensor(list(bars.values()))
        scores = scores.masked_fill(chosen == END, -math.inf)

        going = (scores.amax(dim=1) / limits > to_beat).nonzero()[:, 0]
        if len(going) < len(examples):
            memories = select_rows(memories, going)
            examples, limits, to_beat, scores, parents, chosen = select_rows(
                (examples, limits, to_beat, scores, parents, chosen), going
            )
        if beam > 1 or len(examples) < len(tokens):
            states, tokens = select_rows((states, tokens), parents.flatten())
        tokens = torch.cat([tokens, chosen.view(-1, 1)], dim=1)
    return finished


def mixed_log_probabilities(logits: Sequence[Tensor]) -> Tensor:
    """The log of the models' mean probability."""
    logs = [each.log_softmax(dim=-1) for each in logits]
    return logs[0] if len(logs) == 1 else torch.stack(logs).logsumexp(0) - math.log(len(logs))


def _best_continuations(scores: Tensor, logs: Tensor, beam: int) -> tuple[Tensor, Tensor, Tensor]:
    """For each example, the totals, beams and tokens of its best `beam` continuations.

    The best tokens lie in the blocks with the best maxima, and finding those maxima is many times
    faster than a top-k over the whole vocabulary.
    """
    (examples, width), size = scores.shape, logs.shape[1]
    whole = size // _BLOCK * _BLOCK
    maxima = [logs[:, :whole].unflatten(1, (size // _BLOCK, _BLOCK)).amax(dim=2)]
    maxima += [logs[:, whole:].amax(dim=1, keepdim=True)] if whole < size else []
    blocks = (torch.cat(maxima, dim=1) + scores.view(-1, 1)).view(examples, -1)
    kept = blocks.topk(min(beam, blocks.shape[1]), dim=1).indices
    per_beam = blocks.shape[1] // width

    within_block = torch.arange(_BLOCK, device=logs.device)
    tokens = ((kept % per_beam)[:, :, None] * _BLOCK + within_block).flatten(1)
    parents = (kept // per_beam).repeat_interleave(_BLOCK, dim=1)
    totals = logs.view(examples, -1).gather(1, parents * size + tokens.clamp(max=size - 1))
    totals = (totals + scores.gather(1, parents)).masked_fill_(tokens >= size, -math.inf)
    totals, best = totals.topk(min(beam, totals.shape[1]), dim=1)
    return totals, parents.gather(1, best), tokens.gather(1, best).clamp_(max=size - 1)
