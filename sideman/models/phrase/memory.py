"""The phrase model's memory of its melody. It has no weights, and takes any number of lanes.

This one encoder serves training, single notes and rollouts, since it is exported with the network.
Before each event it finds the earlier moments of `situation.MOMENTS`: what was played at each, and
how well the music that led up to it agrees with the latest events.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.encoding import situation
from sideman.encoding.situation import EVENT_LAGS, HALF_BAR_LAGS, MOMENTS
from sideman.encoding.tokens import (
    DEGREES,
    INTERVALS,
    REST_INTERVAL,
    WIDEST_INTERVAL,
    degree_class,
    interval_class,
)
from sideman.models.layers import add_constants
from sideman.music.events import LONGEST, PITCH_TOKENS, REST, REST_TOKEN
from sideman.music.meter import WHOLE
from sideman.music.pitch import LOWEST

_STARTING_PITCH = 67 - LOWEST  # stands for the last pitch until there is one
_REMEMBERED_EVENTS = 512
_REMEMBERED_TICKS = 64 * WHOLE
_PROFILE_EVENTS = 48  # over which the profile is averaged
_NEVER = -(10**9)  # the last tick of the event that stands for none

# An event is remembered as these, and the tick at which it ends. The first four are compared.
_COMPARED = ("pitch", "interval", "duration", "chord")
PITCH, INTERVAL, DURATION, CHORD = range(len(_COMPARED))
_ABSENT = (PITCH_TOKENS, INTERVALS, LONGEST, -1)  # at a moment when nothing was played
# Agreement is averaged at each of these rates: over the last event alone, over 4 and over 16.
_RATES = (1, 1 / 4, 1 / 16)
AGREEMENTS = len(_RATES) * len(_COMPARED)
OVER_FOUR_EVENTS = _RATES.index(1 / 4) * len(_COMPARED)  # where those agreements begin
FLAGS = 3  # of a moment: something was played, it began just then, and it was a rest

# The profile has running means of these kinds of event, after those of the pitch classes.
_INTERVAL_KINDS = (0, 1, 2, 3, 4, 5, 6, 8, 12, WIDEST_INTERVAL + 1)  # the least semitones of each
_DURATION_KINDS = (1, 4, 6, 7, 9, 12, 13, 18, 24, 25, 48, 72)  # the fewest ticks of each
MANNERS = len(_INTERVAL_KINDS) + len(_DURATION_KINDS) + 1  # the last kind is a chord tone
PROFILE_WIDTHS = (2 * 12, MANNERS, 1)  # the melody's and the chords' pitch classes; the mean pitch

# The tokens that tell the network of the last event, and of the next one's place.
TOKENS = {
    "interval": INTERVALS,
    "degree": DEGREES,
    "duration": LONGEST,
    "root motion": 12,
    **situation.SHAPE_TOKENS,
    **situation.PLACE_ROW_TOKENS,
}
TOKEN_COLUMN = {name: column for column, name in enumerate(TOKENS)}


class Outlook(NamedTuple):
    """What is known before an event, apart from its chord. Every field is flat.

    The profile, the agreement and the flags are floats, and the others are whole numbers.
    """

    heard: Tensor  # how many events
    onset: Tensor
    earlier_onsets: Tensor  # the latest first
    last_pitch: Tensor
    last_root: Tensor
    position: Tensor
    bar_ticks: Tensor
    profile: Tensor
    played: Tensor  # each of `_COMPARED`, at each moment
    agreement: Tensor  # at each rate, in each of `_COMPARED`, at each moment
    flags: Tensor


OUTLOOK_WIDTHS = (
    *(1, 1, EVENT_LAGS - 1, 1, 1, 1, 1),
    sum(PROFILE_WIDTHS),
    len(_COMPARED) * MOMENTS,
    AGREEMENTS * MOMENTS,
    FLAGS * MOMENTS,
)
_FRACTIONAL = ("profile", "agreement", "flags")


class Memory(NamedTuple):
    """It is all zeros before the first event."""

    events: Tensor  # [lane, field, slot]; the slots are used round and round
    slots: Tensor  # for each tick, round and round, the slot of the event that was sounding
    outlook: Outlook


class EventParts(NamedTuple):
    """An event's tokens."""

    pitch: Tensor
    duration: Tensor

    @classmethod
    def of(cls, event: Tensor) -> Self:
        return cls(*event.split(1, 1))


