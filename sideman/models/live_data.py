"""Tunes as arrays for the live model, and the ways in which training varies them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sideman.encoding import features
from sideman.encoding.features import History
from sideman.models.windows import Arrays, EventEncoding, one_by_one, random_shifts, shift_pitches
from sideman.music.events import LONGEST, Step
from sideman.music.pitch import LOWEST

# The share of windows with no next chord, so that one model plays with a chart and without one.
_COMING_CHORD_HIDDEN = 0.5
_COLUMN_TYPES = {
    "tokens": np.int16,
    "codes": np.int16,
    "tones": np.float32,
    "pitch": np.int16,
    "duration": np.int16,
}


def encode(steps: Iterable[Step], style: int) -> Arrays:
    """One row for each event, made by the same calls that the soloist makes when it plays."""
    history = History()
    rows = []
    for place, harmony, event in steps:
        outlook = history.look_ahead(place)
        tokens = outlook.core_tokens(style)
        codes, tones = outlook.head_inputs(harmony)
        rows.append((tokens, codes, tones, event.pitch - LOWEST, event.duration - 1))
        history = outlook.after(harmony.chord, event)
    columns = zip(*rows, strict=True)
    return {
        name: np.array(column, dtype)
        for (name, dtype), column in zip(_COLUMN_TYPES.items(), columns, strict=True)
    }


def transpose(windows: Arrays, shifts: NDArray[np.int64]) -> None:
    """Move each window by its shift, in place. The features that are left alone are relative."""
    codes = windows["codes"]
    shift_pitches(
        shifts,
        windows["pitch"][..., None],
        windows["tokens"][..., :1],  # the last event's pitch
        codes[..., features.LAST_PITCH, None],
        codes[..., features.HINT_PITCHES],
    )
    codes[..., features.ROOT] = (codes[..., features.ROOT] + shifts[:, None]) % 12


def hide_coming_chord(windows: Arrays, chosen: NDArray[np.bool_]) -> None:
    """Change the chosen windows, in place, to look as they would to a player with no chart."""
    windows["codes"][chosen, :, features.COMING_TOKENS] = 0
    windows["codes"][chosen, :, features.TO_CHANGE] = LONGEST
    windows["tones"][chosen, :, features.COMING_ROW] = 0


def _vary(windows: Arrays, random: np.random.Generator) -> None:
    transpose(windows, random_shifts(windows, random))
    hide_coming_chord(windows, random.random(len(windows["pitch"])) < _COMING_CHORD_HIDDEN)


ENCODING = EventEncoding(one_by_one(encode), one_by_one(encode), _vary)
