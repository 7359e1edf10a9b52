"""Having the C library keep the memory that each training step frees."""

import ctypes
import platform

from sideman.files import MEGABYTE

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_MOST_KEPT = 500 * MEGABYTE
_LARGEST_REUSED = 32 * MEGABYTE  # as large as glibc allows


def keep_freed_memory() -> None:
    """Otherwise glibc gives it back, and the next step spends a tenth of its time on page faults."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)
