"""Encoding many pictures at once, in constant memory.

Each thread takes a batch all the way from its files to its features. On a CPU that keeps every
core busy, where sharing each small operation among the cores would not. On a GPU it hides the
decoding, which is the slower part there.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from math import ceil

import torch

from waysay.arrays import Floats
from waysay.tensors import true_float32
from waysay.vision.encoders import Encoder
from waysay.vision.pictures import Picture

_MOST_WORKERS = 8
"""Each needs a few hundred megabytes."""


def worker_count(device: torch.device) -> int:
    if device.type != "cpu":
        return _MOST_WORKERS
    cores = torch.get_num_threads()
    return cores // ceil(cores / _MOST_WORKERS)


def encode_pictures(
    encoder: Encoder, pictures: Iterable[Picture], workers: int = 1
) -> Iterator[dict[str, Floats]]:
    """Each picture's features, in order."""
    read = Picture.read_panorama if encoder.for_panoramas else Picture.read
    remaining = iter(pictures)
    # `Executor.map` would run all the way ahead, and hold every result.
    pending: deque[Future[list[dict[str, Floats]]]] = deque()
    with _torch_set_for(workers), ThreadPoolExecutor(workers) as pool:
        while batch := list(islice(remaining, encoder.batch_size)):
            pending.append(pool.submit(encoder.encode, map(read, batch)))
            if len(pending) > workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


@contextmanager
def _torch_set_for(workers: int) -> Iterator[None]:
    """Divide the cores among the workers, and stop cuDNN rounding float32 to ten bits."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // workers))
    try:
        with true_float32():
            yield
    finally:
        torch.set_num_threads(threads)
