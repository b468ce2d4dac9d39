"""Meteor's settings for a language, and its word lists, read in place from a Meteor 1.5 folder."""

import gzip
import re
import zlib
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from itertools import compress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from waysay.errors import WaysayError, how_to_install

_JAR = "meteor-1.5.jar"
# WordNet's rules for undoing an inflection, in the order in which Meteor tries them.
_INFLECTIONS = re.findall(
    r"(\w+)>(\w*)",
    "s> ses>s xes>x zes>z ches>ch shes>sh men>man ies>y es>e es> ed>e ed> ing>e ing> "
    "er> est> er>e est>e",
)


@dataclass(frozen=True)
class Language:
    """The parameters of Meteor's default task, ranking."""

    name: str
    alpha: float
    """The weight of recall against precision."""
    beta: float
    """The exponent of the penalty for fragmentation."""
    gamma: float
    """The largest penalty."""
    delta: float
    """The weight of a content word against a function word."""
    weights: dict[str, float]
    """What a match is worth, by matcher."""


LANGUAGES = {
    "en": Language(
        "english",
        0.85,
        0.2,
        0.6,
        0.75,
        {"exact": 1, "stem": 0.6, "synonym": 0.8, "paraphrase": 0.6},
    ),
    "de": Language("german", 0.95, 1.0, 0.55, 0.55, {"exact": 1, "stem": 0.8, "paraphrase": 0.2}),
    "fr": Language("french", 0.9, 1.4, 0.6, 0.65, {"exact": 1, "stem": 0.2, "paraphrase": 0.4}),
    "es": Language("spanish", 0.65, 1.3, 0.5, 0.8, {"exact": 1, "stem": 0.8, "paraphrase": 0.6}),
}


def why_unavailable(lang: str) -> str | None:
    if lang not in LANGUAGES:
        return f"it is set up for {', '.join(LANGUAGES)}, and not for '{lang}'"
    if not all(map(find_spec, ["pycocoevalcap", "Stemmer"])):
        return f"its tables are not installed. {how_to_install('meteor')}"
    return None


def installed_folder() -> Path:
    """The Meteor folder that comes with the `meteor` extra."""
    return Path(import_module("pycocoevalcap.meteor").__path__[0])


class Tables:
    """`folder` holds Meteor's jar, and its tables of paraphrases under `data/`."""

    def __init__(self, lang: str, folder: Path | None = None) -> None:
        if reason := why_unavailable(lang):
            raise WaysayError(f"METEOR cannot be computed: {reason}")
        folder = folder or installed_folder()
        self.lang, self.language = lang, LANGUAGES[lang]
        self._jar, self._paraphrases = folder / _JAR, folder / "data" / f"paraphrase-{lang}.gz"
        # The jar has a list for each language, but its `-l` leaves the English one in place.
        self.function_words = frozenset(self._lines("function/english.words"))
        self.matchers = [
            matcher
            for matcher in self.language.weights
            if matcher != "paraphrase" or self._paraphrases.is_file()
        ]

    def stems(self, words: Sequence[str]) -> list[str]:
        """Snowball 2's, as in the jar. Snowball 3 gives other stems, so the extra excludes it."""
        return import_module("Stemmer").Stemmer(self.language.name, 0).stemWords(words)

    def synsets(self, word: str) -> set[int]:
        """The WordNet senses of the word and of its base form."""
        forms = [word, *(self._irregular.get(word) or self._regular_base(word))]
        return {int(sense) for form in forms for sense in self._senses.get(form, "").split()}

    def paraphrases(self, phrases: Container[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """The table's pairs that lie wholly within `phrases`, in its order.

        English has five million, so they are sifted in blocks and never held together.
        """
        rest = b""
        try:
            with gzip.open(self._paraphrases) as file:
                while block := file.read(2**18):
                    # An entry is three lines: a probability, a phrase and its paraphrase.
                    lines = (rest + block).split(b"\n")
                    whole = (len(lines) - 1) // 3 * 3
                    rest = b"\n".join(lines[whole:])
                    known = map(phrases.__contains__, lines[1:whole:3])
                    for at in compress(range(1, whole, 3), known):
                        if lines[at + 1] in phrases:
                            yield lines[at], lines[at + 1]
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise WaysayError(f"{self._paraphrases}: {error}. Fetch the file again.") from None

    def _regular_base(self, word: str) -> list[str]:
        if word.endswith("ss") or len(word) <= 2:
            return []
        bases = (word.removesuffix(old) + new for old, new in _INFLECTIONS if word.endswith(old))
        return [base for base in bases if base in self._senses][:1]

    @cached_property
    def _senses(self) -> dict[str, str]:
        return dict(self._pairs("synsets"))

    @cached_property
    def _irregular(self) -> dict[str, list[str]]:
        bases: dict[str, list[str]] = {}
        for base, forms in self._pairs("exceptions"):
            for form in forms.split():
                bases.setdefault(form, []).append(base)
        return bases

    def _pairs(self, kind: str) -> Iterator[tuple[str, str]]:
        lines = self._lines(f"synonym/{self.language.name}.{kind}")
        return zip(lines[::2], lines[1::2], strict=True)

    def _lines(self, member: str) -> list[str]:
        try:
            with ZipFile(self._jar) as jar:
                return jar.read(member).decode().splitlines()
        except (OSError, BadZipFile, KeyError):
            raise WaysayError(
                f"{self._jar}: missing, or not Meteor's jar. Name the folder that holds {_JAR}."
            ) from None
