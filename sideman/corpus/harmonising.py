"""Plain chords for a melody that came with none.

They keep to one key and change reluctantly, so that blue and passing notes stay what they are.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.music.chord import QUALITIES, Chord
from sideman.music.pitch import CLASS_NAMES
from sideman.music.sheet import LeadSheet, changes_of


class _Mode(NamedTuple):
    name: str
    profile: tuple[float, ...]  # how well each degree fits, by Krumhansl and Kessler's listeners
    # Each chord's degree and quality, and what a half bar of it costs. The tonic chord is first.
    chords: tuple[tuple[int, str, float], ...]


_MODES = (
    _Mode(
        "major",
        (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88),
        ((0, "", 0), (7, "", 0.1), (5, "", 0.1), (9, "m", 0.15), (2, "m", 0.15), (4, "m", 0.25)),
    ),
    _Mode(
        "minor",
        (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17),
        ((0, "m", 0), (10, "", 0.15), (5, "m", 0.15), (7, "", 0.15), (3, "", 0.15), (8, "", 0.15)),
    ),
)
_LAST_NOTE_WORTH = 0.1  # to a key's correlation, if the melody ends on its tonic
# A half bar earns from 0 to 1, by the share of its melody that is in the chord.
_CHANGE_COST, _MID_BAR_CHANGE_COST = 0.2, 0.4
_ON_BEAT_WEIGHT = 2  # of a note, beside one that is off the beat


def harmonised(sheet: LeadSheet) -> LeadSheet:
    """The sheet with chords fitted to its notes, and a remark that says so."""
    tonic, mode = _key_of(sheet)
    roots = [(tonic + degree) % 12 for degree, _, _ in mode.chords]
    shapes = [QUALITIES[quality] for _, quality, _ in mode.chords]
    chords = list(map(Chord, roots, shapes, roots))
    is_tone = np.array([[chord.has(pitch) for chord in chords] for pitch in range(12)])
    starts = _half_bars(sheet)
    earnings = _pitch_class_shares(sheet, starts) @ is_tone - [cost for _, _, cost in mode.chords]
    bar_lines = set(sheet.bar_lines)
    costs = [_CHANGE_COST if start in bar_lines else _MID_BAR_CHANGE_COST for start in starts]
    chosen = (chords[index] for index in _best_path(earnings, costs))
    remark = f"it has no chords, so some in {CLASS_NAMES[tonic]} {mode.name} were fitted to it"
    changes = changes_of(zip(starts, chosen, strict=True))
    return replace(sheet, changes=changes, remarks=(*sheet.remarks, remark))


def _key_of(sheet: LeadSheet) -> tuple[int, _Mode]:
    pitch_classes = [note.pitch % 12 for note in sheet.notes]
    times = np.bincount(pitch_classes, [note.duration for note in sheet.notes], minlength=12)

    def fit(key: tuple[int, _Mode]) -> float:
        tonic, mode = key
        correlation = np.corrcoef(times, np.roll(mode.profile, tonic))[0, 1] if times.std() else 0
        return float(correlation) + (_LAST_NOTE_WORTH if pitch_classes[-1] == tonic else 0)

    return max(((tonic, mode) for mode in _MODES for tonic in range(12)), key=fit)


def _half_bars(sheet: LeadSheet) -> list[int]:
    """The ticks at which a chord may change. A bar of three or five beats has only its start."""
    starts = []
    for start, meter in zip(sheet.bar_lines, sheet.meters, strict=False):
        starts.append(start)
        if meter.ticks % (2 * meter.beat) == 0:
            starts.append(start + meter.ticks // 2)
    return starts


def _pitch_class_shares(sheet: LeadSheet, starts: list[int]) -> NDArray[np.float64]:
    """For each half bar, the weight of the notes that begin in it. A silent one has none."""
    weights = np.zeros((len(starts), 12))
    for row, (start, end) in enumerate(zip(starts, [*starts[1:], sheet.length], strict=True)):
        beat = sheet.meters[sheet.bar_at(start)].beat
        for note in sheet.notes_in(start, end):
            stress = _ON_BEAT_WEIGHT if (note.onset - start) % beat == 0 else 1
            weights[row, note.pitch % 12] += note.duration * stress
    return np.asarray(weights / weights.sum(axis=1, keepdims=True).clip(min=1))


def _best_path(earnings: NDArray[np.float64], change_costs: list[float]) -> list[int]:
    """The chord for each half bar that earns most in all, by the Viterbi algorithm."""
    chords = np.arange(earnings.shape[1])
    totals = np.zeros(len(chords))
    came_from = []
    for earned, cost in zip(earnings, change_costs, strict=True):
        by_changing = totals.max() - cost
        came_from.append(np.where(totals >= by_changing, chords, totals.argmax()))
        totals = np.maximum(totals, by_changing) + earned
    path = [int(totals.argmax())]
    for earlier in reversed(came_from[1:]):
        path.append(int(earlier[path[-1]]))
    return path[::-1]
