"""The beats and the chords of a performance, as the engine believed them at the time."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.meter import EIGHTH
from sideman.realtime.companions.companion import Companion
from sideman.realtime.engine.commands import Command
from sideman.realtime.engine.view import EngineView

_JUMP = 3  # ticks; beats that are passed over by more than this were never played


class LoggedBeat(NamedTuple):
    time: float
    bar: int  # these two count from 1
    beat: int


class LoggedChord(NamedTuple):
    time: float
    chord: Chord


class PerformanceLog(Companion):
    """A beat is logged at the moment when a note on it would be played, and is never corrected."""

    patience = 0.0

    def __init__(self, view: EngineView) -> None:
        self.beats: list[LoggedBeat] = []
        self.chords: list[LoggedChord] = []
        self._view = view
        self._tick: int | None = None  # the latest that was looked at, while the song runs

    def due(self) -> float:
        view = self._view
        if not view.running:
            return math.inf if self._tick is None else -math.inf
        if self._tick is None:
            return -math.inf
        chord, _, ticks_left = view.harmony_at(self._tick)
        if self._is_news(chord):
            return -math.inf
        return view.time_of(self._next_tick_within(self._tick, ticks_left))

    def step(self, now: float, free_until: float) -> Iterable[Command]:
        view = self._view
        if not view.running:
            self._tick = None
            return ()
        if self._tick is None:
            tick = view.tick_at(now)  # a song that a chord has started is a little way in
            self._tick = tick - view.place(tick).position % EIGHTH - 1
        elif view.tick_at(now) > self._next_tick(self._tick) + _JUMP:
            self._tick = view.tick_at(now) - 1
        if now >= view.time_of(following := self._next_tick(self._tick)):
            self._reach(following, now)
        chord = view.harmony_at(self._tick).chord
        if chord and self._is_news(chord):
            if self.chords and self.chords[-1].time == now:
                self.chords.pop()
            if self._is_news(chord):
                self.chords.append(LoggedChord(now, chord))
        return ()

    def _is_news(self, chord: Chord | None) -> bool:
        return chord is not None and not (self.chords and self.chords[-1].chord == chord)

    def _next_tick(self, tick: int) -> int:
        """The next beat, eighth or known change of chord."""
        return self._next_tick_within(tick, self._view.harmony_at(tick).ticks_left)

    def _next_tick_within(self, tick: int, ticks_left: int) -> int:
        meter, _, position, *_ = self._view.place(tick)
        to_beat, to_eighth = meter.beat - position % meter.beat, EIGHTH - position % EIGHTH
        ticks = min(to_beat, to_eighth, meter.ticks - position)
        return tick + (min(ticks, ticks_left) if ticks_left > 0 else ticks)

    def _reach(self, tick: int, now: float) -> None:
        self._tick = tick
        meter, _, position, *_ = self._view.place(tick)
        if not position % meter.beat:
            bar = self._view.bars_before(tick)
            self.beats.append(LoggedBeat(now, bar + 1, position // meter.beat + 1))
