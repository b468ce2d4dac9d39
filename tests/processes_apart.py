"""Commands in processes of their own, forked from one that has already imported PyTorch."""

import multiprocessing
import os
import sys
from pathlib import Path

import psutil

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["waysay.demo", "waysay.vision.extraction", "torch._dynamo"])


def start(arguments, messages, *preparations):
    """Gives the process. What it prints, a traceback included, goes to the file `messages`."""
    process = _CONTEXT.Process(target=_run, args=([*map(str, arguments)], messages, preparations))
    process.start()
    return process


def finish(arguments, messages, *preparations):
    """Gives the exit status and what was printed."""
    (process := start(arguments, messages, *preparations)).join()
    return process.exitcode, Path(messages).read_text()


def cap_memory_and_time():
    import resource

    held = psutil.Process().memory_info().data
    resource.setrlimit(resource.RLIMIT_DATA, (held + 2**29, held + 2**29))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def cap_file_size(size):
    """A write past `size` then fails part of the way through, as on a full disk."""
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def _run(arguments, messages, preparations):
    import torch

    from waysay.cli import main

    torch.set_num_threads(1)
    with Path(messages).open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    for prepare in preparations:
        prepare()
    sys.argv = ["waysay", *arguments]
    main()
