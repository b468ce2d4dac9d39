"""A small pre-norm Transformer with tied embeddings, which may also look at a picture.

Sizes default to Transformer-Tiny's, and the picture enters by gated fusion on the encoder's output
(both Wu et al. 2021). A sentence without a picture keeps its encoding as it is.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import torch
from pydantic import Field
from tokenizers import Tokenizer
from torch import Tensor, nn

from waysay.models import layers
from waysay.models.layers import (
    MAX_LAYERS,
    MAX_SIZE,
    AttentionSettings,
    Dropout,
    KeyValues,
    Packing,
    SelfAttention,
    sinusoids,
)
from waysay.models.readout import Readout
from waysay.models.translators.inputs import Pairs, Sizes, Sources
from waysay.text.subwords import Subwords
from waysay.text.words import PAD


class TransformerSettings(AttentionSettings):
    pieces: int = Field(default=6000, ge=16)
    width: int = Field(default=128, ge=2, le=MAX_SIZE)
    heads: int = Field(default=4, ge=1)
    feed_forward: int = Field(default=256, ge=1, le=MAX_SIZE)
    encoder_layers: int = Field(default=4, ge=1, le=MAX_LAYERS)
    decoder_layers: int = Field(default=4, ge=1, le=MAX_LAYERS)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    picture_dropout: float = Field(default=0.2, ge=0, lt=1)
    """How often training hides a picture, so that the model also works without."""
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    consistency: float = Field(default=0.0, ge=0)
    """The weight of the divergence between two dropout passes. Any at all doubles the work."""
    beam: int = Field(default=5, ge=1)
    length_power: float = Field(default=1.0, ge=0, le=5)
    """Search ranks by log probability over length to this power. More gives longer outputs."""


class Memory(NamedTuple):
    keys_values: list[tuple[Tensor, ...]]
    """For each decoder layer, (batch, heads, source length, size) twice."""
    mask: Tensor


class Block(nn.Module):
    def __init__(self, settings: TransformerSettings, reads_source: bool) -> None:
        super().__init__()
        width, inner, self.heads = settings.width, settings.feed_forward, settings.heads
        self.attention_norm, self.feed_forward_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.projections, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.dropout = Dropout(settings.dropout)
        if reads_source:
            self.source_norm, self.source_query = nn.LayerNorm(width), nn.Linear(width, width)
            self.source_keys_values = nn.Linear(width, 2 * width)
            self.source_output = nn.Linear(width, width)

    def forward(
        self,
        x: Tensor,
        attend: SelfAttention,
        source: tuple[Packing, Tensor, Tensor, Tensor] | None = None,
    ) -> Tensor:
        """`x` is (tokens, width). `source` has the tokens' layout, then keys, values and mask."""
        x = x + self.dropout(self.output(attend(self.projections(self.attention_norm(x)))))
        if source:
            packing, key, value, mask = source
            queries = packing.pad(self.source_query(self.source_norm(x)))
            (query,) = layers.split_heads(queries, 1, self.heads)
            mixed = layers.join_heads(layers.attention(query, key, value, mask, rate=0.0))
            x = x + self.dropout(self.source_output(packing.pack(mixed)))
        return x + self.dropout(self.narrow(self.widen(self.feed_forward_norm(x)).relu_()))


class Transformer(nn.Module):
    Settings: ClassVar = TransformerSettings
    longest = 256
    needs_picture = False

    def __init__(self, settings: TransformerSettings, sizes: Sizes) -> None:
        super().__init__()
        self.settings, self.sizes, width = settings, sizes, settings.width
        self.pieces = nn.Embedding(sizes.source, width)
        nn.init.normal_(self.pieces.weight, std=width**-0.5)
        self.encoder = nn.ModuleList(Block(settings, False) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(Block(settings, True) for _ in range(settings.decoder_layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = Dropout(settings.dropout)
        self.positions: Tensor
        self.register_buffer("positions", sinusoids(self.longest, width), persistent=False)
        if sizes.picture:
            self.picture, self.gate = nn.Linear(sizes.picture, width), nn.Linear(2 * width, width)

    @staticmethod
    def learn_codec(
        settings: TransformerSettings,
        texts: tuple[Sequence[str], Sequence[str]],
        languages: tuple[str, str],
    ) -> Subwords:
        return Subwords.learn(*texts, settings.pieces)

    @staticmethod
    def codec(tokenizer: Tokenizer, languages: tuple[str, str]) -> Subwords:
        return Subwords(tokenizer)

    def forward(self, batch: Pairs) -> Readout:
        length = batch.previous.shape[1]
        causal = torch.ones(length, length, dtype=torch.bool, device=batch.previous.device).tril()
        attend = SelfAttention(Packing(batch.previous != PAD), self.settings.heads, causal)
        return self._decode(self.start(batch.sources)[0], batch.previous, 0, attend, attend.packing)

    def start(self, sources: Sources) -> tuple[Memory, list[KeyValues]]:
        present = sources.tokens != PAD
        packing, mask = Packing(present), present[:, None, None]
        attend = SelfAttention(packing, self.settings.heads, mask)
        x = self._embed(sources.tokens, 0, packing)
        for block in self.encoder:
            x = block(x, attend)
        x = self.encoder_norm(x)
        if sources.pictures is not None and sources.has_picture is not None:
            x = self._fuse(x, sources.pictures, sources.has_picture, present.nonzero()[:, 0])
        projected = (packing.pad(block.source_keys_values(x)) for block in self.decoder)  # type: ignore[operator]
        keys_values = [layers.split_heads(each, 2, self.settings.heads) for each in projected]
        return Memory(keys_values, mask), []

    def step(
        self, memory: Memory, caches: list[KeyValues], previous: Tensor
    ) -> tuple[Tensor, list[KeyValues]]:
        tokens, position = previous[previous != PAD][:, None], caches[0].length if caches else 0
        packing = Packing(torch.ones_like(tokens, dtype=torch.bool))
        attend = SelfAttention(packing, self.settings.heads, mask=None, earlier=caches)
        # A sentence's beams query its source side by side, as if they were positions.
        beams = Packing(previous != PAD)
        return self._decode(memory, tokens, position, attend, beams).logits(), attend.caches

    def _embed(self, tokens: Tensor, first: int, packing: Packing) -> Tensor:
        places = self.positions[first : first + tokens.shape[1]]
        return self.dropout(packing.pack(self.pieces(tokens) * self.settings.width**0.5 + places))

    def _fuse(self, x: Tensor, pictures: Tensor, has_picture: Tensor, sentence: Tensor) -> Tensor:
        if self.training:
            has_picture = has_picture & (
                torch.rand_like(pictures[:, 0]) >= self.settings.picture_dropout
            )
        # Normalised, so that one learning rate suits features of any scale.
        seen = self.picture(self.dropout(nn.functional.layer_norm(pictures, pictures.shape[1:])))
        seen = (seen * has_picture[:, None]).index_select(0, sentence)
        return x + self.gate(torch.cat([x, seen], dim=1)).sigmoid() * seen

    def _decode(
        self, memory: Memory, tokens: Tensor, first: int, attend: SelfAttention, by_source: Packing
    ) -> Readout:
        x = self._embed(tokens, first, attend.packing)
        for block, (key, value) in zip(self.decoder, memory.keys_values, strict=True):
            x = block(x, attend, (by_source, key, value, memory.mask))
        return Readout(self.decoder_norm(x), self.pieces.weight[: self.sizes.target])
