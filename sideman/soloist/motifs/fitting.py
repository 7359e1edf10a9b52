"""Moving some notes onto another chord, so that they keep their shape and their sense.

Each different pitch is given one new pitch, and they stay in the same order, so the contour is
kept exactly wherever there is room. Of all such maps, the cheapest is found by dynamic programming.
It pays for changing an interval, for moving far, and for each note that loses its role in the chord.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.music.chord import Chord
from sideman.music.events import REST
from sideman.music.key import KeyGuess
from sideman.music.meter import EIGHTH, QUARTER
from sideman.music.midi import DATA_VALUES
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.chord_scale import chord_scale, is_in, letters_in
from sideman.soloist.motifs.motif import Motif, MotifNote

_Costs = NDArray[np.float64]
_Numbers = NDArray[np.int64]

_NO_DEGREE = -1
_AS_FAR_AS_A_REPEAT = 4.5  # semitones; a last note would rather fall a third than stay put

# Costs. Those of a role are for an eighth note off the beat, and grow with a note's weight.
_PER_SEMITONE_MOVED = 0.03
_PER_SQUARED_SEMITONE_OF_INTERVAL = 0.45
_BROKEN_CONTOUR = 3.0
_OTHER_DEGREE = 0.1  # the root has become the fifth, say
_OTHER_ROLE = 0.45
_NEW_CLASH = 0.9
_HELD_CLASH = 12.0
_OUT_OF_SCALE = 8.0
_ON_THE_BEAT = 1.5  # times the weight
_HEAVIEST = 4.0


class Role(IntEnum):
    CHORD_TONE = 0
    COLOUR = 1  # in the scale, and good to hold
    PASSING = 2  # in the scale, but it would clash if it were held
    CHROMATIC = 3


_ROLE_COSTS = np.array(  # a row for each old role, and a column for each new one
    [
        (0, _OTHER_ROLE, _NEW_CLASH, _OUT_OF_SCALE),
        (0, 0, _OTHER_ROLE, _OUT_OF_SCALE),
        (0, 0, 0, _OUT_OF_SCALE),
        (0, 0, 0, 0),
    ]
)


class Setting(NamedTuple):
    """What notes are to be fitted to."""

    chord: Chord | None
    scale: int  # a mask of the pitch classes to step through
    playable: int  # a mask of all that are allowed
    low: int
    high: int

    @classmethod
    def of(cls, chord: Chord | None, tonic: int, controls: Controls) -> "Setting":
        scale = controls.scale or chord_scale(chord, tonic)
        playable = controls.playable(chord.tones if chord else 0)
        return cls(chord, scale, playable, controls.low, controls.high)

    def pitches(self) -> Sequence[int]:
        return _pitches_in(self.playable, self.low, self.high)


@lru_cache(maxsize=256)
def _pitches_in(mask: int, low: int, high: int) -> Sequence[int]:
    return [pitch for pitch in range(low, high + 1) if is_in(mask, pitch)]


class Tone(NamedTuple):
    """What matters about a note when it is moved."""

    pitch: int
    chord: Chord | None
    role: Role
    degree: int  # in steps above its chord's root
    weight: float
    is_held: bool


class LeadIn(NamedTuple):
    """The note before, which has been played already."""

    written: int
    played: int


def role_of(pitch: int, chord: Chord | None, scale: int) -> Role:
    if chord and chord.has(pitch):
        return Role.CHORD_TONE
    if not is_in(scale, pitch):
        return Role.CHROMATIC
    return Role.PASSING if chord and chord.clashes(pitch) else Role.COLOUR


def tones_of(motif: Motif) -> tuple[Tone, ...]:
    return tuple(_tone_of(note, motif) for note in motif.notes)


def _tone_of(note: MotifNote, motif: Motif) -> Tone:
    """With no chord to go by, a note on the beat is taken for a chord tone."""
    is_on_the_beat = not note.onset % motif.meter.beat
    role = role_of(note.pitch, note.chord, chord_scale(note.chord, motif.tonic))
    if not note.chord and role is Role.COLOUR and is_on_the_beat:
        role = Role.CHORD_TONE
    weight = note.duration / EIGHTH * (_ON_THE_BEAT if is_on_the_beat else 1)
    degree, is_held = _degree_of(note.pitch, note.chord), note.duration >= QUARTER
    return Tone(note.pitch, note.chord, role, degree, min(weight, _HEAVIEST), is_held)


@lru_cache(maxsize=512)
def fit(
    tones: tuple[Tone, ...], setting: Setting, shift: int = 0, lead_in: LeadIn | None = None
) -> tuple[int, ...] | None:
    """A pitch for each tone, near its own plus `shift`. None if the setting allows no note."""
    if not setting.pitches():
        return None
    options = np.array(setting.pitches())
    written = sorted({tone.pitch for tone in tones})
    rows = [written.index(tone.pitch) for tone in tones]
    by_class = np.zeros((len(written), 12))
    np.add.at(by_class, rows, _role_costs(tones, setting))
    distances = np.abs(options - shift - np.array(written)[:, np.newaxis])
    costs = by_class[:, options % 12] + _PER_SEMITONE_MOVED * distances
    if lead_in:
        costs[rows[0]] += _distortions(tones[0].pitch - lead_in.written)[options - lead_in.played]
    path = _cheapest_path(costs, written, options)
    return tuple(int(options[path[row]]) for row in rows)


def fitted_pitch(pitch: int, old_chord: Chord | None, chord: Chord, controls: Controls) -> int:
    """One note by itself, moved to another chord. It is REST if the controls allow no note."""
    tonic = KeyGuess().after(old_chord).after(chord).tonic
    role = role_of(pitch, old_chord, chord_scale(old_chord, tonic))
    tone = Tone(pitch, old_chord, role, _degree_of(pitch, old_chord), weight=1.0, is_held=True)
    (fitted,) = fit((tone,), Setting.of(chord, tonic, controls)) or (REST,)
    return fitted


def _cheapest_path(costs: _Costs, written: Sequence[int], options: _Numbers) -> list[int]:
    """The index of an option for each written pitch, which has a row of `costs`."""
    intervals = options[:, np.newaxis] - options
    totals, came_from = costs[0], []
    for (lower, upper), own_costs in zip(pairwise(written), costs[1:], strict=True):
        ways = _distortions(upper - lower)[intervals] + totals
        came_from.append(ways.argmin(axis=1))
        totals = ways.min(axis=1) + own_costs
    path = [int(totals.argmin())]
    for previous in reversed(came_from):
        path.append(previous[path[-1]])
    return path[::-1]


def _role_costs(tones: Sequence[Tone], setting: Setting) -> _Costs:
    """For each tone, the cost of taking each pitch class."""
    chord = setting.chord
    roles, degrees = _roles_and_degrees(chord, setting.scale)
    _, _, old_roles, old_degrees, weights, are_held = zip(*tones, strict=True)
    costs: _Costs = _ROLE_COSTS[list(old_roles)][:, roles]
    if chord:
        costs += np.where(np.not_equal.outer(old_degrees, degrees), _OTHER_DEGREE, 0)
    costs *= np.array(weights)[:, np.newaxis]
    costs += np.where(np.logical_and.outer(are_held, roles >= Role.PASSING), _HELD_CLASH, 0)
    for row, tone in enumerate(tones):
        if tone.chord == chord:
            costs[row, tone.pitch % 12] = 0  # as it was played
    return costs


@lru_cache(maxsize=1024)
def _roles_and_degrees(chord: Chord | None, scale: int) -> tuple[_Numbers, _Numbers]:
    roles = [role_of(pitch_class, chord, scale) for pitch_class in range(12)]
    return np.array(roles), np.array([_degree_of(pitch_class, chord) for pitch_class in range(12)])


def _degree_of(pitch: int, chord: Chord | None) -> int:
    return letters_in(pitch - chord.root) if chord else _NO_DEGREE


@cache
def _distortions(written: int) -> _Costs:
    """The cost of playing each interval for this one. Those that fall are indexed from the end."""
    played = np.concatenate((np.arange(DATA_VALUES), np.arange(-DATA_VALUES, 0)))
    turned = np.where(np.sign(played) == np.sign(written), 0, _BROKEN_CONTOUR)
    costs: _Costs = _PER_SQUARED_SEMITONE_OF_INTERVAL * (played - written) ** 2 + turned
    return costs


@lru_cache(maxsize=64)
def octaves_into_range(lowest: int, highest: int, low: int, high: int) -> int:
    """The smallest move by octaves that leaves the least of a motif out of range, in semitones."""
    to_the_middle = round((low + high - lowest - highest) / 2 / 12)
    direction = 1 if to_the_middle > 0 else -1
    shifts = [12 * octaves for octaves in range(0, to_the_middle + direction, direction)]
    return min(shifts, key=lambda shift: max(low - lowest - shift, highest + shift - high, 0))


def resting_pitch(near: int, setting: Setting) -> int | None:
    """A good note to end on after `near`: a chord tone if there is one, and best a step away."""
    chord, pitches = setting.chord, setting.pitches()
    tones = [pitch for pitch in pitches if chord and chord.has(pitch)]
    calm = [
        pitch
        for pitch in pitches
        if is_in(setting.scale, pitch) and not (chord and chord.clashes(pitch))
    ]

    def distance(pitch: int) -> float:
        return abs(pitch - near) or _AS_FAR_AS_A_REPEAT

    # Of two that are as near, the lower wins, since lines fall to their ends.
    return min(tones or calm or pitches, key=distance, default=None)
