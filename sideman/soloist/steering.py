"""Controls and style as biases, in nats, on the network's choice of pitch and duration."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sideman.music.chord import mask_of, rotate
from sideman.music.events import LONGEST, PITCH_CLASSES, REST
from sideman.music.meter import EIGHTH, tick_seconds
from sideman.music.pitch import LOWEST
from sideman.soloist.bundle import Sampling
from sideman.soloist.controls import Controls

Floats = NDArray[np.float32]

# Where the bans leave no pitch at all, the mildest gives way and the soloist rests.
_BANNED, _NO_REST = -2e3, -1e3
_SELDOM = -3  # for a rest, in a style that has next to none
_PITCHES = np.arange(LOWEST, REST)
_DURATIONS = np.arange(1, LONGEST + 1)
LENGTHS = np.log2(_DURATIONS.clip(6, 48) / EIGHTH, dtype=np.float32)  # doublings of an eighth
_SCALES = [rotate(mask_of((0, 2, 4, 5, 7, 9, 11)), tonic) for tonic in range(12)]
_BITS = np.arange(4096)[:, None] >> np.arange(12) & 1 == 1


@lru_cache(maxsize=4096)
def keys_holding(tones: int) -> tuple[int, ...]:
    return tuple(scale for scale in _SCALES if scale & tones == tones)


def key_evidence(recent: tuple[int, ...]) -> int:
    """The tones of as many of the latest chords as fit in one key."""
    tones = 0
    for chord in reversed(recent):
        if not keys_holding(tones | chord):
            break
        tones |= chord
    return tones


@lru_cache(maxsize=512)
def pitch_bias(
    tones: int, key: int, tension: float, low: int, high: int, sampling: Sampling
) -> Floats:
    """For each pitch. A note is as far out of key as the share of possible keys that lack it."""
    odds = math.log(2 * tension) if 0 < tension < 0.5 else 2 * tension - 1
    outside = np.full(12, 2 * odds - sampling.chord_tones if tension else _BANNED, np.float32)
    if key:
        lacking = 1 - _BITS[list(keys_holding(key))].mean(axis=0)
        outside -= sampling.in_key * 2 * (1 - tension) * lacking
    bias = np.zeros(PITCH_CLASSES, np.float32)
    if tones:
        bias[:-1] = np.where(_BITS[tones], 0, outside)[_PITCHES % 12]
    bias[: low - LOWEST] = bias[high - LOWEST + 1 : -1] = 2 * _BANNED
    return bias


@lru_cache(maxsize=512)
def duration_bias(density: float, tempo: int, sampling: Sampling) -> Floats:
    """For each duration. Notes too quick to play at this tempo thin out."""
    bias = 3 * (0.5 - density) * LENGTHS
    if sampling.shortest:
        seconds = _DURATIONS * tick_seconds(tempo)
        bias -= 12 * np.log2(sampling.shortest / seconds).clip(0)
    return np.asarray(bias, np.float32)


def steer(
    tones: int, key: int, may_rest: bool, tempo: float, controls: Controls, sampling: Sampling
) -> Floats:
    """A fresh row of biases: the pitches, the rest, then the durations."""
    density = round(controls.density, 2)
    pitches = pitch_bias(tones, key, controls.tension, controls.low, controls.high, sampling)
    bias = np.concatenate((pitches, duration_bias(density, round(tempo), sampling)))
    bias[REST - LOWEST] = (
        4 * (0.5 - density) + _SELDOM * (sampling.rest == 0) if may_rest else _NO_REST
    )
    return bias
