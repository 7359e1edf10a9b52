"""Controls and style as biases, in nats, on the network's choice of pitch and duration.

A row of biases has one for each pitch, one for the rest, then one for each duration.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sideman.encoding.features import Floats
from sideman.music.events import LONGEST, PITCH_TOKENS, REST, REST_TOKEN
from sideman.music.held_notes import consonant_extensions
from sideman.music.key import SCALES, keys_holding, tones_in_one_key
from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH, tick_seconds
from sideman.music.pitch import LOWEST
from sideman.soloist.bundle import Sampling
from sideman.soloist.controls import NEUTRAL, Controls
from sideman.soloist.power_chords import (
    ROOTS_WITH_NO_THIRD,
    doubtful_thirds,
    is_in_a_riff,
    safe_tones,
)

REST_INDEX = REST_TOKEN
DURATION_BIASES = slice(PITCH_TOKENS, None)

# Three strengths of ban. Where they leave no choice, the mildest gives way and the soloist rests.
_OUT_OF_RANGE = -4e3
_NOT_PLAYABLE = -2e3
NO_REST = -1e3

_RARE_REST = -3  # for a rest, in a style that has next to none
_REST_PER_DENSITY = 4
_LENGTH_PER_DENSITY = 3  # for each doubling of a note's length
_QUICKEST_FOR_DENSITY = 0.1  # seconds; density gains nothing from a shorter note
_TOO_QUICK = 12  # against each halving of a note's length below the style's shortest
_DENSITY_PER_INTENSITY = 0.45
_HEIGHT_PER_INTENSITY = 4  # for each octave up
_FURTHEST_PUSH = 3  # semitones past the range's middle; a line pushed against its end goes flat

_HIGH_TENSION_GAIN = 2
_LOW_TENSION_GAIN = 4
_PLAINEST_WITH_EXTENSIONS = 0.15  # the tension below which even a consonant 9th fades
_UNSAFE_OVER_NO_THIRD = -10  # for a note that the key may lack
_SAFE_OVER_NO_THIRD = 0.5  # for the others, since two chord tones make no tune
_IN_KEY_IN_A_RIFF = 8  # in place of the style's own lean
_FIRST_NOTE_OUTSIDE = 4

PITCHES = np.arange(LOWEST, REST)
_DURATIONS = np.arange(1, LONGEST + 1)
# Each duration in doublings of an eighth. Nothing is gained beyond a sixteenth or a half note.
LOG_LENGTHS = np.log2(_DURATIONS.clip(SIXTEENTH, 2 * QUARTER) / EIGHTH, dtype=np.float32)


@lru_cache(maxsize=4096)
def _is_outside(tones: int) -> Floats:
    """For each pitch, 1 if a mask of pitch classes lacks it, and otherwise 0."""
    is_inside = (tones >> (PITCHES % 12)) & 1
    return np.array(1 - is_inside, np.float32)


@lru_cache(maxsize=256)
def _out_of_key(key_tones: int) -> Floats:
    """For each pitch, the share that lack it among the keys that hold `key_tones`."""
    shares: Floats = np.mean([_is_outside(SCALES[key]) for key in keys_holding(key_tones)], axis=0)
    return shares


def _fading(tension: float, full_from: float) -> float:
    """A logarithm, so that it falls smoothly towards the ban at tension 0."""
    return _LOW_TENSION_GAIN * math.log(min(tension / full_from, 1))


def _is_extension(chord_tones: int, key_tones: int) -> NDArray[np.bool_]:
    """For each pitch, whether it is a consonant 9th, 11th or 13th that the key may have."""
    is_extension = _is_outside(consonant_extensions(chord_tones)) == 0
    if keys_holding(key_tones):
        is_extension &= _out_of_key(key_tones) < 1
    return np.asarray(is_extension)


def _key_lean(chord_tones: int, key_tones: int, in_key: float) -> Floats:
    """For each pitch, towards the key as far as it is known."""
    if (root := ROOTS_WITH_NO_THIRD.get(chord_tones)) is not None:
        is_unsafe = _is_outside(safe_tones(root, key_tones))
        return np.where(is_unsafe, _UNSAFE_OVER_NO_THIRD, _SAFE_OVER_NO_THIRD).astype(np.float32)
    return -in_key * _out_of_key(key_tones)


@lru_cache(maxsize=1024)
def _harmony_bias(
    chord_tones: int,
    key_tones: int,
    in_key: float,
    tension: float,
    has_scale: bool,
    for_chord_tones: float,
) -> Floats:
    """For each pitch. A named scale needs no lean, since all else is banned."""
    bias = np.zeros(len(PITCHES), np.float32)
    if key_tones and not has_scale:
        strictness = min((1 - tension) / NEUTRAL, 1)
        bias += strictness * _key_lean(chord_tones, key_tones, in_key)
    if tension >= NEUTRAL:
        bias += _HIGH_TENSION_GAIN * (tension / NEUTRAL - 1)
    else:
        spared = bias * tension / NEUTRAL + _fading(tension, _PLAINEST_WITH_EXTENSIONS)
        others = bias + _fading(tension, NEUTRAL)
        bias = np.where(_is_extension(chord_tones, key_tones), spared, others)
    if not has_scale and (root := ROOTS_WITH_NO_THIRD.get(chord_tones)) is not None:
        bias += _NOT_PLAYABLE * (1 - _is_outside(doubtful_thirds(root, key_tones)))
    return (bias - for_chord_tones) * _is_outside(chord_tones)


@lru_cache(maxsize=256)
def _row_with_no_chord(
    density: float, rise: float, tempo: int, low: int, high: int, sampling: Sampling
) -> Floats:
    """The biases for the range and the density, and against notes too quick to play at this tempo.

    `rise` is the bias for each octave up.
    """
    sparseness = NEUTRAL - density
    pitches = np.full(PITCH_TOKENS, _OUT_OF_RANGE)
    in_range = _indices_of(low, high)
    semitones_the_right_way = np.sign(rise) * (PITCHES[in_range] - (low + high) / 2)
    pitches[in_range] = abs(rise) * np.minimum(semitones_the_right_way - _FURTHEST_PUSH, 0) / 12
    pitches[REST_INDEX] = _REST_PER_DENSITY * sparseness
    if sampling.rest == 0:
        pitches[REST_INDEX] += _RARE_REST
    quickest = math.log2(_QUICKEST_FOR_DENSITY / (EIGHTH * tick_seconds(tempo)))
    durations = _LENGTH_PER_DENSITY * sparseness * LOG_LENGTHS.clip(min=quickest)
    if sampling.shortest:
        seconds = _DURATIONS * tick_seconds(tempo)
        halvings = np.log2(sampling.shortest / seconds).clip(min=0)
        durations = durations - _TOO_QUICK * halvings
    return np.concatenate((pitches, durations), dtype=np.float32)


def open_on_the_chord(bias: Floats, chord_tones: int) -> None:
    """Add to a row of biases, in place, a lean for a melody's first note."""
    bias[:REST_INDEX] -= _FIRST_NOTE_OUTSIDE * _is_outside(chord_tones)


