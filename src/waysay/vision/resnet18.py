"""The paper's panorama encoder: ImageNet ResNet-18 on eight 800 x 460 perspective views.

One pass gives both kinds of feature. The fourth-to-last layer, which is the second stage, gives a
128 x 100 x 58 map for each view; the eight are joined and their channels averaged. The last stage,
pooled, gives 512 numbers for each view.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_weights
from transformers import ResNetModel

from waysay.arrays import Floats
from waysay.projection import perspective_views
from waysay.vision.pretrained import imagenet_input, load_network
from waysay.vision.winograd import Convolution, Workspace

REPOSITORY = "microsoft/resnet-18"


class PanoramaResNet:
    for_panoramas = True
    batch_size = 1
    """Its eight views already fill a device."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        network = load_network(ResNetModel, REPOSITORY, device)
        # On a GPU, cuDNN chooses its own fast algorithms.
        on_cpu = device.type == "cpu"
        self._run = WinogradResNet(network) if on_cpu else partial(run_as_it_is, network)

    def encode(self, pictures: Iterable[Image.Image]) -> list[dict[str, Floats]]:
        features = []
        for picture in pictures:
            views = torch.from_numpy(perspective_views(np.asarray(picture)))
            maps, pooled = self._run(views.to(self._device))
            joined = torch.hstack(list(maps.mean(dim=1)))
            features.append({"maps": joined.cpu().numpy(), "pooled": pooled.cpu().numpy()})
        return features


def run_as_it_is(network: ResNetModel, views: Tensor) -> tuple[Tensor, Tensor]:
    """From pixels, (n, height, width, 3), to the second stage's maps and the pooled last stage."""
    output = network(imagenet_input(views), output_hidden_states=True)
    return output.hidden_states[2], output.pooler_output.flatten(1)


class WinogradResNet:
    """The same function as `run_as_it_is`, arranged for a CPU."""

    def __init__(self, network: ResNetModel) -> None:
        self._stem = _direct(network.embedder.embedder)
        self._stages = [_Stage(stage.layers) for stage in network.encoder.stages]

    def __call__(self, views: Tensor) -> tuple[Tensor, Tensor]:
        # Early maps are large, and stay in the cache only one view at a time. Late kernels are
        # large, and are read once for all the views.
        maps = torch.cat([self._early_stages(view) for view in views.split(1)])
        return maps, self._stages[3](self._stages[2](maps)).mean(dim=(2, 3))

    def _early_stages(self, view: Tensor) -> Tensor:
        stem = self._stem(imagenet_input(view))
        # ReLU commutes with the maximum, and after it there is a quarter as much to do.
        pooled = functional.max_pool2d(stem, 3, stride=2, padding=1).relu_()
        return self._stages[1](self._stages[0](pooled))


class _Stage:
    """Two residual blocks. In every stage but the first, the first convolution has stride 2."""

    def __init__(self, blocks: Any) -> None:
        first, *others = (layer for block in blocks for layer in block.layer)
        self._halves = first.convolution.stride == (2, 2)
        if self._halves:
            self._halving, self._shortcut = _direct(first), _direct(blocks[0].shortcut)
        else:
            self._first = Convolution(*_fold(first))
        self._second, self._third, self._fourth = (Convolution(*_fold(each)) for each in others)
        self._workspace = Workspace()

    def __call__(self, maps: Tensor) -> Tensor:
        shortcut = self._shortcut(maps) if self._halves else maps
        residual, hidden, scratch = self._workspace.for_maps(shortcut.shape)
        residual.cut(shortcut)
        if self._halves:
            hidden.cut(self._halving(maps))
        else:
            self._first(residual, hidden, scratch)
        self._second(hidden.relu_(), residual, scratch, add=True)
        self._third(residual.relu_(), hidden, scratch)
        return self._fourth(hidden.relu_(), residual, scratch, add=True).relu_().join()


def _fold(layer: Any) -> tuple[Tensor, Tensor]:
    """The weight and bias of one convolution that does the layer's batch norm as well."""
    norm = layer.normalization
    statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
    return fuse_conv_bn_weights(layer.convolution.weight, None, *statistics)


def _direct(layer: Any) -> Callable[[Tensor], Tensor]:
    weight, bias = _fold(layer)
    return partial(
        functional.conv2d,
        weight=weight.contiguous(memory_format=torch.channels_last),
        bias=bias,
        stride=layer.convolution.stride,
        padding=layer.convolution.padding,
    )
