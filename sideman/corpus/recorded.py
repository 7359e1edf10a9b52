"""A player's MIDI take, made ready for training."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sideman.corpus.tunes import Performance
from sideman.errors import SidemanError
from sideman.formats.midi.reader import read_performance
from sideman.music.meter import EIGHTH, QUARTER
from sideman.music.played_note import PlayedNote
from sideman.music.sheet import LeadSheet

_DIVISIONS = (1, 2, 3, 4)  # of a beat
_WINDOW, _MOST_WINDOWS = 32, 16  # notes, over which a tempo is taken to be steady
_OTHER_TEMPOS = np.geomspace(0.71, 1.41, 141)  # as multiples of the file's
_FILES_TEMPO = np.abs(_OTHER_TEMPOS - 1) < 0.007
_LEAST_IN_TIME = 0.5  # none of 112 Weimar solos, loose as they are, scores less against its band
_STACCATO_SHARE = 0.75  # of a take's eighths; if so many are short, that is how it plays eighths
_NEAR_THE_GRID = 0.15  # ticks
_LEGATO = 0.8  # of a note's written length


def read_take(data: bytes, track: str | None) -> Performance:
    """A file that was written rather than played gives no played notes, and so no feel."""
    sheet, played = read_performance(data, track)
    if not played:
        raise SidemanError("no melody: name a track with --track to take its top line")
    if len(played) >= _WINDOW and _how_well_in_time(sheet, played) < _LEAST_IN_TIME:
        raise SidemanError(
            "its notes do not keep to the file's beats: record to a click, or fit the tempo in a DAW"
        )
    played = _with_staccato_written_long(played)
    sheet = replace(sheet, notes=tuple(each.note for each in played))
    if not sheet.changes:  # the form starts with the melody, after any count-in or upbeat
        sheet = replace(sheet, pickup_bars=sheet.bar_at(sheet.notes[0].onset + QUARTER))
    return sheet, () if _is_mechanical(played) else played


def _how_well_in_time(sheet: LeadSheet, played: Sequence[PlayedNote]) -> float:
    """How closely the notes gather on a grid at the file's tempo, beside the best of any tempo."""
    windows = min(len(played) // _WINDOW, _MOST_WINDOWS)
    starts = np.array([each.start for each in played[: windows * _WINDOW]])
    beats = starts.reshape(windows, _WINDOW) / sheet.meters[-1].beat
    turns = np.einsum("t,d,wn->wtdn", _OTHER_TEMPOS, _DIVISIONS, beats)
    gathering = np.abs(np.exp(2j * np.pi * turns).mean(axis=3)).max(axis=2)  # [window, tempo]
    return float(np.mean(gathering[:, _FILES_TEMPO].max(axis=1) / gathering.max(axis=1)))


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
