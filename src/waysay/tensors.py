"""Nested tensors, and the device that they live on."""

import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from waysay.errors import WaysayError

Tree = TypeVar("Tree")
_MOST_WORKERS = 8
"""Each may need a few hundred megabytes."""


def map_tensors(function: Callable[[Tensor], Tensor], tree: Tree) -> Tree:
    """Apply `function` to every tensor or array inside tuples, lists and dicts."""
    mapped: Any = tree
    if isinstance(tree, Tensor | np.ndarray):
        mapped = function(torch.as_tensor(tree))
    elif isinstance(tree, dict):
        mapped = {key: map_tensors(function, item) for key, item in tree.items()}
    elif isinstance(tree, tuple | list):
        items = [map_tensors(function, item) for item in tree]
        mapped = getattr(tree, "_make", type(tree))(items)
    return mapped


def select_rows(tree: Tree, rows: Tensor) -> Tree:
    """Keep, repeat or reorder the examples of a model's memory or state."""
    return map_tensors(lambda tensor: tensor.index_select(0, rows), tree)


def to_device(tree: Any, device: torch.device) -> Any:
    return map_tensors(lambda tensor: tensor.to(device), tree)


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters()).device


def choose_device(name: str) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise WaysayError(f"The device is '{name}'. Give auto, cpu, cuda or cuda:N.")
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise WaysayError("The device is 'cuda', but PyTorch finds no GPU here.")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        name += f":{os.environ.get('LOCAL_RANK', 0)}"  # A launcher gives each process its own GPU.
    return torch.device(name)


def cpu_workers() -> int:
    """How many threads should each take whole batches, which beats sharing small operations."""
    cores = torch.get_num_threads()
    return cores // math.ceil(cores / _MOST_WORKERS)


@contextmanager
def cores_divided(workers: int) -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // workers))
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def true_float32() -> Iterator[None]:
    """cuDNN otherwise rounds the inputs of convolutions and LSTMs to ten bits."""
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@contextmanager
def predicting(model: nn.Module) -> Iterator[None]:
    """No dropout and no gradients inside; the model is left as it was found."""
    was_training = model.training
    model.eval()
    try:
        with torch.no_grad(), true_float32():
            yield
    finally:
        model.train(was_training)
