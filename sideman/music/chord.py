"""Chords as sets of pitch classes over a root, and the table that names them."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from sideman.music.pitch import CLASS_NAMES


def mask_of(pitches: Iterable[int]) -> int:
    """Twelve bits, one for each pitch class present."""
    return sum(1 << pitch_class for pitch_class in {pitch % 12 for pitch in pitches})


def classes_of(mask: int) -> list[int]:
    return [pitch_class for pitch_class in range(12) if mask >> pitch_class & 1]


def rotate(mask: int, steps: int) -> int:
    """The mask transposed up by `steps` semitones."""
    steps %= 12
    return (mask << steps | mask >> 12 - steps) & 0xFFF


# Commonest first: the order breaks ties when a voicing could be either of two chords.
QUALITIES = {
    suffix: mask_of(intervals)
    for suffix, intervals in {
        "": (0, 4, 7),
        "m": (0, 3, 7),
        "7": (0, 4, 7, 10),
        "m7": (0, 3, 7, 10),
        "maj7": (0, 4, 7, 11),
        "m7b5": (0, 3, 6, 10),
        "dim": (0, 3, 6),
        "dim7": (0, 3, 6, 9),
        "sus4": (0, 5, 7),
        "sus2": (0, 2, 7),
        "6": (0, 4, 7, 9),
        "m6": (0, 3, 7, 9),
        "7sus4": (0, 5, 7, 10),
        "aug": (0, 4, 8),
        "add9": (0, 2, 4, 7),
        "madd9": (0, 2, 3, 7),
        "9": (0, 2, 4, 7, 10),
        "m9": (0, 2, 3, 7, 10),
        "maj9": (0, 2, 4, 7, 11),
        "6/9": (0, 2, 4, 7, 9),
        "7b9": (0, 1, 4, 7, 10),
        "7#9": (0, 3, 4, 7, 10),
        "7#5": (0, 4, 8, 10),
        "7b5": (0, 4, 6, 10),
        "mMaj7": (0, 3, 7, 11),
        "9sus4": (0, 2, 5, 7, 10),
        "13": (0, 2, 4, 7, 9, 10),
        "m11": (0, 2, 3, 5, 7, 10),
        "m6/9": (0, 2, 3, 7, 9),
        "7#11": (0, 4, 6, 7, 10),
        "maj7#11": (0, 4, 6, 7, 11),
        "maj7#5": (0, 4, 8, 11),
        "7alt": (0, 1, 3, 4, 8, 10),
        "5": (0, 7),
    }.items()
}
_ADDITIONS = ("", "b9", "9", "#9", "3", "11", "#11", "5", "b13", "13", "b7", "#7")
_MINOR_THIRD, _MAJOR_THIRD = mask_of([3]), mask_of([4])
_C2, _C3 = 36, 48


def named_part(shape: int) -> tuple[str, int]:
    """The largest named quality inside the shape, and its mask."""
    inside = [(suffix, mask) for suffix, mask in QUALITIES.items() if mask & shape == mask]
    return max(inside, key=lambda row: row[1].bit_count(), default=("1", 1))


@cache
def standard_suffix(shape: int) -> str:
    """The quality's name. Whatever sounds beyond a named quality goes in brackets."""
    suffix, mask = named_part(shape)
    added = ",".join(f"add{_ADDITIONS[step]}" for step in classes_of(shape & ~mask))
    return f"{suffix}({added})" if added else suffix


class ChordName(NamedTuple):
    """A chord symbol in its parts, such as `C#`, `m7` and `G#`."""

    root: str
    suffix: str
    bass: str  # the root again, unless this is a slash chord

    def __str__(self) -> str:
        slash = "" if self.bass == self.root else f"/{self.bass}"
        return self.root + self.suffix + slash


class Chord(NamedTuple):
    root: int  # pitch class
    shape: int  # mask of the intervals above the root
    bass: int  # pitch class: the root, unless this is a slash chord

    @property
    def tones(self) -> int:
        """Mask of the chord's pitch classes. A foreign bass note is not one of them."""
        return rotate(self.shape, self.root)

    @property
    def pitch_classes(self) -> list[int]:
        return classes_of(self.tones)

    @property
    def third(self) -> int:
        """Semitones above the root, or 0 if there is none. Beside a major third, 3 is a #9."""
        if self.shape & _MAJOR_THIRD:
            return 4
        return 3 if self.shape & _MINOR_THIRD else 0

    @property
    def name(self) -> ChordName:
        """As it was typed, if it was."""
        suffix = standard_suffix(self.shape)
        return ChordName(CLASS_NAMES[self.root], suffix, CLASS_NAMES[self.bass])

    @property
    def symbol(self) -> str:
        return str(self.name)

    @property
    def standard_symbol(self) -> str:
        """For other programs to read: the note names as typed, but `m7` for `-7` or `min7`."""
        return str(self.name._replace(suffix=standard_suffix(self.shape)))

    def named(self, name: ChordName) -> "Chord":
        """An equal chord that is shown and written as `name`."""
        chord = _NamedChord(*self)
        chord.given_name = name
        return chord

    def has(self, pitch: int) -> bool:
        return bool(self.shape >> (pitch - self.root) % 12 & 1)

    def clashes(self, pitch: int) -> bool:
        """Whether it grates if held: a semitone over a chord tone, or under the major 3rd or 7th."""
        is_just_under = (pitch + 1 - self.root) % 12 in (4, 11) and self.has(pitch + 1)
        return not self.has(pitch) and (self.has(pitch - 1) or is_just_under)

    def voicing(self) -> list[int]:
        """A block chord: the bass in the octave below C3, the tones in the octave above."""
        return [_C2 + self.bass, *(_C3 + tone for tone in self.pitch_classes)]


class _NamedChord(Chord):
    """The name lies outside the tuple, so that comparing, hashing and unpacking never see it."""

    given_name: ChordName

    @property
    def name(self) -> ChordName:
        return self.given_name

    def _replace(self, **fields: Any) -> Chord:  # type: ignore[override]
        """Another chord, which the name would not fit."""
        return Chord(*self)._replace(**fields)

    def __repr__(self) -> str:
        return repr(Chord(*self))
