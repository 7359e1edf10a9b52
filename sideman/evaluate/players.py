"""Whatever can be scored and asked to go on with a tune: a model, or a baseline."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from scipy.special import log_softmax

from sideman.music.events import (
    PITCH_CLASSES,
    REST,
    Event,
    Harmony,
    Place,
    Step,
    harmony_in,
    place_in,
    steps_of,
)
from sideman.music.meter import EIGHTH
from sideman.music.paper import DURATION_CLASSES, DURATIONS
from sideman.music.pitch import LOWEST
from sideman.music.sheet import LeadSheet, Note
from sideman.soloist.soloist import Soloist

SEED_NOTES = 10
Losses = tuple[float, float, float]  # pitch; duration in the paper's 19 classes; duration in ticks


class Player(Protocol):
    def losses(self, steps: Sequence[Step]) -> list[Losses]:
        """Each event's negative log-likelihoods; nothing, if this player has no probabilities."""

    def begin(self, steps: Sequence[Step], seed: int) -> None: ...

    def play(self, place: Place, harmony: Harmony) -> Event: ...


def continued(player: Player, sheet: LeadSheet, seed: int) -> LeadSheet:
    """As in the conditioning paper: the tune's first ten notes, then the player over its chords."""
    notes = list(sheet.notes[:SEED_NOTES])
    player.begin(list(steps_of(replace(sheet, notes=tuple(notes)))), seed)
    tick, end = notes[-1].end, sheet.notes[-1].end
    while tick < end:
        pitch, duration = player.play(place_in(sheet, tick, sheet.tempo), harmony_in(sheet, tick))
        if pitch != REST:
            notes.append(Note(tick, min(duration, end - tick), pitch))
        tick += duration
    return replace(sheet, notes=tuple(notes))


class ModelPlayer:
    """A bundle, through the same Soloist that plays live, at its default settings."""

    def __init__(self, soloist: Soloist, sees_ahead: bool = True) -> None:
        self._soloist, self._sees_ahead = soloist, sees_ahead
        self._state = soloist.begin(0)

    def losses(self, steps: Sequence[Step]) -> list[Losses]:
        soloist, state, rows = self._soloist, self._soloist.begin(0), []
        for place, harmony, event in steps:
            plan, known = (
                soloist.prepare(state, place),
                harmony if self._sees_ahead else Harmony(harmony.chord),
            )
            rows.append(soloist.logits(plan, known, event.pitch))
            state = soloist.commit(plan, known, event)
        pitches, durations = (
            log_softmax(np.array(column), axis=1) for column in zip(*rows, strict=True)
        )
        at, ticks = np.arange(len(steps)), np.array([step.event.duration - 1 for step in steps])
        classes = np.array(DURATION_CLASSES)
        if durations.shape[1] == len(DURATIONS):
            coarse, exact = durations[at, classes[ticks]], np.full(len(steps), np.nan)
        else:
            coarse = np.log((np.exp(durations) * (classes == classes[ticks, None])).sum(axis=1))
            exact = durations[at, ticks]
        pitch = pitches[at, [step.event.pitch - LOWEST for step in steps]]
        return list(zip(-pitch, -coarse, -exact, strict=True))

    def begin(self, steps: Sequence[Step], seed: int) -> None:
        self._state = self._soloist.hear(self._soloist.begin(seed), list(steps))

    def play(self, place: Place, harmony: Harmony) -> Event:
        soloist = self._soloist
        plan = soloist.prepare(self._state, place)
        event = soloist.choose(plan, harmony, soloist.defaults)
        self._state = soloist.commit(plan, harmony, event)
        return event


class _Ngram:
    """Witten-Bell interpolation of orders 1 to 4, over a uniform floor."""

    ORDER = 4

    def __init__(self, tunes: Iterator[list[int]], size: int) -> None:
        self._size = size
        self._counts: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for tune in tunes:
            for at, token in enumerate(tune):
                for length in range(min(at + 1, self.ORDER)):
                    self._counts[tuple(tune[at - length : at])][token] += 1

    def odds(self, history: Sequence[int]) -> list[float]:
        odds = np.full(self._size, 1 / self._size)
        for length in range(min(len(history) + 1, self.ORDER)):
            if seen := self._counts.get(tuple(history[len(history) - length :])):
                odds *= len(seen)
                odds[list(seen)] += list(seen.values())
                odds /= odds.sum()
        return odds.tolist()  # type: ignore[no-any-return]


def classes_in(steps: Sequence[Step]) -> tuple[list[int], list[int]]:
    """The paper's pitch and duration tokens."""
    events = [step.event for step in steps]
    return [each.pitch - LOWEST for each in events], [
        DURATION_CLASSES[each.duration - 1] for each in events
    ]


class NgramPlayer:
    """One 4-gram for pitches and one for durations, from the training tunes in their own keys."""

    def __init__(self, sheets: Sequence[LeadSheet]) -> None:
        tunes = [classes_in(list(steps_of(sheet))) for sheet in sheets]
        sizes = PITCH_CLASSES, len(DURATIONS)
        self._models = [
            _Ngram((tune[part] for tune in tunes), size) for part, size in enumerate(sizes)
        ]
        self.begin((), 0)

    def losses(self, steps: Sequence[Step]) -> list[Losses]:
        pitch, duration = (
            [
                -np.log(model.odds(tokens[max(at - model.ORDER, 0) : at])[token])
                for at, token in enumerate(tokens)
            ]
            for model, tokens in zip(self._models, classes_in(steps), strict=True)
        )
        return list(zip(pitch, duration, [np.nan] * len(steps), strict=True))

    def begin(self, steps: Sequence[Step], seed: int) -> None:
        self._histories, self._draw = classes_in(steps), random.Random(seed)

    def play(self, place: Place, harmony: Harmony) -> Event:
        for model, history in zip(self._models, self._histories, strict=True):
            odds = model.odds(history)
            history += self._draw.choices(range(len(odds)), odds)
        return Event(self._histories[0][-1] + LOWEST, DURATIONS[self._histories[1][-1]])


class Arpeggiator:
    """Eighths up and down the chord's tones, between C4 and G5."""

    def losses(self, steps: Sequence[Step]) -> list[Losses]:
        return []

    def begin(self, steps: Sequence[Step], seed: int) -> None:
        self._pitch, self._rising = 60 + seed % 12, True

    def play(self, place: Place, harmony: Harmony) -> Event:
        chord, duration = harmony.chord, EIGHTH - place.position % EIGHTH
        if not chord:
            return Event(REST, duration)
        tones = [pitch for pitch in range(60, 80) if chord.has(pitch)]
        above, below = [p for p in tones if p > self._pitch], [p for p in tones if p < self._pitch]
        self._rising = bool(above) and (self._rising or not below)
        self._pitch = above[0] if self._rising else below[-1] if below else tones[0]
        return Event(self._pitch, duration)
