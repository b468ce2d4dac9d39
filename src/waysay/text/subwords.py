"""Raw cased text as byte-pair pieces, from one vocabulary shared by both languages."""

import json
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Self

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from waysay.text.words import MARKERS

_PLAIN_FORMS = {
    **dict.fromkeys("\u2018\u2019\u201a\u2032`\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u2033", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **dict(zip("øØłŁđĐ\u0131", "oOlLdDi", strict=True)),
}
_WORD_START = "\u2581"


class Subwords:
    """Pieces that occur in the target language come first, so a model chooses among those only."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self.source_size = tokenizer, tokenizer.get_vocab_size()
        self._alphabet = frozenset(piece for piece in tokenizer.get_vocab() if len(piece) == 1)
        self._alphabet |= {" "}
        self._nearest = cache(self._nearest_known)

    @classmethod
    def learn(cls, sources: Sequence[str], targets: Sequence[str], size: int) -> Self:
        tokenizer = Tokenizer(models.BPE())
        splitters = [pre_tokenizers.Metaspace(), pre_tokenizers.Punctuation()]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitters)
        tokenizer.decoder = decoders.Metaspace()
        trainer = trainers.BpeTrainer(vocab_size=size - len(MARKERS), show_progress=False)
        tokenizer.train_from_iterator([*map(_tidy_source, sources), *map(_tidy, targets)], trainer)

        encodings = tokenizer.encode_batch_fast([_tidy(text) for text in targets])
        in_target = {number for each in encodings for number in each.ids}
        numbers = tokenizer.get_vocab()
        ordered = sorted(
            numbers, key=lambda piece: (numbers[piece] not in in_target, numbers[piece])
        )
        # The markers are entries that no merge makes, so "<end>" in a text stays text.
        description = json.loads(tokenizer.to_str())
        description["model"]["vocab"] = {piece: n for n, piece in enumerate([*MARKERS, *ordered])}
        return cls(Tokenizer.from_str(json.dumps(description)))

    def encode_sources(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode([_tidy_source(text) for text in texts])

    def encode_targets(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode([_tidy(text) for text in texts])

    def can_write(self, text: str) -> bool:
        return self._alphabet.issuperset(_tidy(text))

    def decode(self, numbers: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(list(numbers)).split())

    def _encode(self, texts: list[str]) -> list[list[int]]:
        known = [
            text if self._alphabet.issuperset(text) else _tidy("".join(map(self._nearest, text)))
            for text in texts
        ]
        return [each.ids for each in self.tokenizer.encode_batch_fast(known)]

    def _nearest_known(self, character: str) -> str:
        """An unseen letter loses its accent; an unseen mark becomes its plain form or nothing."""
        if character in self._alphabet:
            return character
        plain = _PLAIN_FORMS.get(character) or unicodedata.normalize("NFKD", character)
        return "".join(part for part in plain if part in self._alphabet)


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace(_WORD_START, " ").split())


def _tidy_source(text: str) -> str:
    """A line in capitals would otherwise be spelt out in pieces that training hardly saw."""
    text = _tidy(text)
    return text.capitalize() if text.isupper() else text
