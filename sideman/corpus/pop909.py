"""POP909 melodies and chords, as aligned to the bar by Dai and others."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import numpy as np

from sideman.corpus.tunes import Skipped, Tune, attempt
from sideman.errors import SidemanError
from sideman.files import decode
from sideman.music.chord import Chord, mask_of
from sideman.music.meter import COMMON_TIME, QUARTER, SIXTEENTH, WHOLE
from sideman.music.pitch import semitones
from sideman.music.sheet import MOST_BARS, LeadSheet, Note, changes_of

_CHORD = re.compile(r"(?P<root>[A-G][#b]?|N).*\[(?P<tones>[\d, ]*)\].*?(?P<beats>\d+)\s*")


def read_pop909(files: dict[str, bytes]) -> Iterator[Tune | Skipped]:
    for name in files:
        folder, _, file = name.rpartition("/")
        if file == "melody.txt":
            yield attempt(folder.rpartition("/")[2], partial(_song, files, folder))


def _song(files: dict[str, bytes], folder: str) -> LeadSheet:
    melody, chords, tempo = (
        decode(files[f"{folder}/{name}.txt"]) for name in ("melody", "finalized_chord", "tempo")
    )
    rows = [[int(cell) for cell in line.split()] for line in melody.splitlines() if line.strip()]
    onsets = accumulate((length * SIXTEENTH for _, length in rows), initial=0)
    notes = tuple(
        Note(onset, length * SIXTEENTH, pitch)
        for (pitch, length), onset in zip(rows, onsets, strict=False)
        if pitch and length
    )
    spans = [_chord(line) for line in chords.splitlines() if line.strip()]
    starts = list(accumulate((length for _, length in spans), initial=0))
    bars = -(-max(starts[-1], notes[-1].end) // WHOLE)
    if bars > MOST_BARS:
        raise SidemanError(f"more than {MOST_BARS:,} bars")
    changes = changes_of(zip(starts, (chord for chord, _ in spans), strict=False))
    beats_a_minute = float(re.findall(r"\d+", tempo)[0])
    title = folder.rpartition("/")[2]
    sheet = LeadSheet((COMMON_TIME,) * bars, changes, notes, title, beats_a_minute)
    _check_meter(sheet)
    _check_alignment(sheet)
    return sheet


def _chord(line: str) -> tuple[Chord | None, int]:
    match = _CHORD.fullmatch(line)
    if not match:
        raise SidemanError(f"cannot read the chord {line!r}")
    length = int(match["beats"]) * QUARTER
    if match["root"] == "N":
        return None, length
    root = semitones(match["root"]) % 12
    shape = mask_of(int(tone) - root for tone in re.findall(r"\d+", match["tones"]))
    return Chord(root, shape | 1, root), length


def _check_meter(sheet: LeadSheet) -> None:
    """Meter is not marked, but in duple time most chords change on beat 1 or 3."""
    on_strong_beats = [change.onset % (2 * QUARTER) == 0 for change in sheet.changes]
    if np.mean(on_strong_beats) < 0.6:
        raise SidemanError("its chords do not change on the strong beats of 4/4")


def _check_alignment(sheet: LeadSheet) -> None:
    beats = sheet.length // QUARTER
    melody = np.zeros((beats, 12))
    for note in sheet.notes:
        for tick in range(note.onset, note.end, SIXTEENTH):
            melody[tick // QUARTER, note.pitch % 12] += 1
    chords = (sheet.chord_at(beat * QUARTER) for beat in range(beats))
    tones = np.array([[chord.tones if chord else 0] for chord in chords]) >> np.arange(12) & 1
    fits = {shift: (np.roll(melody, shift, axis=0) * tones).sum() for shift in (0, -1, 1, -2, 2)}
    if shift := max(fits, key=fits.__getitem__):
        raise SidemanError(f"its melody fits the chords better when moved {shift:+d} beats")
