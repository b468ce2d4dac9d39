"""What directions say of the scene, from their parts of speech: #infill and a tuple F1."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from waysay.metrics.measure import Measure, mean_of
from waysay.text.masking import infilled_words
from waysay.text.tagging import Word, tag_sentences

_ROLES = dict.fromkeys(["NN", "NNS", "NNP", "NNPS", "JJ", "JJR", "JJS", "CD"], "phrase")
_ROLES |= {"IN": "link", "TO": "link"}
_SKIPPED = frozenset({"DT", "PDT", "POS", "PRP$", "RB", "VBZ", "VBP"})


def infill(hypotheses: Sequence[str]) -> Measure:
    """The paper's #infill: how many distinct object words the whole output has."""
    words = [sorted(infilled_words(text)) for text in hypotheses]
    users = Counter(word for own in words for word in own)
    # The texts that use a word share it, so the rows add up to the count.
    rows = np.array([[sum(1 / users[word] for word in own)] for own in words], dtype=float)
    signature = "protocol:paper|tagger:pattern|unit:words"
    # A resample repeats texts and so always has fewer distinct words: there is no interval.
    return Measure(
        "infill", signature, rows, lambda totals: totals[..., 0].round(), resampled=False
    )


def tuple_f1(files: Sequence[Sequence[str]]) -> Measure:
    """The F1 of each hypothesis's tuples against those of all its references. It is not SPICE."""
    scores, counts = [], []
    for hypothesis, *references in zip(*files, strict=True):
        proposed, wanted = scene_tuples(hypothesis), set().union(*map(scene_tuples, references))
        scores.append(200 * len(proposed & wanted) / max(len(proposed) + len(wanted), 1))
        counts.append(bool(wanted))
    signature = f"protocol:waysay|tagger:pattern|match:exact|refs:{len(files) - 1}"
    return mean_of("tuple-F1", signature, np.array(scores), np.array(counts, dtype=float))


def scene_tuples(text: str) -> set[tuple[str, ...]]:
    """(object), (object, attribute) and (object, preposition, object), within sentences."""
    return {found for sentence in tag_sentences(text) for found in _tuples(sentence)}


def _tuples(sentence: list[Word]) -> Iterator[tuple[str, ...]]:
    subject = link = ""
    for role, run in groupby(sentence, lambda word: _ROLES.get(word.tag, word.tag)):
        words = list(run)
        nouns = [at for at, word in enumerate(words) if word.tag.startswith("NN")]
        if nouns:
            *attributes, head = map(_singular, words[: nouns[-1] + 1])
            yield (head,)
            yield from ((head, attribute) for attribute in attributes)
            if subject and link:
                yield subject, link, head
            subject, link = head, ""
        elif role == "link":
            link = words[-1].text
        elif role != "phrase" and role not in _SKIPPED:
            subject = link = ""


def _singular(word: Word) -> str:
    from textblob.en.inflect import singularize

    return str(singularize(word.text)) if word.tag == "NNS" else word.text
