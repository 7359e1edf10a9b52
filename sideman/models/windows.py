"""Encoded tunes laid end to end, and the windows cut from them."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.music.events import REST_TOKEN, Step, steps_of
from sideman.music.sheet import LeadSheet
from sideman.music.styles import STYLES

Arrays = dict[str, NDArray[Any]]  # columns by name
TRANSPOSITIONS = np.arange(-6, 6)  # semitones; one for each key


Encode = Callable[[Sequence[Sequence[Step]], int], list[Arrays]]  # melodies, in a style


class EventEncoding(NamedTuple):
    """How a recurrent network's tunes become arrays, and how windows of those are varied."""

    for_training: Encode
    for_scoring: Encode
    vary: Callable[[Arrays, np.random.Generator], None]  # in place


def encode_sheets(encode: Encode, sheets: Sequence[LeadSheet], style: str) -> list[Arrays]:
    return encode([list(steps_of(sheet)) for sheet in sheets], STYLES.index(style))


def one_by_one(encode: Callable[[Iterable[Step], int], Arrays]) -> Encode:
    return lambda melodies, style: [encode(steps, style) for steps in melodies]


def random_shifts(windows: Arrays, random: np.random.Generator) -> NDArray[np.int64]:
    return random.choice(TRANSPOSITIONS, len(windows["pitch"]))


def join(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def event_count(stream: Arrays) -> int:
    return len(stream["pitch"])


def batch_of_one(tune: Arrays) -> Arrays:
    return {name: column[None] for name, column in tune.items()}


def cut(stream: Arrays, starts: NDArray[np.int64], length: int) -> Arrays:
    """Copies of the windows that begin at `starts`. A window may run on into the next tune."""
    rows = (starts[:, None] + np.arange(length)) % event_count(stream)
    return {name: column.take(rows, axis=0) for name, column in stream.items()}


def digest_of(streams: Sequence[Arrays]) -> str:
    digest = hashlib.sha256()
    for stream in streams:
        digest.update(stream["tokens"].tobytes())
    return digest.hexdigest()


def shift_pitches(shifts: NDArray[np.int64], *arrays: NDArray[Any]) -> None:
    """Transpose [window, event, column] arrays of pitch tokens in place, leaving rests alone."""
    for pitches in arrays:
        moved = np.clip(pitches + shifts[:, None, None], 0, REST_TOKEN - 1)
        pitches[...] = np.where(pitches < REST_TOKEN, moved, pitches)
