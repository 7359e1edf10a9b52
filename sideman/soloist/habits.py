"""Holding a line to its style's habits over a long jam.

A model that listens to itself drifts: the more it repeats or rests, the more it goes on doing so.
Each habit is measured as it plays, and the next choice is biased against whichever has strayed.
"""

from typing import NamedTuple

import numpy as np

from sideman.encoding.features import Floats
from sideman.music.chord import classes_of
from sideman.music.events import REST, Event
from sideman.music.habits import RUN
from sideman.music.meter import QUARTER, WHOLE
from sideman.music.pitch import LOWEST
from sideman.soloist.bundle import Sampling
from sideman.soloist.controls import NEUTRAL, Controls
from sideman.soloist.steering import DURATION_BIASES, LOG_LENGTHS, PITCHES, REST_INDEX

_REMEMBERED_NOTES = 192  # among which a run counts as heard before
_AVERAGED_NOTES = 96  # over which the share of new runs is averaged
_AVERAGED_TICKS = 16 * WHOLE  # over which rests and pace are averaged

# Nats for each unit by which a habit has strayed.
_REPEAT_GAIN = 25.0
_REST_GAIN = 14.0
_PACE_GAIN = 1.0

_MOST_AGAINST_REPEAT = -8.0  # nats
_MOST_FOR_REPEAT = 2.8  # nats
_MONOTONY = 1.2  # nats against a fourth note on one pitch
_MOST_EXCESS_PACE = 1  # beyond twice the style's pace, the bias grows no more

_PATIENCE = 1.7  # notes for which one of a scale's may go unheard, for each that the scale has
_NEGLECT_GAIN = 0.3  # nats for each note beyond that
_MOST_FOR_NEGLECT = 10  # nats
_LONGEST_TRILL = 10  # notes on no more than two pitches
_AGAINST_A_TRILL = 2.5  # nats
_CLASS_OF_PITCH = bytes(pitch % 12 for pitch in range(256))


class Habits(NamedTuple):
    """How far the line has strayed from its style. Each measure is 0 on target, and may be negative."""

    pitches: bytes = b""  # of the latest notes; bytes, so that `find` can search them
    excess_repeats: float = 0.0  # the share of runs that were heard before, less the style's
    excess_rest: float = 0.0  # the share of time spent resting, less the style's
    excess_pace: float = 0.0  # the rate of notes as a multiple of the style's, less 1

    def after(self, event: Event, sampling: Sampling) -> "Habits":
        pitches, excess_repeats, excess_rest, excess_pace = self
        pitch, duration = event
        is_rest = pitch == REST
        if not is_rest:
            pitches = pitches[1 - _REMEMBERED_NOTES :] + bytes([pitch])
        if sampling.freshness and not is_rest:
            is_new_run = pitches[-RUN:] not in pitches[:-1]
            shortfall = sampling.freshness - 1 if is_new_run else sampling.freshness
            excess_repeats += (shortfall - excess_repeats) / _AVERAGED_NOTES
        if sampling.rest is not None:
            surplus = 1 - sampling.rest if is_rest else -sampling.rest
            excess_rest += (surplus - excess_rest) * duration / _AVERAGED_TICKS
        if sampling.pace:
            usual_duration = 0 if is_rest else QUARTER / sampling.pace
            excess_pace += (usual_duration - (1 + excess_pace) * duration) / _AVERAGED_TICKS
        return Habits(pitches, excess_repeats, excess_rest, excess_pace)

    def correct(self, bias: Floats) -> None:
        """Add to a row of biases, in place, what will bring the line back to its style."""
        if self.excess_rest:
            bias[REST_INDEX] -= _REST_GAIN * self.excess_rest
        if self.excess_pace:
            excess_pace = min(self.excess_pace, _MOST_EXCESS_PACE)
            bias[DURATION_BIASES] += _PACE_GAIN * excess_pace * LOG_LENGTHS
        if self.excess_repeats and len(self.pitches) >= RUN:
            self._correct_repeats(bias)

    def use_whole_scale(self, bias: Floats, scale: int, controls: Controls) -> None:
        """Add to a row of biases, in place, a lift for each note of the scale that is neglected."""
        if not scale:
            return
        classes, lifts = self.pitches.translate(_CLASS_OF_PITCH), np.zeros(12, np.float32)
        patience = _PATIENCE * scale.bit_count()
        for tone in classes_of(scale):
            notes_since = len(classes) - 1 - classes.rfind(tone)
            lifts[tone] = min(max(notes_since - patience, 0) * _NEGLECT_GAIN, _MOST_FOR_NEGLECT)
        bias[:REST_INDEX] += lifts[PITCHES % 12] * min(controls.tension / NEUTRAL, 1)

    def end_any_trill(self, bias: Floats) -> None:
        """Add to a row of biases, in place, a lean away from two pitches that it has not left."""
        latest = self.pitches[-_LONGEST_TRILL:]
        if len(used := set(latest)) <= 2 and len(latest) == _LONGEST_TRILL:
            bias[[pitch - LOWEST for pitch in used]] -= _AGAINST_A_TRILL

    def _correct_repeats(self, bias: Floats) -> None:
        for_repeat = -_REPEAT_GAIN * self.excess_repeats
        for_repeat = min(max(for_repeat, _MOST_AGAINST_REPEAT), _MOST_FOR_REPEAT)
        latest = self.pitches[1 - RUN :]  # a run, but for its last note
        for pitch in _pitches_after(latest, self.pitches):
            bias[pitch - LOWEST] += for_repeat
        # The cheapest way to repeat oneself is to stay on one note, and it makes no tune.
        first, second, last = latest
        if last == second:
            penalty = max(for_repeat, 0)
            if last == first:
                penalty += _MONOTONY
            bias[last - LOWEST] -= penalty


def _pitches_after(pattern: bytes, pitches: bytes) -> set[int]:
    """Every pitch that has come straight after `pattern`."""
    found = set()
    start = pitches.find(pattern, 0, -1)
    while start >= 0:
        found.add(pitches[start + len(pattern)])
        start = pitches.find(pattern, start + 1, -1)
    return found
