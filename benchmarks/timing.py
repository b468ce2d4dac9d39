"""What the benchmarks share."""

import subprocess
import sys
import time
from subprocess import DEVNULL

import psutil
import torch
from torch.utils.flop_counter import FlopCounterMode

WAYSAY = [sys.executable, "-m", "waysay"]


def seconds(work, repeats=3):
    """The quickest of a few runs."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command_seconds(*arguments, repeats=5):
    command = [*WAYSAY, *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def command_cost(*arguments):
    """A command's seconds, and its peak resident gigabytes apart from mapped files. Linux only."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen([*WAYSAY, *map(str, arguments)], stdout=DEVNULL, stderr=DEVNULL)
    while process.poll() is None:
        memory = process.memory_info()
        peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"waysay {arguments[0]} failed")
    return time.perf_counter() - began, peak / 1e9


def gigaflops_in(work):
    """The arithmetic of the matrix products that `work` makes on this thread."""
    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops() / 1e9


def matmul_gigaflops():
    square = torch.randn(2048, 2048)
    return 2 * 2048**3 / seconds(lambda: square @ square) / 1e9
