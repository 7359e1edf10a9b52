"""A long note that would contradict its chord is put right. A passing one is left alone."""

from sideman.music.chord import Chord, mask_of, rotate
from sideman.music.events import REST, Event, Harmony
from sideman.music.held_notes import FLAT_NINTH, HELD, wrong_tones
from sideman.soloist.controls import Controls

_OUTSIDE = 0.75  # the tension from which any note may be held


def resolved(event: Event, harmony: Harmony, controls: Controls) -> Event:
    """The event, moved to the nearest chord tone if need be, and ended before a chord it would spoil."""
    pitch, duration = event
    if duration < HELD or pitch == REST or controls.tension >= _OUTSIDE:
        return event
    chord, coming, ticks_left = harmony
    over_the_chord = min(duration, ticks_left) if coming else duration
    if chord and over_the_chord >= HELD and _may_not_be_held(pitch, chord, controls):
        pitch = _nearest_right_pitch(pitch, chord, controls)
    if coming and duration - ticks_left >= HELD and _may_not_be_held(pitch, coming, controls):
        duration = ticks_left
    return Event(pitch, duration)


def _may_not_be_held(pitch: int, chord: Chord, controls: Controls) -> bool:
    """A flat ninth in the named scale is that scale's colour, as in the phrygian mode."""
    colour = controls.scale & mask_of([chord.root + FLAT_NINTH])
    colour |= rotate(controls.held_degrees, chord.root)
    return bool((wrong_tones(chord) & ~colour) >> pitch % 12 & 1)


def _nearest_right_pitch(pitch: int, chord: Chord, controls: Controls) -> int:
    """Of two as near, a chord tone, and then the lower. With no choice the note stays."""
    right = controls.playable(chord.tones) & ~wrong_tones(chord)
    options = [each for each in range(controls.low, controls.high + 1) if right >> each % 12 & 1]
    return min(options, key=lambda each: (abs(each - pitch), not chord.has(each)), default=pitch)
