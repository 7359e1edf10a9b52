"""The phrase model's memory of its melody. It has no weights, and takes any number of lanes.

This one encoder serves training, single notes and rollouts, since it is exported with the network.
Before each event it finds the earlier moments of `situation.MOMENTS`: what was played at each, and
how well the music that led up to it agrees with the latest events.
"""

from typing import NamedTuple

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
_NEVER = -1e9  # the last tick of the event that stands for none

# An event is remembered as these, and the tick at which it ends. The first four are compared.
_COMPARED = ("pitch", "interval", "duration", "chord")
PITCH, INTERVAL, DURATION, CHORD = range(len(_COMPARED))
_ABSENT = (PITCH_TOKENS, INTERVALS, LONGEST, -1)  # at a moment when nothing was played
# Agreement is averaged at each of these rates: over the last event alone, over 4 and over 16.
_RATES = (1, 1 / 4, 1 / 16)
AGREEMENTS = len(_RATES) * len(_COMPARED)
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


class Outlook(NamedTuple):
    """What is known before an event, apart from its chord. Every field is flat, and of floats."""

    heard: Tensor  # how many events
    onsets: Tensor  # of this event, and then of the latest ones
    last_pitch: Tensor
    last_root: Tensor
    position: Tensor
    bar_ticks: Tensor
    profile: Tensor
    played: Tensor  # each of `_COMPARED`, at each moment
    agreement: Tensor  # at each rate, in each of `_COMPARED`, at each moment
    flags: Tensor


OUTLOOK_WIDTHS = (
    *(1, 1 + EVENT_LAGS, 1, 1, 1, 1),
    sum(PROFILE_WIDTHS),
    len(_COMPARED) * MOMENTS,
    AGREEMENTS * MOMENTS,
    FLAGS * MOMENTS,
)


class Memory(NamedTuple):
    """It is all zeros before the first event."""

    events: Tensor  # [lane, field, slot]; the slots are used round and round
    slots: Tensor  # for each tick, round and round, the slot of the event that was sounding
    outlook: Outlook


class HarmonyParts(NamedTuple):
    """The parts of `situation.harmony_row`."""

    root: Tensor
    mask: Tensor
    shape: Tensor
    coming_in: Tensor
    to_change: Tensor
    chord_tones: Tensor  # the first set of pitch classes
    other_tones: Tensor


def parts_of(harmony: Tensor) -> HarmonyParts:
    *numbers, tones = situation.HARMONY_WIDTHS
    return HarmonyParts(*harmony.split([*numbers, 12, tones - 12], 1))


def empty_memory(lanes: int) -> Memory:
    return Memory(
        torch.zeros(lanes, len(_COMPARED) + 1, _REMEMBERED_EVENTS),
        torch.zeros(lanes, _REMEMBERED_TICKS, dtype=torch.int32),
        Outlook(*(torch.zeros(lanes, width) for width in OUTLOOK_WIDTHS)),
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


class Encoder(nn.Module):
    pitch_classes: Tensor
    interval_kinds: Tensor
    duration_kinds: Tensor
    ticks: Tensor
    lags: Tensor  # in bars
    rates: Tensor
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
            rates=torch.tensor(_RATES)[:, None, None],
            absent=torch.tensor(_ABSENT).float()[:, None],
        )

    def forward(
        self, memory: Memory, event: Tensor, harmony: Tensor, place: Tensor
    ) -> tuple[Memory, Tensor]:
        """The memory once `event` is played over `harmony`, and the tokens for the next `place`."""
        before = memory.outlook
        pitch, duration = event.split(1, 1)
        root, mask, shape, _, _, chord, _ = parts_of(harmony)
        place_tokens, now, position, bar_ticks, heeds_from = place.split(situation.PLACE_WIDTHS, 1)

        interval = rows_of(self.tables.intervals, before.last_pitch).gather(1, pitch)
        degree = rows_of(self.tables.degrees, root).gather(1, pitch)
        root_motion = (root - before.last_root).long() % 12
        tokens = (interval, degree, duration, root_motion, shape.long(), place_tokens.long())

        compared = torch.cat((pitch.float(), interval.float(), duration.float(), mask), 1)
        events, slots = self._stored(memory, compared, duration)
        onsets = before.onsets[:, :EVENT_LAGS]
        moments = torch.cat((now - (self.lags * bar_ticks).floor(), onsets), 1)
        played, flags = self._recall(events, slots, moments, heeds_from)

        is_first = before.heard == 0
        last_pitch = torch.where(pitch == REST_TOKEN, before.last_pitch, pitch.float())
        last_pitch = torch.where(is_first, _STARTING_PITCH, last_pitch)
        pitch_class = rows_of(self.pitch_classes, pitch)
        traits = (
            pitch_class,
            chord,
            rows_of(self.interval_kinds, interval),
            rows_of(self.duration_kinds, duration),
            (pitch_class * chord).sum(1, keepdim=True),
            last_pitch,
        )
        averaged = before.heard.clamp(1, _PROFILE_EVENTS)
        outlook = Outlook(
            heard=before.heard + 1,
            onsets=torch.cat((now, onsets), 1),
            last_pitch=last_pitch,
            last_root=root,
            position=position,
            bar_ticks=bar_ticks,
            profile=before.profile + (torch.cat(traits, 1) - before.profile) / averaged,
            played=played.flatten(1),
            agreement=self._agreement(before, compared),
            flags=flags,
        )
        return Memory(events, slots, outlook), torch.cat(tokens, 1)

    def _stored(self, memory: Memory, compared: Tensor, duration: Tensor) -> tuple[Tensor, Tensor]:
        """The event is marked on ticks beyond its end too. `_recall` sees that it is over."""
        before = memory.outlook
        onset = before.onsets[:, :1]
        last_tick = torch.where(before.heard == 0, _NEVER, onset + duration)
        fields = torch.cat((compared, last_tick), 1).unsqueeze(2)
        slot = before.heard.long() % _REMEMBERED_EVENTS
        events = memory.events.scatter(2, slot.unsqueeze(2).expand(-1, fields.shape[1], -1), fields)
        ticks = (onset.long() + self.ticks) % _REMEMBERED_TICKS
        return events, memory.slots.scatter(1, ticks, slot.int().expand(-1, LONGEST))

    def _recall(
        self, events: Tensor, slots: Tensor, moments: Tensor, heeds_from: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What was left of the event that was sounding at each moment, and the moment's flags."""
        slot = slots.gather(1, moments.long() % _REMEMBERED_TICKS).long().unsqueeze(1)
        found = events.gather(2, slot.expand(-1, events.shape[1], -1))
        pitch, interval, duration, chord, last_tick = found.split(1, 1)
        left = last_tick - moments.unsqueeze(1)  # as a duration token
        is_sounding = (left >= 0) & (left <= duration) & (moments >= heeds_from).unsqueeze(1)
        played = torch.where(is_sounding, torch.cat((pitch, interval, left, chord), 1), self.absent)
        flags = is_sounding & torch.cat((is_sounding, left == duration, pitch == REST_TOKEN), 1)
        return played, flags.float().flatten(1)

    def _agreement(self, before: Outlook, compared: Tensor) -> Tensor:
        """It is worked out as [lane, rate, field, moment]."""
        fields = len(_COMPARED)
        played = before.played.unflatten(1, (1, fields, MOMENTS))
        agrees = played == compared.unflatten(1, (1, fields, 1))
        so_far = before.agreement.unflatten(1, (len(_RATES), fields, MOMENTS))
        agreement: Tensor = so_far + (agrees.float() - so_far) * self.rates
        return agreement.flatten(1)
