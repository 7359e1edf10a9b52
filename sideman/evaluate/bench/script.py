"""What a DAW sends, as timed messages, and how an answer measures up to it."""

import random
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sideman.follower.thirds import MAJOR_THIRD, MINOR_THIRD
from sideman.music import midi
from sideman.music.chord import QUALITIES, Chord
from sideman.music.meter import SIXTEENTH, tick_seconds
from sideman.music.sheet import Change

Timed = tuple[float, midi.Message]
_NEAR = 0.034  # seconds after a change within which a note counts as on it
_VELOCITY = 80
_QUALITIES = ("", "m", "7", "m7", "maj7", "m7b5", "sus4", "7b9")
_PERCENTILES = {"p50": 50, "p95": 95, "p99": 99, "max": 100}


class Script(NamedTuple):
    messages: list[Timed]
    changes: list[Change]
    period: float  # seconds a tick


def unpredictable(
    count: int, every: int, seed: int, qualities: Sequence[str] = _QUALITIES
) -> list[Change]:
    """A chord every so many ticks, each on another root than the last."""
    draw, root = random.Random(seed), 0
    shapes = [QUALITIES[name] for name in qualities]
    changes = []
    for number in range(count):
        root = (root + draw.randrange(1, 12)) % 12
        changes.append(Change(number * every, Chord(root, draw.choice(shapes), root)))
    return changes


def daw(
    changes: Sequence[Change], ticks: int, tempo: float, lateness: Callable[[], float] = float
) -> Script:
    """Start, clock, each chord held until the next and `lateness()` seconds off its beat, and Stop."""
    period = tick_seconds(tempo)
    messages: list[Timed] = [
        (0, (midi.START,)),
        *((tick * period, (midi.CLOCK,)) for tick in range(ticks)),
    ]
    times = [*(max(onset * period + lateness(), 0) for onset, _ in changes), ticks * period]
    for (_, chord), start, end in zip(changes, times, times[1:], strict=False):
        for status, time in ((midi.NOTE_ON, start), (midi.NOTE_OFF, end)):
            messages += [
                (time, (status, pitch, _VELOCITY)) for pitch in (chord.voicing() if chord else ())
            ]
    messages.append((ticks * period, (midi.STOP,)))
    return Script(sorted(messages, key=lambda timed: timed[0]), list(changes), period)


def note_by_note(script: Script, gap: float) -> Script:
    """The same script through a port that hands over its keys `gap` seconds apart."""
    messages, free_at = [], 0.0
    for time, message in script.messages:
        if midi.kind_of(message) in (midi.NOTE_ON, midi.NOTE_OFF):
            time = max(time, free_at)
            free_at = time + gap
        messages.append((time, message))
    return script._replace(messages=sorted(messages, key=lambda timed: timed[0]))


def onsets(answer: Sequence[Timed]) -> list[tuple[float, int]]:
    return [(time, message[1]) for time, message in answer if midi.kind_of(message) == midi.NOTE_ON]


class NoteOnChange(NamedTuple):
    number: int  # of the change
    lateness: float  # seconds
    fits: bool  # whether it is a tone of the new chord


def on_changes(script: Script, answer: Sequence[Timed]) -> Iterator[NoteOnChange]:
    """The notes that begin on a change of chord."""
    notes, slack = onsets(answer), script.period / 3
    for number, (tick, chord) in enumerate(script.changes):
        beat = tick * script.period
        index = bisect_left(notes, (beat - slack,))
        if chord and index < len(notes):
            time, pitch = notes[index]
            if time < beat + _NEAR + slack:
                yield NoteOnChange(number, time - beat, chord.has(pitch))


def is_added_third(chord: Chord, pitch: int) -> bool:
    """Whether it is a third over a power chord, which Sideman may rightly take from the key."""
    return chord.shape == QUALITIES["5"] and (pitch - chord.root) % 12 in (MINOR_THIRD, MAJOR_THIRD)


def off_grid(script: Script, answer: Sequence[Timed]) -> list[float]:
    """Each onset's distance from the nearest sixteenth, in seconds."""
    step = SIXTEENTH * script.period
    return [abs(time - round(time / step) * step) for time, _ in onsets(answer)]


def faults(answer: Sequence[Timed]) -> int:
    """Notes begun over another, ended without having begun, or never ended."""
    sounding, count = set[int](), 0
    for _, message in answer:
        kind = midi.kind_of(message)
        if kind == midi.NOTE_ON:
            if sounding:
                count += 1
            sounding.add(message[1])
        elif kind == midi.NOTE_OFF:
            if message[1] not in sounding:
                count += 1
            sounding.discard(message[1])
    return count + len(sounding)


def summary(seconds: Sequence[float]) -> dict[str, float]:
    """Percentiles in milliseconds; only the count, if there are no times."""
    points = _PERCENTILES if seconds else {}
    return {"count": len(seconds)} | {
        name: round(float(np.percentile(seconds, point)) * 1000, 3)
        for name, point in points.items()
    }
