"""Made-up keyboard accompaniments, whose chords are known, in the textures that players use."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from sideman.follower.replay import Played
from sideman.music import midi
from sideman.music.chord import QUALITIES, Chord, classes_of
from sideman.music.meter import COMMON_TIME, EIGHTH, QUARTER, Meter, tick_seconds
from sideman.music.sheet import Change, LeadSheet

TEXTURES = ("block", "stabs", "arpeggio", "broken", "stride", "held bass", "melody", "walking")
_TRIADS = {0: "", 2: "m", 4: "m", 5: "", 7: "", 9: "m"}
_SEVENTHS = {0: "maj7", 2: "m7", 4: "m7", 5: "maj7", 7: "7", 9: "m7", 11: "m7b5"}
_COLOURS = (
    "",
    "m",
    "7",
    "7",
    "m7",
    "maj7",
    "m7b5",
    "dim",
    "dim7",
    "sus4",
    "7sus4",
    "aug",
    "6",
    "m6",
)
_MAJOR = (0, 2, 4, 5, 7, 9, 11)


class Accompaniment(NamedTuple):
    name: str
    playing: list[Played]
    sheet: LeadSheet  # the chords that were meant


def invent(seed: int, bars: int = 24) -> Accompaniment:
    draw = random.Random(seed)
    texture = draw.choice(TEXTURES)
    meter = draw.choice([COMMON_TIME] * 5 + [Meter(3, 4), Meter(6, 8), Meter(2, 4)])
    tempo, key, push = draw.uniform(70, 180), draw.randrange(12), draw.choice((0, 0, 0.3))
    changes = list(
        _progression(draw, key, meter, bars, jazz=texture == "walking" or draw.random() < 0.4)
    )
    if texture in ("block", "stabs", "melody"):
        changes[1:] = [
            Change(at - EIGHTH * (draw.random() < push), chord) for at, chord in changes[1:]
        ]
    sheet = LeadSheet((meter,) * bars, tuple(changes), tempo=tempo)
    habit, roll = random.Random(seed).getstate(), draw.choice((0, 0, 0.1, 0.7))
    hold, pedal = draw.choice((0.5, 0.9, 1.0, 1.03)), draw.random() < 0.3
    messages: list[tuple[float, midi.Message]] = []
    for (start, chord), end in zip(
        changes, [*(at for at, _ in changes[1:]), sheet.length], strict=True
    ):
        assert chord is not None
        figure = random.Random()  # a player keeps to one figure through a song
        figure.setstate(habit)
        for at, length, pitches in _figure(texture, chord, end - start, key, meter, figure, draw):
            for order, pitch in enumerate(pitches):
                onset = start + at + order * roll
                messages += [
                    (onset, (midi.NOTE_ON, pitch, 80)),
                    (start + at + max(length * hold, order * roll + 1), (midi.NOTE_OFF, pitch, 0)),
                ]
        if pedal and texture not in ("melody", "walking"):
            messages += [
                (start + at, (midi.CONTROL, midi.SUSTAIN, 127 * (at > 2))) for at in (1, 5)
            ]
    # Sideman is not always told where the bar line is.
    slip = draw.choice((0,) * 8 + (QUARTER, draw.uniform(0, meter.ticks)))
    playing = [
        Played(message, tick * tick_seconds(tempo), tick, meter, (tick + slip) % meter.ticks, tempo)
        for tick, message in sorted(messages)
    ]
    return Accompaniment(texture, playing, sheet)


def _progression(
    draw: random.Random, key: int, meter: Meter, bars: int, jazz: bool
) -> Iterator[Change]:
    table = _SEVENTHS if jazz else _TRIADS
    wildness, degree, tick = draw.choice((0.05, 0.2, 1)), 0, 0
    lengths = (
        [meter.ticks] * 4 + [2 * meter.ticks] + [meter.ticks // 2] * 2 * (meter == COMMON_TIME)
    )
    while tick < bars * meter.ticks:
        degree = (degree + 5) % 12 if draw.random() < 0.4 else draw.choice(list(table))
        name = table.get(degree, "7" if jazz else "")
        if draw.random() < wildness:
            degree, name = draw.choice((degree, draw.randrange(12))), draw.choice(_COLOURS)
        root = (key + degree) % 12
        yield Change(tick, Chord(root, QUALITIES[name], root))
        tick += -tick % meter.ticks or draw.choice(lengths)


def _figure(
    texture: str,
    chord: Chord,
    span: int,
    key: int,
    meter: Meter,
    habit: random.Random,
    draw: random.Random,
) -> Iterator[tuple[int, int, list[int]]]:
    """(offset, length, pitches) for one chord."""
    steps, beat = classes_of(chord.shape), meter.beat
    bass, floor = 36 + chord.root, habit.randint(50, 62) + draw.randint(-3, 3)
    hand = sorted(floor + (tone - floor) % 12 for tone in chord.pitch_classes)
    both = [bass, *hand] if habit.random() < 0.6 else hand
    upper = [
        pitch for pitch in hand if len(hand) < 4 or pitch % 12 != chord.root or habit.random() < 0.5
    ]
    if texture in ("block", "melody"):
        yield 0, span, both
    if texture == "melody":
        scale = [(key + step) % 12 for step in _MAJOR] + chord.pitch_classes * 2
        for at in range(0, span, EIGHTH):
            if draw.random() < 0.7:
                yield at, EIGHTH, [hand[-1] + 3 + (draw.choice(scale) - hand[-1] - 3) % 12]
    elif texture == "stabs":
        yield from ((at, 8, both) for at in range(0, span, EIGHTH) if not at or draw.random() < 0.3)
    elif texture in ("arpeggio", "broken"):
        low = habit.choice((36, 48, 48, 60)) + chord.root
        rising = [low + step for step in steps]
        order = habit.choice(
            ([*rising, low + 12], rising + rising[-2:0:-1], rising, [low, rising[-1], *rising[1:]])
            if texture == "arpeggio"
            else (
                [bass, bass + steps[2], bass + 12, bass + 12 + steps[1]],
                [bass, *hand],
                [bass, *hand[::-1]],
            )
        )
        step, rings = habit.choice((6, 12, 12, 12, beat)), habit.random() < 0.4
        for number, at in enumerate(range(0, span, step)):
            yield (
                at,
                min(step * len(order), span - at) if rings else step,
                [order[number % len(order)]],
            )
    elif texture == "stride":
        step = habit.choice((beat, beat, EIGHTH))
        cycle = 3 if meter.top % 3 == 0 else 2
        for number, at in enumerate(range(0, span, step)):
            low = bass + steps[2] - 12 * (bass > 40) if number // cycle % 2 else bass
            yield at, step, upper if number % cycle else [low]
    elif texture == "held bass":
        yield 0, span, [bass]
        yield from ((at, EIGHTH, upper) for at in range(habit.choice((EIGHTH, beat)), span, beat))
    elif texture == "walking":
        for at in range(0, span, beat):
            yield at, beat, [bass + draw.choice([*steps, *steps, 2, 11, -1]) * (at > 0)]
        coloured = [pitch + 2 * (pitch % 12 == chord.root and len(hand) > 3) for pitch in hand]
        for at in range(draw.choice((0, 0, EIGHTH)), span, 3 * EIGHTH):
            yield at, min(QUARTER, span - at), sorted(coloured)
