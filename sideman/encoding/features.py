"""The live model's inputs. Training and playing both get them here, one event at a time.

A bundle's weights are tied to this encoding: a change to it is a new bundle format.
Where a token may have nothing to tell, such as a hint that is absent, that is its value 0 unless a
constant here names another.
"""

from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.encoding.memory import ECHO, EXACT, HINTS, LONGEST_MATCH, Hint, Memory
from sideman.encoding.tokens import (
    COMING_IN_CLASSES,
    DEGREES,
    FURTHEST_CHANGE,
    INTERVALS,
    MASK_BITS,
    PLACE_TOKENS,
    REST_DEGREE,
    REST_INTERVAL,
    STYLE_SLOTS,
    clamp,
    coming_in_class,
    degree_class,
    for_each_mask_part,
    interval_class,
    mask_tokens,
    place_tokens,
)
from sideman.music.chord import Chord, rotate
from sideman.music.events import LONGEST, PITCH_TOKENS, REST, Event, Harmony, Place
from sideman.music.pitch import LOWEST

Floats = NDArray[np.float32]

# The classes of an absent hint.
NO_PITCH = PITCH_TOKENS
NO_DURATION = LONGEST
_NO_INTERVAL = INTERVALS

# Values beyond these share the last class.
_FURTHEST_FROM_CENTRE = 12  # semitones
_FURTHEST_HINT = 33  # bars

_PROFILE_EVENTS = 48  # over which the profiles and the centre are averaged

# A hint's record holds how it fared at each of the last two events, as two digits in this base.
_OUTCOMES = 4
_PITCH_WAS_RIGHT = 2
_DURATION_WAS_RIGHT = 1

# A hint's fit combines how its chord relates to the present one with what its pitch is on that chord.
_UNRELATED, _SAME_ROOT_UNMOVED, _SAME_ROOT, _SAME_CHORD = _RELATIONS = range(4)
_OUTSIDE_CHORD, _CHORD_TONE, _SILENT = _ROLES = range(3)
_FITS = 1 + len(_RELATIONS) * len(_ROLES)


def _for_each_hint(name: str, size: int) -> dict[str, int]:
    return {f"{hint} {name}": size for hint in HINTS}


# Each token's name and number of values, in the order that they are encoded.
CORE_TOKENS = {
    "pitch": PITCH_TOKENS + 1,
    "interval": INTERVALS,
    "degree": DEGREES,
    "duration": LONGEST + 1,
    "root motion": 12,
    **for_each_mask_part("chord"),
    "style": STYLE_SLOTS,
    **PLACE_TOKENS,
    "above centre": 2 * _FURTHEST_FROM_CENTRE + 1,
    "exact distance": _FURTHEST_HINT + 1,
    "echo distance": _FURTHEST_HINT + 1,
    "exact interval": INTERVALS + 1,
    "echo interval": INTERVALS + 1,
    **_for_each_hint("strength", LONGEST_MATCH + 1),
    **_for_each_hint("record", _OUTCOMES**2),
}
HEAD_TOKENS = {
    "coming root": 1 + 12,
    "coming in": COMING_IN_CLASSES,
    "root motion": 1 + 12,
    "last degree": 12,
    **for_each_mask_part("chord"),
    **for_each_mask_part("chord from last pitch"),
    **_for_each_hint("fit", _FITS),
}

# The head's codes are its tokens, then values that it uses as indices.
_CODE_WIDTHS = {
    "tokens": len(HEAD_TOKENS),
    "last pitch": 1,
    "root": 1,
    "position": 1,
    "bar length": 1,
    "hint pitches": len(HINTS),
    "hint durations": len(HINTS) + 1,  # the last is the duration that ends on the next chord
}
CODE_WIDTHS = list(_CODE_WIDTHS.values())
_CODE_STARTS = dict(zip(_CODE_WIDTHS, accumulate(CODE_WIDTHS, initial=0), strict=False))
HEAD_CODES = sum(CODE_WIDTHS)
COMING_TOKENS = slice(0, 2)
LAST_PITCH = _CODE_STARTS["last pitch"]
ROOT = _CODE_STARTS["root"]
HINT_PITCHES = slice(_CODE_STARTS["hint pitches"], _CODE_STARTS["hint durations"])
TO_CHANGE = HEAD_CODES - 1

# Rows of the head's tones: the chord, the coming chord, then the melody's and the chords' profile.
TONE_ROWS = 4
COMING_ROW = 1

_CLASSES_FROM_ROOT = [(np.arange(12) + root) % 12 for root in range(12)]


@lru_cache(maxsize=1024)
def _mask_rows(first: int, second: int) -> Floats:
    """Two pitch-class masks as rows of noughts and ones."""
    return MASK_BITS.take((first, second), axis=0)


def _root_and_shape(chord: Chord | None, last_pitch: int) -> tuple[int, int]:
    """With no chord, the last pitch stands for the root."""
    return (chord.root, chord.shape) if chord else (last_pitch % 12, 0)


def _fit_class(hint: Hint, root: int, shape: int) -> int:
    """How a hint sits on the present chord, so that the memory can yield to a new one."""
    pitch, _, _, _, source, shift = hint
    if source is None:
        relation = _UNRELATED
    elif (source.root + shift) % 12 == root:
        relation = _SAME_CHORD if source.shape == shape else _SAME_ROOT
    else:
        relation = _SAME_ROOT_UNMOVED if source.root == root else _UNRELATED

    if pitch == REST:
        role = _SILENT
    else:
        degree = (pitch - root) % 12
        role = _CHORD_TONE if (shape >> degree) & 1 else _OUTSIDE_CHORD
    return 1 + relation * len(_ROLES) + role


