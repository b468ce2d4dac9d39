"""Directions with their objects or street names masked (section 3.3 of the navigation paper)."""

import re
from collections.abc import Iterable

from waysay.text.guidance import guidance_in
from waysay.text.tagging import Word, tag_sentences

MASK = "[MASK]"
OBJECT_TAGS = frozenset(
    {"JJ", "JJR", "JJS", "NN", "NNS", "NNP", "NNPS", "PDT", "POS"}
    | {"RB", "RBR", "RBS", "PRP$", "PRP", "MD", "CD"}
)
"""The paper's list, for masking and for #infill."""

_COLOUR = re.compile("black|white|gr[ae]y|red|orange|yellow|green|blue|purple|pink|brown|tan")

# Names are an open class and a map's own words are few, so a word that is not listed is a name.
_OPENERS = (
    "head|turn|continue|keep|make|take|at|slight|sharp|merge|enter|exit|go|walk|cross|pass|follow"
    "|use|stop|arrive|proceed|bear|stay|in|after|then|the|your|you|destination"
)
_ORDINAL = r"(?:\d+(?:st|nd|rd|th)|first|second|third|fourth|fifth|next|last)"
_MAP_TOKEN = re.compile(
    rf"""(?P<kept>
            (?:{_ORDINAL}\ |\d+\ )?cross\ streets?\b
          | {_ORDINAL}(?=\ (?:exit|left|right|intersection|light)\b)
          | \d[\d.,]*\ ?(?:m|km|ft|mi|met(?:re|er)s|feet|blocks?)\b
          | (?:^|(?<=[.!?]\ ))(?i:{_OPENERS})(?=[\ .,]|$)
          | (?:{_OPENERS}|on|onto|towards?|to|before|past|for|from|by|of|and|an?|left|right
              |straight|ahead|here|becomes|signs|ramp|fork|traffic|circle|roundabout|intersection
              |light|lanes?|will|be|is|until|through|around|again|(?<=the\ )(?:end|road|street)
            )(?![\w'\u2019-])
        )
      | (?P<name>\[MASK\]|\w[\w'\u2019-]*[+!]?)""",
    re.VERBOSE,
)
_WITHIN_A_NAME = re.compile(r"(?:[\s/&'\u2019+#@\u2013-]|\b(?:of|the|and|by)\b|\.(?! [^/]| $))*")
_SHORTENED = re.compile(r"(?:St|Dr|Mt|Ft|Mr|Mrs|Ms|Rev|\w)\. |.* (?:Jr|[^\WNSEW\d])\. ")
_NAMES_STOP = re.compile(r"(?<=\[MASK\])\.(?=\.| ?[,(]| (?:towards?|turns|ramp|and|to|on)\b)")


def mask_objects(text: str) -> str:
    """Human directions with one mask for each run of object words.

    Guiding phrases and punctuation stay. Elsewhere "left" and "right" are both masked.
    """
    spans: list[tuple[int, int]] = []
    for sentence in tag_sentences(text):
        first = len(spans)
        for word in filter(_is_object, sentence):
            # Within a sentence, a stop between two masks is that of a title, as in "St. James".
            joins = len(spans) > first and not text[spans[-1][1] : word.start].strip(" \t\n.&")
            spans.append((spans.pop()[0] if joins else word.start, word.end))
    return _masked(text, spans)


def mask_colours_and_nouns(caption: str) -> str:
    """A caption without what its picture shows most plainly, with a `_` for each such word."""
    for word in reversed([word for sentence in tag_sentences(caption) for word in sentence]):
        if word.tag.startswith("NN") or _COLOUR.fullmatch(word.text):
            caption = f"{caption[: word.start]}_{caption[word.end :]}"
    return caption


def infilled_words(text: str) -> set[str]:
    """The distinct words that `mask_objects` would mask, in lower case."""
    return {word.text for sentence in tag_sentences(text) for word in filter(_is_object, sentence)}


def mask_street_names(text: str) -> str:
    """Map-style directions with one mask for each street, place or compass word.

    Guiding phrases, distances and counts such as "2nd cross street" stay.
    """
    text = " ".join(text.split())
    guiding = {at for phrase in guidance_in(text) for at in range(phrase.start, phrase.end)}
    spans: list[tuple[int, int]] = []
    for token in _MAP_TOKEN.finditer(text):
        if token["name"] and token.start() not in guiding:
            joins = spans and (
                _WITHIN_A_NAME.fullmatch(text, spans[-1][1], token.start())
                or _SHORTENED.fullmatch(text[spans[-1][0] : token.start()])
            )
            spans.append((spans.pop()[0] if joins else token.start(), token.end()))
    # A name's own stop, as in "FDR Dr. toward" and "FDR Dr..", ends no sentence.
    return _NAMES_STOP.sub("", _masked(text, spans))


def _is_object(word: Word) -> bool:
    return word.tag in OBJECT_TAGS


def _masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, at = [], 0
    for start, end in spans:
        # In "it's" and "don't", a mask would otherwise be glued to half a word.
        before, after = text[start - 1 : start].isalnum(), text[end : end + 1].isalnum()
        pieces += [text[at:start], " " * before, MASK, " " * after]
        at = end
    return "".join([*pieces, text[at:]])
