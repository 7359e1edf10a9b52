"""A motif: a few notes in their bars, each with the chord that it was played over."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.events import REST, Step
from sideman.music.key import KEYS, counts_in_keys
from sideman.music.meter import EIGHTH, QUARTER, Meter
from sideman.music.sheet import LeadSheet, Note, changes_of

_DOTTED_QUARTER = QUARTER + EIGHTH
_TRIPLET = QUARTER // 3


class MotifNote(NamedTuple):
    onset: int
    duration: int
    pitch: int
    chord: Chord | None

    @property
    def end(self) -> int:
        return self.onset + self.duration

    def later(self, ticks: int) -> "MotifNote":
        return MotifNote(self.onset + ticks, self.duration, self.pitch, self.chord)

    def ending_by(self, tick: int) -> "MotifNote":
        return self if self.end <= tick else self._replace(duration=tick - self.onset)


def notes_of(steps: Iterable[tuple[int, Step]]) -> list[MotifNote]:
    """The notes among some steps, each of which is given with its onset."""
    return [
        MotifNote(onset, event.duration, event.pitch, harmony.chord)
        for onset, (_, harmony, event) in steps
        if event.pitch != REST
    ]


def notes_in(sheet: LeadSheet, start: int, end: int) -> list[MotifNote]:
    return [MotifNote(*note, sheet.chord_at(note.onset)) for note in sheet.notes_in(start, end)]


@dataclass(frozen=True)
class Motif:
    """Its ticks count from a bar line. Its notes are in order, and never overlap."""

    notes: tuple[MotifNote, ...]
    meter: Meter

    @classmethod
    def of(cls, notes: Sequence[MotifNote], meter: Meter, bar_line: int = 0) -> "Motif":
        """From notes on any timeline, which has a bar line at `bar_line`. There must be one."""
        first_onset = notes[0].onset
        origin = first_onset - (first_onset - bar_line) % meter.ticks
        return cls(tuple(note.later(-origin) for note in notes), meter)

    @property
    def start(self) -> int:
        return self.notes[0].onset

    @property
    def end(self) -> int:
        return self.notes[-1].end

    @property
    def bars(self) -> int:
        return math.ceil(self.end / self.meter.ticks)

    @cached_property
    def tonic(self) -> int:
        """The major key that best holds its notes and their chords."""
        chords = {note.chord for note in self.notes if note.chord}
        chord_tones = [tone for chord in chords for tone in chord.pitch_classes]
        counts = counts_in_keys([*chord_tones, *(note.pitch for note in self.notes)])
        return max(KEYS, key=counts.__getitem__)

    def with_notes(self, notes: Sequence[MotifNote]) -> "Motif":
        return Motif.of(notes, self.meter)

    def opening(self, ticks: int) -> "Motif":
        """So many ticks of it, from its first note."""
        end = self.start + ticks
        return self.with_notes([note.ending_by(end) for note in self.notes if note.onset < end])

    def in_meter(self, meter: Meter) -> "Motif":
        """Beat for beat. A pickup still leads to a bar line."""
        if meter == self.meter:
            return self
        old = self.meter
        is_pickup = old.ticks / 2 < self.start and self.end > old.ticks
        downbeat = old.ticks if is_pickup else 0
        notes: list[MotifNote] = []
        for note in self.notes:
            onset, end = (_in_beats(tick - downbeat, old, meter) for tick in (note.onset, note.end))
            if end > onset and not (notes and onset < notes[-1].end):
                notes.append(note._replace(onset=onset, duration=end - onset))
        return Motif.of(notes or self.notes, meter)

    def to_sheet(self, title: str = "") -> LeadSheet:
        """Each chord begins as early as it can: on a bar line, or else a beat, or else its note."""
        chords, previous = [], -1
        for onset, _, _, chord in self.notes:
            starts = (onset - onset % self.meter.ticks, onset - onset % self.meter.beat, onset)
            chords.append((next(start for start in starts if start > previous), chord))
            previous = onset
        notes = tuple(Note(onset, duration, pitch) for onset, duration, pitch, _ in self.notes)
        return LeadSheet((self.meter,) * self.bars, changes_of(chords), notes, title)


def _in_beats(tick: int, old: Meter, new: Meter) -> int:
    """A tick at the same place among another meter's beats."""
    if {old.beat, new.beat} != {QUARTER, _DOTTED_QUARTER}:
        return tick
    beats, into = divmod(tick, old.beat)
    if old.beat == _DOTTED_QUARTER or not into % _TRIPLET:
        return beats * new.beat + round(into * new.beat / old.beat)
    return beats * new.beat + into + min(into, EIGHTH)  # two eighths become long and short
