"""The lead sheet: one melody and its chords, with repeats played out."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.chord_grid import ChordGrid
from sideman.music.meter import Meter

MOST_BARS = 10_000
_SLOWEST_MARK, _FASTEST_MARK = 4, 4000  # BPM; a MIDI file can hold no slower tempo


class Note(NamedTuple):
    onset: int
    duration: int
    pitch: int

    @property
    def end(self) -> int:
        return self.onset + self.duration


class Change(NamedTuple):
    onset: int
    chord: Chord | None  # None is N.C.


class TempoChange(NamedTuple):
    onset: int
    bpm: float  # quarter notes a minute


def changes_of(chords: Iterable[tuple[int, Chord | None]]) -> tuple[Change, ...]:
    """Only the real changes among chords given in time order."""
    changes: list[Change] = []
    for onset, chord in dict(chords).items():
        if chord != (changes[-1].chord if changes else None):
            changes.append(Change(onset, chord))
    return tuple(changes)


@dataclass(frozen=True)
class LeadSheet:
    """Tick 0 is a bar line: a pickup is padded with silence. A chart is a sheet with no notes."""

    meters: tuple[Meter, ...]  # one for each bar
    changes: tuple[Change, ...]
    notes: tuple[Note, ...] = ()  # in order, never overlapping
    title: str = ""
    tempo: float | None = None  # quarter notes a minute; of several, the one that lasts longest
    pickup_bars: int = 0  # bars before the first bar of the form
    sharps: int | None = field(default=None, compare=False)  # the key signature, if one was written
    remarks: tuple[str, ...] = field(default=(), compare=False)  # what a reader mended or assumed
    tempos: tuple[TempoChange, ...] = ()  # every tempo from tick 0 on; empty if it never changes
    style: str = ""  # these three are text, as a chart's header gives them
    key: str = ""
    arrangement: str = ""
    phrase_starts: tuple[int, ...] = field(default=(), compare=False)  # bars of the form, if marked

    @cached_property
    def bar_lines(self) -> list[int]:
        """The start of each bar, then the end of the last."""
        return list(accumulate((meter.ticks for meter in self.meters), initial=0))

    @cached_property
    def chord_grid(self) -> ChordGrid:
        """Of the form, without any pickup. An excerpt's bars keep their numbers, round the loop."""
        bars = list(zip(self.bar_lines, self.meters, strict=False))[self.form_start :]
        chords = deque(
            (self.chord_at(start), self.chord_at(start + meter.ticks // 2)) for start, meter in bars
        )
        chords.rotate(max(-self.pickup_bars, 0))
        return ChordGrid(chords, self.phrase_starts)

    @property
    def length(self) -> int:
        return self.bar_lines[-1]

    @property
    def form_start(self) -> int:
        """The first bar after any pickup. A sheet that is all pickup gives its last."""
        return min(max(self.pickup_bars, 0), len(self.meters) - 1)

    @property
    def tempo_map(self) -> tuple[TempoChange, ...]:
        """Every tempo from tick 0 on, even if there is only one. Empty if none is known."""
        if self.tempos or self.tempo is None:
            return self.tempos
        return (TempoChange(0, self.tempo),)

    def with_tempos(self, marks: Iterable[tuple[int, float]]) -> "LeadSheet":
        """With `tempo` and `tempos` set from marks in time order. The first holds from tick 0."""
        possible = {onset: bpm for onset, bpm in marks if _SLOWEST_MARK <= bpm <= _FASTEST_MARK}
        tempos: list[TempoChange] = []
        for onset, bpm in possible.items():
            if not tempos:
                tempos.append(TempoChange(0, bpm))
            elif bpm != tempos[-1].bpm and onset < self.length:
                tempos.append(TempoChange(onset, bpm))
        if len(tempos) <= 1:
            return replace(self, tempo=tempos[0].bpm if tempos else None, tempos=())
        lasted: dict[float, int] = defaultdict(int)
        ends = [*(change.onset for change in tempos[1:]), self.length]
        for (onset, bpm), end in zip(tempos, ends, strict=True):
            lasted[bpm] += end - onset
        return replace(self, tempo=max(lasted, key=lasted.__getitem__), tempos=tuple(tempos))

    def bar_at(self, tick: int) -> int:
        return min(bisect_right(self.bar_lines, tick), len(self.meters)) - 1

    def changes_up_to(self, tick: int) -> int:
        """How many changes have come by `tick`, which is also the index of the next."""
        return bisect_right(self.changes, tick, key=lambda change: change.onset)

    def chord_at(self, tick: int) -> Chord | None:
        index = self.changes_up_to(tick)
        return self.changes[index - 1].chord if index else None

    def notes_in(self, start: int, end: int) -> tuple[Note, ...]:
        """Those that begin between two ticks, cut off at the second."""
        first, last = (bisect_left(self.notes, (tick,)) for tick in (start, end))
        notes = self.notes[first:last]
        return tuple(note._replace(duration=min(note.end, end) - note.onset) for note in notes)

    def changes_in(self, start: int, end: int) -> tuple[Change, ...]:
        """The chord at `start`, then each change before `end`."""
        later = self.changes[self.changes_up_to(start) : self.changes_up_to(end - 1)]
        return Change(start, self.chord_at(start)), *later

    def excerpt(self, first: int, count: int) -> "LeadSheet":
        """So many bars, from bar `first` (counted from 0), as a sheet of their own."""
        meters = self.meters[first : first + count]
        start, end = self.bar_lines[first], self.bar_lines[first + len(meters)]
        changes = changes_of((at - start, chord) for at, chord in self.changes_in(start, end))
        notes = tuple(note._replace(onset=note.onset - start) for note in self.notes_in(start, end))
        bars = replace(
            self, meters=meters, changes=changes, notes=notes, pickup_bars=self.pickup_bars - first
        )
        return bars.with_tempos((max(onset - start, 0), bpm) for onset, bpm in self.tempo_map)
