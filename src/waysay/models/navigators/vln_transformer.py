"""The VLN Transformer (Zhu et al. 2021, section 3.4).

Sentences and views form one sequence. Sentences see only sentences, and a view sees the sentences
and the views up to itself. That is the paper's mask; the released code has none, and runs the
encoder again at every step. With the mask, a whole lesson is one pass and a rollout keeps a cache.

The head is a linear map of all the outputs so far, joined (equations 9 and 10). The paper does not
say where that join is padded. We pad before the first view, so the current view always meets the
same weights; with padding at the end, every step must undo the vote of the step before.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import torch
from pydantic import Field
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from waysay.checkpoint import Checkpoint
from waysay.models.layers import (
    MAX_LAYERS,
    MAX_SIZE,
    AttentionSettings,
    Dropout,
    KeyValues,
    Packing,
    SelfAttention,
    sinusoids,
    within,
)
from waysay.models.navigators.bert_loading import pretrained_bert
from waysay.models.navigators.bert_reader import BertReader
from waysay.models.navigators.inputs import ACTION_PRIOR, Episodes, Step
from waysay.models.navigators.views import RCONCAT_CONVOLUTIONS, view_encoder
from waysay.sights import SightKind
from waysay.streets.city import BENCHMARK_ACTIONS
from waysay.streets.moves import Action
from waysay.tensors import predicting

_TEXT, _VIEW = 0, 1
_SAMPLE_TEXTS = 64


class VlnTransformerSettings(AttentionSettings):
    bert: str = "google-bert/bert-base-uncased"
    """A name on the model hub, or a folder."""
    bert_config: dict[str, Any] = {}
    """Filled in from `bert`, so that a checkpoint needs no download."""
    freeze_bert: bool = True
    split_sentences: bool = True
    width: int = Field(default=256, ge=1, le=MAX_SIZE)
    layers: int = Field(default=8, ge=1, le=MAX_LAYERS)
    heads: int = Field(default=8, ge=1)
    feed_forward: int = Field(default=1024, ge=1, le=MAX_SIZE)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    slots: int = Field(default=BENCHMARK_ACTIONS, ge=1, le=MAX_SIZE)
    """Positions for sentences, and as many for views. Later ones share the last."""


class Memory(NamedTuple):
    has_sentence: Tensor
    logits: Tensor
    """What the text adds to the logits of every step."""


class State(NamedTuple):
    caches: list[KeyValues]
    votes: Tensor
    """(batch, 4, slots): what the views so far add to the logits of this and later steps."""


class Standardiser(nn.Module):
    """A fixed shift and scale before equation 8's linear layer, which could absorb them.

    BERT's sentence means are nearly all one common vector, beside which "left" and "right" differ
    too little to be learnt in a few thousand steps.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def fit(self, vectors: Tensor) -> None:
        self.mean, self.spread = vectors.mean(dim=0), (vectors.var(0, correction=0) + 1e-3).sqrt()

    def forward(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) / self.spread


class Block(nn.Module):
    """A post-norm block, as in BERT."""

    def __init__(self, settings: VlnTransformerSettings) -> None:
        super().__init__()
        width, inner = settings.width, settings.feed_forward
        self.projections, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, width)
        )
        self.first_norm, self.second_norm = (nn.LayerNorm(width, eps=1e-12) for _ in range(2))
        self.dropout = Dropout(settings.dropout)

    def forward(self, x: Tensor, attend: SelfAttention) -> Tensor:
        x = self.first_norm(x + self.dropout(self.output(attend(self.projections(x)))))
        return self.second_norm(x + self.dropout(self.feed_forward(x)))


