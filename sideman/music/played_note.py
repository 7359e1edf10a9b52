"""A written note, and how it was really played."""

from typing import NamedTuple

from sideman.music.sheet import Note


class PlayedNote(NamedTuple):
    note: Note
    start: float  # ticks
    stop: float
    loudness: float  # dB
