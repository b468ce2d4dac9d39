"""What the pretrained image networks share: getting their weights, and ImageNet's scaling."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from waysay.errors import WaysayError, cause_of
from waysay.quiet import quiet_transformers

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@contextmanager
def fetching(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The HTTP client, Xet and safetensors share no narrower one.
        raise WaysayError(
            f"Could not get the weights of '{repository}'. On a machine with a network, run "
            f"`hf download {repository} --force-download`. Copy its Hugging Face cache here, and "
            f"set HF_HUB_OFFLINE=1. The cause: {cause_of(error)}"
        ) from None


def load_network(kind: Any, repository: str, device: torch.device) -> Any:
    """A transformers model, frozen."""
    with quiet_transformers(), fetching(repository):
        network = kind.from_pretrained(repository, use_safetensors=True, dtype=torch.float32)
    return network.requires_grad_(False).eval().to(device)


def imagenet_input(pixels: Tensor) -> Tensor:
    """(n, height, width, 3) from 0 to 255 -> (n, 3, height, width), channels last in memory."""
    # Repeated along a row, since broadcasting over three channels alone is not vectorised.
    mean, deviation = (
        255 * torch.tensor(values, device=pixels.device).repeat(pixels.shape[2], 1)
        for values in (_MEAN, _DEVIATION)
    )
    scaled = pixels.to(torch.float32, memory_format=torch.contiguous_format, copy=True)
    return scaled.sub_(mean).div_(deviation).permute(0, 3, 1, 2)
