"""The translation paper's text: lower-cased Moses tokens, with a vocabulary for each language."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from tokenizers import Tokenizer

from waysay.text.moses import moses_join, moses_tokens
from waysay.text.words import MARKERS, UNKNOWN, tokenizer_of

_SOURCE, _TARGET = "source ", "target "


class MosesWords:
    """Both vocabularies are stored in one tokeniser, each word behind the name of its side."""

    def __init__(self, tokenizer: Tokenizer, source: str, target: str) -> None:
        self.tokenizer, self._source, self._target = tokenizer, source, target
        stored = sorted(tokenizer.get_vocab().items(), key=lambda item: item[1])
        source_words, self._target_words = (
            [*MARKERS, *(word.removeprefix(side) for word, _ in stored if word.startswith(side))]
            for side in (_SOURCE, _TARGET)
        )
        self._source_numbers, self._target_numbers = (
            {word: number for number, word in enumerate(words)}
            for words in (source_words, self._target_words)
        )
        self.source_size = len(source_words)

    @classmethod
    def learn(
        cls,
        texts: tuple[Sequence[str], Sequence[str]],
        languages: tuple[str, str],
        min_counts: tuple[int, int],
    ) -> Self:
        kept = Counter[str]()
        for side, lines, lang, least in zip(
            (_SOURCE, _TARGET), texts, languages, min_counts, strict=True
        ):
            counts = Counter(word for line in lines for word in moses_tokens(line, lang))
            kept.update({side + word: count for word, count in counts.items() if count >= least})
        return cls(tokenizer_of(kept, min_count=1, inherited=None), *languages)

    def encode_sources(self, texts: Sequence[str]) -> list[list[int]]:
        return [_numbers(text, self._source, self._source_numbers) for text in texts]

    def encode_targets(self, texts: Sequence[str]) -> list[list[int]]:
        return [_numbers(text, self._target, self._target_numbers) for text in texts]

    def can_write(self, text: str) -> bool:
        return UNKNOWN not in self.encode_targets([text])[0]

    def decode(self, numbers: Sequence[int]) -> str:
        return moses_join([self._target_words[number] for number in numbers], self._target)


def _numbers(text: str, lang: str, vocabulary: dict[str, int]) -> list[int]:
    return [vocabulary.get(word, UNKNOWN) for word in moses_tokens(text, lang)]
