"""Leading the soloist's line to its last note or, in a loop, back to its first."""

from sideman.music.chord import Chord
from sideman.music.events import REST, Event
from sideman.music.meter import EIGHTH, QUARTER
from sideman.realtime.engine.arrangement.arranger import Material, Turn
from sideman.realtime.engine.arrangement.ending import Cause, Length, home_root
from sideman.realtime.engine.arrangement.last_notes import approach_pitch, last_pitch
from sideman.realtime.engine.parts.part import Stage
from sideman.soloist.controls import Controls
from sideman.soloist.melody import Melody

_LEAD_IN_BEATS = 2  # before a last note, in which a resting soloist comes back; one if compound


class Cadence:
    """The rhythm stays the model's. Only the pitch of the note before the goal is the engine's."""

    def __init__(self, stage: Stage, melody: Melody) -> None:
        self.first_pitch: int | None = None  # of a note on the very first beat
        self._stage, self._melody = stage, melody
        self._song, self._arranger = stage.timeline.song, stage.arranger
        self._pitch: int | None = None  # of the latest note, before any was put in its place
        self._approach: int | None = None  # the onset of a note that was

    def hear(self, onset: int, event: Event) -> None:
        """The soloist has begun this event."""
        if event.pitch == REST or onset == self._approach:
            return
        self._pitch = event.pitch
        if onset == self._song.origin:
            self.first_pitch = event.pitch

    def last_note(self, turn: Turn, chord: Chord | None, values: Controls) -> Event:
        """The melody's next event. A player who has left gets none, if the phrase is over already."""
        onset, latest = self._melody.tick, self._melody.latest
        is_in_a_phrase = latest and latest.event.pitch != REST and latest.end == onset
        pitch = None
        if chord and (is_in_a_phrase or not self._is_alone):
            chords = [chord, *self._chords_in(onset, turn.end)[1:]]
            pitch = last_pitch(chords, self._pitch, values, self._tonic)
        return Event(pitch or REST, turn.end - onset)

    def led_home(self, event: Event, turn: Turn, values: Controls) -> Event:
        """What to play for the event that the melody has just chosen, which may be the last but one."""
        latest, timeline = self._melody.latest, self._stage.timeline
        if not latest or latest.end < min(turn.end, timeline.end) or not latest.harmony.chord:
            return event
        if self._arranger.length is Length.LOOPED:
            is_joined = latest.end >= timeline.end and event.pitch != REST
            ahead = Turn(int(timeline.end), int(timeline.end) + 1) if is_joined else None
        else:
            ahead = self._last_turn_after(turn)
        if not ahead or not (chords := self._chords_in(ahead.start, ahead.end)):
            return event
        wanted = self._pitch if event.pitch == REST else event.pitch
        is_a_breath = event.pitch == REST and (
            self._is_alone or latest.onset < self._lead_in(ahead)
        )
        if wanted is None or is_a_breath:
            return event
        if ahead.material is Material.LAST_NOTE:
            goal = last_pitch(chords, wanted, values, self._tonic)
        else:
            goal = self.first_pitch
        if goal is None:
            return event
        duration = ahead.start - latest.onset
        is_held = duration >= QUARTER
        pitch = approach_pitch(goal, wanted, latest.harmony.chord, chords[0], is_held, values)
        approach = Event(pitch, duration)
        self._melody.revise(approach)
        self._pitch, self._approach = wanted, latest.onset  # so that the goal stays the same
        return approach

    def end_rest(self, now: float) -> None:
        """Cut short a rest that runs up to the last note, so that the note does not stand alone."""
        melody = self._melody
        latest, ending = melody.latest, self._arranger.ending
        if not (latest and ending) or latest.event.pitch != REST or melody.tick < ending.last_note:
            return
        ahead = self._last_turn_after(self._arranger.turn(latest.onset))
        if ahead and not self._is_alone:
            entry = max(self._lead_in(ahead), self._stage.timeline.next_multiple(now, EIGHTH))
            if latest.onset < entry < ahead.start:
                melody.move_to(entry)

    @property
    def is_fermata(self) -> bool:
        """Whether the player is holding a last chord, so that no other will come."""
        ending = self._arranger.ending
        return ending is not None and ending.cause is Cause.FERMATA

    @property
    def _is_alone(self) -> bool:
        ending = self._arranger.ending
        return ending is not None and ending.cause is Cause.PLAYER_STOPPED

    @property
    def _tonic(self) -> int | None:
        return home_root(self._song.chart.changes) if self._song.chart else None

    def _last_turn_after(self, turn: Turn) -> Turn | None:
        """The last note's, if it follows this one at once."""
        following = self._arranger.turn(turn.end)
        is_last = following.material is Material.LAST_NOTE and following.start == turn.end
        return following if is_last else None

    def _lead_in(self, last_turn: Turn) -> int:
        meter = self._song.place(last_turn.start - 1).meter
        return last_turn.start - meter.beat * (1 if meter.compound else _LEAD_IN_BEATS)

    def _chords_in(self, start: int, end: int) -> list[Chord]:
        changes = self._stage.listener.changes
        if self.is_fermata and changes.heard:
            return [changes.heard]
        return [chord for onset, chord in changes.expected(start, end) if chord and onset < end]
