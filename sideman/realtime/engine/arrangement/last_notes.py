"""Which pitch a line comes to rest on, and which leads to it."""

from collections.abc import Sequence

from sideman.music.chord import Chord
from sideman.music.held_notes import is_wrong
from sideman.music.key import KeyGuess
from sideman.realtime.engine.arrangement.ending import restful_tones
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.chord_scale import chord_scale, is_in

_STEP = 2  # semitones

# What counts against a pitch, each in the semitones of extra distance that it is as bad as.
_CLASH, _FOREIGN_TONE, _RESTLESS_TONE = 100, 30, 15
_FOREIGN_TO_THE_LAST_CHORD, _FOREIGN_TO_ONE_BETWEEN = 12, 3
_NOT_THE_ROOT, _NOT_THE_TONIC = 2.5, 2
_LEAP_TO_THE_GOAL = 6  # for each semitone beyond a step
_OUT_OF_KEY = 12


def last_pitch(
    chords: Sequence[Chord], previous: int | None, values: Controls, tonic: int | None = None
) -> int | None:
    """A near root, third or fifth of the first chord, that can be held through the others.

    None if no pitch in the range may be played.
    """
    first, *later = chords
    start = (values.low + values.high) / 2 if previous is None else previous

    def cost(pitch: int) -> float:
        total = abs(pitch - start)
        total += sum(_CLASH for chord in chords if _grates(pitch, chord))
        total += sum(_FOREIGN_TO_ONE_BETWEEN for chord in later[:-1] if not chord.has(pitch))
        if later and not later[-1].has(pitch):
            total += _FOREIGN_TO_THE_LAST_CHORD
        if not is_in(restful_tones(first), pitch):
            total += _RESTLESS_TONE if first.has(pitch) else _FOREIGN_TONE
        if pitch % 12 != first.root:
            total += _NOT_THE_ROOT
        if pitch % 12 != tonic:
            total += _NOT_THE_TONIC
        return total

    return min(_playable(first, values), key=cost, default=None)


def approach_pitch(
    goal: int, wanted: int, chord: Chord, goal_chord: Chord, is_held: bool, values: Controls
) -> int:
    """A step from `goal`, in key, and near the pitch that the line `wanted` over this chord."""
    in_key = values.scale or chord_scale(chord, KeyGuess().after(goal_chord).after(chord).tonic)

    def cost(pitch: int) -> float:
        total = abs(pitch - wanted) + _LEAP_TO_THE_GOAL * max(abs(pitch - goal) - _STEP, 0)
        if not is_in(in_key, pitch):
            total += _OUT_OF_KEY
        if is_held and _grates(pitch, chord):
            total += _CLASH
        return total

    options = [pitch for pitch in _playable(chord, values) if pitch != goal]
    return min(options, key=cost, default=wanted)


def _grates(pitch: int, chord: Chord) -> bool:
    return chord.clashes(pitch) or is_wrong(pitch, chord)


def _playable(chord: Chord, values: Controls) -> list[int]:
    playable = values.playable(chord.tones)
    return [pitch for pitch in range(values.low, values.high + 1) if is_in(playable, pitch)]
