"""A view as a vector, with one encoder for each kind of sight."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from waysay import sights
from waysay.features import CROP
from waysay.models.layers import Dropout


class Convolutions(NamedTuple):
    """What differs between the agents' "three-layer CNNs": two convolutions and a linear layer."""

    first_channels: int
    second_stride: int


RCONCAT_CONVOLUTIONS = Convolutions(first_channels=32, second_stride=4)


def view_encoder(sight: sights.SightKind, size: int, convolutions: Convolutions) -> nn.Module:
    if sight == "panoramas":
        return PanoramaEncoder(size, convolutions)
    return MapEncoder(size, with_places=sight == "map")


class PanoramaEncoder(nn.Module):
    def __init__(self, size: int, convolutions: Convolutions) -> None:
        super().__init__()
        channels, stride = convolutions
        self.first = nn.Conv2d(1, channels, kernel_size=8, stride=4)
        self.second = nn.Conv2d(channels, 64, kernel_size=4, stride=stride)
        side = ((CROP - 8) // 4 + 1 - 4) // stride + 1
        self.linear = nn.Linear(64 * side * side, size)
        # Four times as fast on a CPU, which otherwise reorders every activation twice.
        for layer in (self.first, self.second):
            layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)

    def forward(self, views: dict[str, Tensor]) -> Tensor:
        crops = views["panorama"][:, None]
        # A few at a time keeps the first layer's large output in the CPU's cache.
        chunks = crops.split(64 if crops.is_cpu else len(crops))
        maps = (self.second(self.first(chunk.float()).relu_()).relu_() for chunk in chunks)
        return self.linear(torch.cat([each.permute(0, 2, 3, 1).flatten(1) for each in maps]))


class MapEncoder(nn.Module):
    """The junction, with the strongest of each feature over nearby signals and over places."""

    def __init__(self, size: int, with_places: bool, hidden: int = 128, pooled: int = 32) -> None:
        super().__init__()
        self.with_places = with_places
        self.junction = nn.Linear(sights.JUNCTION_SIZE, hidden)
        # Nine views in ten are a plain street. It starts out as zero and a junction as loud, which
        # lets an agent learn to count junctions several times sooner.
        nn.init.normal_(self.junction.weight, std=0.7)
        self.junction.bias.data = -self.junction.weight.data[:, sights.PLAIN_STREET].sum(dim=1)
        if with_places:
            self.signals = nn.Linear(sights.OFFSET_SIZE, pooled, bias=False)
            self.place_offsets = nn.Linear(sights.OFFSET_SIZE, pooled, bias=False)
            self.place_words = nn.EmbeddingBag(
                sights.WORD_BUCKETS, pooled, mode="sum", padding_idx=0
            )
            # A word that training never met must add nothing.
            nn.init.zeros_(self.place_words.weight)
            self.surroundings = nn.Linear(2 * pooled, hidden, bias=False)
            self.surroundings.weight.data *= 0.1
            # Places give away which street this is, and so invite learning routes by heart.
            self.dropout = Dropout(0.5)
        self.output = nn.Linear(hidden, size)
        nn.init.kaiming_normal_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, views: dict[str, Tensor]) -> Tensor:
        hidden = self.junction(views["junction"])
        if self.with_places:
            words = views["place_words"]  # (views, places, words)
            named = self.place_words(words.flatten(0, 1)).unflatten(0, words.shape[:2])
            places = (named + self.place_offsets(views["place_offsets"])).amax(dim=1).relu()
            signals = self.signals(views["signals"]).amax(dim=1).relu()
            hidden = hidden + self.surroundings(torch.cat([signals, self.dropout(places)], dim=1))
        return self.output(hidden.relu())
