"""Every sounding note of every part. A note that starts here is ended here, and any bend undone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from sideman.music import midi
from sideman.realtime.engine.outbox import Outbox, Route
from sideman.realtime.engine.take_writer import TakeWriter

_SHORTEST_NOTE = 0.5  # ticks, in the take


class Voice(NamedTuple):
    """Where a part's notes go."""

    name: str  # of the part, and of its track in the take
    channel: int  # from 0
    route: Route = Route.OUTPUT
    is_recorded: bool = True


@dataclass(slots=True)
class _Sounding:
    voice: Voice
    pitch: int
    start: float
    end: float


class NoteLedger:
    """Ticks here are floats, since they have been swung."""

    def __init__(self, outbox: Outbox, take: TakeWriter) -> None:
        self._outbox, self._take = outbox, take
        self._sounding: list[_Sounding] = []
        # For each voice that was ever shaped: the latest bend or level, by the message that undoes it.
        self._shapes: dict[Voice, dict[midi.Message, midi.Message]] = {}

    @property
    def next_end(self) -> float:
        return min([note.end for note in self._sounding]) if self._sounding else math.inf

    def start(self, voice: Voice, pitch: int, velocity: int, start: float, end: float) -> None:
        self._end([note for note in self._of(voice) if note.pitch == pitch], start)
        self._sounding.append(_Sounding(voice, pitch, start, end))
        self._send(voice, (midi.NOTE_ON | voice.channel, pitch, velocity), start)

    def replace(self, voice: Voice, pitch: int, velocity: int, start: float, end: float) -> None:
        """Start a note in place of the voice's last. It does not wait for that one's bend to go."""
        self._end(self._of(voice), start)
        self.start(voice, pitch, velocity, start, end)
        self.restore(voice, start)

    def span_of(self, voice: Voice) -> tuple[float, float] | None:
        """The start and end of the voice's note, if one sounds."""
        return next(((note.start, note.end) for note in self._of(voice)), None)

    def shape(self, voice: Voice, message: midi.Message, tick: float) -> None:
        """Send a pitch bend or a change of expression, unless it would change nothing."""
        at_rest, shapes = midi.at_rest(message), self._shapes.setdefault(voice, {})
        assert at_rest is not None
        if message != shapes.get(at_rest, at_rest):
            shapes[at_rest] = message
            self._send(voice, message, tick)

    def restore(self, voice: Voice, tick: float) -> None:
        for at_rest in self._shapes.get(voice, ()):
            self.shape(voice, at_rest, tick)

    def move_end(self, voice: Voice, end: float) -> None:
        for note in self._of(voice):
            note.end = end

    def end_part(self, voice: Voice, tick: float) -> None:
        self._end(self._of(voice), tick)
        self.restore(voice, tick)

    def end_all(self, tick: float) -> None:
        """Bends are undone even if they have been, since an unplugged synth may have missed that."""
        self._end(self._sounding.copy(), tick)
        for voice, shapes in self._shapes.items():
            for at_rest in [each for each, latest in shapes.items() if each == latest]:
                self._outbox.send(at_rest, voice.route, voice.name)
            self.restore(voice, tick)

    def end_due(self, tick: float) -> None:
        self._end([note for note in self._sounding if note.end <= tick], tick)

    def _of(self, voice: Voice) -> list[_Sounding]:
        return [note for note in self._sounding if note.voice is voice]

    def _end(self, notes: list[_Sounding], tick: float) -> None:
        for note in notes:
            self._sounding.remove(note)
            end = max(min(tick, note.end), note.start + _SHORTEST_NOTE)
            self._send(note.voice, (midi.NOTE_OFF | note.voice.channel, note.pitch, 0), end)

    def _send(self, voice: Voice, message: midi.Message, tick: float) -> None:
        self._outbox.send(message, voice.route, voice.name)
        if voice.is_recorded:
            self._take.note(voice.name, tick, message)
