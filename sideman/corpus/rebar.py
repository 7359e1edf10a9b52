"""Recasting tunes in 4/4 into other meters, for styles whose corpora have next to none."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sideman.music.meter import COMMON_TIME, QUARTER, WHOLE, Meter
from sideman.music.sheet import LeadSheet, Note, changes_of

_WALTZ, _JIG, _POLKA = Meter(3, 4), Meter(6, 8), Meter(2, 4)
# For the ticks of a plain beat from each key onwards, their place in a dotted beat. Two even
# eighths become long and short, and a triplet becomes three eighths.
_JIG_PLACES = {0: 0, 4: 12, 11: 24, 18: 30}


class _Recasting(NamedTuple):
    meter: Meter
    move: Callable[[int], int]  # from a tick in 4/4 to its place in the new meter
    bars: int  # for each bar of 4/4
    tempo_factor: float  # which keeps the notes at about the same speed


def _waltz_tick(tick: int) -> int:
    """The second beat of each bar is cut out."""
    bar, position = divmod(tick, WHOLE)
    if position >= QUARTER:
        position = max(position - QUARTER, QUARTER)
    return bar * _WALTZ.ticks + position


def _jig_tick(tick: int) -> int:
    beat, position = divmod(tick, QUARTER)
    place = max(place for start, place in _JIG_PLACES.items() if start <= position)
    return beat * _JIG.beat + place


_RECASTINGS = (
    _Recasting(_WALTZ, _waltz_tick, bars=1, tempo_factor=1),
    _Recasting(_JIG, _jig_tick, bars=2, tempo_factor=1.25),
    _Recasting(_POLKA, lambda tick: tick, bars=2, tempo_factor=1),
)
REBARRED_METERS = [str(recasting.meter) for recasting in _RECASTINGS]


def rebarred(sheets: Sequence[LeadSheet], share: float) -> Iterator[LeadSheet]:
    """That share of the sheets in 4/4, evenly spaced, recast into 3/4, 6/8 and 2/4 in turn."""
    common = [sheet for sheet in sheets if set(sheet.meters) == {COMMON_TIME}]
    for number, sheet in enumerate(evenly_spaced(common, share)):
        yield _recast(sheet, _RECASTINGS[number % len(_RECASTINGS)])


def evenly_spaced(sheets: Sequence[LeadSheet], share: float) -> Iterator[LeadSheet]:
    for number in range(round(len(sheets) * share)):
        yield sheets[min(int(number / share), len(sheets) - 1)]


def _recast(sheet: LeadSheet, recasting: _Recasting) -> LeadSheet:
    meter, move, bars, tempo_factor = recasting
    notes = []
    for note in sheet.notes:
        onset, end = move(note.onset), move(note.end)
        if end > onset:
            notes.append(Note(onset, end - onset, note.pitch))
    return replace(
        sheet,
        meters=(meter,) * (bars * len(sheet.meters)),
        changes=changes_of((move(onset), chord) for onset, chord in sheet.changes),
        notes=tuple(notes),
        tempo=sheet.tempo * tempo_factor if sheet.tempo else None,
        pickup_bars=sheet.pickup_bars * bars,
        phrase_starts=tuple(start * bars for start in sheet.phrase_starts),
    )
