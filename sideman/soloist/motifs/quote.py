"""A motif laid on the timeline, and fitted to each chord as that becomes known."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from sideman.music.events import LONGEST, REST, Event, Harmony
from sideman.music.meter import EIGHTH, QUARTER
from sideman.soloist.motifs.fitting import LeadIn, Setting, fit, octaves_into_range, tones_of
from sideman.soloist.motifs.motif import Motif

_MOST_AT_ONCE = 12  # notes, which bounds the cost of a fit


class _Cell(NamedTuple):
    """Notes that were fitted together, to one chord."""

    setting: Setting
    indices: range
    pitches: Sequence[int]

    def pitch_of(self, index: int) -> int:
        return self.pitches[index - self.indices.start]


class Quote:
    """From `start` until `end` it has an event for any tick, which is a rest if it has no note."""

    def __init__(self, motif: Motif, first_onset: int, before: int = 0, after: int = 0) -> None:
        """`before` and `after` are the ticks of silence round it."""
        self.notes = [note.later(first_onset - motif.start) for note in motif.notes]
        self.start, self.end = first_onset - before, self.notes[-1].end + after
        self._tones = tones_of(motif)
        pitches = [note.pitch for note in motif.notes]
        self._compass = min(pitches), max(pitches)
        self._cell: _Cell | None = None

    def covers(self, tick: int) -> bool:
        return self.start <= tick < self.end

    def event_at(self, tick: int, harmony: Harmony, setting: Setting) -> Event:
        """A note that was cut short is struck again, if enough of it is left."""
        index = self._index_at(tick)
        if index is None:
            later = (note.onset for note in self.notes if note.onset > tick)
            return Event(REST, min(next(later, self.end) - tick, LONGEST))
        self._cell = self._cell_for(index, tick, harmony, setting)
        return Event(self._cell.pitch_of(index), self.notes[index].end - tick)

    def rehearse(self, tick: int, harmony: Harmony, setting: Setting) -> None:
        """Do the work of `event_at` beforehand. Nothing changes, but `fit` remembers."""
        if (index := self._index_at(tick)) is not None:
            self._cell_for(index, tick, harmony, setting)

    def _index_at(self, tick: int) -> int | None:
        index = bisect_right(self.notes, tick, key=lambda note: note.onset) - 1
        note = self.notes[index]
        is_sounding = index >= 0 and (note.onset == tick or note.end - tick >= EIGHTH)
        return index if is_sounding else None

    def _cell_for(self, index: int, tick: int, harmony: Harmony, setting: Setting) -> _Cell:
        cell = self._cell
        if cell and cell.setting == setting and index in cell.indices:
            return cell
        indices = range(index, self._end_of_cell(index, tick, harmony))
        shift = octaves_into_range(*self._compass, setting.low, setting.high)
        pitches = fit(self._tones[index : indices.stop], setting, shift, self._lead_in(index))
        return _Cell(setting, indices, pitches or [REST] * len(indices))

    def _end_of_cell(self, first: int, tick: int, harmony: Harmony) -> int:
        """At the next chord; or, if that is not known, where the motif's own chord changed."""
        end = min(first + _MOST_AT_ONCE, len(self.notes))
        for index in range(first + 1, end):
            note = self.notes[index]
            if harmony.coming:
                is_past_the_chord = note.onset >= tick + harmony.ticks_left
            else:
                is_past_the_chord = note.chord != self.notes[first].chord
            if is_past_the_chord:
                return index
        return end

    def _lead_in(self, index: int) -> LeadIn | None:
        """After a breath, a line is free to start anywhere."""
        if not self._cell or index - 1 not in self._cell.indices:
            return None
        previous, played = self.notes[index - 1], self._cell.pitch_of(index - 1)
        has_breathed = self.notes[index].onset - previous.end >= QUARTER
        return None if has_breathed or played == REST else LeadIn(previous.pitch, played)
