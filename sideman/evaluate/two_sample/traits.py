"""A passage's traits: how often it does each small thing, and how much it repeats itself."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from sideman.evaluate.two_sample import wording
from sideman.music.meter import QUARTER, WHOLE
from sideman.music.sheet import LeadSheet, Note

_WIDEST_INTERVAL = 13  # semitones; anything beyond an octave counts as this
_LONGEST_LENGTH = WHOLE  # ticks; anything longer counts as this
_RUN_LENGTHS = (2, 3, 5, 8)  # in steps from a note to the next
_BARS_BACK = (1, 2, 4, 8)
_SELF_SIMILARITY = "self-similarity"


class Trait(NamedTuple):
    family: str
    item: Any  # an n-gram, or for self-similarity a description


class _Line:
    """A passage's notes, as the sequences from which n-grams are taken."""

    def __init__(self, sheet: LeadSheet) -> None:
        self.sheet = sheet
        self.notes = sheet.notes

    @cached_property
    def intervals(self) -> list[int]:
        moves = (new.pitch - old.pitch for old, new in pairwise(self.notes))
        return [min(max(move, -_WIDEST_INTERVAL), _WIDEST_INTERVAL) for move in moves]

    @cached_property
    def directions(self) -> list[int]:
        return [min(max(interval, -1), 1) for interval in self.intervals]

    @cached_property
    def gaps(self) -> list[int]:
        """Ticks from each onset to the next."""
        return [min(new.onset - old.onset, _LONGEST_LENGTH) for old, new in pairwise(self.notes)]

    @cached_property
    def rests(self) -> list[int]:
        """The silence after each note, in beats, rounded up."""
        silences = (min(new.onset - old.end, _LONGEST_LENGTH) for old, new in pairwise(self.notes))
        return [-(-silence // QUARTER) for silence in silences]

    @cached_property
    def positions(self) -> list[int]:
        sheet = self.sheet
        return [note.onset - sheet.bar_lines[sheet.bar_at(note.onset)] for note in self.notes]

    @cached_property
    def degrees(self) -> list[int]:
        """Semitones above the chord's root, for the notes that have a chord."""
        return [degree for degree, _, _ in self._over_chords]

    @cached_property
    def degrees_by_third(self) -> list[tuple[int, int]]:
        return [(degree, third) for degree, third, _ in self._over_chords]

    @cached_property
    def held_degrees(self) -> list[int]:
        return [degree for degree, _, note in self._over_chords if note.duration >= QUARTER]

    @cached_property
    def _over_chords(self) -> list[tuple[int, int, Note]]:
        return [
            ((note.pitch - chord.root) % 12, chord.third, note)
            for note in self.notes
            if (chord := self.sheet.chord_at(note.onset))
        ]


class _Family(NamedTuple):
    sequence: str  # the name of one of `_Line`'s
    order: int  # the n of its n-grams
    describe: Callable[[Any], str]


_FAMILIES = {
    "intervals": _Family("intervals", 1, wording.intervals),
    "two intervals": _Family("intervals", 2, wording.intervals),
    "three intervals": _Family("intervals", 3, wording.intervals),
    "contours": _Family("directions", 4, wording.contour),
    "degrees": _Family("degrees_by_third", 1, wording.degree_over_chord),
    "two degrees": _Family("degrees", 2, wording.degrees),
    "held degrees": _Family("held_degrees", 1, wording.held_degree),
    "lengths": _Family("gaps", 1, wording.rhythm),
    "two lengths": _Family("gaps", 2, wording.rhythm),
    "four lengths": _Family("gaps", 4, wording.rhythm),
    "rests": _Family("rests", 1, wording.rest),
    "places": _Family("positions", 1, wording.places),
    "two places": _Family("positions", 2, wording.places),
}


def traits_of(sheet: LeadSheet) -> dict[Trait, float]:
    """Each is a share from 0 to 1. An n-gram that the passage lacks is left out."""
    line = _Line(sheet)
    traits = {}
    for name, family in _FAMILIES.items():
        grams = _runs(getattr(line, family.sequence), family.order)
        for gram, count in Counter(grams).items():
            traits[Trait(name, gram)] = count / len(grams)
    for description, share in _self_similarity(line):
        traits[Trait(_SELF_SIMILARITY, description)] = share
    return traits


def describe(trait: Trait) -> str:
    if trait.family == _SELF_SIMILARITY:
        return str(trait.item)
    return _FAMILIES[trait.family].describe(trait.item)


def _runs(items: Sequence[Hashable], length: int) -> list[tuple[Hashable, ...]]:
    return [tuple(items[first : first + length]) for first in range(len(items) - length + 1)]


def _self_similarity(line: _Line) -> Iterator[tuple[str, float]]:
    sequences: dict[str, Sequence[Hashable]] = {
        "pitches": list(pairwise(note.pitch for note in line.notes)),
        "intervals": line.intervals,
        "rhythm": line.gaps,
        "intervals and rhythm": list(zip(line.intervals, line.gaps, strict=True)),
    }
    for name, sequence in sequences.items():
        for length in _RUN_LENGTHS:
            runs = _runs(sequence, length)
            repeated = 1 - len(set(runs)) / len(runs) if runs else 0.0
            yield f"runs of {length + 1} notes that repeat the {name} of an earlier run", repeated

    rhythms: list[set[Hashable]] = [set() for _ in line.sheet.meters]
    tunes: list[set[Hashable]] = [set() for _ in line.sheet.meters]
    for note, position in zip(line.notes, line.positions, strict=True):
        bar = line.sheet.bar_at(note.onset)
        rhythms[bar].add(position)
        tunes[bar].add((position, note.pitch))
    for name, bars in (("rhythm", rhythms), ("notes", tunes)):
        for back in _BARS_BACK:
            earlier = "the bar before" if back == 1 else f"the bar {back} bars before"
            yield f"how much of its {name} a bar shares with {earlier}", _likeness(bars, back)


def _likeness(bars: Sequence[set[Hashable]], back: int) -> float:
    """The mean overlap of bars that are so far apart, unless both are silent."""
    overlaps = [
        len(old & new) / len(old | new)
        for old, new in zip(bars, bars[back:], strict=False)
        if old or new
    ]
    return fmean(overlaps) if overlaps else 0.0
