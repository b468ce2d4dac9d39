"""What RCONCAT and GA share: an LSTM that reads the directions, and one that chooses actions."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from pydantic import Field
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from waysay.checkpoint import Checkpoint
from waysay.config import Settings
from waysay.models.layers import MAX_SIZE
from waysay.models.lstm import long_memory_lstm, lstm_step, run_lstm
from waysay.models.navigators.inputs import ACTION_PRIOR, Episodes, Step
from waysay.sights import SightKind
from waysay.streets.city import BENCHMARK_ACTIONS
from waysay.streets.moves import Action
from waysay.text.words import END, START, word_tokenizer

State = tuple[Tensor, Tensor]


class RecurrentSettings(Settings):
    word_size: int = Field(default=32, ge=1, le=MAX_SIZE)
    hidden_size: int = Field(default=256, ge=1, le=MAX_SIZE)
    step_size: int = Field(default=32, ge=1, le=MAX_SIZE)
    steps: int = Field(default=BENCHMARK_ACTIONS, ge=1, le=MAX_SIZE)
    """Rows of the step embedding. Later steps share the last."""
    min_word_count: int = Field(default=3, ge=1)


class WordReader(nn.Module):
    """The LSTM's last state, after reading the words backwards as the released code does."""

    def __init__(self, tokenizer: Tokenizer, settings: RecurrentSettings) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        self.words = nn.Embedding(tokenizer.get_vocab_size(), settings.word_size)
        self.lstm = long_memory_lstm(settings.word_size, settings.hidden_size, steps=50)

    def prepare(self, texts: Sequence[str]) -> list[Tensor]:
        encodings = self.tokenizer.encode_batch_fast(list(texts))
        return [torch.tensor([START, *reversed(each.ids), END]) for each in encodings]

    def forward(self, texts: list[Tensor]) -> Tensor:
        words = self.words(pad_sequence(texts, batch_first=True))
        lengths = torch.tensor([len(text) for text in texts], device=words.device)
        return run_lstm(self.lstm, words, lengths)[torch.arange(len(texts)), lengths - 1]


class RecurrentAgent(nn.Module):
    """The two agents differ only in how they see and how they fuse that with the text."""

    Settings: ClassVar = RecurrentSettings
    word_tables = ("reader.words.weight",)
    see: nn.Module

    def __init__(self, settings: RecurrentSettings, tokenizer: Tokenizer, fused_size: int) -> None:
        super().__init__()
        self.settings = settings
        self.reader = WordReader(tokenizer, settings)
        self.lstm = long_memory_lstm(fused_size, settings.hidden_size, steps=50)
        self.steps = nn.Embedding(settings.steps, settings.step_size)
        self.head = nn.Linear(settings.hidden_size + settings.step_size, len(Action))
        # With a small head and a loud step embedding, the paper's rate takes thousands of steps
        # to get anything from the LSTM.
        nn.init.normal_(self.steps.weight, std=0.01)
        nn.init.normal_(self.head.weight, std=2 * settings.hidden_size**-0.5)
        self.head.bias.data = torch.tensor(ACTION_PRIOR)

    @classmethod
    def untrained(
        cls: Any,
        settings: RecurrentSettings,
        texts: Sequence[str],
        sight: SightKind,
        inherited: Checkpoint | None,
    ) -> "RecurrentAgent":
        known = inherited.tokenizer if inherited else None
        return cls(settings, word_tokenizer(texts, settings.min_word_count, known), sight)

    def fuse(self, text: Tensor, seen: Tensor, previous: Tensor) -> Tensor:
        """The LSTM's input, for one step or for many. `text` is the same for all steps."""
        raise NotImplementedError

    def forward(self, batch: Episodes) -> Tensor:
        """(batch, steps, 4)"""
        steps = torch.arange(batch.previous.shape[1], device=batch.previous.device)
        seen = nn.functional.embedding(batch.view_index, self.see(batch.views))
        fused = self.fuse(self.reader(batch.texts)[:, None], seen, batch.previous)
        hidden = run_lstm(self.lstm, fused, batch.lengths)
        return self._logits(hidden, steps.expand_as(batch.previous))

    def start(self, texts: list[Tensor]) -> tuple[Tensor, State]:
        text = self.reader(texts)
        return text, (torch.zeros_like(text), torch.zeros_like(text))

    def step(self, text: Tensor, state: State, inputs: Step) -> tuple[Tensor, State]:
        fused = self.fuse(text, inputs.seen, inputs.previous)
        state = lstm_step(self.lstm, fused, state)
        number = torch.full_like(inputs.previous, inputs.number)
        return self._logits(state[0], number), state

    def _logits(self, hidden: Tensor, number: Tensor) -> Tensor:
        time = self.steps(number.clamp(max=self.settings.steps - 1))
        return self.head(torch.cat([hidden, time], dim=-1))
