"""Gated attention (Chaplot et al. 2018; Chen et al. 2019): the text gates the view's features.

Sizes are those of the navigation paper's code. That code starts the LSTM from random noise, even
at test time; we start it from zero, so that a walk can be repeated.
"""

from tokenizers import Tokenizer
from torch import Tensor, nn

from waysay.models.navigators.recurrent import RecurrentAgent, RecurrentSettings
from waysay.models.navigators.views import Convolutions, view_encoder
from waysay.sights import SightKind

_GATED_SIZE = 64


class GatedAttention(RecurrentAgent):
    def __init__(self, settings: RecurrentSettings, tokenizer: Tokenizer, sight: SightKind) -> None:
        super().__init__(settings, tokenizer, fused_size=settings.hidden_size)
        self.see = view_encoder(
            sight, _GATED_SIZE, Convolutions(first_channels=128, second_stride=2)
        )
        self.gate = nn.Linear(settings.hidden_size, _GATED_SIZE)
        self.widen = nn.Linear(_GATED_SIZE, settings.hidden_size)
        # The gate halves what it passes at first, and the ReLU drops half of the rest.
        nn.init.normal_(self.widen.weight, std=2 * (2 / _GATED_SIZE) ** 0.5)

    def fuse(self, text: Tensor, seen: Tensor, previous: Tensor) -> Tensor:
        return self.widen(seen * self.gate(text).sigmoid()).relu()
