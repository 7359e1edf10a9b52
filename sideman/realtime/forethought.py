"""Using the idle time before a beat to answer the chords that may come on it.

After even a millisecond of idleness the model's head runs several times slower than it can, out
of cold caches. The head is a pure function, so its answers can be had beforehand: for the chord
that is expected and, if none is, for each kind of chord that this player uses, on every root.
"""

from collections import deque
from contextlib import suppress

from sideman.music.chord import QUALITIES, Chord
from sideman.music.events import Harmony
from sideman.realtime.engine import Engine
from sideman.realtime.loop import Companion

_KINDS = 10  # of chord
_LOOK, _KEEN = 0.025, 0.0001  # seconds between steps
_HANDS_OFF = 0.002  # seconds before the beat, from which the loop only listens


class Forethought(Companion):
    deadline = 0.0
    patience = 0.0

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._shapes = deque(reversed([*QUALITIES.values()][:_KINDS]), maxlen=_KINDS)  # latest last
        self._tick = -1
        self._questions: list[Harmony] = []  # the likeliest last

    def step(self, now: float) -> None:
        engine, lead = self._engine, self._engine.lead
        self.deadline = now + _LOOK
        if not engine.transport.running or not lead.line.plan:
            return
        doubt = lead.next_doubt(now - engine.listener.grace.seconds)
        tick = lead.line.tick if doubt is None else doubt
        if tick != self._tick:
            self._tick, self._questions = (
                tick,
                self._questions_for(tick, in_doubt=doubt is not None),
            )
        quiet = engine.timeline.send_time(tick) - _HANDS_OFF
        if self._questions and now < min(quiet, engine.deadline - _HANDS_OFF / 2):
            self.deadline = now
            with suppress(Exception):  # a failing model is for the engine to report
                lead.consider(tick, self._questions.pop())
        elif tick < lead.line.tick:  # a held note may have to move, so keep the loop listening
            self.deadline = min(self.deadline, max(quiet, now + _KEEN))

    def _questions_for(self, tick: int, in_doubt: bool) -> list[Harmony]:
        changes = self._engine.listener.changes
        if heard := changes.heard:
            with suppress(ValueError):
                self._shapes.remove(heard.shape)
            self._shapes.append(heard.shape)
        open_ended = in_doubt and not changes.is_foreseen(tick)
        chords = [
            Chord(root, shape, root) for shape in self._shapes for root in range(12)
        ] * open_ended
        return [*map(Harmony, chords), changes.at(tick)]