class HarmonyParts(NamedTuple):
    """The parts of `situation.harmony_row`."""

    root: Tensor
    mask: Tensor
    shape: Tensor
    coming_in: Tensor
    to_change: Tensor
    chord_tones: Tensor  # the first set of pitch classes
    other_tones: Tensor

    @classmethod
    def of(cls, harmony: Tensor) -> Self:
        *widths, tones = situation.HARMONY_WIDTHS
        numbers, *sets = harmony.split([sum(widths), 12, tones - 12], 1)
        return cls(*numbers.long().split(widths, 1), *sets)


class PlaceParts(NamedTuple):
    """The parts of `situation.place_row`."""

    tokens: Tensor
    now: Tensor
    position: Tensor
    bar_ticks: Tensor
    heeds_from: Tensor

    @classmethod
    def of(cls, place: Tensor) -> Self:
        return cls(*place.long().split(situation.PLACE_WIDTHS, 1))


def empty_memory(lanes: int) -> Memory:
    fields = (
        torch.zeros(lanes, width, dtype=torch.float if name in _FRACTIONAL else torch.long)
        for name, width in zip(Outlook._fields, OUTLOOK_WIDTHS, strict=True)
    )
    return Memory(
        torch.zeros(lanes, len(_COMPARED) + 1, _REMEMBERED_EVENTS, dtype=torch.long),
        torch.zeros(lanes, _REMEMBERED_TICKS, dtype=torch.int16),
        Outlook(*fields),
    )


def _kinds(values: Tensor, least_of_each: tuple[int, ...]) -> Tensor:
    kinds = torch.bucketize(values, torch.tensor(least_of_each), right=True) - 1
    return functional.one_hot(kinds).float()


def interval_kinds() -> Tensor:
    """For each interval class, a row that marks its kind."""
    sizes = (torch.arange(INTERVALS) - WIDEST_INTERVAL).abs()  # a rest's is the greatest
    return _kinds(sizes, _INTERVAL_KINDS)


def duration_kinds() -> Tensor:
    return _kinds(torch.arange(LONGEST) + 1, _DURATION_KINDS)


def _pitch_after(last: int, interval: int) -> int:
    """The pitch token that an interval class leads to. The class after the last is an absent one."""
    if interval >= REST_INTERVAL:
        return REST_TOKEN + interval - REST_INTERVAL
    return min(max(last + interval - WIDEST_INTERVAL, 0), REST_TOKEN - 1)


class Tables(nn.Module):
    """Facts about pitch tokens. A candidate is any pitch, the rest, or the spare class after it."""

    intervals: Tensor  # [last pitch, candidate]
    degrees: Tensor  # [root, candidate]
    pitches_after: Tensor  # [last pitch, interval class]

    def __init__(self) -> None:
        super().__init__()
        lasts = range(LOWEST, REST)
        candidates = (*lasts, REST, REST)
        intervals = [[interval_class(pitch, last) for pitch in candidates] for last in lasts]
        degrees = [[degree_class(pitch, root) for pitch in candidates] for root in range(12)]
        pitches_after = [
            [_pitch_after(last, interval) for interval in range(INTERVALS + 1)]
            for last in range(REST_TOKEN)
        ]
        add_constants(
            self,
            intervals=torch.tensor(intervals),
            degrees=torch.tensor(degrees),
            pitches_after=torch.tensor(pitches_after),
        )


def rows_of(table: Tensor, column: Tensor) -> Tensor:
    """The table's row for each lane's number."""
    return table.index_select(0, column.long().flatten())


def _blend() -> Tensor:
    """The matrix that takes the running agreements, and then the last event's, to the new ones."""
    rates = torch.tensor(_RATES).repeat_interleave(len(_COMPARED))
    same_field = torch.eye(len(_COMPARED)).repeat(len(_RATES), 1)
    return torch.cat((torch.diag(1 - rates), rates[:, None] * same_field), 1)


