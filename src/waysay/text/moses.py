"""Multi30K's tokens: lower-cased, punctuation normalised, split and escaped as Moses does it."""

from functools import cache

from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer


def moses_tokens(text: str, lang: str) -> list[str]:
    normaliser, tokeniser, _ = _tools(lang)
    return tokeniser.tokenize(normaliser.normalize(text.lower()))


def moses_join(tokens: list[str], lang: str) -> str:
    return _tools(lang)[2].detokenize(tokens)


@cache
def _tools(lang: str) -> tuple[MosesPunctNormalizer, MosesTokenizer, MosesDetokenizer]:
    return MosesPunctNormalizer(lang), MosesTokenizer(lang), MosesDetokenizer(lang)
