"""A kept phrase, played round and round and bent to fit each chord."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.events import REST, Event, Step
from sideman.music.meter import QUARTER
from sideman.soloist.controls import Controls


class Phrase(NamedTuple):
    steps: Sequence[tuple[int, Step]]  # each with its onset
    start: int
    end: int

    def event_at(self, tick: int, chord: Chord | None, controls: Controls) -> Event:
        """Notes move as little as they can: only if their place in the harmony is lost."""
        then = self.start + (tick - self.start) % (self.end - self.start)
        index = bisect_right(self.steps, then, key=lambda row: row[0])
        onset, (_, (source, *_), (pitch, duration)) = self.steps[index - 1]
        left = min(onset + duration, self.end) - then
        if left <= 0:  # nothing was played here
            following = self.steps[index][0] if index < len(self.steps) else self.end
            return Event(REST, min(following - then, QUARTER))
        if pitch == REST or not chord:
            return Event(pitch, left)
        was_tone = source is not None and source.has(pitch)
        needs_tone = not controls.tension or (
            chord != source and (was_tone or chord.clashes(pitch))
        )
        options = [
            option
            for option in range(controls.low, controls.high + 1)
            if chord.has(option) or not needs_tone
        ]
        return Event(min(options, key=lambda option: abs(option - pitch), default=REST), left)


def last_phrase(steps: Sequence[tuple[int, Step]], end: int) -> Phrase | None:
    """The last two bars if a phrase began in them and has some notes; otherwise the last four."""
    if not steps:
        return None
    bar = steps[-1][1].place.meter.ticks
    recent = [step.event for onset, step in steps if onset >= end - 2 * bar]
    breathed = any(pitch == REST and duration >= QUARTER for pitch, duration in recent[:-4])
    start = end - (2 if breathed else 4) * bar
    return Phrase(steps, start, end) if steps[0][0] <= start else None
