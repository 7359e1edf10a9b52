"""What a horn player does within one note: a scoop into it, a swell on it, a fall off it.

Times are seconds into a note, and bends are semitones.
"""

import math
import random
from typing import NamedTuple

_SHORTEST_SCOOPED, _SHORTEST_SWELLED, _SHORTEST_WITH_A_FALL = 0.2, 0.5, 0.7
_SCOOP_CHANCE, _FALL_CHANCE = 0.7, 0.35  # at full expression
_LEAP = 3  # semitones up, from which a note invites a scoop

_SCOOP_TIME, _SCOOP_DEPTH = 0.09, 1
_FALL_TIME, _FALL_DEPTH = 0.15, 2
FALL_GAP = 0.08  # a fall ends its note this much early

_DEEPEST_DIP = 0.35  # of the level, before a swell
_SOFTEST_AT, _FULL_AT = 0.2, 0.8  # shares of the note's length

_BEND_STEP, _SWELL_STEP = 0.012, 0.04  # between messages


class Gesture(NamedTuple):
    scoops: bool
    dip: float  # the share of its level that the note loses, and then swells back
    falls: bool

    def bend(self, time: float, length: float) -> float:
        if self.scoops and time < _SCOOP_TIME:
            return -_SCOOP_DEPTH * (1 - time / _SCOOP_TIME) ** 2
        if self.falls and time > _fall_start(length):
            return -_FALL_DEPTH * min((time - _fall_start(length)) / _FALL_TIME, 1) ** 2
        return 0

    def level(self, time: float, length: float) -> float:
        """It begins and ends at 1, so that nothing need be sent ahead of any note."""
        share = time / length
        if share < _SOFTEST_AT:
            softness = share / _SOFTEST_AT
        else:
            softness = max((_FULL_AT - share) / (_FULL_AT - _SOFTEST_AT), 0)
        return 1 - self.dip * math.sin(softness * math.pi / 2) ** 2

    def step(self, time: float, length: float) -> float:
        """How long the bend and level of this moment will do."""
        is_scooping = self.scoops and time < _SCOOP_TIME
        if is_scooping or (self.falls and time + _SWELL_STEP > _fall_start(length)):
            return _BEND_STEP
        return _SWELL_STEP if self.dip else math.inf


def gesture_for(length: float, rise: int | None, amount: float, seed: int) -> Gesture:
    """`rise` is in semitones from the note before, or None for a note that opens a phrase."""
    chance = random.Random(seed).random
    invites_a_scoop = length >= _SHORTEST_SCOOPED and (rise is None or rise >= _LEAP)
    return Gesture(
        scoops=invites_a_scoop and chance() < _SCOOP_CHANCE * amount,
        dip=_DEEPEST_DIP * amount if length >= _SHORTEST_SWELLED else 0,
        falls=length >= _SHORTEST_WITH_A_FALL and chance() < _FALL_CHANCE * amount,
    )


def _fall_start(length: float) -> float:
    return length - FALL_GAP - _FALL_TIME
