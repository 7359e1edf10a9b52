"""What people play: plain statistics of a melody against its chords."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from sideman.music.chord import Chord, classes_of
from sideman.music.meter import QUARTER
from sideman.music.sheet import LeadSheet

HABITS = ("chord tones", "on beats 1 and 3", "distinct runs", "notes a bar", "rest", "leaps")
BARS = 64
_LONGEST_BREAK = 2  # bars; a longer silence is an interlude, and counts as this long
# The order in which a chord's intervals are kept when it is cut to four notes.
_ESSENTIAL = (0, 4, 7, 10, 11, 3, 6, 8, 9, 5, 2, 1)


def _is_tone(chord: Chord, pitch: int) -> bool:
    return (pitch - chord.root) % 12 in sorted(classes_of(chord.shape), key=_ESSENTIAL.index)[:4]


def habits_of(sheet: LeadSheet, first_bar: int | None = None) -> dict[str, float]:
    """Over 64 bars, from `first_bar` or else from the first note's. NaN where there is nothing to count."""
    if first_bar is None:
        first_bar = sheet.bar_at(sheet.notes[0].onset) if sheet.notes else 0
    start, end = (
        sheet.bar_lines[min(bar, len(sheet.meters))] for bar in (first_bar, first_bar + BARS)
    )
    notes = [note for note in sheet.notes if start <= note.onset < end]
    if len(notes) < 4:
        return dict.fromkeys(HABITS, float("nan"))
    tones, strong = [], []
    for onset, _, pitch in notes:
        if chord := sheet.chord_at(onset):
            tones.append(_is_tone(chord, pitch))
            if (onset - sheet.bar_lines[sheet.bar_at(onset)]) % (2 * QUARTER) == 0:
                strong.append(tones[-1])
    pitches, bar = [note.pitch for note in notes], sheet.meters[first_bar].ticks
    silence = sum(min(new.onset - old.end, _LONGEST_BREAK * bar) for old, new in pairwise(notes))
    span = silence + sum(note.duration for note in notes)
    values = (
        np.mean(tones) if tones else np.nan,
        np.mean(strong) if strong else np.nan,
        len({tuple(pitches[at : at + 4]) for at in range(len(pitches) - 3)}) / len(notes),
        len(notes) * bar / span,
        silence / span,
        np.mean(np.abs(np.diff(pitches)) > 12),
    )
    return dict(zip(HABITS, map(float, values), strict=True))


def spread(rows: Iterable[dict[str, float]]) -> dict[str, list[float]]:
    """The 10th percentile, median and 90th percentile of each value."""
    table = list(rows)
    columns = {name: [row[name] for row in table if not np.isnan(row[name])] for name in table[0]}
    return {
        name: np.percentile(each, (10, 50, 90)).tolist() for name, each in columns.items() if each
    }
