"""The Speaker, Text-Attn and MTST of Zhu et al. (2021, section 3.3): one network and two switches.

Sizes default to those of the Speaker of Fried et al. (2018), since the paper gives none. Nor
does it describe the decoder: ours is an LSTM whose state attends over the encoder's. As in Fried et
al., a view's orientation is measured from the way that the traveller came.
"""

from typing import ClassVar, NamedTuple, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from waysay import sights
from waysay.config import Settings
from waysay.models.layers import MAX_SIZE, Dropout, Packing, attention
from waysay.models.lstm import long_memory_lstm, lstm_step, run_lstm
from waysay.models.readout import Readout
from waysay.projection import VIEWS
from waysay.text.words import PAD

_ORIENTATION_SIZE, _PANORAMA_VIEW_SIZE, _MAP_VIEW_SIZE = 64, 512, 64
State = tuple[Tensor, Tensor]


class SpeakerSettings(Settings):
    text_attention: bool = False
    """Also attend to the sentences of map-style directions (equations 3 and 4)."""
    masking: bool = False
    """Train to recover masked human directions, and mask the map-style ones."""
    word_size: int = Field(default=256, ge=1, le=MAX_SIZE)
    hidden_size: int = Field(default=512, ge=1, le=MAX_SIZE)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    min_word_count: int = Field(default=3, ge=1)
    longest: int = Field(default=160, ge=2, le=2000)
    """The most words that it writes."""

    @model_validator(mode="after")
    def _masking_needs_text(self) -> Self:
        if self.masking and not self.text_attention:
            raise ValueError("model.masking needs model.text_attention")
        return self


class Journeys(NamedTuple):
    views: dict[str, Tensor]
    """From the sight's `around`: a row for each panorama of each route, route after route."""
    present: Tensor
    """(batch, panoramas)"""
    onward: Tensor
    """For each row of the views, the degrees by which the route turns there."""
    template: Tensor
    """(batch, sentences, words), padded."""


class Tellings(NamedTuple):
    journeys: Journeys
    previous: Tensor


class Memory(NamedTuple):
    states: Tensor
    present: Tensor


class MapViews(nn.Module):
    """The map sight cut into eight views: the streets, signals and places in each direction."""

    def __init__(self, size: int, has_places: bool) -> None:
        super().__init__()
        self.streets = nn.Linear(1 + sights.MAX_DEGREE, size)
        if has_places:
            self.signals = nn.Linear(sights.OFFSET_SIZE, size, bias=False)
            self.offsets = nn.Linear(sights.OFFSET_SIZE, size, bias=False)
            self.words = nn.EmbeddingBag(sights.WORD_BUCKETS, size, mode="sum", padding_idx=0)
            nn.init.normal_(self.words.weight, std=0.1)

    def forward(self, views: dict[str, Tensor]) -> Tensor:
        junction = views["junction"]
        sectors = torch.arange(sights.SECTORS, device=junction.device) * (
            2 * torch.pi / sights.SECTORS
        )
        links = junction[:, : sights.SECTORS] @ _in_view(sectors)
        degree = junction[:, None, sights.SECTORS : -1].expand(-1, VIEWS, -1)
        seen = self.streets(torch.cat([links[..., None], degree], dim=2))
        if "signals" not in views:
            return seen
        words = views["place_words"]
        places = self.words(words.flatten(0, 1)).unflatten(0, words.shape[:2]) + self.offsets(
            views["place_offsets"]
        )
        for things, offsets in (
            (self.signals(views["signals"]), views["signals"]),
            (places, views["place_offsets"]),
        ):
            seen = seen + _in_view(torch.atan2(offsets[..., 2], offsets[..., 1])).mT @ things
        return seen


