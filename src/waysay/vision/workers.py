"""Encoding many pictures at once, in constant memory.

Each thread takes a batch all the way from its files to its features. On a CPU that keeps every
core busy, where sharing each small operation among the cores would not. On a GPU it hides the
decoding, which is the slower part there.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import torch

from waysay.arrays import Floats
from waysay.tensors import cores_divided, cpu_workers, true_float32
from waysay.vision.encoders import Encoder
from waysay.vision.pictures import Picture

_GPU_WORKERS = 8


def worker_count(device: torch.device) -> int:
    return cpu_workers() if device.type == "cpu" else _GPU_WORKERS


def encode_pictures(
    encoder: Encoder, pictures: Iterable[Picture], workers: int = 1
) -> Iterator[dict[str, Floats]]:
    """Each picture's features, in order."""
    read = Picture.read_panorama if encoder.for_panoramas else Picture.read
    remaining = iter(pictures)
    # `Executor.map` would run all the way ahead, and hold every result.
    pending: deque[Future[list[dict[str, Floats]]]] = deque()
    with cores_divided(workers), true_float32(), ThreadPoolExecutor(workers) as pool:
        while batch := list(islice(remaining, encoder.batch_size)):
            pending.append(pool.submit(encoder.encode, map(read, batch)))
            if len(pending) > workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
