"""MGEval (Yang and Lerch): how alike two sets of melodies are, feature by feature."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist
from scipy.stats import entropy, gaussian_kde

from sideman.music.meter import USUAL_TEMPO, tick_seconds
from sideman.music.sheet import LeadSheet

Vector = NDArray[np.float64]

PITCH_FEATURES = ("PC", "PC/bar", "PCH", "PCTM", "PR", "PI")
RHYTHM_FEATURES = ("NC", "NC/bar", "IOI", "NLH", "NLTM")
FEATURES = PITCH_FEATURES + RHYTHM_FEATURES
_LENGTHS = np.array([96, 48, 24, 12, 6, 72, 36, 18, 9, 32, 16, 8])
_BARS = 12
_POINTS = 1000
_MOST_DISTANCES = 2000  # a density is estimated from at most this many, evenly spaced in rank


class Likeness(NamedTuple):
    kl: float  # on one grid for both densities
    paper_kl: float  # each density on its own range, as in the original: blind to shift and scale
    overlap: float


def features_of(sheet: LeadSheet) -> dict[str, Vector]:
    """All zero for a sheet with no notes. IOI is in seconds at 120 BPM, and all velocities are equal."""
    notes = sheet.notes
    onsets, durations, pitches = np.array(notes, int).reshape(-1, 3).T
    lengths = np.abs(durations[:, None] - _LENGTHS).argmin(axis=1)
    bars = np.array([sheet.bar_at(onset) for onset in onsets.tolist()], int)
    pitch_moves, length_moves = np.zeros((12, 12)), np.zeros((12, 12))
    for old, new in pairwise(notes):
        pitch_moves[old.pitch % 12, new.pitch % 12] += old.end == new.onset
    np.add.at(length_moves, (lengths[:-1], lengths[1:]), 1)
    steps = max(len(notes) - 1, 1)
    values = {
        "PC": len(set(pitches)),
        "PC/bar": [len(set(pitches[bars == bar])) for bar in range(_BARS)],
        "PCH": np.bincount(pitches % 12, durations, 12) / max(durations.sum(), 1),
        "PCTM": pitch_moves,
        "PR": np.ptp(pitches) if notes else 0,
        "PI": np.abs(np.diff(pitches)).sum() / steps,
        "NC": len(notes),
        "NC/bar": np.bincount(bars, minlength=_BARS)[:_BARS],
        "IOI": np.diff(onsets).sum() / steps * tick_seconds(USUAL_TEMPO),
        "NLH": np.bincount(lengths, minlength=12) / max(len(notes), 1),
        "NLTM": length_moves,
    }
    return {name: np.array(value, float).ravel() for name, value in values.items()}


def likeness(within: Vector, between: Vector) -> Likeness:
    """Compare two lists of distances. NaN if either has no spread, since it then has no density."""
    if min(len(within), len(between)) < 2 or min(np.ptp(within), np.ptp(between)) < 1e-12:
        return Likeness(np.nan, np.nan, np.nan)
    lists = [np.sort(each)[:: -(-len(each) // _MOST_DISTANCES)] for each in (within, between)]
    densities = [gaussian_kde(each) for each in lists]
    grid = np.linspace(min(each[0] for each in lists), max(each[-1] for each in lists), _POINTS)
    first, second = (density(grid) + 1e-12 for density in densities)
    own = (
        density(np.linspace(each[0], each[-1], _POINTS)) + 1e-12
        for density, each in zip(densities, lists, strict=True)
    )
    overlap = np.minimum(first, second).sum() * (grid[1] - grid[0])
    return Likeness(float(entropy(first, second)), float(entropy(*own)), float(overlap))


def compare(sheets: Sequence[LeadSheet], other: Sequence[LeadSheet]) -> dict[str, Likeness]:
    """For each feature: distances within `sheets`, against those from it to `other`."""
    sets = [[features_of(sheet) for sheet in side] for side in (sheets, other)]
    results = {}
    for name in FEATURES:
        first, second = (np.array([row[name] for row in rows]) for rows in sets)
        results[name] = likeness(pdist(first), cdist(first, second).ravel())
    return results
