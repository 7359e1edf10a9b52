"""Asking each operating system for the scheduling that it gives to music software.

`real_time()` is a context manager for the calling thread. It gives a few words on what was
granted, and a refusal is not an error.
"""

import os
import sys

if sys.platform == "win32":
    from sideman.realtime.scheduling.windows import real_time
elif sys.platform == "darwin":
    from sideman.realtime.scheduling.macos import real_time
else:
    from sideman.realtime.scheduling.linux import real_time

__all__ = ["leave_real_time", "real_time"]


def leave_real_time() -> None:
    """For a thread that does slow work. On Linux it inherits a policy that `chrt` gave the process."""
    this_thread = 0
    if sys.platform == "linux" and os.sched_getparam(this_thread).sched_priority:
        os.sched_setscheduler(this_thread, os.SCHED_OTHER, os.sched_param(0))
