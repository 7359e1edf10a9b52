"""A player's MIDI take, made ready for training."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sideman.corpus.tunes import Performance
from sideman.errors import SidemanError
from sideman.formats.midi.reader import read_performance
from sideman.music.meter import EIGHTH
from sideman.music.played_note import PlayedNote
from sideman.music.sheet import LeadSheet

_DIVISIONS = (1, 2, 3, 4, 6)  # of a beat
_FEWEST_TO_JUDGE_TIME = 24  # notes
_LEAST_IN_TIME = 0.2  # see `_how_well_in_time`
_STACCATO_SHARE = 0.75  # of a take's eighths; if so many are short, that is how it plays eighths
_NEAR_THE_GRID = 0.15  # ticks
_LEGATO = 0.8  # of a note's written length


def read_take(data: bytes, track: str | None) -> Performance:
    """A file that was written rather than played gives no played notes, and so no feel."""
    sheet, played = read_performance(data, track)
    if not played:
        raise SidemanError("no melody: name a track with --track to take its top line")
    if len(played) >= _FEWEST_TO_JUDGE_TIME and _how_well_in_time(sheet, played) < _LEAST_IN_TIME:
        raise SidemanError(
            "its notes do not keep to the file's beats: record to a click, or fit the tempo in a DAW"
        )
    played = _with_staccato_written_long(played)
    sheet = replace(sheet, notes=tuple(each.note for each in played))
    return sheet, () if _is_mechanical(played) else played


def _how_well_in_time(sheet: LeadSheet, played: Sequence[PlayedNote]) -> float:
    """From 0 to 1: how closely the notes gather on some division of the beat, ahead or behind."""
    places = []
    for each in played:
        bar = sheet.bar_at(each.note.onset)
        places.append((each.start - sheet.bar_lines[bar]) / sheet.meters[bar].beat)
    turns = np.exp(2j * np.pi * np.outer(_DIVISIONS, places))
    return float(np.abs(turns.mean(axis=1)).max())


def _with_staccato_written_long(played: list[PlayedNote]) -> list[PlayedNote]:
    """Staccato eighths are eighths, and not sixteenths with rests. The feel makes them short again."""
    eighths = {
        index: this.note
        for index, (this, after) in enumerate(pairwise(played))
        if after.note.onset - this.note.onset == EIGHTH
    }
    if sum(note.duration < EIGHTH for note in eighths.values()) < _STACCATO_SHARE * len(eighths):
        return played
    return [
        each._replace(note=each.note._replace(duration=EIGHTH)) if index in eighths else each
        for index, each in enumerate(played)
    ]


def _is_mechanical(played: Sequence[PlayedNote]) -> bool:
    """As a notation program saves a score: on the grid, legato, and at one loudness."""
    is_on_grid = all(abs(each.start - each.note.onset) < _NEAR_THE_GRID for each in played)
    gates = [(each.stop - each.start) / each.note.duration for each in played]
    is_level = len({each.loudness for each in played}) == 1
    return is_on_grid and is_level and bool(np.median(gates) >= _LEGATO)
