"""Writing the performance into takes. Events are only queued while a note may be waiting."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from sideman.follower.held_keys import HeldKeys, KeyEvent, KeyRole, Pedal, Press, Release
from sideman.formats.midi.take import KEYS, KEYS_CHANNEL, PLAYER, PLAYER_CHANNEL, Take
from sideman.formats.midi.tracks import LARGEST
from sideman.music import midi
from sideman.music.chord import Chord
from sideman.music.events import Event
from sideman.music.meter import QUARTER
from sideman.music.sheet import MOST_BARS
from sideman.realtime.engine.agenda import NEVER, NOW
from sideman.realtime.engine.harmony.listener import Listener
from sideman.realtime.engine.time.tempo_meter import TempoMeter
from sideman.realtime.engine.time.timeline import ROUNDING, Timeline

# An open-ended take goes on in a new one before its file would be too long to read back.
_MOST_BARS, _MOST_BYTES = MOST_BARS - 10, LARGEST * 0.9
_LEAST_TEMPO_CHANGE = 0.05  # BPM
_PEDAL_DOWN = 127
_MOST_QUEUED = 32
_KEYS_WAIT = 0.04  # seconds before they are written, by when the rest of their chord has come
_BETWEEN_TITLES = " / "


class _Entry(NamedTuple):
    tick: float
    write: Callable[[Take, Any], None]  # given the take, and the tick counted from its start


def _message_for(event: KeyEvent, channel: int) -> midi.Message:
    if isinstance(event, Pedal):
        return midi.CONTROL | channel, midi.SUSTAIN, _PEDAL_DOWN if event.is_down else 0
    if isinstance(event, Release):
        return midi.NOTE_OFF | channel, event.press.pitch, 0
    return midi.NOTE_ON | channel, event.pitch, event.velocity


class TakeWriter:
    def __init__(
        self, timeline: Timeline, listener: Listener, held_keys: HeldKeys, bars: int | None
    ) -> None:
        """`bars` is the length of the performance, if that is known."""
        self.takes = [Take(timeline.song.chart.title if timeline.song.chart else "")]
        self.bars = 0  # whole ones, in all the takes
        self._timeline, self._listener, self._held_keys = timeline, listener, held_keys
        self._is_one_piece = bars is not None and bars <= MOST_BARS
        self._queue: list[_Entry] = []
        self._keys: list[tuple[KeyEvent, KeyRole, float]] = []  # with the role then, and the tick
        self._keys_due = NEVER
        self._struck: int | None = None  # the tick of a chord that is not yet queued
        self._take_start = self._bars_before_take = 0
        self._bar_line = 0  # of the bar that is not yet over
        self._charted = 0  # the first tick whose charted chord is not yet written
        self._chord: Chord | None = None
        self._tempo = 0.0
        self._tempo_meter = TempoMeter(0, 0)
        self._measured = 0  # the last tick given to it

    def note(self, track: str, tick: float, message: midi.Message) -> None:
        """A note or pedal, as it was played."""
        self._queue.append(_Entry(tick, lambda take, at: take.play(track, at, message)))

    def key(self, event: KeyEvent, time: float) -> None:
        """One of the player's keys, or their pedal."""
        if self._timeline.transport.running:
            if not self._keys:
                self._keys_due = time + _KEYS_WAIT
            self._note_key(event, self._timeline.heard_tick(time))

    def drum(self, message: midi.Message, time: float) -> None:
        if self._timeline.transport.running:
            self._queue_keys()
            self.note(KEYS, self._timeline.heard_tick(time), message)

    def written(self, onset: int, event: Event) -> None:
        self._queue.append(_Entry(onset, lambda take, at: take.write(at, event)))

    def chord(self, tick: int) -> None:
        """The player has struck a chord that was meant for this tick."""
        self._struck = tick

    def start(self, tick: int) -> None:
        """The clock has started or jumped."""
        self._charted = max(tick, self._timeline.song.start)
        self._measure_from(tick)
        if self._charted == tick:
            self._queue_chord(tick, self._chord_at(tick))
        for event in self._held_keys.as_events():
            self._note_key(event, tick)
            self._keys_due = NOW
        self._queue_tempo(tick, round(self._timeline.transport.tempo, 1))

    def stop(self, tick: float) -> None:
        """The player's keys end here in the take. Any that stay down begin again at a start."""
        self.queue_struck_chord()
        self._queue_chart(before=round(tick))
        self._queue_keys()
        self._queue.append(_Entry(tick, lambda take, at: take.lift_all(KEYS, at)))
        self._queue.append(_Entry(tick, lambda take, at: take.lift_all(PLAYER, at)))
        self._write_up_to(round(tick))

    def begin_chart(self) -> None:
        """Call it after a change of chart, and `catch_up` before. A take is named for all its tunes."""
        self._charted = self._timeline.song.start
        chart, take = self._timeline.song.chart, self.takes[-1]
        if not chart or not chart.title:
            return
        titles = take.title.split(_BETWEEN_TITLES) if take.title and take.notes else []
        if chart.title not in titles:
            take.title = _BETWEEN_TITLES.join([*titles, chart.title])

    def due(self) -> float:
        if not self._timeline.transport.running:
            return NEVER
        if self._struck is not None or len(self._queue) > _MOST_QUEUED:
            return NOW
        # A charted chord is written as it comes, since the player's next one may overrule it.
        tick = self._charted if self._timeline.song.chart else math.inf
        if not self._timeline.transport.source.is_exact:
            tick = min(tick, (self._measured // QUARTER + 1) * QUARTER + 1)
        return min(self._timeline.reached_at(tick), self._keys_due)

    def catch_up(self, now: float) -> None:
        if self._timeline.transport.running:
            tick = math.floor(self._timeline.reached(now) + ROUNDING)
            self._note_tempo(now)
            self._queue_keys()
            self.queue_struck_chord()
            self._queue_chart(before=tick + 1)
            self._write_up_to(tick)

    def _note_tempo(self, now: float) -> None:
        timeline = self._timeline
        tick = math.floor(timeline.heard_tick(now) + ROUNDING)
        if timeline.transport.source.is_exact:
            self._measure_from(tick)  # in case a DAW's clock takes over
            if abs(timeline.transport.tempo - self._tempo) > _LEAST_TEMPO_CHANGE:
                self._queue_tempo(tick, round(timeline.transport.tempo, 2))
            return
        beat = (tick - 1) // QUARTER * QUARTER  # a tick later, its clock has most likely come
        if beat > self._measured:
            self._measured = beat
            self._queue_tempo(*self._tempo_meter.add_beat(beat, timeline.time_of(beat)))

    def _measure_from(self, tick: int) -> None:
        self._measured = tick
        self._tempo_meter = TempoMeter(tick, self._timeline.time_of(tick))

    def _note_key(self, event: KeyEvent, tick: float) -> None:
        """As little as can be, since a chord's last key may be right behind this one."""
        press = event.press if isinstance(event, Release) else event
        self._keys.append((event, press.role if isinstance(press, Press) else KeyRole.CHORD, tick))

    def _queue_keys(self) -> None:
        """They get channels of their own, so that the pedal does not hold the melody's notes."""
        for event, role, tick in self._keys:
            track, channel = (
                (PLAYER, PLAYER_CHANNEL) if role is KeyRole.LINE else (KEYS, KEYS_CHANNEL)
            )
            self.note(track, tick, _message_for(event, channel))
        self._keys.clear()
        self._keys_due = NEVER

    def _queue_tempo(self, tick: int, tempo: float) -> None:
        self._tempo = tempo
        self._queue.append(_Entry(tick, lambda take, at: take.tempo(at, tempo)))

    def queue_struck_chord(self) -> None:
        if self._struck is not None:
            tick, self._struck = self._struck, None
            self._queue_chart(before=tick)
            self._queue_chord(tick, self._chord_at(tick))

    def _chord_at(self, tick: int) -> Chord | None:
        return self._listener.changes.at(tick).chord

    def _queue_chord(self, tick: int, chord: Chord | None) -> None:
        self._queue.append(_Entry(tick, lambda take, at: self._write_chord(take, at, chord)))

    def _write_chord(self, take: Take, tick: int, chord: Chord | None) -> None:
        self._chord = chord
        take.chord(tick, chord)

    def _queue_chart(self, before: int) -> None:
        song = self._timeline.song
        while self._charted < before and (charted := song.charted(self._charted)):
            chord = self._chord_at(self._charted) if charted.chord else None
            self._queue_chord(self._charted, chord)
            self._charted = charted.until

    def _write_up_to(self, tick: int) -> None:
        while True:
            meter = self._timeline.song.place(self._bar_line).meter
            self.takes[-1].meter(self._bar_line - self._take_start, meter)
            if self._bar_line + meter.ticks > tick:
                break
            self._bar_line += meter.ticks
            self.bars += 1
            if self._is_full():
                self._begin_take()
        self._write_queue(before=math.inf)
        self._extend_take(tick)

    def _write_queue(self, before: float) -> None:
        for tick, write in self._queue:
            if tick < before:
                write(self.takes[-1], max(tick - self._take_start, 0))
        self._queue = [entry for entry in self._queue if entry.tick >= before]

    def _extend_take(self, tick: int) -> None:
        take = self.takes[-1]
        take.end = max(take.end, tick - self._take_start)

    def _is_full(self) -> bool:
        if self._is_one_piece:
            return False
        bars = self.bars - self._bars_before_take
        return bars >= _MOST_BARS or self.takes[-1].size >= _MOST_BYTES

    def _begin_take(self) -> None:
        self._write_queue(before=self._bar_line)
        self._extend_take(self._bar_line)
        self._take_start, self._bars_before_take = self._bar_line, self.bars
        take = Take(self.takes[-1].title)
        take.tempo(0, self._tempo)
        take.chord(0, self._chord)
        self.takes.append(take)
