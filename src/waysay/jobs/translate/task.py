"""Training a translator: teacher forcing, with BLEU and perplexity on dev."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from torch import Tensor, nn

from waysay.arrays import Ints
from waysay.checkpoint import Card, Checkpoint
from waysay.config import Recipe, Settings
from waysay.data.parallel import read_parallel
from waysay.data.pictures import Pictures, open_pictures
from waysay.errors import WaysayError, examples
from waysay.jobs.generating import METRICS, Attempt, dev_scores
from waysay.jobs.translate.decoding import Encoded, TranslationInputs, log_probabilities, search
from waysay.models import TRANSLATORS
from waysay.models.translators.inputs import Sizes
from waysay.tensors import device_of, to_device
from waysay.text.words import UNKNOWN
from waysay.training.task import fingerprint_of, sorted_batches

_MOST_UNWRITABLE = 0.01

log = logging.getLogger(__name__)


class TranslateData(Settings):
    """The `[data]` table of a translator's recipe."""

    source: str = Field(default="en", pattern=r"^[\w-]+$")
    target: str = Field(default="de", pattern=r"^[\w-]+$")
    only_with_pictures: bool = False
    """Leave out the lines that have no picture, even for a model that looks at none."""


@dataclass(frozen=True)
class _Split:
    """The usable lines of one split."""

    file: Path
    lines: Ints
    sources: list[str]
    targets: list[str]
    pictures: Pictures | None


class TranslateTask:
    metrics: Collection[str] = METRICS
    lower_is_better: Collection[str] = ("perplexity",)

    def __init__(
        self,
        recipe: Recipe,
        data: Path,
        landmarks: Path | None,
        features: Path | None,
        inherited: Checkpoint | None,
    ) -> None:
        if landmarks:
            raise WaysayError("A translator has no use for --landmarks.")
        architecture: Any = TRANSLATORS[recipe.architecture]
        settings, wanted = architecture.Settings(**recipe.model), TranslateData(**recipe.data)
        # The paper's systems say outright whether they look; the others do if given pictures.
        looks = getattr(settings, "picture", None)
        only_with_pictures = wanted.only_with_pictures or bool(looks)
        if only_with_pictures and not features:
            raise WaysayError("This recipe needs pictures. Give them with --features.")
        train, dev = (
            _read(data, s, wanted, features, only_with_pictures) for s in ("train", "dev")
        )
        pictures = train.pictures if looks is not False else None
        if pictures and dev.pictures and pictures.size != dev.pictures.size:
            raise WaysayError(f"{pictures.origin} and {dev.pictures.origin} differ in width.")

        languages = (wanted.source, wanted.target)
        self._codec = (
            architecture.codec(inherited.tokenizer, languages)
            if inherited
            else architecture.learn_codec(settings, (train.sources, train.targets), languages)
        )
        if inherited:
            _check_writable(inherited, self._codec, train, wanted.target)
        self._sources = self._codec.encode_sources(train.sources)
        self._targets = self._codec.encode_targets(train.targets)
        inputs = TranslationInputs(
            source=wanted.source,
            target=wanted.target,
            target_size=1 + max(UNKNOWN, *(max(tokens, default=0) for tokens in self._targets)),
            longest_source=max(map(len, self._sources)),
            encoder=pictures.encoder if pictures else None,
            picture_size=pictures.size if pictures else None,
        )
        if inherited:
            inputs = _extended(inherited, inputs)
        sizes = Sizes(self._codec.source_size, inputs.target_size, inputs.picture_size)
        self.model = architecture(settings, sizes)
        if inherited:
            inherited.restore(self.model)

        self.tokenizer, self._settings = self._codec.tokenizer, recipe.train
        self._train, self._dev, self._language = train, dev, wanted.target
        self.card = Card(
            job="translate",
            architecture=recipe.architecture,
            model=settings.model_dump(),
            inputs=inputs.model_dump(),
        )
        self.targets: Ints = np.array([len(self._cut(tokens)) + 1 for tokens in self._targets])
        self.dev_size = len(dev.lines)
        self.fingerprint = fingerprint_of([train.sources, train.targets, dev.sources, dev.targets])

    def prepare(self) -> None:
        inputs, train, pictures = self.card.inputs, self._train, "none"
        if inputs["encoder"] and train.pictures:
            pictured = (train.pictures.rows_of(train.lines) >= 0).sum()
            pictures = f"{inputs['encoder']}, for {pictured} pairs"
        log.info(
            "Training %s, %s to %s, on %d pairs, with %d for dev. Pictures: %s.",
            *(self.card.architecture, inputs["source"], inputs["target"]),
            *(len(train.lines), self.dev_size, pictures),
        )
        longer = np.maximum([*map(len, self._sources)], [*map(len, self._targets)])
        if cut := [str(line + 1) for line in train.lines[longer >= self.model.longest]]:
            log.warning(
                "%s: %d pairs are cut to this model's %d tokens, at lines %s.",
                *(train.file, len(cut), self.model.longest - 1, examples(cut)),
            )

    def _cut(self, tokens: list[int]) -> list[int]:
        return tokens[: self.model.longest - 1]

    def _encoded(self, split: _Split, rows: Ints, sources: Sequence[list[int]]) -> Encoded:
        looks = split.pictures and self.model.sizes.picture
        pictures = split.pictures.of_lines(split.lines[rows]) if split.pictures and looks else None
        return Encoded([self._cut(tokens) for tokens in sources], pictures)

    def batches(self, chance: np.random.Generator) -> list[Ints]:
        longer = np.maximum(self.targets, [len(self._cut(tokens)) + 1 for tokens in self._sources])
        return sorted_batches(chance, longer, self._settings)

    def loss(self, model: nn.Module, rows: Ints) -> Tensor:
        settings = self.model.settings
        if consistency := getattr(settings, "consistency", 0.0):
            rows = np.tile(rows, 2)
        sources = self._encoded(self._train, rows, [self._sources[row] for row in rows])
        pairs = sources.paired(
            [self._cut(self._targets[row]) for row in rows], np.arange(len(rows))
        )
        batch, labels = to_device(pairs, device_of(model))
        readout = model(batch)
        return readout.loss(labels, settings.label_smoothing, consistency) + readout.side_loss

    def predict(self, rows: Ints) -> list[Attempt]:
        """Each greedy translation, with the reference's log probability and length."""
        dev, codec = self._dev, self._codec
        sources = self._encoded(dev, rows, codec.encode_sources([dev.sources[r] for r in rows]))
        targets = [
            # A piece that training never had as a target would make the perplexity infinite.
            [token for token in self._cut(tokens) if token < self.model.sizes.target]
            for tokens in codec.encode_targets([dev.targets[row] for row in rows])
        ]
        texts = [codec.decode(found[0].tokens) for found in search([self.model], sources, beam=1)]
        totals = log_probabilities([self.model], sources, targets).tolist()
        return [*map(Attempt, texts, totals, (len(tokens) + 1 for tokens in targets))]

    def score(self, predictions: Sequence[Attempt]) -> dict[str, float]:
        return dev_scores(predictions, self._dev.targets, self._language)


