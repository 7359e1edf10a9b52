"""Which notes sound wrong when they are held over a chord, and which add colour to it."""

from functools import lru_cache

from sideman.music.chord import Chord, mask_of, rotate
from sideman.music.meter import QUARTER
from sideman.music.sheet import LeadSheet, Note

HELD = QUARTER  # ticks over one chord; a shorter note is passing

FLAT_NINTH = 1
_MINOR_THIRD, _MAJOR_THIRD, _MINOR_SEVENTH, _MAJOR_SEVENTH = 3, 4, 10, 11


@lru_cache(maxsize=4096)
def wrong_tones(chord: Chord) -> int:
    """The mask of the pitch classes that contradict a chord. Each is a semitone from one of its own.

    They are the other seventh, a major third over a minor chord, a minor third over a major
    seventh chord, and a flat ninth over any but a dominant. Elsewhere a minor third is a blue note.
    """
    has_minor_seventh = chord.has(chord.root + _MINOR_SEVENTH)
    steps = []
    if has_minor_seventh:
        steps.append(_MAJOR_SEVENTH)
    if chord.has(chord.root + _MAJOR_SEVENTH):
        steps += [_MINOR_SEVENTH, _MINOR_THIRD]
    if chord.third == _MINOR_THIRD:
        steps.append(_MAJOR_THIRD)
    if chord.third == _MINOR_THIRD or not has_minor_seventh:
        steps.append(FLAT_NINTH)
    return rotate(mask_of(steps), chord.root) & ~chord.tones


def is_wrong(pitch: int, chord: Chord | None) -> bool:
    return bool(chord and wrong_tones(chord) >> pitch % 12 & 1)


def held_wrong_notes(sheet: LeadSheet) -> list[Note]:
    """The notes that contradict a chord for a quarter note or more, wherever they began."""
    return [note for note in sheet.notes if note.duration >= HELD and _is_held_wrong(note, sheet)]


def _is_held_wrong(note: Note, sheet: LeadSheet) -> bool:
    changes = sheet.changes_in(note.onset, note.end)
    ends = [*(change.onset for change in changes[1:]), note.end]
    return any(
        end - start >= HELD and is_wrong(note.pitch, chord)
        for (start, chord), end in zip(changes, ends, strict=True)
    )


def consonant_extensions(chord_tones: int) -> int:
    """A chord's 9th, 11th and 13th: a whole tone above one of its tones, and a semitone above none."""
    return rotate(chord_tones, 2) & ~rotate(chord_tones, 1) & ~chord_tones
