"""Encoded tunes laid end to end, and the windows cut from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sideman.music.events import REST
from sideman.music.pitch import LOWEST

Arrays = dict[str, NDArray[Any]]
KEYS = np.arange(-6, 6)  # the twelve transpositions
_REST_CLASS = REST - LOWEST


def join(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def cut(stream: Arrays, starts: NDArray[np.int64], length: int) -> Arrays:
    """Copies of the windows that begin at `starts`. One may run on into the next tune."""
    rows = (starts[:, None] + np.arange(length)) % len(stream["pitch"])
    return {name: column[rows] for name, column in stream.items()}


def shift_pitches(shifts: NDArray[np.int64], *arrays: NDArray[Any]) -> None:
    """Transpose [window, event, column] arrays of pitch classes in place, leaving rests alone."""
    for pitches in arrays:
        moved = np.clip(pitches + shifts[:, None, None], 0, _REST_CLASS - 1)
        pitches[...] = np.where(pitches < _REST_CLASS, moved, pitches)
