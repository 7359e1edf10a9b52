"""Cutting a melody into the passages that each have a character of their own."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sideman.encoding.intent import PASSAGE_BARS
from sideman.music.events import REST, Step

_LONGEST_BREATH = 2  # bars from one note's bar to the next one's; more is an interlude


class Passage(NamedTuple):
    events: slice  # with any pickup before it, and any short remainder after it
    first_bar: int
    bars: int  # up to PASSAGE_BARS


def _runs(steps: Sequence[Step]) -> list[list[int]]:
    """The indices of the notes between one interlude and the next."""
    runs: list[list[int]] = []
    for index, step in enumerate(steps):
        if step.event.pitch == REST:
            continue
        if not runs or step.place.bar - steps[runs[-1][-1]].place.bar > _LONGEST_BREATH:
            runs.append([])
        runs[-1].append(index)
    return runs


def passages_of(steps: Sequence[Step]) -> Iterator[Passage]:
    """They count from where the melody comes in, so that each begins as a phrase does."""
    bars = [step.place.bar for step in steps]
    done = 0
    for run in _runs(steps):
        entry, end = steps[run[0]].place, bars[run[-1]] + 1
        is_pickup = 2 * entry.position >= entry.meter.ticks
        first = min(entry.bar + is_pickup, end - 1)
        starts = range(first, max(end - PASSAGE_BARS // 2, first) + 1, PASSAGE_BARS)
        cuts = [done, *(bisect_left(bars, start) for start in starts[1:]), run[-1] + 1]
        for start, (first_event, end_event) in zip(starts, pairwise(cuts), strict=True):
            yield Passage(slice(first_event, end_event), start, min(end - start, PASSAGE_BARS))
        done = cuts[-1]
