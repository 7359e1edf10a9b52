"""Collecting Python's garbage between notes, so that no collection falls on a chord or its note."""

import gc
import math
from collections.abc import Iterable

from sideman.music import midi
from sideman.realtime.companions.companion import Companion
from sideman.realtime.engine.commands import Command

_EARLY_AT = 300  # new objects; Python waits for 700, and a chord and its note make about 100
_PAUSE = 0.01  # seconds after a key, since another may follow, and after a collection


class Collector(Companion):
    """List it last, so that it runs once the other companions have made their garbage."""

    def due(self) -> float:
        return self.next_step if gc.get_count()[0] > _EARLY_AT else math.inf

    def heard(self, message: midi.Message, now: float) -> None:
        self.next_step = now + _PAUSE

    def step(self, now: float, free_until: float) -> Iterable[Command]:
        """Python's own next collection is brought forward, so it still chooses the generation."""
        self.next_step = now + _PAUSE
        usual = gc.get_threshold()
        gc.set_threshold(1)
        _ = set[object]()  # making any container is what starts it
        gc.set_threshold(*usual)
        return ()
