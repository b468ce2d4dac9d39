"""Sharing work among the processes of `torchrun` or `accelerate launch`. PyTorch carries it."""

import atexit
import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Iterable[Item], slice], Iterable[Result]]
"""From some items, and where they lie among all of them, to a result for each."""

_LONGEST_WAIT = timedelta(days=7)
"""A resumed process may have nothing left to do while another has hours."""
_ITEMS_A_ROUND = 2000
"""For each process."""


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


@contextmanager
def processes() -> Iterator[tuple[int, int]]:
    """This process's rank and the number of them. Leaving waits for all the others."""
    if process_count() == 1:
        yield 0, 1
        return
    from torch import distributed

    leave_group_at_exit()
    if not distributed.is_initialized():
        distributed.init_process_group("gloo", timeout=_LONGEST_WAIT)
    yield distributed.get_rank(), distributed.get_world_size()
    distributed.barrier()


@cache
def leave_group_at_exit() -> None:
    """Call before joining. A gloo thread that frees a tensor while Python closes aborts it."""
    # Imported later, its default arguments would hold the group, and so its threads, for ever.
    import torch.distributed.nn  # noqa: F401
    from torch import distributed

    @atexit.register
    def leave() -> None:
        gc.collect()  # The threads end with the group's last holder, and a wrapped model is one.
        if distributed.is_initialized():
            distributed.destroy_process_group()


def shared(
    work: Work[Item, Result], items: Iterable[Item], rank: int, count: int
) -> Iterator[Result]:
    """Every result, in order, for rank 0. The others get none, but must run this to its end."""
    if count == 1:
        yield from work(items, slice(None))
        return
    from torch import distributed

    waiting, done = iter(items), 0
    while chunk := list(islice(waiting, _ITEMS_A_ROUND * count)):
        first, last = (len(chunk) * edge // count for edge in (rank, rank + 1))
        own = list(work(chunk[first:last], slice(done + first, done + last)))
        gathered: list[Any] = [None] * count if rank == 0 else []
        distributed.gather_object(own, gathered or None)
        yield from chain(*gathered)
        done += len(chunk)
