"""The built-in band's parts: chords, bass and light drums, on the engine's time and changes."""

from collections.abc import Sequence

from sideman.formats.midi.take import BASS, BASS_CHANNEL, CHORD_CHANNEL, DRUMS
from sideman.music import midi
from sideman.music.chord import Chord
from sideman.music.meter import EIGHTH, SIXTEENTH
from sideman.realtime.engine.agenda import NEVER, NOW, Task
from sideman.realtime.engine.arrangement.ending import Ending
from sideman.realtime.engine.outbox import Route
from sideman.realtime.engine.parts.grooves import (
    GROOVES,
    Hit,
    Moment,
    Pattern,
    last_chord,
    swung_sixteenth,
)
from sideman.realtime.engine.parts.ledger import Voice
from sideman.realtime.engine.parts.part import TOO_LATE, Part, Stage

COMPING = "comping"
CHANNELS = {COMPING: CHORD_CHANNEL, BASS: BASS_CHANNEL, DRUMS: midi.DRUM_CHANNEL}


class BandPart(Part):
    """The drums keep time whatever happens. The others wait for a chord, as the soloist does."""

    def __init__(self, stage: Stage, name: str, route: Route, is_recorded: bool = False) -> None:
        self.voice = Voice(name, CHANNELS[name], route, is_recorded)
        self._stage, self._timeline = stage, stage.timeline
        self._is_pitched = name != DRUMS
        self._tick = 0  # of the next eighth, or for the drums the next swung sixteenth
        self._cued_at = NOW
        self._chord: Chord | None = None  # the last that it played
        self._ended: Ending | None = None  # whose last chord it has played

    def note_tasks(self) -> Sequence[Task]:
        return (Task(self._due, self._play),)

    def stops_waiting_at(self) -> float:
        return self._due() if self._wait() > NOW else NEVER

    def come_in(self, tick: int, now: float) -> None:
        song = self._timeline.song
        self._tick = song.round_up(max(tick, song.start), EIGHTH)
        self._cued_at, self._chord = now, None

    def hear_chord(self, tick: int, now: float) -> None:
        """A note of the chord before is not held into this one."""
        is_change = self._stage.listener.changes.at(tick).chord != self._chord
        if self._is_pitched and is_change and tick < self._tick:
            self._stage.ledger.end_part(self.voice, self._timeline.sent_tick(now))

    def _swung(self, tick: int) -> float:
        swing = self._stage.controls.swing(self._timeline.transport.tempo)
        return tick + swing.delay(self._timeline.song.place(tick))

    def _wait(self) -> float:
        if not self._is_pitched:
            return NOW
        return self._stage.chord_wait.until(self._tick, self._timeline.song.place(self._tick))

    def _due(self) -> float:
        if not self._timeline.allows(self._tick):
            return NEVER
        return max(self._timeline.send_time(self._swung(self._tick)), self._wait())

    def _play(self, now: float) -> None:
        timeline, tick = self._timeline, self._tick
        start, place = self._swung(tick), timeline.place(tick)
        on_time = max(timeline.send_time(start), self._cued_at)
        if self._is_pitched:
            on_time = max(on_time, self._stage.chord_wait.earliest(tick, place))
        chord, coming, ticks_left = self._stage.listener.changes.at(tick, self._wait() > NOW)
        step = SIXTEENTH if self._stage.controls.values.swing16 and not self._is_pitched else EIGHTH
        self._tick = max(timeline.song.round_up(tick + 1, step), timeline.next_multiple(now, step))
        if not chord or now - on_time > TOO_LATE:
            return
        leads_to = coming if ticks_left <= place.meter.beat else None
        hits = self._hits(tick, Moment(place, chord, chord != self._chord, leads_to))
        if hits and self._is_pitched:
            self._stage.ledger.end_part(self.voice, start)
        if hits:
            self._chord = chord
        late = max(timeline.sent_tick(now) - start, 0)
        for hit in hits:
            end = start + late + hit.ticks
            self._stage.ledger.start(self.voice, hit.pitch, hit.velocity, start, end)

    def _hits(self, tick: int, moment: Moment) -> list[Hit]:
        groove = GROOVES[self._stage.controls.soloist.manifest.style]
        ending = self._stage.arranger.ending
        if ending and tick >= ending.last_note:
            if ending == self._ended or tick >= ending.end:
                return []
            self._ended, groove = ending, last_chord(ticks=ending.end - tick)
        elif moment.place.position % EIGHTH:
            return swung_sixteenth()
        pattern: Pattern = getattr(groove, self.voice.name)
        return pattern(moment)
