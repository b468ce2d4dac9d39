"""Our own follower. At each node it stops, or takes one of the ways on, told apart by angle.

It knows no place by name. A place matters only when the directions share a word with it, and then
what the model gets is that word's context and where the place stands. Two LSTMs follow the walk,
and each then attends to the text. Attention knows each word's standing: whether it belongs before
or after the turns made so far, and whether its place is still to come, close by or already passed.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from waysay import wayfinding
from waysay.models.following.matching import MATCH_FEATURES, find_matches, key_index
from waysay.models.layers import (
    MAX_LAYERS,
    MAX_SIZE,
    AttentionSettings,
    Dropout,
    Packing,
    join_heads,
    split_heads,
    within,
)
from waysay.models.lstm import long_memory_lstm, lstm_step, run_lstm
from waysay.models.navigators.views import RCONCAT_CONVOLUTIONS, PanoramaEncoder
from waysay.sights import SightKind
from waysay.tensors import select_rows
from waysay.text.reading import Column
from waysay.text.words import UNKNOWN

CLUES = 4
"""How many figures of a walk its confidence is worked out from."""
_MOST_TURNS, _MATCH_SIZE = 7, 48
_LEGS, _STAGES, _ROLES = 4, 3, 6
"""A word is of an earlier leg, this one, the next or a later one; its place is unmet, met or near;
and a name plays some role in its sentence, such as "pass", "turn at" or "too far"."""
_CLOSED = -1e4
State = list[tuple[Tensor, ...]]


class FollowerSettings(AttentionSettings):
    width: int = Field(default=128, ge=2, le=MAX_SIZE)
    heads: int = Field(default=4, ge=1)
    text_layers: int = Field(default=2, ge=1, le=MAX_LAYERS)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    word_dropout: float = Field(default=0.05, ge=0, lt=1)
    min_word_count: int = Field(default=3, ge=1)
    standings: bool = True
    """Tell attention each word's leg of the route, and whether its place has been met."""
    near_miss_share: float = Field(default=0.5, ge=0, le=1)
    """The share of the loss on stopping that also accepts the goal's two neighbours."""
    pointer_weight: float = Field(default=0.03, ge=0)
    """Of the loss that points the first head at the sentence being followed, if known."""
    beam: int = Field(default=12, ge=1, le=256)
    landmark_weight: float = Field(default=0.5, ge=0)
    """In planning, how much a route loses by the places in the text that it does not pass."""


class Memory(NamedTuple):
    words: Tensor
    """(batch, length, columns)"""
    present: Tensor
    key_index: Tensor
    keys_values: tuple[Tensor, ...]
    match_parts: Tensor
    """(batch, length, 3 x match size): a word's share in a match's gate and two vectors."""
    roles: Tensor
    mentions: Tensor
    """(batch, length, 2): logits that a word names a place on the route, and one by its end."""

    def of_texts(self, rows: Tensor) -> "Memory":
        kept = select_rows(self._replace(key_index=self.present), rows)
        return kept._replace(key_index=key_index(kept.words[..., Column.KEY]))


class Look(NamedTuple):
    """`present`, (batch, n), lays out each text's walkers: its steps, or in search its beams."""

    surroundings: Any
    """`wayfinding.Surroundings`, as tensors."""
    present: Tensor


class Walks(NamedTuple):
    texts: list[Tensor]
    look: Look


class Choices(NamedTuple):
    """A row for each walker."""

    stop: Tensor
    ways: Tensor
    """(walkers, ways): log probabilities, given that it does not stop."""
    pointer: Tensor
    """(walkers, length): its attention to the text."""
    is_near: Tensor
    is_met: Tensor
    """(walkers, length): the word matches a place close by; it has done, here or earlier."""


