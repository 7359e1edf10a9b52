"""Intervals, chords and places as small whole numbers, which both live models are given.

A bundle's weights are tied to these classes: a change to them is a new bundle format.
"""

import math
from functools import cache, lru_cache

import numpy as np

from sideman.music.events import REST, Place
from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH, WHOLE, Meter

WIDEST_INTERVAL = 19  # semitones; wider intervals share its class
REST_INTERVAL = 2 * WIDEST_INTERVAL + 1  # the class after those of the real intervals
REST_DEGREE = 12
INTERVALS = REST_INTERVAL + 1
DEGREES = REST_DEGREE + 1
STYLE_SLOTS = 4

# Meters are told apart by the length of their bar and whether they are compound, so 2/2 is as 4/4.
_METER_CLASSES = {
    (meter.ticks, meter.compound): number
    for number, meter in enumerate((Meter(4, 4), Meter(3, 4), Meter(6, 8), Meter(2, 4)))
}
_OTHER_METER = len(_METER_CLASSES)
_METERS = _OTHER_METER + 1
BEATS = 6  # later beats of a bar share the last class
_COMPOUND_BEAT = 3 * EIGHTH
_PHRASE_BARS = 8

_BASE_TEMPO = 45  # quarter notes a minute
_TEMPO_CLASSES_PER_DOUBLING = 5
_FASTEST_TEMPO_CLASS = 14

# Values beyond these share the last class.
_FURTHEST_BAR_LINE = 16  # sixteenths
FURTHEST_CHANGE = 2 * WHOLE  # ticks; a chord further off than this is only known to be far
_FAR_OFF = FURTHEST_CHANGE // SIXTEENTH + 1  # sixteenths
COMING_IN_CLASSES = 1 + (_FAR_OFF + 1)  # the first is for a chord that is not known

# A chord's mask is given as four tokens, each for three neighbouring pitch classes.
_MASK_PARTS = 4
PART_BITS = 3
_PART_VALUES = 1 << PART_BITS

_EVERY_MASK = np.arange(1 << 12)
MASK_BITS = ((_EVERY_MASK[:, None] >> np.arange(12)) & 1).astype(np.float32)

# Each token's name and number of values, in the order of `place_tokens`.
PLACE_TOKENS = {
    "tempo": _FASTEST_TEMPO_CLASS + 1,
    "meter": _METERS,
    "bar": _PHRASE_BARS,
    "beat": _METERS * BEATS,
    "tick": QUARTER + _COMPOUND_BEAT,
    "to bar line": _FURTHEST_BAR_LINE + 1,
}


def for_each_mask_part(name: str) -> dict[str, int]:
    return {f"{name} {part}": _PART_VALUES for part in range(_MASK_PARTS)}


def clamp(value: int, lowest: int, highest: int) -> int:
    if value < lowest:
        return lowest
    return highest if value > highest else value


def interval_class(pitch: int, last_pitch: int) -> int:
    if pitch == REST:
        return REST_INTERVAL
    return clamp(pitch - last_pitch, -WIDEST_INTERVAL, WIDEST_INTERVAL) + WIDEST_INTERVAL


def degree_class(pitch: int, root: int) -> int:
    return REST_DEGREE if pitch == REST else (pitch - root) % 12


@lru_cache(maxsize=16)
def _tempo_class(tempo: float | None) -> int:
    if not tempo:
        return 0
    doublings = math.log2(tempo / _BASE_TEMPO)
    return clamp(round(_TEMPO_CLASSES_PER_DOUBLING * doublings), 1, _FASTEST_TEMPO_CLASS)


def meter_class(meter: Meter) -> int:
    return _METER_CLASSES.get((meter.ticks, meter.compound), _OTHER_METER)


@lru_cache(maxsize=4096)
def _bar_tokens(meter: Meter, bar: int, position: int) -> tuple[int, ...]:
    """The tokens from "meter" to "to bar line"."""
    kind = meter_class(meter)
    if meter.compound:
        beat, tick = divmod(position, _COMPOUND_BEAT)
        tick_class = QUARTER + tick  # after the classes of a simple beat's ticks
    else:
        beat, tick_class = divmod(position, QUARTER)
    beat_class = kind * BEATS + min(beat, BEATS - 1)
    to_bar_line = min((meter.ticks - position) // SIXTEENTH, _FURTHEST_BAR_LINE)
    return kind, bar, beat_class, tick_class, to_bar_line


@cache
def mask_tokens(mask: int) -> tuple[int, ...]:
    return tuple((mask >> part * PART_BITS) % _PART_VALUES for part in range(_MASK_PARTS))


def bar_of_phrase(place: Place) -> int:
    return place.bar % _PHRASE_BARS


def place_tokens(place: Place) -> tuple[int, ...]:
    in_bar = _bar_tokens(place.meter, bar_of_phrase(place), place.position)
    return _tempo_class(place.tempo), *in_bar


def coming_in_class(ticks_left: int) -> int:
    return 1 + min(ticks_left // SIXTEENTH, _FAR_OFF)
