"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

PyTorch has one from 2.9, but it works in bfloat16, which most CPUs emulate a hundred times more
slowly, and it takes the matrices one at a time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def hidden_matrices(model: nn.Module) -> Iterator[Tensor]:
    """The matrices of linear layers and LSTMs. Not embeddings, nor outputs tied to them."""
    layers = (module for module in model.modules() if isinstance(module, nn.Linear | nn.LSTM))
    return (weight for layer in layers for weight in layer.parameters() if weight.ndim == 2)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            updates = _orthogonal(torch.stack([self._momentum(matrix) for matrix in matrices]))
            # Scaled to the size of a typical Adam update, so that one rate serves both.
            step = group["lr"] * 0.2 * max(shape) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=step)

    def _momentum(self, matrix: Tensor) -> Tensor:
        state, gradient = self.state[matrix], matrix.grad
        assert gradient is not None
        if not state:
            state["momentum"] = torch.zeros_like(matrix)
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)


def _orthogonal(stack: Tensor) -> Tensor:
    is_tall = stack.shape[1] > stack.shape[2]
    x = stack.mT if is_tall else stack
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if is_tall else x
