"""Recasting tunes in 4/4 into other meters, for styles whose corpora have next to none."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from sideman.music.meter import COMMON_TIME, QUARTER, WHOLE, Meter
from sideman.music.sheet import LeadSheet, Note, changes_of

# Where each tick of a plain beat goes in a dotted one: eighths become long and short.
_LILT = [0] * 4 + [12] * 7 + [24] * 7 + [30] * 6


def _waltz(tick: int) -> int:
    """The second beat of each bar is cut out."""
    bar, into = divmod(tick, WHOLE)
    return bar * 3 * QUARTER + (min(into, QUARTER) if into < 2 * QUARTER else into - QUARTER)


def _jig(tick: int) -> int:
    beat, into = divmod(tick, QUARTER)
    return beat * 36 + _LILT[into]


# Each meter, where it puts a tick, its bars for one of 4/4, and its tempo for the same pace.
_RECASTS: tuple[tuple[Meter, Callable[[int], int], int, float], ...] = (
    (Meter(3, 4), _waltz, 1, 1),
    (Meter(6, 8), _jig, 2, 1.25),
    (Meter(2, 4), int, 2, 1),
)
REBARRED_METERS = [str(meter) for meter, *_ in _RECASTS]


def rebarred(sheets: Sequence[LeadSheet], share: float) -> Iterator[LeadSheet]:
    """That share of the sheets in 4/4, taking 3/4, 6/8 and 2/4 in turn."""
    common = [sheet for sheet in sheets if set(sheet.meters) == {COMMON_TIME}]
    for number in range(round(len(common) * share)):
        sheet = common[min(int(number / share), len(common) - 1)]
        meter, move, bars, pace = _RECASTS[number % len(_RECASTS)]
        notes = (
            Note(move(note.onset), move(note.end) - move(note.onset), note.pitch)
            for note in sheet.notes
        )
        yield replace(
            sheet,
            meters=(meter,) * (bars * len(sheet.meters)),
            changes=changes_of((move(onset), chord) for onset, chord in sheet.changes),
            notes=tuple(note for note in notes if note.duration),
            tempo=sheet.tempo and sheet.tempo * pace,
            pickup_bars=sheet.pickup_bars * bars,
        )
