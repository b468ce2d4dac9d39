"""The encoders by name. A store records the name, so a changed encoder needs a new one."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

import torch
from PIL import Image

from waysay.arrays import Floats
from waysay.town import encoder as town
from waysay.vision.photographs import pooled_output, vgg16_fc7
from waysay.vision.resnet18 import PanoramaResNet


class Encoder(Protocol):
    for_panoramas: bool
    batch_size: int

    def encode(self, pictures: Iterable[Image.Image]) -> list[dict[str, Floats]]:
        """Each RGB picture's features, by array name. Several threads call this at once."""


class PanoramaColours:
    """The generated town's encoder."""

    for_panoramas = True
    batch_size = 1

    def encode(self, pictures: Iterable[Image.Image]) -> list[dict[str, Floats]]:
        return [town.encode_colours(picture) for picture in pictures]


ENCODERS: dict[str, Callable[[torch.device], Encoder]] = {
    "resnet18": PanoramaResNet,
    town.NAME: lambda device: PanoramaColours(),
    "resnet50": partial(pooled_output, "microsoft/resnet-50"),
    "vgg16-fc7": vgg16_fc7,
    "dinov2-small": partial(pooled_output, "facebook/dinov2-small"),
}
PANORAMA_DEFAULT, PHOTOGRAPH_DEFAULT = "resnet18", "resnet50"
