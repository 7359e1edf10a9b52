"""The player's call, written down as events that the soloist can take in."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from sideman.follower.held_keys import Press, Release
from sideman.follower.replay import Played
from sideman.formats.midi.melody import keys_of, transcribe
from sideman.music import midi
from sideman.music.events import LONGEST, REST, Event, Harmony, Place, Step
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.music.sheet import Note
from sideman.realtime.engine.time.timeline import Timeline

EARLY = 3  # ticks by which a note may come before the place that it is meant for
_NEAR_A_BEAT = 4  # ticks; any further, and a note is nearer to a sixteenth or a triplet
_FEWEST_FOR_A_LAG = 2  # notes near beats


class _Movement(NamedTuple):
    press: Press
    played: Played
    harmony: Harmony


class Call:
    def __init__(self, timeline: Timeline, longest: int) -> None:
        """Of more than `longest` key movements, only the last are kept."""
        self._timeline = timeline
        self._movements: deque[_Movement] = deque(maxlen=longest)

    def __bool__(self) -> bool:
        return bool(self._movements)

    @property
    def first_tick(self) -> float:
        return self._movements[0].played.tick

    @property
    def last_tick(self) -> float:
        return self._movements[-1].played.tick

    def add(self, event: Press | Release, now: float, harmony: Harmony) -> None:
        press = event if isinstance(event, Press) else event.press
        velocity = press.velocity if event is press else 0
        tick = self._timeline.heard_tick(now)
        meter, _, position, *_ = self._timeline.song.place(math.floor(tick))
        message = midi.NOTE_ON, press.pitch, velocity
        tempo = self._timeline.transport.tempo
        played = Played(message, now, tick, meter, position + tick % 1, tempo)
        self._movements.append(_Movement(press, played, harmony))

    def remove(self, press: Press) -> bool:
        """False if it was not in the call."""
        found = [movement for movement in self._movements if movement.press is press]
        for movement in found:
            self._movements.remove(movement)
        return bool(found)

    def clear(self) -> None:
        self._movements.clear()

    def notes(self, tick: float, end: int) -> list[Note]:
        """On the grid, as it stands at `tick`. A key that is still down lasts until the `end`."""
        if not self._movements:
            return []
        playing = [movement.played for movement in self._in_order()]
        playing = _on_the_beat(playing)
        playing.append(playing[-1]._replace(message=(), tick=min(end, tick + LONGEST)))
        return [note for note in transcribe(keys_of(playing), exact=False) if note.onset < end]

    def steps(
        self, tick: float, entry: int, place_at: Callable[[int], Place]
    ) -> list[tuple[int, Step]]:
        """Its notes and the rests between them, up to the soloist's `entry`, each with its onset."""
        notes, movements = self.notes(tick, entry), self._in_order()
        next_onsets = [*(note.onset for note in notes[1:]), entry]
        spans = []
        for note, next_onset in zip(notes, next_onsets, strict=False):
            end = min(note.end, next_onset)
            spans.append((note.onset, end, min(max(note.pitch, LOWEST), HIGHEST)))
            spans.append((end, next_onset, REST))
        steps = []
        for start, end, pitch in spans:
            if end > start:
                event = Event(pitch, min(end - start, LONGEST))
                steps.append((start, Step(place_at(start), _harmony_at(movements, start), event)))
        return steps

    def _in_order(self) -> list[_Movement]:
        """A key's role may be known only after a later one has moved."""
        return sorted(self._movements, key=lambda movement: movement.played.tick)


def _on_the_beat(playing: list[Played]) -> list[Played]:
    """Without the steady lag of a player who lays back or pushes, as the notes near beats show it."""
    misses = [
        (played.position + _NEAR_A_BEAT) % played.meter.beat - _NEAR_A_BEAT
        for played in playing
        if midi.kind_of(played.message) == midi.NOTE_ON
    ]
    near = [miss for miss in misses if miss < _NEAR_A_BEAT]
    if len(near) < _FEWEST_FOR_A_LAG:
        return playing
    lag = median(near)
    return [each._replace(tick=each.tick - lag, position=each.position - lag) for each in playing]


def _harmony_at(movements: list[_Movement], tick: int) -> Harmony:
    index = bisect_right(movements, float(tick + EARLY), key=lambda movement: movement.played.tick)
    return movements[max(index - 1, 0)].harmony
