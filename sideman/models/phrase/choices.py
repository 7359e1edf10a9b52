"""Each event as a choice that was made in a setting, for the tally. There are two kinds of choice."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sideman.encoding.intent import LINE_BARS
from sideman.encoding.situation import HALF_BAR_LAGS, MOMENTS, MOMENTS_IN_EIGHT_BARS
from sideman.models.phrase.last_event import LastEvent
from sideman.models.phrase.memory import INTERVAL, OVER_FOUR_EVENTS, PITCH, TOKEN_COLUMN
from sideman.models.phrase.network import Scene, last_pitch_levels

LEAD_IN = 4  # events at the start of a sequence, which are only the setting of later ones

_NEAR_MOMENTS = [*range(MOMENTS_IN_EIGHT_BARS), *range(len(HALF_BAR_LAGS), MOMENTS)]
_RUNS = [OVER_FOUR_EVENTS + PITCH, OVER_FOUR_EVENTS + INTERVAL]
_WHOLE_RUN_POWER = 4  # of an agreement; it is then large only where all of a run is repeated
_BAR_TOKEN = TOKEN_COLUMN["bar"]
_LEAPS = slice(5, None)  # among the kinds of interval: a fourth or more
_ONE_BEAT, _TWO_BEATS_OR_MORE = slice(-4, -2), slice(-2, None)  # among the kinds of duration


class Choices(NamedTuple):
    """The traits of some events. They are in the last dimension."""

    made: Tensor
    settings: Tensor

    def only(self, is_kept: Tensor) -> "Choices":
        return Choices(self.made[is_kept], self.settings[is_kept])

    @staticmethod
    def joined(parts: Sequence["Choices"]) -> "Choices":
        return Choices(*map(torch.cat, zip(*parts, strict=True)))


def choices_in(event: LastEvent, tokens: Tensor, scene: Scene) -> tuple[Choices, Choices]:
    """Of pitch and of rhythm, for tokens that are shaped [sequence, event, token]."""
    return _of_pitch(event, tokens.shape[:2], scene), _of_rhythm(event, tokens)


def _earlier(traits: Tensor, events: int) -> Tensor:
    return traits.roll(events, 1)


def _of_pitch(event: LastEvent, shape: torch.Size, scene: Scene) -> Choices:
    """Each is of the event before the last, so that its setting can say what followed it."""
    parts = (
        _pitch_traits(event, scene),
        _repetition(scene),
        torch.cat((event.is_note, event.duration, event.begins_on, event.is_on_a_change), 1),
        torch.cat((event.is_note, event.is_on_a_change), 1),
    )
    pitch, repetition, rhythm, sequel = (part.unflatten(0, shape) for part in parts)
    settings = (_earlier(rhythm, 1), _earlier(pitch, 2), _earlier(rhythm, 2), sequel)
    return Choices(_earlier(torch.cat((pitch, repetition), 2), 1), torch.cat(settings, 2))


def _of_rhythm(event: LastEvent, tokens: Tensor) -> Choices:
    """An event's length and any breath, after the latest breaths and at its place in the line."""
    parts = (_breath(event), event.duration, event.begins_on)
    breath, duration, beat = (part.unflatten(0, tokens.shape[:2]) for part in parts)
    next_bar = functional.one_hot(tokens[..., _BAR_TOKEN].long() % LINE_BARS, LINE_BARS).float()
    breaths = (_earlier(breath, events + 1) for events in range(LEAD_IN))
    settings = (_earlier(duration, 1), *breaths, _earlier(next_bar, 1), beat)
    return Choices(torch.cat((breath, duration), 2), torch.cat(settings, 2))


def _breath(event: LastEvent) -> Tensor:
    """Whether it is a rest, and whether it is a rest or a note of each of two lengths."""
    is_rest = 1 - event.is_note
    lengths = [event.duration[:, kinds].sum(1) for kinds in (_ONE_BEAT, _TWO_BEATS_OR_MORE)]
    is_long = torch.stack(lengths, 1)
    return torch.cat((is_rest, is_rest * is_long, event.is_note * is_long), 1)


def _pitch_traits(event: LastEvent, scene: Scene) -> Tensor:
    """The step that led to a note, and how the note sits in the chords and in the melody."""
    in_the_next_chord, *in_the_profiles = last_pitch_levels(scene)
    sizes = event.interval[:, :-1]  # the last kind is a rest
    traits = (
        sizes,
        event.direction,
        event.direction * sizes[:, _LEAPS].sum(1, keepdim=True),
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
