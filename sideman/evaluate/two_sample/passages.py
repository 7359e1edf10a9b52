"""Pairs of 16-bar passages over the same chords: one by a person, and one by Sideman."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sideman.music.sheet import LeadSheet

Pair = tuple[LeadSheet, LeadSheet]  # the person's, then Sideman's

PASSAGE_BARS = 16
ENOUGH_PAIRS = 280  # more would take longer, and make corpora of different sizes hard to compare
_LONGEST_SILENCE = 4  # bars; a longer one is an interlude, in which the person was not playing


def tunes_to_compare(sheets: Iterable[LeadSheet], pairs: int = ENOUGH_PAIRS) -> list[LeadSheet]:
    """Without their pickups, the first tunes that between them have so many passages."""
    tunes = []
    for sheet in sheets:
        tune = sheet.excerpt(sheet.form_start, len(sheet.meters))
        if pairs > 0 and tune.changes and (starts := list(_passage_starts(tune))):
            tunes.append(tune)
            pairs -= len(starts)
    return tunes


def pairs_of(tunes: Sequence[LeadSheet], solos: Sequence[LeadSheet]) -> list[Pair]:
    """The same bars of each tune and of the solo over it. Both get the tune's own chords."""
    return [
        (
            tune.excerpt(first, PASSAGE_BARS),
            replace(tune, notes=solo.notes).excerpt(first, PASSAGE_BARS),
        )
        for tune, solo in zip(tunes, solos, strict=True)
        for first in _passage_starts(tune)
    ]


def _passage_starts(tune: LeadSheet) -> Iterator[int]:
    """Bars that begin passages. No two overlap, and none has an interlude."""
    first = tune.bar_at(tune.notes[0].onset) if tune.notes else len(tune.meters)
    while first + PASSAGE_BARS <= len(tune.meters):
        if _has_interlude(tune, first):
            first += _LONGEST_SILENCE
        else:
            yield first
            first += PASSAGE_BARS


def _has_interlude(tune: LeadSheet, first: int) -> bool:
    start, end = tune.bar_lines[first], tune.bar_lines[first + PASSAGE_BARS]
    onsets = [start, *(note.onset for note in tune.notes_in(start, end)), end]
    longest = max(later - earlier for earlier, later in pairwise(onsets))
    return longest > _LONGEST_SILENCE * tune.meters[first].ticks