def _indices_of(low: int, high: int) -> slice:
    return slice(low - LOWEST, high - LOWEST + 1)


class Steering:
    """One style's rows of biases."""

    def __init__(self, sampling: Sampling, has_learnt_intensity: bool = False) -> None:
        """For a model that has not learnt it, intensity is made of density and height."""
        self._sampling = sampling
        self._has_learnt_intensity = has_learnt_intensity
        self._cached_row = lru_cache(maxsize=2048)(self._make_row)
        self._latest_rows = lru_cache(maxsize=16)(
            self._shared_row
        )  # most notes keep the last's chords

    def row(
        self, chords: tuple[int, ...], may_rest: bool, tempo: float, controls: Controls
    ) -> Floats:
        """A row that the caller may change.

        `chords` has the tones of the latest chords, and ends with the present one's or else 0.
        """
        return self._latest_rows(chords, may_rest, round(tempo), controls).copy()

    def _shared_row(
        self, chords: tuple[int, ...], may_rest: bool, tempo: int, controls: Controls
    ) -> Floats:
        in_key = _IN_KEY_IN_A_RIFF if is_in_a_riff(chords) else self._sampling.in_key
        key_tones = self._key_tones(chords, in_key, controls)
        return self._cached_row(chords[-1], key_tones, in_key, may_rest, tempo, controls)

    @staticmethod
    def _key_tones(chords: tuple[int, ...], in_key: float, controls: Controls) -> int:
        """What is known of the key: the tune's own, for as long as the latest chords keep to it.

        It is 0 where it would change nothing, so that more rows are found in the cache.
        """
        if controls.scale:
            return controls.scale
        if in_key or controls.tension < NEUTRAL or chords[-1] in ROOTS_WITH_NO_THIRD:
            return tones_in_one_key((controls.home, *chords))
        return 0

    def _make_row(
        self,
        chord_tones: int,
        key_tones: int,
        in_key: float,
        may_rest: bool,
        tempo: int,
        controls: Controls,
    ) -> Floats:
        low, high, tension, sampling = controls.low, controls.high, controls.tension, self._sampling
        push = 0.0
        if controls.intensity is not None and not self._has_learnt_intensity:
            push = controls.intensity - NEUTRAL
        # Rounded, so that a turning knob finds rows in the cache.
        density = round(controls.density + _DENSITY_PER_INTENSITY * push, 2)
        rise = _HEIGHT_PER_INTENSITY * push
        row = _row_with_no_chord(density, rise, tempo, low, high, sampling).copy()
        pitches = row[:REST_INDEX]
        if chord_tones and tension:
            has_scale = bool(controls.scale)
            pitches += _harmony_bias(
                chord_tones, key_tones, in_key, tension, has_scale, sampling.chord_tones
            )
        pitches += _NOT_PLAYABLE * _is_outside(controls.playable(chord_tones))
        if not may_rest:
            row[REST_INDEX] = NO_REST
        return row
