"""Setting the process up for a performance, and putting it back afterwards."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sideman.realtime.scheduling import real_time

_SWITCH = 0.0002  # seconds; the longest that another thread may keep the interpreter
_COLLECTION_THRESHOLDS = (700, 10, 10)  # Python's own; each collection is too short to delay a note
_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_PAUSE = "SIGTSTP"  # Ctrl-Z


@contextmanager
def on_stage(stop: threading.Event, pause: threading.Event) -> Iterator[None]:
    """Signals only set these events, so none can come between a note and its record."""
    events = dict.fromkeys(_ENDINGS, stop) | {_PAUSE: pause}
    with ExitStack() as undo:
        if sys.platform == "win32":
            from sideman.realtime.windows_console import holding_the_console_open

            undo.enter_context(holding_the_console_open(stop))
        if threading.current_thread() is threading.main_thread():
            for name, event in events.items():
                if number := getattr(signal, name, None):
                    before = signal.signal(number, lambda *_, event=event: event.set())
                    undo.callback(signal.signal, number, before)
        undo.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH)
        undo.callback(gc.unfreeze)
        gc.freeze()  # so that no collection has to walk all that was imported
        undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(*_COLLECTION_THRESHOLDS)
        if os.environ.get("OPENBLAS_NUM_THREADS") != "1":  # the command line has set it
            from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

            # A matrix product would wait for its other threads, for 40 ms on a busy machine.
            undo.enter_context(threadpool_limits(1, user_api="blas"))
        undo.enter_context(real_time())
        yield
