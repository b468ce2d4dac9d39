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

    def loss(self, labels: Tensor, smoothing: float = 0.0) -> Tensor:
        """The summed cross-entropy."""
        return _CrossEntropy.apply(self.hidden, self.weight, self.bias, labels, smoothing)


class _CrossEntropy(torch.autograd.Function):
    """The gradient is softmax minus target, so it is worked out while each block is at hand."""

    @staticmethod
    def forward(
        context: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        labels: Tensor,
        smoothing: float,
    ) -> Tensor:
        classes, loss = len(weight), hidden.new_zeros((), dtype=torch.float32)
        rows = max(64, _LOGITS_AT_ONCE.get(hidden.device.type, 2**26) // classes)
        for_hidden, for_weight = [], torch.zeros_like(weight)
        for_bias = None if bias is None else torch.zeros_like(bias)
        for block, wanted in zip(hidden.split(rows), labels[:, None].split(rows), strict=True):
            logs = nn.functional.linear(block, weight, bias).log_softmax(1, dtype=torch.float32)
            loss -= (1 - smoothing) * logs.gather(
                1, wanted
            ).sum() + smoothing / classes * logs.sum()
            error = logs.exp_().sub_(smoothing / classes)
            error.scatter_add_(1, wanted, error.new_full(wanted.shape, smoothing - 1))
            for_hidden.append(error @ weight)
            for_weight += error.T @ block
            if for_bias is not None:
                for_bias += error.sum(dim=0)
        context.save_for_backward(torch.cat(for_hidden), for_weight, for_bias)
        return loss

    @staticmethod
    def backward(context: Any, *scales: Tensor) -> tuple[Tensor | None, ...]:
        gradients = (*context.saved_tensors, None, None)
        return tuple(None if each is None else each * scales[0] for each in gradients)
