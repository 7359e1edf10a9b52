"""The swing, articulation and accents of a user's own takes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.corpus.feel_fitting import DECIMALS, accent_rows
from sideman.corpus.tunes import Tune
from sideman.music.events import place_in
from sideman.music.feel import (
    ACCENTS,
    AS_PLAYED,
    EVEN,
    HARDEST_SWING,
    MOST_DECIBELS,
    Feel,
    Swing,
    amount_of_sixteenth_swing,
    length_class,
)
from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH, USUAL_TEMPO
from sideman.music.sheet import LeadSheet

SWING_CONTROLS = ("swing", "swing16")
_FEWEST_NOTES = 8  # of a kind, to say how the player plays it
_LEAST_SWING = 0.535  # where in a pair its second note falls; any earlier is even
_SHORTEST_GATE = 0.1
_BREATH_PERCENTILE = 90
# Each accent is fitted as if so many more notes had shown none, to steady those of rare places.
_CAUTION = 1.0

_Array = NDArray[np.float64]


class OwnFeel(NamedTuple):
    feel: Feel
    controls: dict[str, float]  # the swing controls, if the takes say where they should stand


def fit_own_feel(takes: Sequence[Tune], inherited: Feel) -> OwnFeel:
    """Whatever the takes do not show stays as it was inherited."""
    swing = _swing_of(takes)
    values = inherited.model_dump() | _articulation(takes, swing, inherited) | _accents(takes)
    controls = {}
    if swing:
        controls = dict.fromkeys(SWING_CONTROLS, 0.0)
        if swing.pair == EIGHTH:
            controls["swing16"] = round(amount_of_sixteenth_swing(swing), DECIMALS)
        elif swing.offbeat > EVEN:
            controls["swing"] = AS_PLAYED
            tempo = median(take.sheet.tempo or USUAL_TEMPO for take in takes)
            values["offbeats"] = [(tempo, swing.offbeat)]
    return OwnFeel(Feel.checked(values, "the fitted feel"), controls)


def _swing_of(takes: Sequence[Tune]) -> Swing | None:
    """Of the eighths, or else of the sixteenths. None if the takes have too few offbeats."""
    offbeats = {pair: _offbeat(takes, pair) for pair in (QUARTER, EIGHTH)}
    for pair, offbeat in offbeats.items():
        if offbeat and offbeat >= _LEAST_SWING:
            return Swing(pair, round(min(offbeat, HARDEST_SWING), DECIMALS))
    return Swing(QUARTER, EVEN) if any(offbeats.values()) else None


def _offbeat(takes: Sequence[Tune], pair: int) -> float | None:
    """Where in a pair its second note falls, allowing for a player who is early or late throughout."""
    offbeats = []
    for _, sheet, played in takes:
        lags: dict[int, list[float]] = defaultdict(list)  # by the ticks into the pair
        for before, this in pairwise(played):
            place = place_in(sheet, this.note.onset, None)
            if place.meter.beat == QUARTER and this.note.onset - before.note.onset >= pair // 2:
                lags[place.position % pair].append(this.start - this.note.onset)
        usual_lag = median(lags[0] or [0])
        offbeats += [EVEN + (lag - usual_lag) / pair for lag in lags[pair // 2]]
    return median(offbeats) if len(offbeats) >= _FEWEST_NOTES else None


def _articulation(takes: Sequence[Tune], swing: Swing | None, inherited: Feel) -> dict[str, Any]:
    """How much of its written length each class of note sounds, and the longest gap that leaves."""
    shares = defaultdict(list)
    breaths = []
    for _, sheet, played in takes:
        for note, start, stop, _ in played:
            length = _swung(note.end, sheet, swing) - _swung(note.onset, sheet, swing)
            if length < 1:  # it is shorter than the swing's delay, so it cannot have been swung
                length = note.duration
            shares[length_class(round(length))].append((stop - start) / length)
            breaths.append(length - (stop - start))
    gates = list(inherited.gates)
    for kind, its_shares in shares.items():
        if len(its_shares) >= _FEWEST_NOTES:
            gates[kind] = round(min(max(median(its_shares), _SHORTEST_GATE), 1), DECIMALS)
    breath = np.percentile(breaths, _BREATH_PERCENTILE).clip(Feel().longest_breath, QUARTER)
    return {"gates": gates, "longest_breath": round(float(breath), DECIMALS)}


def _swung(tick: int, sheet: LeadSheet, swing: Swing | None) -> float:
    """Only the second note of a pair is late. A triplet is played as it is written."""
    place = place_in(sheet, tick, None)
    if swing and place.position % swing.pair == swing.pair // 2:
        return tick + swing.delay(place)
    return tick


def _accents(takes: Sequence[Tune]) -> dict[str, Any]:
    """By ridge regression. Takes from a keyboard that does not sense velocity have no say."""
    takes = [take for take in takes if len({each.loudness for each in take.played}) > 1]
    pitches = [note.pitch for take in takes for note in take.sheet.notes]
    if len(pitches) < _FEWEST_NOTES * len(ACCENTS):
        return {}
    meters = sorted({meter for take in takes for meter in take.sheet.meters})
    sixteenths = [(meter, tick) for meter in meters for tick in range(0, meter.ticks, SIXTEENTH)]
    centre = (min(pitches) + max(pitches)) / 2

    tables, loudnesses = [], []
    for _, sheet, played in takes:
        rows = [
            [*terms, *(each == (place.meter, place.position) for each in sixteenths)]
            for _, place, terms in accent_rows(sheet, played, centre)
        ]
        tables.append(np.array(rows, float))
        loudnesses.append(np.array([each.loudness for each in played[1:]]))
    weights, intercept = _ridge(tables, loudnesses)

    place_accents = defaultdict(list)
    for (meter, _), weight in zip(sixteenths, weights[len(ACCENTS) :], strict=True):
        place_accents[str(meter)].append(weight)
    return {
        "accents": weights[: len(ACCENTS)],
        "place_accents": place_accents,
        "loudness": intercept,
    }


def _ridge(tables: list[_Array], targets: list[_Array]) -> tuple[list[float], float]:
    """The weights, and the intercept. That one take is louder than another explains nothing."""
    centred = np.concatenate([table - table.mean(axis=0) for table in tables])
    every_target = np.concatenate(targets)
    system = centred.T @ centred + _CAUTION * np.eye(centred.shape[1])
    weights = np.linalg.solve(system, centred.T @ every_target)
    intercept = (every_target - np.concatenate(tables) @ weights).mean()
    return list(map(_in_range, weights)), _in_range(intercept)


def _in_range(decibels: float) -> float:
    return round(float(np.clip(decibels, -MOST_DECIBELS, MOST_DECIBELS)), DECIMALS)