class Encoder(nn.Module):
    pitch_classes: Tensor
    interval_kinds: Tensor
    duration_kinds: Tensor
    ticks: Tensor
    lags: Tensor  # in bars
    blend: Tensor
    absent: Tensor

    def __init__(self, tables: Tables) -> None:
        super().__init__()
        self.tables = tables
        add_constants(
            self,
            pitch_classes=functional.one_hot(tables.degrees[0])[:, :12].float(),
            interval_kinds=interval_kinds(),
            duration_kinds=duration_kinds(),
            ticks=torch.arange(LONGEST),
            lags=torch.tensor(HALF_BAR_LAGS) / 2,
            blend=_blend(),
            absent=torch.tensor(_ABSENT)[:, None],
        )

    def forward(
        self, memory: Memory, event: Tensor, harmony: Tensor, place: Tensor
    ) -> tuple[Memory, Tensor]:
        """The memory once `event` is played over `harmony`, and the tokens for the next `place`."""
        return self.step(
            memory, EventParts.of(event), HarmonyParts.of(harmony), PlaceParts.of(place)
        )

    def step(
        self, memory: Memory, event: EventParts, harmony: HarmonyParts, place: PlaceParts
    ) -> tuple[Memory, Tensor]:
        """The same, from rows that are already in parts."""
        before, (pitch, duration) = memory.outlook, event
        interval = rows_of(self.tables.intervals, before.last_pitch).gather(1, pitch)
        degree = rows_of(self.tables.degrees, harmony.root).gather(1, pitch)
        root_motion = (harmony.root - before.last_root) % 12
        tokens = (interval, degree, duration, root_motion, harmony.shape, place.tokens)

        compared = torch.cat((pitch, interval, duration, harmony.mask), 1)
        events, slots = self._stored(memory, compared, duration)
        ticks_ago = (self.lags * place.bar_ticks).long()
        moments = torch.cat((place.now - ticks_ago, before.onset, before.earlier_onsets), 1)
        played, flags = self._recall(events, slots, moments, place.heeds_from)

        last_pitch = torch.where(pitch == REST_TOKEN, before.last_pitch, pitch)
        last_pitch = torch.where(before.heard == 0, _STARTING_PITCH, last_pitch)
        pitch_class = rows_of(self.pitch_classes, pitch)
        traits = (
            pitch_class,
            harmony.chord_tones,
            rows_of(self.interval_kinds, interval),
            rows_of(self.duration_kinds, duration),
            (pitch_class * harmony.chord_tones).sum(1, keepdim=True),
            last_pitch.float(),
        )
        averaged = before.heard.clamp(1, _PROFILE_EVENTS)
        outlook = Outlook(
            heard=before.heard + 1,
            onset=place.now,
            earlier_onsets=moments[:, -EVENT_LAGS:-1],
            last_pitch=last_pitch,
            last_root=harmony.root,
            position=place.position,
            bar_ticks=place.bar_ticks,
            profile=before.profile + (torch.cat(traits, 1) - before.profile) / averaged,
            played=played.flatten(1),
            agreement=self._agreement(before, compared),
            flags=flags,
        )
        return Memory(events, slots, outlook), torch.cat(tokens, 1)

    def _stored(self, memory: Memory, compared: Tensor, duration: Tensor) -> tuple[Tensor, Tensor]:
        """The event is marked on ticks beyond its end too. `_recall` sees that it is over."""
        before = memory.outlook
        last_tick = torch.where(before.heard == 0, _NEVER, before.onset + duration)
        fields = torch.cat((compared, last_tick), 1).unsqueeze(2)
        slot = before.heard % _REMEMBERED_EVENTS
        events = memory.events.scatter(2, slot.unsqueeze(2).expand(-1, fields.shape[1], -1), fields)
        ticks = (before.onset + self.ticks) % _REMEMBERED_TICKS
        return events, memory.slots.scatter(1, ticks, slot.short().expand(-1, LONGEST))

    def _recall(
        self, events: Tensor, slots: Tensor, moments: Tensor, heeds_from: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What was left of the event that was sounding at each moment, and the moment's flags."""
        slot = slots.gather(1, moments % _REMEMBERED_TICKS).long().unsqueeze(1)
        found = events.gather(2, slot.expand(-1, events.shape[1], -1))
        pitch, interval, duration, chord, last_tick = found.split(1, 1)
        left = last_tick - moments.unsqueeze(1)  # as a duration token
        is_sounding = (left >= 0) & (left <= duration) & (moments >= heeds_from).unsqueeze(1)
        played = torch.where(is_sounding, torch.cat((pitch, interval, left, chord), 1), self.absent)
        flags = is_sounding & torch.cat((is_sounding, left == duration, pitch == REST_TOKEN), 1)
        return played, flags.float().flatten(1)

    def _agreement(self, before: Outlook, compared: Tensor) -> Tensor:
        agrees = before.played.unflatten(1, (-1, MOMENTS)) == compared.unsqueeze(2)
        so_far = before.agreement.unflatten(1, (AGREEMENTS, MOMENTS))
        return (self.blend @ torch.cat((so_far, agrees.float()), 1)).flatten(1)
