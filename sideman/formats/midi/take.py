"""A take: the melody as written and as played, its chords, and what the player really played."""

import copy
from array import array
from dataclasses import replace
from typing import TypeVar

import mido

from sideman.formats.midi.growing_track import TEXT, GrowingTrack, file_of, meta_event
from sideman.music import midi
from sideman.music.chord import Chord
from sideman.music.events import REST, Event
from sideman.music.meter import COMMON_TIME, USUAL_TEMPO, Meter
from sideman.music.sheet import Change, LeadSheet, Note, changes_of

# The tracks' names. `chords` has a block chord for each named one, and `keys` the player's own
# voicings and pedal. `player` is the player's melody, when trading.
MELODY, CHORDS, KEYS, PLAYER, BASS, DRUMS = "melody", "chords", "keys", "player", "bass", "drums"
MELODY_CHANNEL, CHORD_CHANNEL, BASS_CHANNEL, PLAYER_CHANNEL, KEYS_CHANNEL = range(5)
_CHORD_VELOCITY, _WRITTEN_VELOCITY = 64, 88

Value = TypeVar("Value")


class Take:
    """Ticks count from the take's start. Each kind of event must come in time order."""

    def __init__(self, title: str = "") -> None:
        self.end = 0.0  # the latest tick written
        self.notes = 0  # in the melody
        self.title = title
        self._tracks = {name: GrowingTrack(name) for name in (MELODY, CHORDS)}
        self._meters: dict[int, Meter] = {}  # each from its tick on
        self._tempos: dict[int, float] = {}
        self._onsets, self._durations, self._pitches = array("q"), array("q"), array("q")
        self._chord_onsets, self._chords = array("q"), list[Chord | None]()
        self._latest_change = Change(0, None)  # may yet be corrected

    @property
    def size(self) -> int:
        """About how many bytes its file has."""
        return sum(map(len, self._tracks.values()))

    def play(self, track: str, tick: float, message: midi.Message) -> None:
        """A note, a pedal or a bend, as it was played."""
        if track not in self._tracks:
            self._tracks[track] = GrowingTrack(track)
        self._tracks[track].play(tick, message)
        self.end = max(self.end, tick)
        if track == MELODY and midi.kind_of(message) == midi.NOTE_ON:
            self.notes += 1

    def lift_all(self, track: str, tick: float) -> None:
        if track in self._tracks:
            self._tracks[track].lift_all(tick)

    def write(self, onset: int, event: Event) -> None:
        """A note of the melody, as it is written. It replaces any from its onset on."""
        while self._onsets and self._onsets[-1] >= onset:
            for column in (self._onsets, self._durations, self._pitches):
                column.pop()
        if self._onsets:
            self._durations[-1] = min(self._durations[-1], onset - self._onsets[-1])
        if event.pitch != REST:
            self._onsets.append(onset)
            self._durations.append(event.duration)
            self._pitches.append(event.pitch)

    def chord(self, tick: int, chord: Chord | None) -> None:
        """A second chord for the same tick replaces the first."""
        if tick > self._latest_change.onset:
            self._write_change()
        self._latest_change = Change(max(tick, self._latest_change.onset), chord)

    def meter(self, bar_line: int, meter: Meter) -> None:
        _set_from(self._meters, bar_line, meter)

    def tempo(self, tick: int, tempo: float) -> None:
        _set_from(self._tempos, tick, tempo)

    def copy(self) -> "Take":
        """As it stands, for another thread to save."""
        twin = copy.copy(self)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        twin._tracks = {name: track.copy() for name, track in self._tracks.items()}
        return twin

    def to_bytes(self) -> bytes:
        """A whole MIDI file, with whatever still sounds ended at `end`."""
        self._write_last_change()
        tracks = [self._conductor(), *self._tracks.values()]
        return file_of([track.ended_at(self.end) for track in tracks])

    def to_sheet(self) -> LeadSheet:
        """The melody as it is written, with its chords."""
        self._write_last_change()
        end = round(self.end)
        written = zip(self._onsets, self._durations, self._pitches, strict=True)
        notes = tuple(
            Note(onset, min(duration, end - onset), pitch)
            for onset, duration, pitch in written
            if onset < end
        )
        changes = changes_of(zip(self._chord_onsets, self._chords, strict=True))
        sheet = LeadSheet(self._bars(end), changes, notes, self.title)
        if changes:
            sheet = replace(sheet, pickup_bars=sheet.bar_at(changes[0].onset))
        return sheet.with_tempos(list(self._tempos.items()))

    def _bars(self, end: int) -> tuple[Meter, ...]:
        bars: list[Meter] = []
        tick, meter = 0, COMMON_TIME
        while tick < end or not bars:
            meter = self._meters.get(tick, meter)
            bars.append(meter)
            tick += meter.ticks
        return tuple(bars)

    def _conductor(self) -> GrowingTrack:
        events = [
            (tick, mido.MetaMessage("time_signature", numerator=top, denominator=unit))
            for tick, (top, unit) in self._meters.items()
        ]
        events += [
            (tick, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo)))
            for tick, tempo in self._tempos.items()
        ]
        conductor = GrowingTrack(self.title)
        for tick, event in sorted(events, key=lambda timed: timed[0]):
            if tick < self.end or not tick:
                conductor.add(tick, event.bytes())
        return conductor

    def _write_last_change(self) -> None:
        if self._latest_change.onset < self.end:
            self._write_change()

    def _write_change(self) -> None:
        tick, chord = self._latest_change
        if chord == (self._chords[-1] if self._chords else None):
            return
        self._chord_onsets.append(tick)
        self._chords.append(chord)
        track = self._tracks[CHORDS]
        track.lift_all(tick)
        track.add(tick, meta_event(TEXT, chord.standard_symbol if chord else "N.C."))
        for pitch in chord.voicing() if chord else ():
            track.play(tick, (midi.NOTE_ON | CHORD_CHANNEL, pitch, _CHORD_VELOCITY))


def _set_from(values: dict[int, Value], tick: int, value: Value) -> None:
    """Keep only real changes. A value replaces any from its tick on."""
    while values and next(reversed(values)) >= tick:
        values.popitem()
    if not values or next(reversed(values.values())) != value:
        values[tick] = value


def write_midi(sheet: LeadSheet) -> bytes:
    take = Take(sheet.title)
    for tick, meter in zip(sheet.bar_lines, sheet.meters, strict=False):
        take.meter(tick, meter)
    for tick, tempo in sheet.tempo_map or [(0, USUAL_TEMPO)]:
        take.tempo(tick, tempo)
    for change in sheet.changes:
        take.chord(*change)
    for note in sheet.notes:
        take.play(
            MELODY, note.onset, (midi.NOTE_ON | MELODY_CHANNEL, note.pitch, _WRITTEN_VELOCITY)
        )
        take.play(MELODY, note.end, (midi.NOTE_OFF | MELODY_CHANNEL, note.pitch, 0))
    take.end = sheet.length
    return take.to_bytes()
