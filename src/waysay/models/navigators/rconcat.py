"""RCONCAT (Mirowski et al. 2018; Chen et al. 2019): an LSTM over text, view and previous action.

Sizes are those of the navigation paper's code. That code gives the first step "left" as its
previous action; we give it "stop", which no other step has.
"""

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from waysay.models.navigators.recurrent import RecurrentAgent, RecurrentSettings
from waysay.models.navigators.views import RCONCAT_CONVOLUTIONS, view_encoder
from waysay.sights import SightKind
from waysay.streets.moves import Action

_ACTION_SIZE = 16


class Rconcat(RecurrentAgent):
    def __init__(self, settings: RecurrentSettings, tokenizer: Tokenizer, sight: SightKind) -> None:
        super().__init__(settings, tokenizer, fused_size=2 * settings.hidden_size + _ACTION_SIZE)
        self.see = view_encoder(sight, settings.hidden_size, RCONCAT_CONVOLUTIONS)
        self.actions = nn.Embedding(len(Action), _ACTION_SIZE)

    def fuse(self, text: Tensor, seen: Tensor, previous: Tensor) -> Tensor:
        return torch.cat([text.expand_as(seen), seen, self.actions(previous)], dim=-1)