class Speaker(nn.Module):
    Settings: ClassVar = SpeakerSettings
    word_tables = ("words.weight", "output.weight", "output.bias")

    def __init__(self, settings: SpeakerSettings, vocabulary: int, sight: sights.SightKind) -> None:
        super().__init__()
        self.settings, hidden, word = settings, settings.hidden_size, settings.word_size
        self.map_views = None if sight == "panoramas" else MapViews(_MAP_VIEW_SIZE, sight == "map")
        view = _ORIENTATION_SIZE + (_MAP_VIEW_SIZE if self.map_views else _PANORAMA_VIEW_SIZE)
        self.words = nn.Embedding(vocabulary, word, PAD)
        self.view_query = nn.Linear(hidden, view, bias=False)
        self.text_query = nn.Linear(hidden, word, bias=False) if settings.text_attention else None
        self.encoder = nn.LSTMCell(2 * view + word * settings.text_attention, hidden)
        self.decoder = long_memory_lstm(word, hidden, steps=20)
        self.query, self.blend = nn.Linear(hidden, hidden), nn.Linear(2 * hidden, hidden)
        self.output, self.dropout = nn.Linear(hidden, vocabulary), Dropout(settings.dropout)

    def forward(self, batch: Tellings) -> Readout:
        memory, state = self.start(batch.journeys)
        words = self.dropout(self.words(batch.previous))
        present = batch.previous != PAD
        hidden = run_lstm(self.decoder, words, present.sum(dim=1), state)
        return self._readout(self._attended(memory, hidden)[present])

    def start(self, journeys: Journeys) -> tuple[Memory, State]:
        views, present, angles = journeys.views, journeys.present, journeys.views["angles"]
        seen = self.dropout(self.map_views(views) if self.map_views else views["pooled"].float())
        facing = (angles - journeys.onward[:, None]).deg2rad().cos().argmax(dim=1)
        current = torch.cat(
            [seen[torch.arange(len(seen)), facing], _orientation(journeys.onward)], dim=1
        )
        around = torch.cat([seen, _orientation(angles)], dim=2)  # v' = [v'_v ; v'_alpha]
        words = (journeys.template != PAD).sum(dim=2, keepdim=True)
        sentences = self.words(journeys.template).sum(dim=2) / words.clamp(min=1)

        # Routes that have ended stay on their last panorama, whose states are then never read.
        rows = (present.flatten().cumsum(0) - 1).view_as(present).T.flatten()
        steps = zip(
            *(each.index_select(0, rows).split(len(present)) for each in (around, current)),
            strict=True,
        )
        zeros = current.new_zeros(len(present), self.settings.hidden_size)
        states = [(zeros, zeros)]
        for eight, here in steps:
            before = states[-1][0]
            inputs = [_soft_attention(self.view_query(before), eight, None)]  # equations 1 and 2
            if self.text_query is not None:  # equations 3 and 4
                inputs.append(
                    _soft_attention(self.text_query(before), sentences, words[..., 0] > 0)
                )
            states.append(self.encoder(torch.cat([*inputs, here], dim=1), states[-1]))  # equation 5
        hidden, cells = (torch.stack(each, dim=1) for each in zip(*states[1:], strict=True))
        last = torch.arange(len(present)), present.sum(dim=1) - 1
        return Memory(self.dropout(hidden), present), (hidden[last], cells[last])

    def step(self, memory: Memory, state: State, previous: Tensor) -> tuple[Tensor, State]:
        beams = Packing(previous != PAD)
        state = lstm_step(self.decoder, self.words(beams.pack(previous)), state)
        return self._readout(
            beams.pack(self._attended(memory, beams.pad(state[0])))
        ).logits(), state

    def _attended(self, memory: Memory, hidden: Tensor) -> Tensor:
        states, mask = memory.states[:, None], memory.present[:, None, None]
        found = attention(self.query(hidden)[:, None], states, states, mask, rate=0.0)[:, 0]
        return torch.cat([hidden, found], dim=2)

    def _readout(self, attended: Tensor) -> Readout:
        hidden = self.dropout(self.blend(attended).tanh())
        return Readout(hidden, self.output.weight, self.output.bias)


def _soft_attention(query: Tensor, items: Tensor, present: Tensor | None) -> Tensor:
    scores = (items * query[:, None]).sum(dim=2)
    weights = (scores if present is None else scores.masked_fill(~present, -torch.inf)).softmax(1)
    return (items * weights[..., None]).sum(dim=1)


def _orientation(degrees: Tensor) -> Tensor:
    pair = torch.stack([degrees.deg2rad().sin(), degrees.deg2rad().cos()], dim=-1)
    return pair.tile(_ORIENTATION_SIZE // 2)


def _in_view(radians: Tensor) -> Tensor:
    """(..., 8): each direction shared between the two views beside it."""
    views = torch.arange(VIEWS, device=radians.device)
    apart = (radians[..., None] * VIEWS / (2 * torch.pi) - views + VIEWS / 2) % VIEWS - VIEWS / 2
    return (1 - apart.abs()).clamp(min=0)
