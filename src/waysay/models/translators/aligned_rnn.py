"""Architectures A to D of Rodríguez Guasch and Costa-jussà (2016, section 3.2).

The source fills N positions, with rows of zeros after its end. One LSTM (A) or two (B) read it, a
further LSTM runs over their outputs, and position i predicts the target's token i. Nothing is fed
back. C gives each direction its own embedding, and D adds the picture.

Position 0 would predict the start marker, which is known, so it is not scored; nor are positions
after the end marker. The paper does not say how D joins the picture: we project it and append it to
the encoder's output at every position.
"""

from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from waysay.models.layers import Dropout
from waysay.models.lstm import long_memory_lstm, lstm_step, run_lstm
from waysay.models.readout import Readout
from waysay.models.translators.inputs import Pairs, Sizes, Sources
from waysay.models.translators.word_level import WordLevelModel, WordLevelSettings
from waysay.text.words import PAD

_LAG = 5
"""About how many positions apart a word and its translation can lie."""


class AlignedRnnSettings(WordLevelSettings):
    bidirectional: bool = True
    double_embeddings: bool = True
    picture: bool = False


class State(NamedTuple):
    position: int
    lstm: tuple[Tensor, Tensor]


class AlignedRnn(WordLevelModel):
    Settings: ClassVar = AlignedRnnSettings

    def __init__(self, settings: AlignedRnnSettings, sizes: Sizes) -> None:
        super().__init__()
        self.settings, self.sizes, size = settings, sizes, settings.size
        self.longest, self.needs_picture = settings.length - 1, settings.picture
        tables = 2 if settings.bidirectional and settings.double_embeddings else 1
        self.words = nn.ModuleList(nn.Embedding(sizes.source, size, PAD) for _ in range(tables))
        self.forwards = long_memory_lstm(size, size, _LAG)
        self.backwards = long_memory_lstm(size, size, _LAG) if settings.bidirectional else None
        self.picture = nn.Linear(sizes.picture, size) if sizes.picture else None
        encoded = size * (1 + settings.bidirectional + bool(sizes.picture))
        self.decoder = long_memory_lstm(encoded, size, _LAG)
        self.output = nn.Linear(size, sizes.target)
        self.dropout = Dropout(settings.dropout)

    def forward(self, batch: Pairs) -> Readout:
        present = batch.previous != PAD
        steps = present.shape[1] + 1
        encoded = self._encode(batch.sources, max(steps, batch.sources.tokens.shape[1]))
        hidden = run_lstm(self.decoder, encoded[:, :steps], present.sum(dim=1) + 1)
        return self._readout(hidden[:, 1:][present])

    def start(self, sources: Sources) -> tuple[Tensor, State]:
        encoded = self._encode(sources, self.settings.length)
        zeros = encoded.new_zeros(len(encoded), self.settings.size)
        return encoded, State(1, lstm_step(self.decoder, encoded[:, 0], (zeros, zeros)))

    def step(self, encoded: Tensor, state: State, previous: Tensor) -> tuple[Tensor, State]:
        here = encoded[(previous != PAD).nonzero()[:, 0], state.position]
        lstm = lstm_step(self.decoder, here, state.lstm)
        return self._readout(lstm[0]).logits(), State(state.position + 1, lstm)

    def _readout(self, hidden: Tensor) -> Readout:
        return Readout(self.dropout(hidden), self.output.weight, self.output.bias)

    def _encode(self, sources: Sources, positions: int) -> Tensor:
        """(batch, positions, size): the first positions of the encoding that all N would give."""
        tokens = nn.functional.pad(sources.tokens, (0, positions - sources.tokens.shape[1])).T
        parts = [self.forwards(self.dropout(self.words[0](tokens)))[0]]
        if self.backwards is not None:
            embedded, state = self.dropout(self.words[-1](tokens.flip(0))), None
            if unread := self.settings.length - positions:
                # The zero rows beyond these positions are the same for every sentence.
                _, shared = self.backwards(embedded.new_zeros(unread, 1, self.settings.size))
                state = tuple(each.expand(-1, tokens.shape[1], -1).contiguous() for each in shared)
            parts.append(self.backwards(embedded, state)[0].flip(0))
        if self.picture is not None:
            parts.append(self.picture(sources.pictures).tanh().expand_as(parts[0]))
        return self.dropout(torch.cat(parts, dim=2).transpose(0, 1))
