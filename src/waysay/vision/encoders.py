"""The encoders by name. A store records the name, so a changed encoder needs a new one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import torch
from PIL import Image

from waysay.arrays import Floats
from waysay.town import encoder as town
from waysay.vision.photographs import pooled_output, vgg16_fc7
from waysay.vision.resnet18 import PanoramaResNet


class Encoder(Protocol):
    for_panoramas: bool
    batch_size: int

    def prepare(self, picture: Image.Image) -> Any:
        """The work on one RGB picture that needs no device. It runs ahead, in other threads."""

    def encode(self, batch: Sequence[Any]) -> list[dict[str, Floats]]:
        """Each prepared picture's features, by array name."""


class PanoramaColours:
    """The generated town's encoder. It has no network, so preparing is all the work."""

    for_panoramas = True
    batch_size = 1

    def prepare(self, picture: Image.Image) -> dict[str, Floats]:
        return town.encode_colours(picture)

    def encode(self, batch: Sequence[dict[str, Floats]]) -> list[dict[str, Floats]]:
        return list(batch)


ENCODERS: dict[str, Callable[[torch.device], Encoder]] = {
    "resnet18": PanoramaResNet,
    town.NAME: lambda device: PanoramaColours(),
    "resnet50": partial(pooled_output, "microsoft/resnet-50"),
    "vgg16-fc7": vgg16_fc7,
    "dinov2-small": partial(pooled_output, "facebook/dinov2-small"),
}
PANORAMA_DEFAULT, PHOTOGRAPH_DEFAULT = "resnet18", "resnet50"
