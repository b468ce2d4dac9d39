"""A generator's last layer, kept unapplied so that training never holds all its logits."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

_LOGITS_AT_ONCE = {"cpu": 2**20}
"""Few enough to stay in the cache. Other devices take 64 times as many."""


class Readout(NamedTuple):
    hidden: Tensor
    """(tokens, width), one row for each real target token, sentence after sentence."""
    weight: Tensor
    bias: Tensor | None = None
    side_loss: Tensor | float = 0.0
    """Any other summed loss that the model trains on."""

    def logits(self) -> Tensor:
        return nn.functional.linear(self.hidden, self.weight, self.bias)

    def log_probabilities(self, labels: Tensor) -> Tensor:
        return -nn.functional.cross_entropy(self.logits(), labels, reduction="none")

    def loss(self, labels: Tensor, smoothing: float = 0.0, consistency: float = 0.0) -> Tensor:
        """The summed cross-entropy.

        With `consistency`, the rows are two dropout passes over the same labels, one after the
        other. Their mean cross-entropy is then joined by that weight times the Kullback-Leibler
        divergence between them, both ways (R-Drop, Liang et al. 2021).
        """
        passes = self.hidden.unflatten(0, (2 if consistency else 1, -1))
        summed = _CrossEntropy.apply(
            passes, self.weight, self.bias, labels[: passes.shape[1]], smoothing, 2 * consistency
        )
        return summed / len(passes)


class _CrossEntropy(torch.autograd.Function):
    """The gradient is softmax minus target, so it is worked out while each block is at hand."""

    @staticmethod
    def forward(
        context: Any,
        passes: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        labels: Tensor,
        smoothing: float,
        consistency: float,
    ) -> Tensor:
        classes, loss = len(weight), passes.new_zeros((), dtype=torch.float32)
        rows = max(64, _LOGITS_AT_ONCE.get(passes.device.type, 2**26) // classes // len(passes))
        for_hidden, for_weight = [], torch.zeros_like(weight)
        for_bias = None if bias is None else torch.zeros_like(bias)
        for block, wanted in zip(passes.split(rows, dim=1), labels.split(rows), strict=True):
            block, wanted = block.flatten(0, 1), wanted.repeat(len(passes))[:, None]
            logs = nn.functional.linear(block, weight, bias).log_softmax(1, dtype=torch.float32)
            loss -= (1 - smoothing) * logs.gather(1, wanted).sum()
            loss -= smoothing / classes * logs.sum()
            error, divergence = (
                _pulled_together(logs, consistency) if consistency else (logs.exp_(), 0)
            )
            loss += divergence
            error.sub_(smoothing / classes)
            error.scatter_add_(1, wanted, error.new_full(wanted.shape, smoothing - 1))
            for_hidden.append((error @ weight).unflatten(0, (len(passes), -1)))
            for_weight += error.T @ block
            if for_bias is not None:
                for_bias += error.sum(dim=0)
        context.save_for_backward(torch.cat(for_hidden, dim=1), for_weight, for_bias)
        return loss

    @staticmethod
    def backward(context: Any, *scales: Tensor) -> tuple[Tensor | None, ...]:
        gradients = (*context.saved_tensors, None, None, None)
        return tuple(None if each is None else each * scales[0] for each in gradients)


def _pulled_together(logs: Tensor, weight: float) -> tuple[Tensor, Tensor]:
    """The softmax plus the gradient of the halves' weighted divergence, and that divergence."""
    first, second = logs.chunk(2)
    gap = (first - second).mul_(weight)
    logs.exp_()
    first_gap, second_gap = first * gap, gap.mul_(second)
    one_way, other_way = first_gap.sum(dim=1, keepdim=True), second_gap.sum(dim=1, keepdim=True)
    first_gap.addcmul_(first, 1 + weight - one_way).sub_(second, alpha=weight)
    second.mul_(1 + weight + other_way).sub_(second_gap).sub_(first, alpha=weight)
    first.copy_(first_gap)
    return logs, (one_way - other_way).sum()
