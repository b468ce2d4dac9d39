"""Running an LSTM over a padded batch without paying for the padding."""

import math
from typing import Any

import torch
from torch import Tensor, nn

_SHRINK = 0.8


class Lstm(nn.LSTM):
    """Float32 on a GPU, where autocast would run cuDNN in float16, whose gradients underflow."""

    def forward(self, x: Any, state: Any = None) -> Any:
        with torch.autocast("cuda", enabled=False):
            return super().forward(x.float() if x.is_cuda else x, state)


def long_memory_lstm(input_size: int, hidden_size: int, steps: int) -> nn.LSTM:
    """An LSTM whose cells start out remembering for 2 to `steps` steps (Tallec and Ollivier 2018).

    With PyTorch's own initialisation every cell forgets within a few steps, and most of a short
    training run goes on learning not to.
    """
    lstm = Lstm(input_size, hidden_size)
    input_weight, _, bias, other_bias = lstm.parameters()
    nn.init.normal_(input_weight, std=input_size**-0.5)
    nn.init.zeros_(other_bias)
    forget_gate = torch.empty(hidden_size).uniform_(0, math.log(steps))
    zeros = torch.zeros(hidden_size)
    bias.data = torch.cat([zeros, forget_gate, zeros, zeros])
    return lstm


def run_lstm(
    lstm: nn.LSTM, inputs: Tensor, lengths: Tensor, first: tuple[Tensor, Tensor] | None = None
) -> Tensor:
    """(batch, steps, size) in and out, from `first` or zero. Outputs past a length mean nothing.

    Time is cut into a few stretches, each run on the examples that reach it. PyTorch's packed
    sequences would do, but on a CPU their backward pass takes time quadratic in the length.
    """
    ordered, order = lengths.sort(descending=True, stable=True)
    stretches = _stretches(ordered.tolist(), inputs.shape[1])
    pieces = inputs.index_select(0, order).transpose(0, 1).split([steps for steps, _ in stretches])
    outputs, state = [], first and (first[0][order][None], first[1][order][None])
    for piece, (_, rows) in zip(pieces, stretches, strict=True):
        output, state = lstm(piece[:, :rows], state and (state[0][:, :rows], state[1][:, :rows]))
        outputs.append(nn.functional.pad(output, (0, 0, 0, len(lengths) - rows)))
    return torch.cat(outputs).transpose(0, 1).index_select(0, order.argsort())


def lstm_step(lstm: nn.LSTM, x: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """One step. The input, and the hidden and cell states, are each (batch, size)."""
    # The call that `nn.LSTMCell` makes. The whole LSTM would repack its weights at every step.
    return torch.lstm_cell(x, state, *lstm.parameters())


def _stretches(lengths: list[int], steps: int) -> list[tuple[int, int]]:
    """(steps, examples) for each stretch, given the lengths from longest to shortest."""
    stretches, done = [], 0
    while done < lengths[0]:
        rows = sum(length > done for length in lengths)
        last = lengths[int(rows * _SHRINK)]
        end = steps if last == lengths[0] else last
        stretches.append((end - done, rows))
        done = end
    return stretches
