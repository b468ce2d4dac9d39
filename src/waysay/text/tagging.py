"""Parts of speech in English directions, by TextBlob's pattern tagger, which needs no download."""

import re
from functools import lru_cache
from typing import NamedTuple

from waysay.text.guidance import guidance_in
from waysay.text.sentences import split_sentences

GUIDING, MARKER = "GUIDING", "MARKER"
"""Tags of our own, for the words of a guiding phrase and for the likes of `<unk>` and `[MASK]`."""

_APOSTROPHE = "['\u2019]"
_TOKEN = re.compile(
    rf"""(?P<marker><\w+>|\[[A-Z]+\])
      | (?P<clitic>(?:n{_APOSTROPHE}t|{_APOSTROPHE}\ ?(?:s|ll|re|ve|d|m|t))\b|(?<=\w){_APOSTROPHE})
      | \w+?(?=n{_APOSTROPHE}t\b)
      | \w+(?:(?:[-/&]|(?<=\d)[.,](?=\d)|{_APOSTROPHE}(?!(?:s|ll|re|ve|d|m|t)\b))\w+)*
      | \S""",
    re.IGNORECASE | re.VERBOSE,
)
_CLITICS = {"n't": "RB", "'t": "RB", "'ll": "MD", "'d": "MD", "'s": "POS", "'": "POS"}
# The tagger gives each word its commonest tag in newspapers, where these are nouns.
_COMMAND = re.compile(r"head|face|cross|travel|walk|pass|stop|step|drive|ride|exit|end|start|turn")
_BEFORE_A_COMMAND = frozenset({"", ",", ";", "and", "then", "now", "to", "you", "will", "'ll"})
# It also takes "the bend" and "a red awning" for verbs.
_VERBS = frozenset({"VB", "VBP", "VBG", "VBN", "VBD"})
_ARTICLES = frozenset({"a", "an", "the", "another", "your"})


class Word(NamedTuple):
    """The token at `start:end` of a text, in lower case, with its Penn Treebank tag."""

    text: str
    tag: str
    start: int
    end: int


def tag_sentences(text: str) -> list[list[Word]]:
    """Each sentence's words and marks."""
    guiding = {at for phrase in guidance_in(text) for at in range(phrase.start, phrase.end)}
    sentences, start = [], 0
    for sentence in split_sentences(text):
        words, before = list[Word](), ""
        # Where every letter is a capital, capitals mark no names.
        has_names = not sentence.isupper()
        for token in _TOKEN.finditer(text, start, start + len(sentence)):
            word = token[0].lower().replace("\u2019", "'").replace(" ", "")
            # Without its "again", "then left again" would no longer read as a turn.
            if token.start() in guiding or (word == "again" and token.start() - 2 in guiding):
                tag = GUIDING
            elif token.lastgroup:
                tag = MARKER if token["marker"] else _CLITICS.get(word, "VBP")
            else:
                opens = before in ("", "!", "?")
                is_name = has_names and not opens and token[0][0].isupper()
                tag = _tag(word, is_name, opens or before in _BEFORE_A_COMMAND)
                if tag in _VERBS and words and (before in _ARTICLES or _describes(words[-1])):
                    tag = "NN"
            words.append(Word(word, tag, *token.span()))
            before = word
        sentences.append(words)
        start += len(sentence)
    return sentences


def is_ordinary(word: str) -> bool:
    """Whether English has this word in lower case, as it has "staples" and not "starbucks"."""
    from textblob.en import lexicon

    return word in lexicon


def _describes(word: Word) -> bool:
    return word.tag == "JJ" and word.text != "straight"


@lru_cache(2**16)
def _tag(word: str, is_capitalised: bool, may_command: bool) -> str:
    """The tagger looks at no neighbours, so each distinct word is asked about once."""
    # Imported here because it brings in NLTK, which takes a second.
    from textblob.en.taggers import PatternTagger

    if not word[0].isalnum():
        return "."
    if word.isdigit():
        return "CD"  # The tagger's lexicon has "2" and "4" as "to" and "for".
    if word in ("left", "right"):
        return "NN"
    if may_command and _COMMAND.fullmatch(word):
        return "VB"
    tag: str = PatternTagger().tag(word, tokenize=False)[0][1]
    if tag == "VBG" and not is_ordinary(word):
        tag = "NN"  # A guess from the ending, and wrong for "awning" and "scaffolding".
    is_function_word = tag in ("CC", "DT", "IN", "TO", "PRP", "PRP$", "RB")
    return "NNP" if is_capitalised and not is_function_word else tag
