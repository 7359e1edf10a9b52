"""A played melody, written down."""

from itertools import groupby, pairwise
from statistics import median, quantiles
from typing import NamedTuple

from sideman.follower.replay import Played
from sideman.music import midi
from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH
from sideman.music.quantise import Grid, even_grid, quantise
from sideman.music.sheet import Note

_TOGETHER = 0.035  # seconds; notes this close are one chord
_MOST_SLACK = 0.13  # of a beat


class Key(NamedTuple):
    """One press of a key."""

    down: Played
    up: float  # tick

    @property
    def pitch(self) -> int:
        return self.down.message[1]


def keys_of(playing: list[Played]) -> list[Key]:
    keys: list[Key] = []
    held: dict[int, int] = {}  # each pitch's index in `keys`
    for played in playing:
        kind = midi.kind_of(played.message)
        if kind in (midi.NOTE_ON, midi.NOTE_OFF) and played.message[1] in held:
            index = held.pop(played.message[1])
            keys[index] = keys[index]._replace(up=played.tick)
        if kind == midi.NOTE_ON:
            held[played.message[1]] = len(keys)
            keys.append(Key(played, playing[-1].tick))
    return keys


def top_line(keys: list[Key]) -> list[Key]:
    """The highest of any notes that begin together."""
    line: list[Key] = []
    for key in keys:
        rolled = line and key.down.seconds - line[-1].down.seconds < _TOGETHER
        if not (rolled and line[-1].up > key.down.tick):
            line.append(key)
        elif key.pitch > line[-1].pitch:
            line[-1] = key
    return line


def transcribe(keys: list[Key], exact: bool) -> tuple[Note, ...]:
    """The top line on the grid. If `exact`, times that are on whole ticks are taken as written."""
    line = top_line(keys)
    if exact and all(key.down.tick % 1 == key.up % 1 == 0 for key in line):
        notes = [
            Note(round(key.down.tick), round(key.up - key.down.tick), key.pitch) for key in line
        ]
        if all(note.duration for note in notes) and all(
            a.end <= b.onset for a, b in pairwise(notes)
        ):
            return tuple(notes)
    placed = dict(sorted(zip(_onsets(line), line, strict=True), key=lambda row: row[0]))
    notes = []
    for (onset, key), following in zip(placed.items(), [*list(placed)[1:], None], strict=False):
        length = key.up - key.down.tick
        end = max(round((onset + length) / SIXTEENTH), onset // SIXTEENTH + 1) * SIXTEENTH
        # A short gap is articulation, not a rest.
        if following and following - onset - length < max(
            SIXTEENTH - 1, min(length * 0.6, EIGHTH - 1)
        ):
            end = following
        notes.append(Note(onset, min(end, following or end) - onset, key.pitch))
    return tuple(notes)


def _onsets(line: list[Key]) -> list[int]:
    """Swung eighths are written straight, and the slack is as large as this player needs."""
    if len(line) < 2:
        return [round(key.down.tick / SIXTEENTH) * SIXTEENTH for key in line]
    places = [
        key.down.position % QUARTER / QUARTER for key in line if key.down.meter.beat == QUARTER
    ]
    offbeats = [b for a, b in pairwise(places) if 0.44 < b < 0.72 and not 0.15 < a < b]
    swing = median(offbeats) if offbeats else 0.5
    misses = [
        abs((key.down.position + 3) % 6 - 3)
        for key in line
        if (key.down.position + 3) % QUARTER < 6
    ]
    looseness = quantiles([0, 0, *misses], n=10)[-1] / QUARTER
    slack = min(0.02 + 2 * looseness, _MOST_SLACK)

    def beat_of(key: Key) -> tuple[int, int]:
        beat = key.down.meter.beat
        return round(key.down.tick + slack * beat - (key.down.position + slack * beat) % beat), beat

    onsets = []
    for (start, beat), keys in groupby(line, key=beat_of):
        inside = [(key.down.tick - start) / beat for key in keys]
        onsets += [start + tick for tick in quantise(inside, _tiers(beat, swing), slack)]
    return onsets


def _tiers(beat: int, swing: float) -> list[list[Grid]]:
    divisions = ((3,), (2, 6), (12,)) if beat % 9 == 0 else ((2,), (3, 4), (6, 8), (12,))
    tiers = [[even_grid(beat, parts) for parts in tier if beat % parts == 0] for tier in divisions]
    if beat == QUARTER:
        tiers[0].append({0: 0.0, EIGHTH: swing})
    return [tier for tier in tiers if tier] or [[even_grid(beat, 1)]]
