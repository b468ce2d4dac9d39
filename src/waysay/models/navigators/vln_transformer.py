"""The VLN Transformer (Zhu et al. 2021, section 3.4).

Sentences and views form one sequence. Sentences see only sentences, and a view sees the sentences
and the views up to itself. That is the paper's mask; the released code has none, and runs the
encoder again at every step. With the mask, a whole lesson is one pass and a rollout keeps a cache.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import torch
from pydantic import Field, model_validator
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from waysay.checkpoint import Checkpoint
from waysay.config import Settings
from waysay.models.layers import Dropout, KeyValues, Packing, SelfAttention, within
from waysay.models.navigators.bert_reader import BertReader, pretrained_bert
from waysay.models.navigators.inputs import Episodes, Step
from waysay.models.navigators.views import RCONCAT_CONVOLUTIONS, view_encoder
from waysay.sights import SightKind
from waysay.streets.city import BENCHMARK_ACTIONS
from waysay.streets.moves import Action

_TEXT, _VIEW = 0, 1


class VlnTransformerSettings(Settings):
    bert: str = "google-bert/bert-base-uncased"
    """A name on the model hub, or a folder."""
    bert_config: dict[str, Any] = {}
    """Filled in from `bert`, so that a checkpoint needs no download."""
    freeze_bert: bool = True
    split_sentences: bool = True
    width: int = Field(default=256, ge=1)
    layers: int = Field(default=8, ge=1)
    heads: int = Field(default=8, ge=1)
    feed_forward: int = Field(default=1024, ge=1)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    slots: int = Field(default=BENCHMARK_ACTIONS, ge=1)
    """Positions for sentences, and as many for views. Later ones share the last."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"model.width ({self.width}) is not a multiple of model.heads")
        return self


class State(NamedTuple):
    caches: list[KeyValues]
    logits: Tensor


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
        self.sentence = nn.Linear(self.reader.size, width)
        self.see = view_encoder(sight, width, RCONCAT_CONVOLUTIONS)
        self.segments = nn.Parameter(nn.init.xavier_uniform_(torch.empty(2, width)))
        self.positions = nn.Parameter(nn.init.xavier_uniform_(torch.empty(settings.slots, width)))
        self.norm, self.dropout = nn.LayerNorm(width, eps=1e-12), Dropout(settings.dropout)
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.layers))
        self.head = nn.Parameter(torch.zeros(2, settings.slots, width, len(Action)))
        self.head_bias = nn.Parameter(torch.zeros(len(Action)))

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
        from_text = self._votes(outputs[:, :count], _TEXT).sum(dim=1, keepdim=True)
        return self.head_bias + from_text + self._votes(outputs[:, count:], _VIEW).cumsum(dim=1)

    def start(self, texts: list[Tensor]) -> tuple[Tensor, State]:
        sentences, present = self._sentences(texts)
        outputs, caches = self._encode(sentences, present, present[:, None, None], earlier=[])
        return present, State(caches, self.head_bias + self._votes(outputs, _TEXT).sum(dim=1))

    def step(self, has_sentence: Tensor, state: State, inputs: Step) -> tuple[Tensor, State]:
        visible = nn.functional.pad(has_sentence, (0, inputs.number + 1), value=True)
        token = self._placed(inputs.seen[:, None], _VIEW, inputs.number)
        output, caches = self._encode(token, visible[:, -1:], visible[:, None, None], state.caches)
        logits = state.logits + self._votes(output, _VIEW, inputs.number)[:, 0]
        return logits, State(caches, logits)

    def _sentences(self, texts: list[Tensor]) -> tuple[Tensor, Tensor]:
        means = self.reader(texts)
        counts = torch.tensor([len(each) for each in means], device=means[0].device)
        sentences = self.sentence(pad_sequence(means, batch_first=True))  # Equation 8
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

    def _votes(self, outputs: Tensor, segment: int, first: int = 0) -> Tensor:
        """Equations 9 and 10: a linear map of a concatenation is a sum of one map for each slot."""
        return torch.einsum(
            "bsw,swa->bsa", outputs, self.head[segment, self._slots(outputs, first)]
        )