class Follower(nn.Module):
    Settings: ClassVar = FollowerSettings
    word_tables = ("words.weight",)

    def __init__(self, settings: FollowerSettings, vocabulary: int, sight: SightKind) -> None:
        super().__init__()
        self.settings, width, half = settings, settings.width, 3 * settings.width // 4
        self.words, self.marks = nn.Embedding(vocabulary, half), _tables(3, _MOST_TURNS, half)
        self.readers: Any = nn.ModuleList(
            long_memory_lstm(half if layer < 2 else 2 * half, half, steps=20)
            for layer in range(2 * settings.text_layers)
        )
        self.text_norm, self.keys_values = nn.LayerNorm(2 * half), nn.Linear(2 * half, 4 * width)
        self.match_parts, self.mentions = (
            nn.Linear(2 * half, 3 * _MATCH_SIZE),
            nn.Linear(2 * half, 2),
        )
        self.match_place = nn.Linear(MATCH_FEATURES, 2 * _MATCH_SIZE)
        self.match_bias = nn.Linear(_MATCH_SIZE, 2 * settings.heads)
        self.match_query = nn.Linear(width, _MATCH_SIZE)
        self.roles = nn.Linear(2 * half, _ROLES)
        self.standing_bias = nn.Parameter(torch.zeros(_LEGS * _STAGES, 2 * settings.heads))
        # Every other head starts out attending to the leg that is being walked.
        self.standing_bias.data[_STAGES : 2 * _STAGES, ::2] = 2

        self.counts = _tables(wayfinding.COUNTS, wayfinding.MOST_COUNTED, width)
        self.street = nn.Linear(wayfinding.STREET_SIZE + _MATCH_SIZE, width)
        self.panorama = (
            PanoramaEncoder(width, RCONCAT_CONVOLUTIONS) if sight == "panoramas" else None
        )
        self.walkers: Any = nn.ModuleList(
            long_memory_lstm(width, width, steps=20) for _ in range(2)
        )
        self.queries = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(2))
        self.blend = nn.Linear(3 * width + _MATCH_SIZE + _LEGS * _STAGES * _ROLES, width)
        self.decide = nn.Linear(4 * width, 2 * width)
        self.stop, self.wish = nn.Linear(2 * width, 1), nn.Linear(2 * width, width // 2)
        self.way = nn.Sequential(
            nn.Linear(wayfinding.WAY_SIZE, width // 2), nn.ReLU(), nn.Linear(width // 2, width // 2)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.dropout = Dropout(settings.dropout)
        nn.init.normal_(self.words.weight, std=0.5)
        nn.init.normal_(self.street.weight, std=0.25)
        nn.init.normal_(self.match_place.weight, std=0.5)
        nn.init.constant_(self.stop.bias, -3.5)
        nn.init.constant_(self.roles.bias, -2)
        self.calibration: Tensor
        self.register_buffer("calibration", torch.zeros(2, CLUES + 1))

    def forward(self, batch: Walks) -> tuple[Choices, Tensor]:
        """The choices at every step, and the memory's `mentions`."""
        memory, (_, present) = self.start(batch.texts)[0], batch.look
        packing, lengths = Packing(present), present.sum(dim=1)

        def along(layer: int, x: Tensor) -> Tensor:
            return packing.pack(run_lstm(self.walkers[layer], packing.pad(x), lengths))

        def ever(is_near: Tensor) -> Tensor:
            return packing.pack(packing.pad(is_near).cumsum(dim=1)) > 0

        return self._choose(memory, batch.look, packing, along, ever), memory.mentions

    def start(self, texts: list[Tensor]) -> tuple[Memory, State]:
        words = pad_sequence(texts, batch_first=True)
        lengths = torch.tensor([len(text) for text in texts], device=words.device)
        present = within(lengths, words.shape[1])
        x = self._read(words, present)
        parts = split_heads(self.keys_values(x), 4, self.settings.heads)
        keys_values, zeros = (
            tuple(p.contiguous() for p in parts),
            x.new_zeros(len(x), self.settings.width),
        )
        memory = Memory(
            words,
            present,
            key_index(words[..., Column.KEY]),
            keys_values,
            self.match_parts(x),
            self.roles(x).sigmoid() * (words[..., Column.KEY, None] > 0),
            self.mentions(x),
        )
        return memory, [(zeros, zeros), (zeros, zeros), (torch.zeros_like(present),)]

    def step(self, memory: Memory, state: State, look: Look) -> tuple[Choices, State]:
        state = list(state)

        def once(layer: int, x: Tensor) -> Tensor:
            hidden, cell = state[layer]
            state[layer] = lstm_step(self.walkers[layer], x, (hidden, cell))
            return state[layer][0]

        def ever(is_near: Tensor) -> Tensor:
            state[2] = (state[2][0] | is_near,)
            return state[2][0]

        return self._choose(memory, look, Packing(look.present), once, ever), state

    def _read(self, words: Tensor, present: Tensor) -> Tensor:
        """Each word in its context, from LSTMs that run both ways."""
        numbers, lengths = words[..., Column.WORD], present.sum(dim=1)
        if self.training:
            is_dropped = torch.rand(numbers.shape, device=words.device) < self.settings.word_dropout
            numbers = numbers.masked_fill(is_dropped, UNKNOWN)
        marks = _looked_up(self.marks, words[..., Column.TURNS_BEFORE :], _MOST_TURNS)
        places = torch.arange(words.shape[1], device=words.device)
        rows = torch.arange(len(words), device=words.device)[:, None] * words.shape[1]
        backwards = (rows + torch.where(present, lengths[:, None] - 1 - places, places)).flatten()

        def flipped(x: Tensor) -> Tensor:
            return x.flatten(0, 1).index_select(0, backwards).view_as(x)

        x = self.words(numbers) + marks
        for layer, (ahead, back) in enumerate(
            zip(self.readers[::2], self.readers[1::2], strict=True)
        ):
            x = self.dropout(x)
            read = [run_lstm(ahead, x, lengths), flipped(run_lstm(back, flipped(x), lengths))]
            x = torch.cat(read, dim=2) + (x if layer else x.repeat(1, 1, 2))
        return self.dropout(self.text_norm(x))

    def _choose(
        self,
        memory: Memory,
        look: Look,
        packing: Packing,
        recur: Callable[[int, Tensor], Tensor],
        ever: Callable[[Tensor], Tensor],
    ) -> Choices:
        seen, length, owner = look.surroundings, memory.words.shape[1], look.present.nonzero()[:, 0]
        matches = find_matches(seen, memory.words, memory.key_index, owner)
        parts = memory.match_parts.flatten(0, 1).index_select(
            0, owner[matches.walker] * length + matches.word
        )
        first, second = (
            (parts[:, _MATCH_SIZE:] + self.match_place(matches.features)).relu().chunk(2, 1)
        )
        # A word whose place is in sight draws attention, which lets a walker who miscounts recover.
        draws, cell = self.match_bias(first), matches.walker * length + matches.word
        is_near = torch.zeros(len(owner) * length, dtype=torch.bool, device=owner.device)
        is_near = is_near.index_fill_(0, cell[matches.is_met], True).view(-1, length)
        is_met = ever(is_near)
        standings = self._standings(
            memory.words[owner, :, Column.TURNS_BEFORE] - seen.counts[:, :1], is_met, is_near
        )
        bias = (standings.flatten(0, 1) @ self.standing_bias).index_add(0, cell, draws)
        biases = (
            packing.pad(bias.view(len(owner), -1))
            .unflatten(2, (length, 2, -1))
            .permute(3, 0, 4, 1, 2)
        )

        def strongest(values: Tensor) -> Tensor:
            index, zeros = (
                matches.walker[:, None].expand_as(values),
                values.new_zeros(len(owner), _MATCH_SIZE),
            )
            return zeros.scatter_reduce(0, index, values, "amax")

        here = self.street(torch.cat([seen.street, strongest(first)], dim=1))
        here = here + _looked_up(self.counts, seen.counts, wayfinding.MOST_COUNTED)
        if self.panorama is not None:
            here = here + self.panorama({"panorama": seen.panorama})
        here = self.norms[0](here)
        lower = recur(0, here)
        said, pointer = self._attend(0, memory, packing, [here, lower], biases[0])

        # The same shop means one thing before a turn and another after it, so progress gates it.
        gate = (self.match_query(lower)[matches.walker] * parts[:, :_MATCH_SIZE]).sum(1, True)
        gated = strongest(second * (gate * _MATCH_SIZE**-0.5).sigmoid().to(second.dtype))
        names = (standings.mT @ memory.roles.index_select(0, owner)).flatten(1).tanh()
        known = torch.cat([here, lower, said, gated, names], dim=1)
        blended = self.norms[1](self.blend(self.dropout(known)))
        upper = recur(1, blended)
        said, _ = self._attend(1, memory, packing, [blended, upper], biases[1])
        mind = self.decide(self.dropout(torch.cat([here, blended, upper, said], dim=1))).relu()

        ways = (self.way(seen.ways) * self.wish(mind)[:, None]).sum(dim=2).float()
        return Choices(
            self.stop(mind)[:, 0].float(),
            ways.masked_fill(~seen.is_open, _CLOSED).log_softmax(dim=1),
            packing.pack(pointer).float(),
            is_near,
            is_met,
        )

    def _standings(self, legs_ahead: Tensor, is_met: Tensor, is_near: Tensor) -> Tensor:
        """(walkers, length, legs x stages), one-hot."""
        standing = (legs_ahead.clamp(-1, _LEGS - 2) + 1) * _STAGES + is_met + is_near
        zeros = self.standing_bias.new_zeros(*standing.shape, _LEGS * _STAGES)
        return zeros.scatter_(2, standing[..., None], float(self.settings.standings))

    def _attend(
        self, layer: int, memory: Memory, packing: Packing, asking: list[Tensor], bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What the text says to each walker, and the first head's weights."""
        key, value = memory.keys_values[2 * layer : 2 * layer + 2]
        queries = packing.pad(self.queries[layer](torch.cat(asking, dim=1)))
        (heads,) = split_heads(queries * key.shape[3] ** -0.5, 1, self.settings.heads)
        scores = (heads @ key.mT + bias).masked_fill(~memory.present[:, None, None], -torch.inf)
        weights = scores.softmax(dim=3)
        return packing.pack(join_heads(weights @ value)), weights[:, 0]


def _tables(count: int, most: int, size: int) -> nn.EmbeddingBag:
    """`count` small tables in one, each for the numbers 0 to `most`."""
    tables = nn.EmbeddingBag(count * (most + 1), size, mode="sum")
    nn.init.normal_(tables.weight, std=0.25)
    return tables


def _looked_up(tables: nn.EmbeddingBag, numbers: Tensor, most: int) -> Tensor:
    rows = numbers.clamp(max=most) + (most + 1) * torch.arange(
        numbers.shape[-1], device=numbers.device
    )
    return tables(rows.flatten(0, -2)).unflatten(0, numbers.shape[:-1])
