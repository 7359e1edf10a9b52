"""Slow work, done on a thread of its own, whose outcome is picked up on the timing thread."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from sideman.errors import SidemanError
from sideman.realtime.companions.companion import Companion
from sideman.realtime.engine.commands import Command, Notify
from sideman.realtime.scheduling import leave_real_time

Result = TypeVar("Result")
Sequel = Callable[[Result], Iterable[Command]]


class Worker(Companion):
    """Jobs run one at a time, in order. One that is refused gives a notice in place of its sequel."""

    next_step = math.inf

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, initializer=leave_real_time)
        self._jobs: deque[tuple[Future[Any], Sequel[Any] | None]] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, job: Callable[[], Result], sequel: Sequel[Result] | None = None) -> None:
        self._jobs.append((self._thread.submit(job), sequel))

    def due(self) -> float:
        return -math.inf if self._has_outcome else self.next_step

    def step(self, now: float, free_until: float) -> Iterator[Command]:
        if not self._has_outcome:
            yield from self.look(now)
            return
        job, sequel = self._jobs.popleft()
        try:
            result = job.result()
        except (SidemanError, OSError) as error:
            yield Notify(str(error))
            return
        yield from sequel(result) if sequel else ()

    def look(self, now: float) -> Iterable[Command]:
        """Called at `next_step`, to see whether there is work to submit."""
        return ()

    def close(self) -> None:
        self._thread.shutdown()

    @property
    def _has_outcome(self) -> bool:
        return bool(self._jobs) and self._jobs[0][0].done()
