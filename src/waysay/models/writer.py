"""Our own writer's model: how people word directions, and which places they choose to name.

It never decides what is true. `phrasing/` offers only true wordings of a route, and this language
model, trained on people's directions with the names taken out, picks among them word by word.
"""

from typing import ClassVar, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from waysay.config import Settings
from waysay.models.layers import MAX_SIZE, Dropout
from waysay.models.lstm import long_memory_lstm, lstm_step, run_lstm
from waysay.models.readout import Readout
from waysay.streets.landmarks import TRAITS
from waysay.text.words import PAD

State = tuple[Tensor, Tensor]


class WriterSettings(Settings):
    size: int = Field(default=160, ge=1, le=MAX_SIZE)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    min_word_count: int = Field(default=2, ge=1)


class Samples(NamedTuple):
    previous: Tensor
    """(batch, length): the start marker and then the words, padded."""
    traits: Tensor
    """(places, traits), for every place along the routes."""
    is_named: Tensor


class Writer(nn.Module):
    Settings: ClassVar = WriterSettings
    word_tables = ("words.weight", "bias")

    def __init__(self, settings: WriterSettings, vocabulary: int) -> None:
        super().__init__()
        self.settings, size = settings, settings.size
        self.words, self.bias = (
            nn.Embedding(vocabulary, size),
            nn.Parameter(torch.zeros(vocabulary)),
        )
        self.lstm, self.output = long_memory_lstm(size, size, steps=20), nn.Linear(size, size)
        self.dropout = Dropout(settings.dropout)
        self.trait_weights = nn.Parameter(torch.zeros(TRAITS + 1))
        nn.init.normal_(self.words.weight, std=size**-0.5)

    def salience(self, traits: Tensor) -> Tensor:
        """The log odds that a place by a route is named in its directions."""
        return traits @ self.trait_weights[1:] + self.trait_weights[0]

    def forward(self, batch: Samples) -> Readout:
        present = batch.previous != PAD
        hidden = run_lstm(self.lstm, self._embed(batch.previous), present.sum(dim=1))
        naming = nn.functional.binary_cross_entropy_with_logits(
            self.salience(batch.traits).float(), batch.is_named, reduction="sum"
        )
        return self._readout(hidden[present])._replace(side_loss=naming)

    def start(self, count: int) -> tuple[None, State]:
        zeros = self.bias.new_zeros(count, self.settings.size)
        return None, (zeros, zeros)

    def step(self, memory: None, state: State, previous: Tensor) -> tuple[Tensor, State]:
        state = lstm_step(self.lstm, self._embed(previous), state)
        return self._readout(state[0]).logits(), state

    def _embed(self, words: Tensor) -> Tensor:
        return self.dropout(self.words(words) * self.settings.size**0.5)

    def _readout(self, hidden: Tensor) -> Readout:
        return Readout(self.output(self.dropout(hidden)), self.words.weight, self.bias)
