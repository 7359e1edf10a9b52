"""N-grams in a musician's words."""

from collections.abc import Sequence
from fractions import Fraction

from sideman.music.meter import QUARTER, WHOLE

_INTERVALS = (
    "a semitone",
    "a tone",
    "a minor third",
    "a major third",
    "a fourth",
    "a tritone",
    "a fifth",
    "a minor sixth",
    "a major sixth",
    "a minor seventh",
    "a major seventh",
    "an octave",
    "more than an octave",
)
_DEGREES = (
    "root",
    "flat ninth",
    "ninth",
    "minor third",
    "major third",
    "fourth",
    "flat fifth",
    "fifth",
    "flat sixth",
    "sixth",
    "flat seventh",
    "major seventh",
)
_CHORDS = {0: "a chord with no third", 3: "a minor chord", 4: "a major or dominant chord"}
_DIRECTIONS = {-1: "down", 0: "nowhere", 1: "up"}
_LENGTHS = {
    3: "thirty-second",
    4: "triplet sixteenth",
    6: "sixteenth",
    8: "triplet eighth",
    12: "eighth",
    16: "triplet quarter",
    18: "dotted eighth",
    24: "quarter",
    36: "dotted quarter",
    48: "half",
    72: "dotted half",
    WHOLE: "whole note or more",
}
_THEN = ", then "


def intervals(semitones: Sequence[int]) -> str:
    return "moves: " + _THEN.join(map(_interval, semitones))


def contour(directions: Sequence[int]) -> str:
    return "a line that goes " + ", ".join(_DIRECTIONS[direction] for direction in directions)


def degrees(steps: Sequence[int]) -> str:
    return "the chord's " + _THEN.join(_DEGREES[step] for step in steps)


def degree_over_chord(gram: Sequence[tuple[int, int]]) -> str:
    ((degree, third),) = gram
    return f"the {_DEGREES[degree]} over {_CHORDS[third]}"


def held_degree(gram: Sequence[int]) -> str:
    return f"{degrees(gram)}, among notes of a beat or more"


def rhythm(gaps: Sequence[int]) -> str:
    lengths = (_LENGTHS.get(gap, f"{Fraction(gap, QUARTER)} of a beat") for gap in gaps)
    return "the rhythm: " + ", ".join(lengths)


def rest(gram: Sequence[int]) -> str:
    (beats,) = gram
    if beats == 0:
        return "notes with no rest after them"
    if beats == 1:
        return "notes followed by a rest of a beat or less"
    if beats == WHOLE // QUARTER:
        return f"notes followed by a rest of more than {beats - 1} beats"
    return f"notes followed by a rest of {beats - 1} to {beats} beats"


def places(positions: Sequence[int]) -> str:
    return "a note " + ", and the next ".join(map(_place, positions))


def _interval(semitones: int) -> str:
    if not semitones:
        return "the same note again"
    return f"{'up' if semitones > 0 else 'down'} {_INTERVALS[abs(semitones) - 1]}"


def _place(position: int) -> str:
    beats, ticks = divmod(position, QUARTER)
    if not ticks:
        return f"on beat {beats + 1}"
    if ticks * 2 == QUARTER:
        return f"on the and of {beats + 1}"
    return f"{Fraction(ticks, QUARTER)} of the way through beat {beats + 1}"
