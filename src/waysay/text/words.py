"""A vocabulary of whole words, for the models that the papers built on one."""

import re
from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

PAD, START, END, UNKNOWN = range(4)
MARKERS = ("<pad>", "<start>", "<end>", "<unk>")


def word_tokenizer(
    texts: Iterable[str], min_count: int, inherited: Tokenizer | None = None
) -> Tokenizer:
    """Lower-cased words and single punctuation marks. Inherited words keep their numbers."""
    normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    splitter = pre_tokenizers.BertPreTokenizer()
    counts = Counter(
        word
        for text in texts
        for word, _ in splitter.pre_tokenize_str(normalizer.normalize_str(text))
    )
    tokenizer = tokenizer_of(counts, min_count, inherited)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    return tokenizer


def tokenizer_of(counts: Counter[str], min_count: int, inherited: Tokenizer | None) -> Tokenizer:
    """The markers, any inherited words, then the others from the most frequent down."""
    numbers = inherited.get_vocab() if inherited else {word: n for n, word in enumerate(MARKERS)}
    for word, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if count >= min_count:
            numbers.setdefault(word, len(numbers))
    return Tokenizer(models.WordLevel(numbers, unk_token=MARKERS[UNKNOWN]))


def joined(words: Iterable[str]) -> str:
    """Undo the splitting of punctuation, as far as it can be."""
    return re.sub(r" (?=[.,;:!?)])|(?<=\() | (?=['/-] )|(?<= ['/-]) ", "", " ".join(words))
