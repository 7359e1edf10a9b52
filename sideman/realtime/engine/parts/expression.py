"""Sending a note's gesture as pitch bend and expression, always after its note-on."""

from typing import NamedTuple

from sideman.music import midi
from sideman.music.gesture import FALL_GAP, Gesture, gesture_for
from sideman.realtime.engine.agenda import NEVER, NOW, Task
from sideman.realtime.engine.parts.ledger import Voice
from sideman.realtime.engine.parts.part import Stage

_RELEASE = 0.06  # seconds for which a fallen note's tail keeps its bend


class _Note(NamedTuple):
    onset: int
    duration: int
    rise: int | None  # as for `gesture_for`


class Expression:
    """Its task gives way to every note. The ledger undoes its work if a note is cut off."""

    def __init__(self, stage: Stage, voice: Voice) -> None:
        self.task = Task(self._due, self._step)
        self._stage, self._voice = stage, voice
        self._note: _Note | None = None
        self._gesture: Gesture | None = None  # chosen at the first step, once the note is out
        self._next_step = NEVER
        self._has_fallen = False

    def begin(self, onset: int, duration: int, rise: int | None) -> None:
        self._note = (
            _Note(onset, duration, rise) if self._stage.controls.values.expression else None
        )
        self._gesture, self._next_step, self._has_fallen = None, NOW, False

    def _due(self) -> float:
        if not self._note:
            return NEVER
        is_over = not self._stage.ledger.span_of(self._voice)
        return NOW if is_over and not self._has_fallen else self._next_step

    def _step(self, now: float) -> None:
        assert self._note is not None
        ledger, timeline = self._stage.ledger, self._stage.timeline
        tick, period = timeline.sent_tick(now), timeline.transport.period
        span, amount = ledger.span_of(self._voice), self._stage.controls.values.expression
        start, end = span or (tick, tick)
        if not amount or end <= max(start, tick):
            self._note = None
            ledger.restore(self._voice, tick)
            return
        onset, duration, rise = self._note
        self._gesture = gesture = self._gesture or gesture_for(
            duration * period, rise, amount, onset
        )
        time, length = max(tick - start, 0) * period, (end - start) * period
        if gesture.falls and time >= length - FALL_GAP:
            ledger.move_end(self._voice, tick)
            self._has_fallen, self._next_step = True, now + _RELEASE
            return
        channel = self._voice.channel
        ledger.shape(
            self._voice, midi.bend(channel, gesture.bend(time, length) / midi.BEND_RANGE), tick
        )
        ledger.shape(self._voice, midi.expression(channel, gesture.level(time, length)), tick)
        self._next_step = now + gesture.step(time, length)
