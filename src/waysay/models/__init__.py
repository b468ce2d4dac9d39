"""Every architecture, by the name that recipes use.

A model is a plain module with `forward(batch)`, `start(batch) -> (memory, state)` and
`step(memory, state, inputs) -> (logits, state)`. Stepping through the gold sequence gives the
logits of `forward`, alone or in any batch. Memory has one example in each row.

A model that beam search drives is given the previous tokens as (examples, beams), padded. Its state
and its logits have a row for each beam that is not padding.
"""

from waysay.models.following.follower import Follower
from waysay.models.navigators.ga import GatedAttention
from waysay.models.navigators.rconcat import Rconcat
from waysay.models.navigators.vln_transformer import VlnTransformer
from waysay.models.speaker import Speaker
from waysay.models.translators.aligned_rnn import AlignedRnn
from waysay.models.translators.language_models import LanguageModels
from waysay.models.translators.transformer import Transformer
from waysay.models.writer import Writer

Navigator = Rconcat | GatedAttention | VlnTransformer

NAVIGATORS: dict[str, type[Navigator]] = {
    "rconcat": Rconcat,
    "ga": GatedAttention,
    "vln-transformer": VlnTransformer,
}

FOLLOWERS = {"follower": Follower}
SPEAKERS = {"speaker": Speaker}
WRITERS = {"writer": Writer}

Generator = Transformer | AlignedRnn | LanguageModels

TRANSLATORS: dict[str, type[Generator]] = {
    "transformer": Transformer,
    "aligned-rnn": AlignedRnn,
    "language-models": LanguageModels,
}
