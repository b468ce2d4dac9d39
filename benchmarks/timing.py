"""What the benchmarks share."""

import subprocess
import sys
import time

import psutil
import torch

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


def command_gigabytes(*arguments):
    """The peak resident memory of a command, apart from pages mapped from files. Linux only."""
    process, peak = psutil.Popen([*WAYSAY, *map(str, arguments)], stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        memory = process.memory_info()
        peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"waysay {arguments[0]} failed")
    return peak / 1e9


def matmul_gigaflops():
    square = torch.randn(2048, 2048)
    return 2 * 2048**3 / seconds(lambda: square @ square) / 1e9
