"""A lead sheet cut into the values that notation has, for the ABC and MusicXML writers."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sideman.music.meter import QUARTER
from sideman.music.pitch import NATURALS
from sideman.music.sheet import Change, LeadSheet

FIFTHS = "FCGDAEB"
SIGNATURES = range(-5, 7)  # in sharps; one for each major key
_PLAIN = (96, 72, 48, 36, 24, 18, 12, 9, 6, 3)
_IN_TRIPLET = (16, 12, 8, 6, 4, 2, 1)


class Glyph(NamedTuple):
    ticks: int
    pitch: int | None  # None is a rest
    tied: bool  # to the next
    change: Change | None
    triplet: int | None  # the tick at which its triplet group starts


class Spelling(NamedTuple):
    letter: str
    alter: int
    octave: int


def signature_of(sheet: LeadSheet) -> int:
    """The sharps, or the flats if negative: as they were written, or else as they fit."""
    return _plainest_signature(sheet) if sheet.sharps is None else sheet.sharps


def _plainest_signature(sheet: LeadSheet) -> int:
    """The one that leaves the fewest accidentals; of equals, the nearest to what was written."""
    counts = Counter(note.pitch % 12 for note in sheet.notes)
    counts.update(tone for _, chord in sheet.changes if chord for tone in chord.pitch_classes)

    def fit(sharps: int) -> int:
        return sum(counts[(sharps + step) * 7 % 12] for step in range(-1, 6))

    return max(sorted(SIGNATURES, key=lambda each: abs(each - (sheet.sharps or 0))), key=fit)


def tonic_of(sheet: LeadSheet) -> int:
    """The pitch class of the major key whose notes the sheet keeps to best."""
    return _plainest_signature(sheet) * 7 % 12


def altered_by(sharps: int) -> dict[str, int]:
    """What a key signature adds to each letter."""
    return {letter: (sharps - index + 6) // 7 for index, letter in enumerate(FIFTHS)}


def spell(pitch: int, sharps: int) -> Spelling:
    """The name nearest to the key on the line of fifths."""
    lowest = sharps - 3
    fifth = lowest + (pitch * 7 - lowest) % 12
    alter, index = divmod(fifth + 1, 7)
    letter = FIFTHS[index]
    return Spelling(letter, alter, (pitch - alter - NATURALS[letter]) // 12 - 1)


def lead_in(sheet: LeadSheet) -> int:
    """The silence before a pickup, which is not written."""
    first = min([each[0].onset for each in (sheet.notes, sheet.changes) if each], default=0)
    is_pickup = sheet.pickup_bars == 1 and len(sheet.meters) > 1 and first < sheet.meters[0].ticks
    return first - first % math.gcd(QUARTER, sheet.meters[0].beat) if is_pickup else 0


def bars_of(sheet: LeadSheet) -> Iterator[list[Glyph]]:
    changes = {change.onset: change for change in sheet.changes}
    onsets = [note.onset for note in sheet.notes]
    edges = sorted({*changes, *onsets, *(note.end for note in sheet.notes)})
    for line, meter in zip(sheet.bar_lines, sheet.meters, strict=False):
        start, end, cell = line or lead_in(sheet), line + meter.ticks, math.gcd(QUARTER, meter.beat)
        inside = edges[bisect_left(edges, start) : bisect_left(edges, end)]
        triplets = {edge - (edge - line) % cell for edge in inside if (edge - line) % 3}
        cuts = sorted({start, end, *inside, *triplets, *(at + cell for at in triplets)})
        glyphs = []
        for tick, stop in pairwise(cuts):
            index = bisect_right(onsets, tick) - 1
            note = sheet.notes[index] if index >= 0 and sheet.notes[index].end > tick else None
            group = tick - (tick - line) % cell
            while tick < stop:
                values = _IN_TRIPLET if group in triplets else _PLAIN
                ticks = next(value for value in values if value <= stop - tick)
                tied = note is not None and tick + ticks < min(note.end, sheet.length)
                triplet = group if group in triplets else None
                glyphs.append(
                    Glyph(ticks, note.pitch if note else None, tied, changes.get(tick), triplet)
                )
                tick += ticks
        yield glyphs
