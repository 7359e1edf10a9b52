"""What it takes to be scored and to go on with a tune, and how a model does both."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Protocol, TypeVar

import numpy as np

from sideman.encoding.paper import DURATION_CLASSES, DURATIONS
from sideman.music.events import Harmony, Step, steps_of
from sideman.music.pitch import LOWEST
from sideman.music.sheet import LeadSheet
from sideman.soloist.odds import log_softmax
from sideman.soloist.passage import SheetPassage, improvise
from sideman.soloist.soloist import Logits, Soloist

SEED_NOTES = 10
Losses = tuple[float, float, float]  # pitch; duration in the paper's 19 classes; duration in ticks
_Item = TypeVar("_Item")


class Draft(SheetPassage):
    """A tune to finish as in the conditioning paper: from its first ten notes, over its chords."""

    def __init__(self, sheet: LeadSheet) -> None:
        given = sheet.notes[:SEED_NOTES]
        super().__init__(sheet, start=given[-1].end, end=sheet.notes[-1].end)
        self.notes += given
        self.opening = list(steps_of(self.sheet))

    @property
    def sheet(self) -> LeadSheet:
        """The tune with the notes so far."""
        return replace(self._sheet, notes=tuple(self.notes))


class Player(Protocol):
    def losses(self, tunes: Sequence[Sequence[Step]]) -> list[list[Losses]]:
        """Each event's negative log-likelihoods; nothing, if this player cannot give them."""

    def go_on(self, drafts: Sequence[Draft], seed: int) -> None:
        """Finish each draft. Their seeds count up from `seed`."""


def continued(player: Player, sheets: Sequence[LeadSheet], seed: int) -> list[LeadSheet]:
    """Each tune as the player finishes it."""
    drafts = [Draft(sheet) for sheet in sheets]
    player.go_on(drafts, seed)
    return [draft.sheet for draft in drafts]


class ModelPlayer:
    """A bundle at its default settings, through the Soloist that plays live, many tunes at once."""

    def __init__(self, soloist: Soloist, sees_ahead: bool = True) -> None:
        """Unless it `sees_ahead`, it is scored without being told the coming chords, or the end."""
        self._soloist = soloist
        self._sees_ahead = sees_ahead

    def losses(self, tunes: Sequence[Sequence[Step]]) -> list[list[Losses]]:
        if not self._soloist.family.scores_events:
            return []
        if not self._sees_ahead:
            tunes = [[_without_chart(step) for step in steps] for steps in tunes]
        losses: list[list[Losses]] = []
        for batch in self._batches(tunes):
            losses += map(_losses, batch, self._soloist.event_logits(batch))
        return losses

    def go_on(self, drafts: Sequence[Draft], seed: int) -> None:
        soloist = self._soloist
        seeds = count(seed)
        for batch in self._batches(drafts):
            states = [soloist.hear(soloist.begin(next(seeds)), draft.opening) for draft in batch]
            improvise(soloist, batch, states, soloist.defaults)

    def _batches(self, items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
        lanes = self._soloist.lanes
        return (items[first : first + lanes] for first in range(0, len(items), lanes))


def _without_chart(step: Step) -> Step:
    place = step.place._replace(grid=None, bars_left=None)
    return Step(place, Harmony(step.harmony.chord), step.event)


def _losses(steps: Sequence[Step], logits: Logits) -> list[Losses]:
    """A network that knows only the paper's classes of duration has NaN for the loss in ticks."""
    if not steps:
        return []
    rows = np.arange(len(steps))
    pitch_indices = [step.event.pitch - LOWEST for step in steps]
    tick_indices = [step.event.duration - 1 for step in steps]
    class_of_ticks = np.array(DURATION_CLASSES)
    classes = class_of_ticks[tick_indices]

    of_pitch = log_softmax(logits.pitches)[rows, pitch_indices]
    durations = log_softmax(logits.durations)
    if durations.shape[1] == len(DURATIONS):
        of_class = durations[rows, classes]
        of_ticks = np.full(len(steps), np.nan)
    else:
        in_class = class_of_ticks == classes[:, np.newaxis]
        of_class = np.log(np.where(in_class, np.exp(durations), 0).sum(axis=1))
        of_ticks = durations[rows, tick_indices]
    return list(zip(-of_pitch, -of_class, -of_ticks, strict=True))
