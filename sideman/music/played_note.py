"""A written note, and how it was really played."""

import math
from typing import NamedTuple

from sideman.music.sheet import Note

_DECIBELS_A_DECADE = 40  # of velocity, on General MIDI's curve
_USUAL_VELOCITY = 88


class PlayedNote(NamedTuple):
    note: Note
    start: float  # ticks
    stop: float
    loudness: float  # dB


def decibels_of(velocity: int) -> float:
    """A MIDI note's loudness, beside that of the soloist's unaccented notes."""
    return _DECIBELS_A_DECADE * math.log10(velocity / _USUAL_VELOCITY)
