"""Sentences, ended by full stops as in the paper. No text is ever left out."""

import re
from itertools import pairwise

_STOP = re.compile(r"(?:\.(?!\d)[\s\"')\u201d\u2019]*)+")
# "past St. Mark's" holds a title, but "onto 38th St. Turn left" ends with a street.
_TITLE = re.compile(r"(?:^|\s[a-z]\S*\s+)(?:St|Dr|Mr|Mrs|Ms|Mt)$")
_OPENERS = re.compile(r"[A-Z][a-z]*\s+(?:St|Dr|Mr|Mrs|Ms|Mt)$")
_PROSE_BREAK = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][\"\u201c\u201d]))\s+")
_ABBREVIATION = re.compile(r"(?:(?:\w\.)+|\d+\.|(?:St|Dr|Mr|Mrs|Ms|Mt|Prof|vs|bzw|ca|Nr)\.)")


def split_sentences(text: str) -> list[str]:
    """Pieces that join to give `text` again. Words after the last full stop are a sentence too."""
    sentences, start = [], 0
    for stop in _STOP.finditer(text):
        before = text[start : stop.start()]
        if before.strip() and not (_TITLE.search(before[-40:]) or _OPENERS.match(before)):
            sentences.append(text[start : stop.end()])
            start = stop.end()
    return [*sentences, text[start:]] if text[start:].strip() else sentences


def split_prose(text: str) -> list[str]:
    """Sentences of cased prose. More cautious than `split_sentences`: "a U.S. flag" is whole."""
    pieces = _PROSE_BREAK.split(text.strip())
    sentences = [pieces[:1]]
    for before, piece in pairwise(pieces):
        opens = piece.lstrip("\"'\u201c\u201e")[:1].isupper()
        if opens and not _ABBREVIATION.fullmatch(before.rsplit(maxsplit=1)[-1]):
            sentences.append([])
        sentences[-1].append(piece)
    return [" ".join(sentence) for sentence in sentences]
