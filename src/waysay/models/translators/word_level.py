"""What the translation paper's systems share: whole words, greedy decoding, N = 45 (Table 1)."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field
from tokenizers import Tokenizer
from torch import nn

from waysay.config import Settings
from waysay.models.layers import MAX_SIZE
from waysay.text.moses_words import MosesWords


class WordLevelSettings(Settings):
    size: int = Field(default=512, ge=1, le=MAX_SIZE)
    """H: the width of embeddings and LSTMs."""
    length: int = Field(default=45, ge=4, le=1000)
    """N, markers included."""
    dropout: float = Field(default=0.25, ge=0, lt=1)
    min_source_count: int = Field(default=1, ge=1)
    min_target_count: int = Field(default=2, ge=1)
    label_smoothing: float = Field(default=0.0, ge=0, lt=1)
    beam: int = Field(default=1, ge=1)
    length_power: float = Field(default=1.0, ge=0, le=5)


class WordLevelModel(nn.Module):
    Settings: ClassVar = WordLevelSettings

    @staticmethod
    def learn_codec(
        settings: WordLevelSettings,
        texts: tuple[Sequence[str], Sequence[str]],
        languages: tuple[str, str],
    ) -> MosesWords:
        min_counts = (settings.min_source_count, settings.min_target_count)
        return MosesWords.learn(texts, languages, min_counts)

    @staticmethod
    def codec(tokenizer: Tokenizer, languages: tuple[str, str]) -> MosesWords:
        return MosesWords(tokenizer, *languages)
