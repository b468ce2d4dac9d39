"""A trained Speaker, Text-Attn or MTST."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from waysay.arrays import Ints, groups_within, signed_angle
from waysay.checkpoint import Checkpoint
from waysay.config import parse
from waysay.errors import WaysayError
from waysay.jobs.generating import padded
from waysay.jobs.write.author import Author, Commission, headings_along
from waysay.models.layers import within
from waysay.models.speaker import Journeys, Speaker, SpeakerSettings
from waysay.phrasing.map_style import is_map_style
from waysay.records import Route
from waysay.search import beam_search
from waysay.sights import PanoramaSight, Sight, SightRecord, look_around, recorded_sight
from waysay.streets.city import City
from waysay.streets.directions import map_directions
from waysay.tensors import device_of, predicting, to_device
from waysay.text.masking import MASK, mask_objects, mask_street_names
from waysay.text.sentences import split_sentences
from waysay.text.words import END, PAD, joined

MASK_WORD = "maskmark"
"""The mask as one plain word, which the tokeniser then needs to know nothing about."""
PANORAMAS_AT_ONCE = 4000
Template = list[list[int]]


class TrainedSpeaker(Author):
    def __init__(self, model: Speaker, tokenizer: Tokenizer, sight: SightRecord) -> None:
        self.model, self._tokenizer, self.sight = model, tokenizer, sight

    @classmethod
    def load(cls, checkpoint: Checkpoint, device: torch.device) -> "TrainedSpeaker":
        card, where = checkpoint.card, str(checkpoint.folder)
        sight, settings = (
            parse(SightRecord, card.inputs, where),
            parse(SpeakerSettings, card.model, where),
        )
        model = Speaker(settings, checkpoint.tokenizer.get_vocab_size(), sight.kind).eval()
        checkpoint.restore(model)
        return cls(model.to(device), checkpoint.tokenizer, sight)

    def texts(self, routes: list[Route], paths: list[Ints], commission: Commission) -> list[str]:
        if commission.temperature:
            raise WaysayError("This model decodes greedily. Only a `writer` takes a temperature.")
        city, settings = commission.city, self.model.settings
        given = [
            template_text(settings, city, path, route.text if commission.restyle else None)
            for route, path in zip(routes, paths, strict=True)
        ]
        sight = recorded_sight(self.sight, city, commission.features)
        return self.speak(sight, routes, paths, templates(self._tokenizer, given))

    def speak(
        self, sight: Sight, routes: Sequence[Route], paths: Sequence[Ints], given: list[Template]
    ) -> list[str]:
        if isinstance(sight, PanoramaSight):
            sight.require(np.concatenate(paths))
        texts, device = {}, device_of(self.model)
        with predicting(self.model):
            for rows in groups_within([len(path) for path in paths], PANORAMAS_AT_ONCE):
                some: list[Any] = [[each[row] for row in rows] for each in (routes, paths, given)]
                batch = journeys(sight, *some)
                limits = torch.full((len(rows),), self.model.settings.longest + 1, device=device)
                found = beam_search([self.model], to_device(batch, device), limits, beam=1)
                for row, (best,) in zip(rows, found, strict=True):
                    texts[row] = joined(self._tokenizer.decode(best.tokens).split())
        return [texts[row] for row in range(len(paths))]


def template_text(settings: SpeakerSettings, city: City, path: Ints, text: str | None) -> str:
    """What the encoder attends to. With no text given, the route's map-style directions serve."""
    if not settings.text_attention:
        return ""
    text = map_directions(city, path) if text is None else text
    if settings.masking:
        text = mask_street_names(text) if is_map_style(text) else mask_objects(text)
    return text.replace(MASK, f" {MASK_WORD} ")


def templates(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Template]:
    """Each text as the word numbers of its sentences. There is always one, with a word."""
    encoded = (tokenizer.encode_batch_fast(split_sentences(text)) for text in texts)
    return [[each.ids for each in sentences if each.ids] or [[END]] for sentences in encoded]


def journeys(
    sight: Sight, routes: Sequence[Route], paths: Sequence[Ints], given: Sequence[Template]
) -> Journeys:
    arriving, onward = [], []
    for route, path in zip(routes, paths, strict=True):
        headings = headings_along(sight.graph, path)
        arriving.append(np.append(route.heading, headings))
        onward.append(signed_angle(np.append(headings, headings[-1]) - arriving[-1]))
    views = look_around(sight, np.concatenate(paths), np.concatenate(arriving))
    lengths, most = torch.tensor([len(path) for path in paths]), max(map(len, given))
    sentences = [sentence for each in given for sentence in (*each, *[[PAD]] * (most - len(each)))]
    return Journeys(
        {name: torch.from_numpy(array) for name, array in views.items()},
        within(lengths, int(lengths.max())),
        torch.from_numpy(np.concatenate(onward)).float(),
        padded(sentences).unflatten(0, (len(given), most)),
    )
