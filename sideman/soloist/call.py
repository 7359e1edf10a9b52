"""Letting a soloist hear a player's call while it is still being played."""

from collections.abc import Sequence
from typing import NamedTuple

from sideman.music.events import Event, Harmony, Step
from sideman.soloist.motifs.motif import MotifNote
from sideman.soloist.soloist import Soloist, State


class PlayedCall(NamedTuple):
    """The same notes twice: for the model to hear, and on the timeline, for an answer to quote."""

    steps: Sequence[Step]
    notes: Sequence[MotifNote]


class HeardCall:
    """The call is written down afresh as it grows, so only what differs is worked through again."""

    def __init__(self, soloist: Soloist, before: State) -> None:
        self._soloist = soloist
        self._heard: list[tuple[Harmony, Event]] = []
        self._states = [before]  # then the state after each event heard

    def state_after(self, call: Sequence[Step]) -> State:
        same = 0
        for heard, step in zip(self._heard, call, strict=False):
            if heard != (step.harmony, step.event):
                break
            same += 1
        del self._heard[same:], self._states[same + 1 :]
        for step in call[same:]:
            self._states.append(self._soloist.hear(self._states[-1], [step]))
            self._heard.append((step.harmony, step.event))
        return self._states[-1]
