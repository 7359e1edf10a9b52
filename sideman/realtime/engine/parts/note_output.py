"""Giving a melody its feel: swing, accents, articulation and expression."""

import math
from collections.abc import Sequence

from sideman.music.events import Event, Place
from sideman.music.feel import accent_terms, length_class
from sideman.realtime.engine.agenda import Task
from sideman.realtime.engine.parts.expression import Expression
from sideman.realtime.engine.parts.ledger import Voice
from sideman.realtime.engine.parts.part import Stage


class NoteOutput:
    """One note at a time. Ticks that are floats have been swung."""

    def __init__(self, stage: Stage, voice: Voice, straight: bool) -> None:
        self._stage, self._voice, self._straight = stage, voice, straight
        self._start = 0.0  # of the last note
        self.last_pitch: int | None = None
        self._last_written_end = -math.inf
        self._swung_pair = -1  # its first tick
        self._expression = Expression(stage, voice)

    def tasks(self) -> Sequence[Task]:
        """What goes on within a note. It should give way to every part's notes."""
        return (self._expression.task,)

    def swung(self, tick: int, place: Place, previous_onset: int) -> float:
        """When `tick` falls. A pair swings only if no event began inside its first half."""
        swing = self._stage.controls.swing(self._stage.timeline.transport.tempo)
        into_pair, half = place.position % swing.pair, swing.pair // 2
        if into_pair < half:
            return tick
        if into_pair == half and previous_onset <= tick - half:
            self._swung_pair = tick - into_pair
        if self._swung_pair != tick - into_pair:
            return tick
        return tick + swing.delay(place)

    def play(
        self, onset: int, swung: float, place: Place, event: Event, now: float, gain: float = 1
    ) -> None:
        """`gain` multiplies the velocity that the player's touch calls for."""
        stage = self._stage
        values, feel = stage.controls.values, stage.controls.soloist.manifest.feel
        centre = (values.low + values.high) / 2
        opens_phrase = self._last_written_end < onset
        terms = accent_terms(place, event, centre, self.last_pitch or event.pitch, opens_phrase)
        velocity = feel.velocity(place, terms, stage.listener.energy.level * gain)
        end = max(swung + event.duration, stage.timeline.sent_tick(now) + 1)  # however late it is
        stage.ledger.replace(self._voice, event.pitch, velocity, swung, end)
        rise = None if opens_phrase else event.pitch - (self.last_pitch or event.pitch)
        self._expression.begin(onset, event.duration, rise)
        self._start = swung
        self.last_pitch, self._last_written_end = event.pitch, onset + event.duration

    def end_before(self, tick: float) -> None:
        """Time the sounding note's release for a next event at `tick`."""
        length = max(tick - self._start, 0)
        feel = self._stage.controls.soloist.manifest.feel
        gate = 1 if self._straight else feel.gates[length_class(round(length))]
        breath = min(length * (1 - gate), feel.longest_breath)
        self._stage.ledger.move_end(self._voice, tick - breath)

    def release(self, tick: float) -> None:
        self._stage.ledger.end_part(self._voice, tick)
