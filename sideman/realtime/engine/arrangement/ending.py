"""How playing ends: where the last note goes, and which note it is."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.sheet import Change
from sideman.soloist.controls import Controls

_TRITONE_SUBSTITUTE, _MINOR_THIRD, _FOURTH, _FIFTH, _FLAT_SEVENTH = 1, 3, 5, 7, 10  # semitones
_PULL_OF_THE_ROOT = 2.5  # semitones by which the root may be further off, and still be chosen


class Cause(Enum):
    TUNE_OVER = auto()  # by the arrangement, or a cue
    PLAYER_STOPPED = auto()  # these two are called off if the player goes on
    FERMATA = auto()


class Length(Enum):
    """What is known beforehand of a performance's last bar."""

    OPEN = auto()  # nothing: even if it is to be cut off, the soloist cannot know when
    FIXED = auto()
    LOOPED = auto()  # it leads back to the first, so there is no ending


class Ending(NamedTuple):
    """The band plays its last chord with the last note. These are ticks."""

    cause: Cause
    last_note: int
    end: int
    head_end: int | None = None  # of a last head, which needs no note to be added

    def shifted(self, ticks: int) -> "Ending":
        head_end = None if self.head_end is None else self.head_end + ticks
        return Ending(self.cause, self.last_note + ticks, self.end + ticks, head_end)


def is_a_turnaround(changes: Sequence[Change]) -> bool:
    """Whether a form's last chord is a dominant that leads home to its first. A ii is not home."""
    chords = [chord for _, chord in changes if chord]
    if len(chords) < 2:
        return False
    first, second, last = chords[0], chords[1], chords[-1]
    opens_with_a_two_five = (
        first.third == _MINOR_THIRD
        and _is_dominant(second)
        and (second.root - first.root) % 12 == _FOURTH
    )
    leads_to_first = (last.root - first.root) % 12 in (_FIFTH, _TRITONE_SUBSTITUTE)
    return _is_dominant(last) and leads_to_first and not opens_with_a_two_five


def _is_dominant(chord: Chord) -> bool:
    return chord.third != _MINOR_THIRD and chord.has(chord.root + _FLAT_SEVENTH)


def last_pitch(chord: Chord, previous: int | None, values: Controls) -> int | None:
    """The root, third or fifth that the line has least far to go to. None if none is in range."""
    restful = {0, chord.third, _FIFTH}
    options = [
        pitch
        for pitch in range(values.low, values.high + 1)
        if chord.has(pitch) and (pitch - chord.root) % 12 in restful
    ]
    start = (values.low + values.high) / 2 if previous is None else previous

    def distance(pitch: int) -> float:
        pull = _PULL_OF_THE_ROOT if pitch % 12 == chord.root else 0
        return abs(pitch - start) - pull

    return min(options, key=distance, default=None)
