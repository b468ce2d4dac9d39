"""A trained translator: raw text in, raw text out."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from waysay.arrays import Ints
from waysay.checkpoint import Checkpoint
from waysay.config import parse
from waysay.data.pictures import Pictures, open_pictures
from waysay.errors import WaysayError
from waysay.files import PathLike
from waysay.jobs.translate.decoding import Encoded, TranslationInputs, log_probabilities, search
from waysay.models import TRANSLATORS
from waysay.models.translators.inputs import Sizes
from waysay.search import MAX_BEAM
from waysay.tensors import device_of, true_float32
from waysay.text.sentences import split_prose

LINES_AT_ONCE = 2000


class Translation(NamedTuple):
    text: str
    score: float
    """What search ranks by (see `Hypothesis`), averaged over the line's sentences."""


class Translator:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        card, where = checkpoint.card, str(checkpoint.folder)
        architecture: Any = TRANSLATORS[card.architecture]
        self.inputs = inputs = parse(TranslationInputs, card.inputs, where)
        self.codec = architecture.codec(checkpoint.tokenizer, (inputs.source, inputs.target))
        sizes = Sizes(self.codec.source_size, inputs.target_size, inputs.picture_size)
        model = architecture(parse(architecture.Settings, card.model, where), sizes).eval()
        checkpoint.restore(model)
        self.models = [model.to(device)]

    def ensemble(self, *others: "Translator") -> "Translator":
        """A translator that averages the probabilities of this one and the others."""
        for other in others:
            same_words = other.codec.tokenizer.get_vocab() == self.codec.tokenizer.get_vocab()
            if not same_words or other.inputs != self.inputs:
                raise WaysayError("An ensemble's models must share their vocabulary and pictures.")
        joined = copy.copy(self)
        joined.models = [model for each in (self, *others) for model in each.models]
        return joined

    def translate(
        self,
        texts: Iterable[str],
        *,
        beam: int | None = None,
        features: PathLike | None = None,
        image_list: PathLike | None = None,
        image: PathLike | None = None,
    ) -> list[str]:
        """A translation of each text."""
        pictures = self.pictures(features=features, image_list=image_list, image=image)
        return [found[0].text for found in self.stream(texts, beam=beam, pictures=pictures)]

    def pictures(
        self,
        *,
        features: PathLike | None = None,
        image_list: PathLike | None = None,
        image: PathLike | None = None,
        text_file: Path | None = None,
    ) -> Pictures | None:
        """Features with a row or a listed name for each line, or one photograph for all lines."""
        if (features and image) or (image_list and not features):
            raise WaysayError("Give either --features, with --image-list if need be, or --image.")
        if features:
            return open_pictures(
                Path(features), text_file, Path(image_list) if image_list else None
            )
        if not image:
            return None
        from waysay.vision.encoders import ENCODERS
        from waysay.vision.pictures import Picture

        name = self.inputs.encoder
        if name not in ENCODERS:
            raise WaysayError(
                f"This model cannot look at a photograph: its encoder is {name or 'none'}."
            )
        encoder = ENCODERS[name](device_of(self.models[0]))
        (encoded,) = encoder.encode([Picture.from_file(Path(image)).read()])
        # Rounded as a store would have it, so that both ways give one translation.
        return Pictures(str(image), name, encoded["pooled"].astype(np.float16)[None], rows=None)

    def stream(
        self,
        texts: Iterable[str],
        *,
        beam: int | None = None,
        n_best: int = 1,
        pictures: Pictures | None = None,
        lines_at_once: int = LINES_AT_ONCE,
    ) -> Iterator[list[Translation]]:
        """The best translations of each text, holding only `lines_at_once` texts at a time."""
        if isinstance(texts, str | Path):
            raise WaysayError("Give a list of texts, as in translate(['A dog runs.']).")
        beam = max(self.models[0].settings.beam, n_best) if beam is None else beam
        if not 1 <= n_best <= beam <= MAX_BEAM:
            raise WaysayError(f"Give 1 <= n-best ({n_best}) <= beam ({beam}) <= {MAX_BEAM}.")
        self._check(pictures)
        if pictures and pictures.rows is not None:
            # Counted first, so that no line is ever translated with another's picture.
            texts = list(texts)
            pictures.check_count(len(texts), "the text")
        lines, done = iter(texts), 0
        while chunk := list(islice(lines, lines_at_once)):
            yield from self._translate(chunk, done, beam, n_best, pictures)
            done += len(chunk)

    @torch.inference_mode()
    @true_float32()
    def score(
        self, texts: Sequence[str], translations: Sequence[str], pictures: Pictures | None = None
    ) -> list[float]:
        """The log probability of each translation, or -inf if the model could not write it."""
        self._check(pictures)
        self.check_counts(len(texts), len(translations), pictures)
        sources, targets = self.codec.encode_sources(texts), self.codec.encode_targets(translations)
        most = min(model.longest for model in self.models) - 1
        for line, pair in enumerate(zip(sources, targets, strict=True), start=1):
            if max(map(len, pair)) > most:
                raise WaysayError(
                    f"Line {line} is over {most} tokens, the most that can be scored."
                )
        encoded = self._encoded(sources, np.arange(len(sources)), pictures)
        totals = log_probabilities(self.models, encoded, targets)
        return np.where([*map(self.codec.can_write, translations)], totals, -np.inf).tolist()

    @staticmethod
    def check_counts(texts: int, translations: int, pictures: Pictures | None) -> None:
        if texts != translations:
            raise WaysayError(f"There are {texts} texts and {translations} translations.")
        if pictures:
            pictures.check_count(texts, "the text")

    def _check(self, pictures: Pictures | None) -> None:
        trained = self.inputs
        if pictures is None:
            if any(model.needs_picture for model in self.models):
                raise WaysayError("This model needs pictures. Give --features or --image.")
        elif trained.encoder is None:
            raise WaysayError("This model was trained without pictures, so it cannot use them.")
        elif (pictures.encoder, pictures.size) != (trained.encoder, trained.picture_size):
            raise WaysayError(
                f"These features are {pictures.size} wide, from the encoder '{pictures.encoder}'. "
                f"The model was trained on {trained.picture_size}, from '{trained.encoder}'."
            )

    def _encoded(self, tokens: list[list[int]], lines: Ints, pictures: Pictures | None) -> Encoded:
        seen = pictures.of_lines(lines) if pictures else None
        if seen and not seen[1].all() and any(model.needs_picture for model in self.models):
            raise WaysayError(
                f"Line {lines[~seen[1]][0] + 1} has no picture; this model needs one."
            )
        return Encoded(tokens, seen)

    @torch.inference_mode()
    @true_float32()
    def _translate(
        self, texts: list[str], first: int, beam: int, n_best: int, pictures: Pictures | None
    ) -> list[list[Translation]]:
        parts = [(row, part) for row, text in enumerate(texts) for part in self._parts(text)]
        tokens = self.codec.encode_sources([part for _, part in parts])
        readable = [at for at, each in enumerate(tokens) if each]
        lines = np.array([first + parts[at][0] for at in readable], dtype=int)
        encoded = self._encoded([tokens[at] for at in readable], lines, pictures)
        found = dict(zip(readable, search(self.models, encoded, beam, n_best), strict=True))

        choices: list[list[list[Translation]]] = [[] for _ in texts]
        for at, (row, part) in enumerate(parts):
            # A part in which the model knows no character, such as an emoji, is passed through.
            options = [Translation(self.codec.decode(h.tokens), h.score) for h in found.get(at, [])]
            choices[row].append(options or [Translation(" ".join(part.split()), 0.0)])
        return [_best_joined(line, n_best) for line in choices]

    def _parts(self, text: str) -> Iterator[str]:
        """Sentences, halved until they are no longer than any that the model was trained on."""
        most = min(max(self.inputs.longest_source, 8), *(m.longest - 1 for m in self.models))
        pending = split_prose(text)[::-1]
        while pending:
            part = pending.pop()
            if len(part) < 2 or len(self.codec.encode_sources([part])[0]) <= most:
                yield part
            else:
                middle = _middle(part)
                pending += [part[middle:], part[:middle]]


def _middle(text: str) -> int:
    """Where to halve a text: after a comma near its middle, else at a space, else anywhere."""
    quarter = max(1, len(text) // 4)
    for mark in (", ", " "):
        if (at := text.rfind(mark, quarter, len(text) * 5 // 8)) > 0:
            return at + len(mark)
    return len(text) // 2


def _best_joined(parts: list[list[Translation]], n_best: int) -> list[Translation]:
    """The best ways to take one translation of each part."""
    best = [(0.0, "")]
    for options in parts:
        joined = {
            f"{text} {o.text}".strip(): total + o.score
            for total, text in best
            for o in options[::-1]
        }
        best = sorted(((total, text) for text, total in joined.items()), reverse=True)[:n_best]
    return [Translation(text, total / len(parts)) for total, text in best]
