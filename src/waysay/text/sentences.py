"""Sentences, ended by full stops as in the paper. No text is ever left out."""

import re

_STOP = re.compile(r"(?:\.(?!\d)[\s\"')\u201d\u2019]*)+")
# "past St. Mark's" holds a title, but "onto 38th St. Turn left" ends with a street.
_TITLE = re.compile(r"(?:^|\s[a-z]\S*\s+)(?:St|Dr|Mr|Mrs|Ms|Mt)$")
_OPENERS = re.compile(r"[A-Z][a-z]*\s+(?:St|Dr|Mr|Mrs|Ms|Mt)$")


def split_sentences(text: str) -> list[str]:
    """Pieces that join to give `text` again. Words after the last full stop are a sentence too."""
    sentences, start = [], 0
    for stop in _STOP.finditer(text):
        before = text[start : stop.start()]
        if before.strip() and not (_TITLE.search(before[-40:]) or _OPENERS.match(before)):
            sentences.append(text[start : stop.end()])
            start = stop.end()
    return [*sentences, text[start:]] if text[start:].strip() else sentences
