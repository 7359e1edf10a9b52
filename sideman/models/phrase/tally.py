"""A running tally of how the model's notes differ from people's in the same setting.

The critic only ever closes part of a gap, since its rewards fade as the gap does. The tally's
rewards grow for as long as any gap is left. It takes the rhythm as given and judges only the choice
of pitch: a line's pace answers to rewards so slowly that it would swing from side to side.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sideman.encoding.situation import HALF_BAR_LAGS, MOMENTS, MOMENTS_IN_EIGHT_BARS
from sideman.models.phrase.last_event import LastEvent, LastEventReader
from sideman.models.phrase.memory import INTERVAL, OVER_FOUR_EVENTS, PITCH
from sideman.models.phrase.network import Scene, last_pitch_levels

LEAD_IN = 2  # events at the start of a sequence, which are only the setting of later ones

_RATE = 0.03  # for each step
_LEAK = 0.08  # so that a gap that cannot be closed does not run away with the rewards
_MOST_REWARD = 5
_NEAR_MOMENTS = [*range(MOMENTS_IN_EIGHT_BARS), *range(len(HALF_BAR_LAGS), MOMENTS)]
_RUNS = [OVER_FOUR_EVENTS + PITCH, OVER_FOUR_EVENTS + INTERVAL]
_WHOLE_RUN_POWER = 4  # of an agreement; it is then large only where all of a run is repeated
_FIRST_LEAP = 5  # among the kinds of interval
_RIDGE, _LEAST_VARIANCE = 0.1, 0.01  # so that a rare trait does not count for too much


class Notes(NamedTuple):
    """The traits of some events. They are in the last dimension."""

    choices: Tensor
    settings: Tensor

    def only(self, is_kept: Tensor) -> "Notes":
        return Notes(self.choices[is_kept], self.settings[is_kept])


def _pitch_traits(event: LastEvent, scene: Scene) -> Tensor:
    """The step that led to a note, and how the note sits in the chords and in the melody."""
    in_the_next_chord, *in_the_profiles = last_pitch_levels(scene)
    sizes = event.interval[:, :-1]  # the last kind is a rest
    traits = (
        sizes,
        event.direction,
        event.direction * sizes[:, _FIRST_LEAP:].sum(1, keepdim=True),
        event.is_chord_tone,
        event.is_beside_one,
        event.is_note * (in_the_next_chord > 0),
        *(event.is_note * level for level in in_the_profiles),
    )
    return torch.cat(traits, 1)


def _repetition(scene: Scene) -> Tensor:
    """How nearly the latest notes repeat a run from the last few bars, as it was or transposed."""
    best = scene.clues[:, _RUNS][..., _NEAR_MOMENTS].amax(2).float()
    return torch.cat((best, best**_WHOLE_RUN_POWER), 1)


def notes_of(reader: LastEventReader, tokens: Tensor, scene: Scene) -> Notes:
    """For tokens shaped [sequence, event, token]. Each row is of the event before the last.

    Its setting is its own rhythm, the event before it, and whether a rest or a change followed.
    """
    event = reader(tokens.flatten(0, 1))
    parts = (
        _pitch_traits(event, scene),
        _repetition(scene),
        torch.cat((event.is_note, event.duration, event.begins_on, event.is_on_a_change), 1),
        torch.cat((event.is_note, event.is_on_a_change), 1),
    )
    pitch, repetition, rhythm, outline = (part.unflatten(0, tokens.shape[:2]) for part in parts)
    before = torch.cat((pitch, rhythm), 2).roll(2, 1)
    return Notes(
        choices=torch.cat((pitch, repetition), 2).roll(1, 1),
        settings=torch.cat((rhythm.roll(1, 1), before, outline), 2),
    )


def _whitening(rows: Tensor) -> Tensor:
    """The matrix that makes the columns uncorrelated, and about equally large."""
    spread = (rows.var(0) + _LEAST_VARIANCE).sqrt()
    correlations = torch.cov((rows / spread).T).double() + _RIDGE * torch.eye(len(spread))
    variances, directions = torch.linalg.eigh(correlations)
    whitening: Tensor = (directions / variances.sqrt()).float() / spread[:, None]
    return whitening


class Tally:
    def __init__(self, peoples: Notes) -> None:
        """From a row for each of people's events, it works out what they choose in any setting."""
        self._usual_setting = peoples.settings.mean(0)
        self._setting_scale = _whitening(peoples.settings)
        settings = self._whitened(peoples.settings).double()
        fit = torch.linalg.pinv(settings.T @ settings, hermitian=True) @ settings.T
        self._usual_choice = (fit @ peoples.choices.double()).float()
        self._surprise_scale = _whitening(peoples.choices - settings.float() @ self._usual_choice)
        self._excess = torch.zeros(peoples.choices.shape[1], settings.shape[1])

    def count(self, played: Notes) -> None:
        """From a row for each of the model's events."""
        surprises, settings = self._read(played)
        self._excess += _RATE * (surprises.T @ settings / len(settings) - _LEAK * self._excess)

    def rewards(self, played: Notes) -> Tensor:
        """For each event, in nats. It is low if the model has made such a choice too often."""
        surprises, settings = self._read(played)
        excess = ((surprises @ self._excess) * settings).sum(-1)
        return -excess.clamp(-_MOST_REWARD, _MOST_REWARD)

    def _read(self, notes: Notes) -> tuple[Tensor, Tensor]:
        """How each choice differs from people's in its setting, and that setting."""
        settings = self._whitened(notes.settings)
        return (notes.choices - settings @ self._usual_choice) @ self._surprise_scale, settings

    def _whitened(self, settings: Tensor) -> Tensor:
        """With a last trait that is always 1."""
        whitened = (settings - self._usual_setting) @ self._setting_scale
        return functional.pad(whitened, (0, 1), value=1)
