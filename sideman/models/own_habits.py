"""The range, pace, rests and rate of repetition that a style takes from a user's own tunes."""

from collections.abc import Sequence

import numpy as np

from sideman.corpus.dataset import Dataset
from sideman.music.habits import habits_of, spread
from sideman.music.key import counts_in_keys
from sideman.music.meter import QUARTER, USUAL_TEMPO, tick_seconds
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.music.sheet import LeadSheet

_FEWEST_NOTES = 9  # a shorter tune says little about habits
_RANGE_PERCENTILES = (1, 99)  # so that a stray note does not widen the range
_OFTEN = 0.02  # a share of the notes
_QUICK = 0.12  # seconds; some styles discourage shorter notes
_RANGE_MARGIN = 2  # semitones
# The least and the most that a style is steered towards, whatever the tunes do.
_FRESHNESS_LIMITS = (0.25, 0.9)  # the share of four-note runs that are new
_REST_LIMITS = (0, 0.5)  # the share of the time
_PACE_LIMITS = (0.1, 8)  # notes to the quarter


def habits_of_own_tunes(datasets: Sequence[Dataset]) -> dict[str, float]:
    """Controls and sampling settings by name. The named corpora play no part in them."""
    own = (sheet for data in datasets if not data.corpus for sheet in data.sheets("train"))
    sheets = [sheet for sheet in own if len(sheet.notes) >= _FEWEST_NOTES]
    if not sheets:
        return {}
    usual = _median_habits(sheets)
    if "rest" not in usual:  # no tune had enough notes in the bars that are measured
        return {}
    pitches = [note.pitch for sheet in sheets for note in sheet.notes]
    low, high = np.percentile(pitches, _RANGE_PERCENTILES)
    return {
        **_lifted_rules(sheets),
        "freshness": _limited(usual["distinct runs"], *_FRESHNESS_LIMITS),
        "rest": _limited(usual["rest"], *_REST_LIMITS),
        "pace": _limited(usual["notes a bar"] / usual["quarters a bar"], *_PACE_LIMITS),
        "low": max(round(low) - _RANGE_MARGIN, LOWEST),
        "high": min(round(high) + _RANGE_MARGIN, HIGHEST),
    }


def _lifted_rules(sheets: Sequence[LeadSheet]) -> dict[str, float]:
    """The sampling settings that would forbid what these tunes often do, each at nothing."""
    notes = sum(len(sheet.notes) for sheet in sheets)
    in_key = sum(max(counts_in_keys(note.pitch for note in sheet.notes)) for sheet in sheets)
    quick = sum(
        note.duration * tick_seconds(sheet.tempo or USUAL_TEMPO) < _QUICK
        for sheet in sheets
        for note in sheet.notes
    )
    lifted: dict[str, float] = {}
    if notes - in_key > _OFTEN * notes:
        lifted |= {"in_key": 0.0, "chord_tones": 0.0}
    if quick > _OFTEN * notes:
        lifted["shortest"] = 0.0
    return lifted


def _median_habits(sheets: Sequence[LeadSheet]) -> dict[str, float]:
    rows = (
        habits_of(sheet) | {"quarters a bar": sheet.meters[-1].ticks / QUARTER} for sheet in sheets
    )
    return {name: median for name, (_, median, _) in spread(rows).items()}


def _limited(value: float, least: float, most: float) -> float:
    return round(min(max(value, least), most), 2)
