"""Multi30K's tokens: lower-cased, punctuation normalised, split and escaped as Moses does it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from typing import Any, NamedTuple

_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_ESCAPED = "|".join(_ESCAPES.values())
_UNESCAPED = re.compile(rf"(?!{_ESCAPED})[{re.escape(''.join(_ESCAPES))}]")
_WORD = "[a-z0-9ß-öø-ÿœ-]++"
# Words, with only commas and stops after them: nearly every caption.
_PLAIN = re.compile(rf"((?:{_WORD}(?:,|\.(?= [a-z]))? )*+({_WORD}))(\.?)")
# A stop inside a line is no evidence: before a lower-case word, Moses leaves it attached.
_SPLIT_OFF = re.compile(rf" \.$| , |{_ESCAPED}", re.MULTILINE)
_ATTACHED = re.compile(r"\.(?<=\w\.)$|,(?<=\w,) ", re.MULTILINE)


class _Moses(NamedTuple):
    normaliser: Any
    tokeniser: Any
    detokeniser: Any
    abbreviations: frozenset[str]


def moses_tokens(text: str, lang: str) -> list[str]:
    """The tokens of one raw sentence."""
    text, moses = unicodedata.normalize("NFC", text).lower(), _moses(lang)
    plain = _PLAIN.fullmatch(text.strip(" "))
    if plain and plain[2] not in moses.abbreviations:
        # The same tokens as below, without some sixty substitutions that change nothing.
        return f"{plain[1].replace(',', ' ,')} {plain[3]}".split()
    # Moses's script sees the line end, and its rule for a stop before a quotation mark matches it.
    return moses.tokeniser.tokenize(moses.normaliser.normalize(f"{text}\n"))


def moses_join(tokens: Sequence[str], lang: str) -> str:
    """Ordinary text, which keeps a space wherever closing it would give other tokens."""
    detokeniser = _moses(lang).detokeniser
    wanted = [token.lower() for token in tokens]
    pieces = _with_spaces(
        detokeniser.unescape_xml(" ".join(tokens)), detokeniser.detokenize(tokens)
    )
    while (again := moses_tokens("".join(pieces), lang)) != wanted:
        wrong = next(at for at, (a, b) in enumerate(zip_longest(again, wanted)) if a != b)
        if wrong >= len(pieces) - 1 or pieces[wrong].endswith(" "):
            break
        pieces[wrong] += " "
    return "".join(pieces)


def corpus_tokens(lines: Sequence[str], lang: str) -> list[list[str]]:
    """The tokens of each line of a file, whether the file is raw or already tokenised.

    Tokenising twice would escape the escapes and split `'s` and `<unk>`.
    """
    if not is_tokenised(lines):
        return [moses_tokens(line, lang) for line in lines]
    if is_cased(lines):
        # Moses splits stops by the case of the next word, so these are not yet Multi30K's tokens.
        detokenise = _moses(lang).detokeniser.detokenize
        return [moses_tokens(detokenise(line.split()), lang) for line in lines]
    lowered = (unicodedata.normalize("NFC", line).lower() for line in lines)
    return [_UNESCAPED.sub(lambda found: _ESCAPES[found[0]], line).split() for line in lowered]


def is_tokenised(lines: Sequence[str]) -> bool:
    """Whether commas and final stops are split off, or marks escaped, more often than not."""
    text = "\n".join(line.rstrip() for line in lines)
    return len(_SPLIT_OFF.findall(text)) > len(_ATTACHED.findall(text))


def is_cased(lines: Sequence[str]) -> bool:
    """Whether most lines that hold text have a capital, so that a stray `<UNK>` does not count."""
    return 2 * sum(line != line.lower() for line in lines) > sum(map(bool, lines))


def _with_spaces(words: str, joined: str) -> list[str]:
    """Each of the words, with the space that follows it in `joined` if there is one."""
    pieces, at = [], 0
    for word in words.split():
        pieces.append(word + " " * joined.startswith(" ", at + len(word)))
        at += len(pieces[-1])
    return pieces


@cache
def _moses(lang: str) -> _Moses:
    # Imported here because it takes a third of a second, and tokenised files do not need it.
    from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

    normaliser, tokeniser = MosesPunctNormalizer(lang, perl_parity=True), MosesTokenizer(lang)
    abbreviations = frozenset(tokeniser.NONBREAKING_PREFIXES)
    return _Moses(normaliser, tokeniser, MosesDetokenizer(lang), abbreviations)
