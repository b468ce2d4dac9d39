"""The WMT16 organisers' baseline (Elliott et al. 2015): one LSTM language model for each language.

The source model's last state, and the picture if there is one, are added to the target model's
input at its first step only. The original trains the source model first and then freezes it; we
train the two in one run, and let no gradient pass from the target model to the source model.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from waysay.models.layers import Dropout
from waysay.models.lstm import long_memory_lstm, lstm_step, run_lstm
from waysay.models.readout import Readout
from waysay.models.translators.inputs import Pairs, Sizes, Sources
from waysay.models.translators.word_level import WordLevelModel, WordLevelSettings
from waysay.text.words import PAD, START


class State(NamedTuple):
    context: Tensor
    """What to add to the next input: zero after the first step."""
    lstm: tuple[Tensor, Tensor]


class LanguageModel(nn.Module):
    def __init__(self, words: int, settings: WordLevelSettings) -> None:
        super().__init__()
        size = settings.size
        self.embed = nn.Sequential(
            nn.Embedding(words, size), Dropout(settings.dropout), nn.Linear(size, size)
        )
        # The source reaches the target only through states that outlast a whole sentence.
        self.lstm = long_memory_lstm(size, size, settings.length)
        self.output = nn.Linear(size, words)

    def readout(self, hidden: Tensor) -> Readout:
        return Readout(hidden, self.output.weight, self.output.bias)


class LanguageModels(WordLevelModel):
    needs_picture = False

    def __init__(self, settings: WordLevelSettings, sizes: Sizes) -> None:
        super().__init__()
        self.settings, self.sizes, self.longest = settings, sizes, settings.length - 1
        self.source, self.target = (
            LanguageModel(n, settings) for n in (sizes.source, sizes.target)
        )
        self.bridge = nn.Linear(settings.size, settings.size)
        self.picture = nn.Linear(sizes.picture, settings.size) if sizes.picture else None
        self.dropout = Dropout(settings.dropout)

    def forward(self, batch: Pairs) -> Readout:
        tokens, present = batch.sources.tokens, batch.previous != PAD
        states, context = self._read(batch.sources)
        later = present.shape[1] - 1
        inputs = self.target.embed(batch.previous) + nn.functional.pad(
            context[:, None], (0, 0, 0, later)
        )
        readout = self.target.readout(
            run_lstm(self.target.lstm, inputs, present.sum(dim=1))[present]
        )
        if not self.training:
            return readout
        source_loss = self.source.readout(states[tokens != PAD]).loss(tokens[tokens != PAD])
        return readout._replace(side_loss=source_loss)

    def start(self, sources: Sources) -> tuple[None, State]:
        _, context = self._read(sources)
        return None, State(context, (torch.zeros_like(context), torch.zeros_like(context)))

    def step(self, memory: None, state: State, previous: Tensor) -> tuple[Tensor, State]:
        words = self.target.embed(previous[previous != PAD])
        lstm = lstm_step(self.target.lstm, words + state.context, state.lstm)
        return self.target.readout(lstm[0]).logits(), State(torch.zeros_like(lstm[0]), lstm)

    def _read(self, sources: Sources) -> tuple[Tensor, Tensor]:
        """The source model's states, and the context for the target model."""
        lengths = (sources.tokens != PAD).sum(dim=1)
        previous = nn.functional.pad(sources.tokens[:, :-1], (1, 0), value=START)
        states = run_lstm(self.source.lstm, self.source.embed(previous), lengths)
        last = states[torch.arange(len(lengths)), lengths - 1].detach()
        context = self.dropout(self.bridge(last.relu()))
        if self.picture is not None and sources.has_picture is not None:
            seen = self.dropout(self.picture(sources.pictures))
            context = context + seen * sources.has_picture[:, None]
        return states, context