def _read(
    data: Path, name: str, wanted: TranslateData, features: Path | None, only_with_pictures: bool
) -> _Split:
    text = read_parallel(data, name, wanted.source, wanted.target)
    pairs = zip(text.sources, text.targets, strict=True)
    usable = np.array([bool(source.strip() and target.strip()) for source, target in pairs], bool)
    if blank := [str(line + 1) for line in np.flatnonzero(~usable)]:
        log.warning(
            "%s: %d pairs have an empty side and are left out, at lines %s.",
            *(text.source_file, len(blank), examples(blank)),
        )
    pictures = open_pictures(features, text.source_file) if features else None
    if pictures:
        pictures.check_count(len(text.sources), str(text.source_file))
        usable &= (pictures.rows_of(np.arange(len(usable))) >= 0) | (not only_with_pictures)
    lines = np.flatnonzero(usable)
    if not len(lines):
        raise WaysayError(f"{text.source_file} and {text.target_file} hold no usable pair.")
    sources, targets = ([side[line] for line in lines] for side in (text.sources, text.targets))
    return _Split(text.source_file, lines, sources, targets, pictures)


def _check_writable(inherited: Checkpoint, codec: Any, train: _Split, language: str) -> None:
    """A model keeps its vocabulary, so another language would be learnt misspelt."""
    if (before := inherited.card.inputs["target"]) == language:
        return
    lost = [
        str(n + 1)
        for n, t in zip(train.lines, train.targets, strict=True)
        if not codec.can_write(t)
    ]
    if len(lost) > _MOST_UNWRITABLE * len(train.lines):
        raise WaysayError(
            f"{inherited.folder} writes {before}, and its vocabulary cannot spell {len(lost)} of "
            f"the {len(train.lines)} {language} lines: {examples(lost)}. Train without --init."
        )


def _extended(inherited: Checkpoint, inputs: TranslationInputs) -> TranslationInputs:
    """A model keeps what it could read and write before."""
    before = TranslationInputs(**inherited.card.inputs)
    if (before.encoder, before.picture_size) != (inputs.encoder, inputs.picture_size):
        raise WaysayError(
            f"{inherited.folder} was trained with pictures: {before.encoder or 'none'}. "
            f"This run has: {inputs.encoder or 'none'}. Give the same, or train without --init."
        )
    larger = ("target_size", "longest_source")
    return inputs.model_copy(
        update={k: max(getattr(before, k), getattr(inputs, k)) for k in larger}
    )
