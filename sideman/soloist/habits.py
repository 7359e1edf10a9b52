"""Holding a line to its style's habits over a long jam.

A model that listens to itself drifts: repetition breeds repetition, and rests breed rests. Each
habit is measured as it goes, and the next choice leans against whatever has strayed.
"""

from typing import NamedTuple

from sideman.music.events import LONGEST, REST, Event
from sideman.music.meter import QUARTER, WHOLE
from sideman.music.pitch import LOWEST
from sideman.soloist.bundle import Sampling
from sideman.soloist.steering import LENGTHS, Floats

_RUN = 4  # notes
_REMEMBERED = 192  # notes among which a run counts as heard before
_SETTLING = 96  # notes over which the share of new runs is averaged
_BREATHING = 16 * WHOLE  # ticks over which rests and pace are averaged
_RUN_GAIN, _REST_GAIN, _PACE_GAIN = (
    25.0,
    14.0,
    1.0,
)  # nats for each unit by which a share has strayed
_MONOTONY = 1.2  # nats against a fourth note on one pitch
_REPEAT_LEANS = (-8.0, 2.8)  # nats; the most against repeating, and for it


class Habits(NamedTuple):
    pitches: bytes = b""
    staleness: float = 0.0  # by how much the share of new runs is short of the style's
    idleness: float = 0.0  # and by how much the share of rest is over it
    haste: float = 0.0  # and the rate of notes, as a share of the style's

    def after(self, event: Event, sampling: Sampling) -> "Habits":
        pitches, staleness, idleness, haste = self
        rest = event.pitch == REST
        if sampling.freshness and not rest:
            pitches = pitches[1 - _REMEMBERED :] + bytes([event.pitch])
            fresh = pitches.find(pitches[-_RUN:], 0, -1) < 0
            staleness += (sampling.freshness - fresh - staleness) / _SETTLING
        if sampling.rest is not None:
            idleness += (rest - sampling.rest - idleness) * event.duration / _BREATHING
        if sampling.pace:
            haste += (
                (not rest) * QUARTER / sampling.pace - (1 + haste) * event.duration
            ) / _BREATHING
        return Habits(pitches, staleness, idleness, haste)

    def lean(self, bias: Floats) -> None:
        """Add to a row of biases, in place."""
        pitches, staleness, idleness, haste = self
        bias[REST - LOWEST] -= _REST_GAIN * idleness
        if haste:
            bias[-LONGEST:] += _PACE_GAIN * min(haste, 1) * LENGTHS
        if staleness and len(pitches) >= _RUN:
            lean = min(max(-_RUN_GAIN * staleness, _REPEAT_LEANS[0]), _REPEAT_LEANS[1])
            stem, sequels, at = pitches[1 - _RUN :], set(), -1
            while (at := pitches.find(stem, at + 1, -1)) >= 0:
                sequels.add(pitches[at + _RUN - 1])
            for pitch in sequels:
                bias[pitch - LOWEST] += lean
            # The cheapest way to repeat oneself is to stay on one note, and it makes no tune.
            if stem[-1] == stem[-2]:
                bias[stem[-1] - LOWEST] -= max(lean, 0) + _MONOTONY * (stem[-1] == stem[0])
