"""Tunes as arrays for the paper's twin LSTMs, and their transposition."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sideman.encoding.paper import COLUMNS, DURATION_CLASSES, NO_ROOT, tokens_after
from sideman.models.windows import Arrays, EventEncoding, one_by_one, random_shifts, shift_pitches
from sideman.music.events import Step
from sideman.music.pitch import LOWEST


def encode(steps: Iterable[Step], style: int) -> Arrays:
    """One row for each event: the event before it, and its own classes. The style is not used."""
    played = list(steps)
    columns = {
        "tokens": [tokens_after(step) for step in (None, *played[:-1])],
        "pitch": [step.event.pitch - LOWEST for step in played],
        "duration": [DURATION_CLASSES[step.event.duration - 1] for step in played],
    }
    return {name: np.array(column, np.int16) for name, column in columns.items()}


def transpose(windows: Arrays, shifts: NDArray[np.int64]) -> None:
    """Move each window by its shift, in place."""
    tokens = windows["tokens"]
    last_pitches = tokens[..., :1]
    shift_pitches(shifts, windows["pitch"][..., None], last_pitches)
    source_classes = (np.arange(12) - shifts[:, None, None]) % 12
    for name in ("chord", "coming"):
        chord = tokens[..., COLUMNS[name]]
        roots, tones = chord[..., 0], chord[..., 1:]
        roots[...] = np.where(roots == NO_ROOT, NO_ROOT, (roots + shifts[:, None]) % 12)
        tones[...] = np.take_along_axis(tones, source_classes, axis=2)


def _vary(windows: Arrays, random: np.random.Generator) -> None:
    transpose(windows, random_shifts(windows, random))


ENCODING = EventEncoding(one_by_one(encode), one_by_one(encode), _vary)
