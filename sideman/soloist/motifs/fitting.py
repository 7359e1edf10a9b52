"""Moving some notes onto another chord, so that they keep their shape and their sense.

Each different pitch is given one new pitch, and they stay in the same order, so the contour is
kept exactly wherever there is room. Of all such maps, the cheapest is found by dynamic programming.
It pays for changing an interval, for moving far, and for each note that loses its role in the chord.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.events import REST
from sideman.music.key import KeyGuess
from sideman.music.meter import EIGHTH, QUARTER
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.chord_scale import chord_scale, is_in, letters_in
from sideman.soloist.motifs.motif import Motif, MotifNote

_Paths = dict[tuple[int, ...], float]  # new pitches from the lowest up, with their cost

_REACH = 6  # semitones by which a pitch may move, so that every transposition is within it
_FEWEST_OPTIONS = 4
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


class Role(Enum):
    CHORD_TONE = auto()
    COLOUR = auto()  # in the scale, and good to hold
    PASSING = auto()  # in the scale, but it would clash if it were held
    CHROMATIC = auto()


_COSTS = {  # by the old role, and then the new
    Role.CHORD_TONE: {
        Role.COLOUR: _OTHER_ROLE,
        Role.PASSING: _NEW_CLASH,
        Role.CHROMATIC: _OUT_OF_SCALE,
    },
    Role.COLOUR: {Role.PASSING: _OTHER_ROLE, Role.CHROMATIC: _OUT_OF_SCALE},
    Role.PASSING: {Role.CHROMATIC: _OUT_OF_SCALE},
    Role.CHROMATIC: {},
}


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
    return Tone(note.pitch, note.chord, role, min(weight, _HEAVIEST), note.duration >= QUARTER)


@lru_cache(maxsize=256)
def fit(
    tones: tuple[Tone, ...], setting: Setting, shift: int = 0, lead_in: LeadIn | None = None
) -> tuple[int, ...] | None:
    """A pitch for each tone, near its own plus `shift`. None if the setting allows no note."""
    if not setting.pitches():
        return None
    by_pitch: dict[int, list[Tone]] = defaultdict(list)
    for tone in tones:
        by_pitch[tone.pitch].append(tone)
    written = sorted(by_pitch)
    costs = [_options(by_pitch[pitch], setting, shift) for pitch in written]
    if lead_in:
        first = costs[written.index(tones[0].pitch)]
        for option in first:
            first[option] += _distortion(tones[0].pitch - lead_in.written, option - lead_in.played)
    paths: _Paths = {(option,): cost for option, cost in costs[0].items()}
    for (lower, upper), options in zip(pairwise(written), costs[1:], strict=True):
        paths = _extended(paths, upper - lower, options)
    moved = dict(zip(written, min(paths, key=paths.__getitem__), strict=True))
    return tuple(moved[tone.pitch] for tone in tones)


def fitted_pitch(pitch: int, old_chord: Chord | None, chord: Chord, controls: Controls) -> int:
    """One note by itself, moved to another chord. It is REST if the controls allow no note."""
    tonic = KeyGuess().after(old_chord).after(chord).tonic
    role = role_of(pitch, old_chord, chord_scale(old_chord, tonic))
    tone = Tone(pitch, old_chord, role, weight=1.0, is_held=True)
    (fitted,) = fit((tone,), Setting.of(chord, tonic, controls)) or (REST,)
    return fitted


def _extended(paths: _Paths, interval: int, options: dict[int, float]) -> _Paths:
    """The cheapest path to each option for the next pitch up."""
    longer = {}
    for option, own_cost in options.items():
        cost, path = min(
            [
                (cost + _distortion(interval, option - path[-1]), path)
                for path, cost in paths.items()
            ]
        )
        longer[*path, option] = cost + own_cost
    return longer


def _options(tones: Sequence[Tone], setting: Setting, shift: int) -> dict[int, float]:
    """The pitches that some tones of one pitch might take, each with its cost."""
    wanted = tones[0].pitch + shift
    may_leave_the_scale = any(
        tone.role is Role.CHROMATIC or tone.chord == setting.chord for tone in tones
    )
    pitches = setting.pitches()
    near = [
        pitch
        for pitch in pitches
        if abs(pitch - wanted) <= _REACH and (may_leave_the_scale or is_in(setting.scale, pitch))
    ]
    if len(near) < _FEWEST_OPTIONS:
        near = sorted(pitches, key=lambda pitch: abs(pitch - wanted))[:_FEWEST_OPTIONS]
    costs = {}
    for pitch in near:
        role = role_of(pitch, setting.chord, setting.scale)
        lost = sum([_role_cost(tone, pitch, role, setting.chord) for tone in tones])
        costs[pitch] = lost + _PER_SEMITONE_MOVED * abs(pitch - wanted)
    return costs


def _role_cost(tone: Tone, pitch: int, role: Role, chord: Chord | None) -> float:
    if chord == tone.chord and not (pitch - tone.pitch) % 12:
        return 0.0  # as it was played
    if not chord:
        return _OUT_OF_SCALE if role is Role.CHROMATIC else 0.0
    cost = _COSTS[tone.role].get(role, 0.0)
    if not tone.chord or letters_in(pitch - chord.root) != letters_in(tone.pitch - tone.chord.root):
        cost += _OTHER_DEGREE
    is_held_wrong = tone.is_held and role in (Role.PASSING, Role.CHROMATIC)
    return cost * tone.weight + (_HELD_CLASH if is_held_wrong else 0.0)


@lru_cache(maxsize=4096)
def _distortion(written: int, played: int) -> float:
    """The cost of playing one interval for another."""
    keeps_its_direction = written * played > 0 or written == played
    cost = _PER_SQUARED_SEMITONE_OF_INTERVAL * (played - written) ** 2
    return cost if keeps_its_direction else cost + _BROKEN_CONTOUR


def octaves_into_range(motif: Motif, low: int, high: int) -> int:
    """The smallest move by octaves that leaves the least of a motif out of range, in semitones."""
    pitches = [note.pitch for note in motif.notes]
    lowest, highest = min(pitches), max(pitches)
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
