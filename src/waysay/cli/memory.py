"""How the process gets its memory."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4


def reuse_freed_memory() -> None:
    """Stop glibc handing each large tensor back to the kernel, only to fault it in again.

    Training on a CPU is about a quarter faster. This affects the whole process, so it is the
    command line that asks for it and not the library.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_MAX, 0)
        mallopt(_TRIM_THRESHOLD, 2**30)