def _records_after(
    records: tuple[int, ...], hints: list[Hint | None], event: Event
) -> tuple[int, ...]:
    """Each hint's record, less its older outcome and with its outcome for this event."""
    pitch, duration = event
    updated = []
    for record, hint in zip(records, hints, strict=True):
        record = record % _OUTCOMES * _OUTCOMES
        if hint:
            if hint.pitch == pitch:
                record += _PITCH_WAS_RIGHT
            if hint.duration == duration:
                record += _DURATION_WAS_RIGHT
        updated.append(record)
    return tuple(updated)


# In place of the last event's tokens before the first: no pitch, duration, root motion or chord.
_NO_EVENT_TOKENS = (NO_PITCH, REST_INTERVAL, REST_DEGREE, 0, 0, *mask_tokens(0))


class History(NamedTuple):
    """All that has been played, as far as the features need it. It never changes."""

    memory: Memory = Memory()
    last_event_tokens: tuple[int, ...] = _NO_EVENT_TOKENS
    chord: Chord | None = None  # under the last event
    records: tuple[int, ...] = (0,) * len(HINTS)
    profile: Floats = _mask_rows(0, 0)  # how often each pitch class was in the melody and chords
    centre: float = 0.0  # the melody's mean pitch
    events: int = 0

    def look_ahead(self, place: Place) -> "Outlook":
        return Outlook(self, place, self.memory.recall(place))


class Outlook(NamedTuple):
    """The moment before an event: its place is known, and its chord may not be."""

    history: History
    place: Place
    hints: list[Hint | None]

    def core_tokens(self, style: int) -> list[int]:
        """A value for each of CORE_TOKENS."""
        history, place, hints = self
        bar_ticks = place.meter.ticks
        last_pitch = history.memory.last_pitch
        above_centre = round(last_pitch - history.centre) if history.events else 0
        above_centre = clamp(above_centre, -_FURTHEST_FROM_CENTRE, _FURTHEST_FROM_CENTRE)
        main_hints = hints[EXACT], hints[ECHO]
        return [
            *history.last_event_tokens,
            style,
            *place_tokens(place),
            above_centre + _FURTHEST_FROM_CENTRE,
            *[
                min(hint.distance // bar_ticks, _FURTHEST_HINT) if hint else 0
                for hint in main_hints
            ],
            *[
                interval_class(hint.pitch, last_pitch) if hint else _NO_INTERVAL
                for hint in main_hints
            ],
            *[hint.strength if hint else 0 for hint in hints],
            *history.records,
        ]

    def head_inputs(self, harmony: Harmony) -> tuple[list[int], Floats]:
        """The head's codes, and its rows of tones counted from the chord's root."""
        history, place, hints = self
        chord, coming, ticks_left = harmony
        last_pitch = history.memory.last_pitch
        root, shape = _root_and_shape(chord, last_pitch)

        coming_root = coming_in = coming_tones = 0
        duration_to_change = NO_DURATION
        if coming:
            coming_in = coming_in_class(ticks_left)
            duration_to_change = min(ticks_left - 1, NO_DURATION)
            if ticks_left <= FURTHEST_CHANGE:
                coming_root = 1 + (coming.root - root) % 12
                coming_tones = rotate(coming.shape, coming.root - root)

        root_motion = 0
        if history.chord and history.chord != chord:
            root_motion = 1 + (root - history.chord.root) % 12

        codes = [
            coming_root,
            coming_in,
            root_motion,
            (last_pitch - root) % 12,
            *mask_tokens(shape),
            *mask_tokens(rotate(shape, root - last_pitch)),
            *[_fit_class(hint, root, shape) if hint else 0 for hint in hints],
            last_pitch - LOWEST,
            root,
            place.position,
            place.meter.ticks,
            *[hint.pitch - LOWEST if hint else NO_PITCH for hint in hints],
            *[hint.duration - 1 if hint else NO_DURATION for hint in hints],
            duration_to_change,
        ]
        profiles = history.profile.take(_CLASSES_FROM_ROOT[root], axis=1)
        return codes, np.concatenate((_mask_rows(shape, coming_tones), profiles))

    def after(self, chord: Chord | None, event: Event) -> History:
        """The history once `event` is played here, over `chord`."""
        history, place, hints = self
        pitch, duration = event
        last_pitch = history.memory.last_pitch
        root, shape = _root_and_shape(chord, last_pitch)
        root_motion = (root - history.chord.root) % 12 if history.chord else 0
        tokens = (
            pitch - LOWEST,
            interval_class(pitch, last_pitch),
            degree_class(pitch, root),
            duration,
            root_motion,
            *mask_tokens(shape),
        )
        memory = history.memory.after(place, chord, event, hints)
        records = _records_after(history.records, hints, event)

        events = history.events + 1
        weight = 1 / min(events, _PROFILE_EVENTS)  # of this event, in the running means
        melody_tones = 0 if pitch == REST else 1 << (pitch % 12)
        profile = _mask_rows(melody_tones, rotate(shape, root)) - history.profile
        profile *= weight  # in place, which saves making two arrays for each note
        profile += history.profile
        centre = history.centre + (memory.last_pitch - history.centre) * weight
        return History(memory, tokens, chord, records, profile, centre, events)