class VlnTransformer(nn.Module):
    Settings: ClassVar = VlnTransformerSettings
    word_tables = ()

    def __init__(
        self, settings: VlnTransformerSettings, tokenizer: Tokenizer, sight: SightKind
    ) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.reader = BertReader(
            settings.bert_config, tokenizer, settings.freeze_bert, settings.split_sentences
        )
        self.standardise = Standardiser(self.reader.size)
        self.sentence = nn.Linear(self.reader.size, width)
        self.see = view_encoder(sight, width, RCONCAT_CONVOLUTIONS)
        self.segments = nn.Parameter(nn.init.xavier_uniform_(torch.empty(2, width)))
        self.positions = nn.Parameter(0.7 * sinusoids(settings.slots, width))
        self.norm, self.dropout = nn.LayerNorm(width, eps=1e-12), Dropout(settings.dropout)
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.layers))
        self.text_head = nn.Parameter(1e-3 * torch.randn(settings.slots, width, len(Action)))
        self.view_head = nn.Parameter(1e-2 * torch.randn(width, len(Action), settings.slots))
        self.head_bias = nn.Parameter(torch.tensor(ACTION_PRIOR))

    @classmethod
    def untrained(
        cls,
        settings: VlnTransformerSettings,
        texts: Sequence[str],
        sight: SightKind,
        inherited: Checkpoint | None,
    ) -> Self:
        if inherited:
            its_bert = {key: inherited.card.model[key] for key in ("bert", "bert_config")}
            return cls(settings.model_copy(update=its_bert), inherited.tokenizer, sight)
        config, tokenizer, weights = pretrained_bert(settings.bert)
        model = cls(settings.model_copy(update={"bert_config": config}), tokenizer, sight)
        model.reader.bert.load_state_dict(weights)
        with predicting(model):
            sample = texts[:: -(-len(texts) // _SAMPLE_TEXTS)]
            model.standardise.fit(torch.cat(model.reader(model.reader.prepare(sample))))
        return model

    def forward(self, batch: Episodes) -> Tensor:
        """(batch, steps, 4)"""
        sentences, has_sentence = self._sentences(batch.texts)
        seen = nn.functional.embedding(batch.view_index, self.see(batch.views))
        count, steps = sentences.shape[1], seen.shape[1]
        tokens = torch.cat([sentences, self._placed(seen, _VIEW)], dim=1)
        present = torch.cat([has_sentence, within(batch.lengths, steps)], dim=1)
        order = torch.arange(count + steps, device=present.device).clamp(min=count - 1)
        mask = present[:, None, None, :] & (order[None, :] <= order[:, None])
        outputs, _ = self._encode(tokens, present, mask)
        from_views = self._votes(outputs[:, count:])[:, :, :steps].mT
        return self._text_logits(outputs[:, :count])[:, None] + from_views

    def start(self, texts: list[Tensor]) -> tuple[Memory, State]:
        sentences, present = self._sentences(texts)
        outputs, caches = self._encode(sentences, present, present[:, None, None], earlier=[])
        votes = outputs.new_zeros(len(texts), len(Action), self.settings.slots)
        return Memory(present, self._text_logits(outputs)), State(caches, votes)

    def step(self, memory: Memory, state: State, inputs: Step) -> tuple[Tensor, State]:
        visible = nn.functional.pad(memory.has_sentence, (0, inputs.number + 1), value=True)
        token = self._placed(inputs.seen[:, None], _VIEW, inputs.number)
        output, caches = self._encode(token, visible[:, -1:], visible[:, None, None], state.caches)
        votes = state.votes + self._votes(output)
        return memory.logits + votes[:, :, 0], State(caches, nn.functional.pad(votes, (-1, 1)))

    def _sentences(self, texts: list[Tensor]) -> tuple[Tensor, Tensor]:
        means = self.reader(texts)
        counts = torch.tensor([len(each) for each in means], device=means[0].device)
        sentences = self.sentence(self.standardise(pad_sequence(means, True)))  # Equation 8
        return self._placed(sentences, _TEXT), within(counts, sentences.shape[1])

    def _slots(self, x: Tensor, first: int) -> Tensor:
        numbers = torch.arange(first, first + x.shape[1], device=x.device)
        return numbers.clamp(max=self.settings.slots - 1)

    def _placed(self, x: Tensor, segment: int, first: int = 0) -> Tensor:
        """Positions start again for views, so they do not depend on the number of sentences."""
        return x + self.segments[segment] + self.positions[self._slots(x, first)]

    def _encode(
        self, tokens: Tensor, present: Tensor, mask: Tensor, earlier: list[KeyValues] | None = None
    ) -> tuple[Tensor, list[KeyValues]]:
        """The cross-modal encoder. Its outputs are zero at padding."""
        packing = Packing(present)
        attend = SelfAttention(packing, self.settings.heads, mask, self.dropout.rate, earlier)
        x = self.dropout(self.norm(packing.pack(tokens)))
        for block in self.blocks:
            x = block(x, attend)
        return packing.pad(self.dropout(x)), attend.caches

    def _text_logits(self, outputs: Tensor) -> Tensor:
        weights = self.text_head[self._slots(outputs, 0)]
        return self.head_bias + torch.einsum("bsw,swa->ba", outputs, weights)

    def _votes(self, outputs: Tensor) -> Tensor:
        """(batch, 4, steps + slots - 1): each view votes on its own step and on later ones."""
        # Adam moves every weight at one pace, so undamped, the many old views would drown the new.
        age = torch.arange(1, self.settings.slots + 1, device=outputs.device)
        return nn.functional.conv_transpose1d(outputs.mT, self.view_head / age)
