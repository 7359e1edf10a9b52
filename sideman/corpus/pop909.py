"""POP909 melodies, chords and phrases, as aligned to the bar by Dai and others."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import PurePosixPath

import numpy as np

from sideman.corpus.tunes import Skipped, Tune, read_or_skip
from sideman.errors import SidemanError
from sideman.files import decode
from sideman.music.chord import Chord, mask_of
from sideman.music.meter import COMMON_TIME, QUARTER, SIXTEENTH, WHOLE
from sideman.music.pitch import semitones
from sideman.music.sheet import MOST_BARS, Change, LeadSheet, Note, changes_of

# A line such as `C:maj [0, 4, 7] 0 4`. The root is N where there is no chord.
_CHORD = re.compile(r"(?P<root>[A-G][#b]?|N).*\[(?P<tones>[\d, ]*)\].*?(?P<beats>\d+)\s*")
_PHRASES = "human_label1.txt"
_ON_STRONG_BEATS = 0.6  # the least share of chord changes on beats 1 and 3, in a song in 4/4
_SHIFTS = (0, -1, 1, -2, 2)  # beats by which a melody may have slipped; the first wins a tie


def read_pop909(files: dict[str, bytes]) -> Iterator[Tune | Skipped]:
    for path in map(PurePosixPath, files):
        if path.name == "melody.txt":
            yield read_or_skip(path.parent.name, partial(_read_song, files, path.parent))


def _read_song(files: dict[str, bytes], folder: PurePosixPath) -> LeadSheet:
    def text_of(name: str) -> str:
        return decode(files[str(folder / name)])

    notes = _read_melody(text_of("melody.txt"))
    changes, chords_end = _read_chords(text_of("finalized_chord.txt"))
    tempo = float(re.findall(r"\d+", text_of("tempo.txt"))[0])
    bars = math.ceil(max(chords_end, notes[-1].end) / WHOLE)
    if bars > MOST_BARS:
        raise SidemanError(f"more than {MOST_BARS:,} bars")
    sheet = LeadSheet((COMMON_TIME,) * bars, changes, notes, title=folder.name, tempo=tempo)
    if str(folder / _PHRASES) in files:
        sheet = replace(sheet, phrase_starts=_read_phrases(text_of(_PHRASES)))
    _check_meter(sheet)
    _check_alignment(sheet)
    return sheet


def _lines_of(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _read_melody(text: str) -> tuple[Note, ...]:
    """Each line is a pitch, which is 0 for a rest, and a length in sixteenths."""
    notes = []
    tick = 0
    for line in _lines_of(text):
        pitch, sixteenths = map(int, line.split())
        duration = sixteenths * SIXTEENTH
        if pitch and duration:
            notes.append(Note(tick, duration, pitch))
        tick += duration
    return tuple(notes)


def _read_phrases(text: str) -> tuple[int, ...]:
    """The bars on which they start. Each is a letter and a number of bars, as in `i4A8B9`."""
    return tuple(accumulate(map(int, re.findall(r"\d+", text)[:-1]), initial=0))


def _read_chords(text: str) -> tuple[tuple[Change, ...], int]:
    """The changes, and the tick at which the last chord ends."""
    chords = []
    tick = 0
    for line in _lines_of(text):
        match = _CHORD.fullmatch(line)
        if not match:
            raise SidemanError(f"cannot read the chord {line!r}")
        chords.append((tick, _chord(match["root"], match["tones"])))
        tick += int(match["beats"]) * QUARTER
    return changes_of(chords), tick


def _chord(root_name: str, tones: str) -> Chord | None:
    if root_name == "N":
        return None
    root = semitones(root_name) % 12
    intervals = [int(tone) - root for tone in re.findall(r"\d+", tones)]
    return Chord(root, mask_of([0, *intervals]), root)


def _check_meter(sheet: LeadSheet) -> None:
    """The meter is not marked, but in duple time most chords change on beat 1 or 3."""
    on_strong_beats = [change.onset % (2 * QUARTER) == 0 for change in sheet.changes]
    if np.mean(on_strong_beats) < _ON_STRONG_BEATS:
        raise SidemanError("its chords do not change on the strong beats of 4/4")


def _check_alignment(sheet: LeadSheet) -> None:
    """Refuse a melody that spends more time on chord tones when it is moved by a beat or two."""
    beats = sheet.length // QUARTER
    melody = np.zeros((beats, 12))  # sixteenths of each pitch class in each beat
    for note in sheet.notes:
        for tick in range(note.onset, note.end, SIXTEENTH):
            melody[tick // QUARTER, note.pitch % 12] += 1
    chord_tones = np.zeros((beats, 12))
    for beat in range(beats):
        if chord := sheet.chord_at(beat * QUARTER):
            chord_tones[beat, chord.pitch_classes] = 1

    def fit(shift: int) -> float:
        return float((np.roll(melody, shift, axis=0) * chord_tones).sum())

    best_shift = max(_SHIFTS, key=fit)
    if best_shift:
        raise SidemanError(f"its melody fits the chords better when moved {best_shift:+d} beats")
