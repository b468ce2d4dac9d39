"""Encoders that give one vector for a photograph."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from waysay.arrays import Floats, Ints
from waysay.tensors import to_device
from waysay.vision.pretrained import fetching, imagenet_input, load_network

_SIDE = 224
_SHARE_KEPT = 224 / 256
"""Of the shorter side. All three networks were evaluated on this central square."""

VGG_REPOSITORY = "timm/vgg16.tv_in1k"
_VGG_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
"""The convolutions between one pooling and the next, as the weights file numbers them."""


class PhotographEncoder:
    for_panoramas = False
    batch_size = 8

    def __init__(
        self, run: Callable[[Tensor], Tensor], device: torch.device, resampling: Image.Resampling
    ) -> None:
        self._run, self._device, self._resampling = run, device, resampling

    def encode(self, pictures: Iterable[Image.Image]) -> list[dict[str, Floats]]:
        pixels = torch.from_numpy(np.stack([self._central_square(each) for each in pictures]))
        vectors = self._run(imagenet_input(pixels.to(self._device)))
        return [{"pooled": vector} for vector in vectors.flatten(1).cpu().numpy()]

    def _central_square(self, picture: Image.Image) -> Ints:
        x, y, half = picture.width / 2, picture.height / 2, _SHARE_KEPT * min(picture.size) / 2
        box = x - half, y - half, x + half, y + half
        return np.asarray(picture.resize((_SIDE, _SIDE), self._resampling, box))


def pooled_output(repository: str, device: torch.device) -> PhotographEncoder:
    """A ResNet's averaged last stage, or a vision Transformer's class token."""
    network = load_network(AutoModel, repository, device)
    return PhotographEncoder(
        lambda pixels: network(pixels).pooler_output, device, Image.Resampling.BICUBIC
    )


def vgg16_fc7(device: torch.device) -> PhotographEncoder:
    """The translation paper's feature: VGG-16's last hidden layer, after its ReLU."""
    with fetching(VGG_REPOSITORY):
        weights = load_file(hf_hub_download(VGG_REPOSITORY, "model.safetensors"))
    weights = to_device(weights, device)

    def layer(name: str) -> tuple[Tensor, Tensor]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def run(maps: Tensor) -> Tensor:
        for stage in _VGG_STAGES:
            for number in stage:
                maps = functional.conv2d(maps, *layer(f"features.{number}"), padding=1).relu_()
            maps = functional.max_pool2d(maps, 2)
        vectors = maps.flatten(1)
        for weight, bias in (layer("pre_logits.fc1"), layer("pre_logits.fc2")):
            vectors = functional.linear(vectors, weight.flatten(1), bias).relu_()
        return vectors

    return PhotographEncoder(run, device, Image.Resampling.BILINEAR)
