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
_MARGIN_A_BEAM = 0.4
"""In log probability. Most of a beam is far behind its best, and would cost as much to extend."""


class Hypothesis(NamedTuple):
    score: float
    """The log probability over the length, with the end marker, to the search's `power`."""
    tokens: list[int]


def beam_search(
    models: Sequence[Any],
    batch: Any,
    limits: Tensor,
    beam: int,
    n_best: int = 1,
    power: float = 1.0,
) -> list[list[Hypothesis]]:
    """The best outputs of each example, of 1 to `limits` - 1 tokens. Several models are averaged.

    An example ends only when nothing still in its beam could win by growing longer, and a
    hypothesis is dropped early only if it trails by a margin that grows with the beam. So a wide
    beam is an exhaustive search, and a beam of one is greedy.
    """
    memories, states = zip(*(model.start(batch) for model in models), strict=True)
    finished: list[list[Hypothesis]] = [[] for _ in limits]
    examples = torch.arange(len(limits), device=limits.device)
    scores = torch.zeros(len(limits), 1, device=limits.device)  # (examples, beams)
    to_beat = torch.full_like(scores[:, 0], -math.inf)
    best_ended = to_beat.clone()
    margin = _MARGIN_A_BEAM * beam if n_best == 1 else math.inf
    tokens = limits.new_full((len(limits), 1), START)  # (live beams, length)

    while len(examples):
        length, is_live = tokens.shape[1], scores > -math.inf
        previous = torch.full_like(scores, PAD, dtype=tokens.dtype).masked_scatter_(
            is_live, tokens[:, -1]
        )
        steps = [m.step(*own, previous) for m, *own in zip(models, memories, states, strict=True)]
        logs, states = mixed_log_probabilities([s[0] for s in steps]), tuple(s[1] for s in steps)
        # Without the unknown word, the next most likely takes its place.
        logs[:, [PAD, START, UNKNOWN, END] if length == 1 else [PAD, START, UNKNOWN]] = -math.inf
        at_limit = (limits == length)[is_live.nonzero()[:, 0]].nonzero()[:, 0]
        logs[at_limit, END + 1 :] = -math.inf

        scores, parents, chosen = _best_continuations(scores, logs, beam)
        rows, slots = (
            ((chosen == END) & (scores / length**power > to_beat[:, None])).nonzero().unbind(1)
        )
        ended = (
            examples[rows],
            scores[rows, slots] / length**power,
            tokens[parents[rows, slots], 1:],
        )
        bars = {}
        for row, example, *hypothesis in zip(*(t.tolist() for t in (rows, *ended)), strict=True):
            found = sorted([*finished[example], Hypothesis(*hypothesis)], reverse=True)[:n_best]
            finished[example], bars[row] = (
                found,
                found[-1].score if len(found) == n_best else -math.inf,
            )
        to_beat[list(bars)] = to_beat.new_tensor(list(bars.values()))
        best_ended = best_ended.maximum(scores.where(chosen == END, -math.inf).amax(dim=1))
        trails = scores < scores[:, 0].maximum(best_ended)[:, None] - margin
        scores = scores.masked_fill((chosen == END) | trails, -math.inf)

        going = (scores.amax(dim=1) / limits**power > to_beat).nonzero()[:, 0]
        if len(going) < len(examples):
            memories = select_rows(memories, going)
            examples, limits, to_beat, best_ended, scores, parents, chosen = select_rows(
                (examples, limits, to_beat, best_ended, scores, parents, chosen), going
            )
        is_live = scores > -math.inf
        if beam > 1 or len(examples) < len(tokens):
            states, tokens = select_rows((states, tokens), parents[is_live])
        tokens = torch.cat([tokens, chosen[is_live][:, None]], dim=1)
    return finished


def mixed_log_probabilities(logits: Sequence[Tensor]) -> Tensor:
    """The log of the models' mean probability."""
    logs = [each.log_softmax(dim=-1) for each in logits]
    return logs[0] if len(logs) == 1 else torch.stack(logs).logsumexp(0) - math.log(len(logs))


def _best_continuations(scores: Tensor, logs: Tensor, beam: int) -> tuple[Tensor, Tensor, Tensor]:
    """For each example, its best `beam` continuations: their totals, rows of `logs` and tokens.

    The best tokens lie in the blocks with the best maxima, and finding those maxima is many times
    faster than a top-k over the whole vocabulary.
    """
    is_live, size = scores > -math.inf, logs.shape[1]
    whole = size // _BLOCK * _BLOCK
    maxima = [logs[:, :whole].unflatten(1, (size // _BLOCK, _BLOCK)).amax(dim=2)]
    maxima += [logs[:, whole:].amax(dim=1, keepdim=True)] if whole < size else []
    row_of = (is_live.flatten().cumsum(0) - 1).clamp_(min=0).view_as(scores)
    blocks = torch.cat(maxima, dim=1)[row_of] + scores[..., None]  # (examples, beams, blocks)
    kept = blocks.flatten(1).topk(min(beam, blocks[0].numel()), dim=1).indices

    within_block = torch.arange(_BLOCK, device=logs.device)
    tokens = ((kept % blocks.shape[2])[:, :, None] * _BLOCK + within_block).flatten(1)
    slots = (kept // blocks.shape[2]).repeat_interleave(_BLOCK, dim=1)
    rows = row_of.gather(1, slots)
    totals = logs.take(rows * size + tokens.clamp(max=size - 1)) + scores.gather(1, slots)
    totals, best = totals.masked_fill_(tokens >= size, -math.inf).topk(
        min(beam, totals.shape[1]), 1
    )
    return totals, rows.gather(1, best), tokens.gather(1, best).clamp_(max=size - 1)
