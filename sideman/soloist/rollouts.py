"""Playing a stretch many times over as one batch, and having the critic rate each try.

Python does a few array operations for each step, whatever the number of lanes. The graphs do the
rest, and let go of the interpreter meanwhile.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sideman.encoding.features import Floats
from sideman.music.events import LONGEST, Event, Harmony, Place
from sideman.music.held_notes import HELD, wrong_tones
from sideman.music.pitch import LOWEST
from sideman.soloist.controls import Controls
from sideman.soloist.randomness import draw_inputs, next_rng_state, spread_rng_states
from sideman.soloist.resolving import resolved
from sideman.soloist.session import BoundRun, Session
from sideman.soloist.soloist import Stretch, chords_after, inverse_temperature
from sideman.soloist.steering import NO_REST, REST_INDEX
from sideman.soloist.tries import Integers, Tries

# The names of the graphs' inputs and outputs.
CORE_INPUTS = ("event", "harmony", "place")
MEMORY = ("events", "slots", "state")
ADVANCED = tuple(f"advanced {name}" for name in MEMORY)
_HEAD_INPUTS = ("bias", "dice", "harmony", "form", "intent")
_ROWS = ("place", "bias", "harmony", "form", "intent")

_MOST_STEPS = 64  # a lane that is still short of the end is rated on what it has played

# The inputs named in `_ROWS` for an event at a tick, given its place, its harmony and the chords
# that have been heard.
RowsAt = Callable[[int, Place, Harmony, tuple[int, ...]], Sequence[ArrayLike]]


class Start(NamedTuple):
    """What every lane goes on from."""

    memory: Sequence[NDArray[Any]]
    event: tuple[int, int]
    harmony: Floats
    rng_state: int
    may_rest: bool


class Course:
    """A stretch's places and chords, at any tick from its start."""

    def __init__(
        self, start: Place, stretch: Stretch, heard: tuple[int, ...], rows_at: RowsAt
    ) -> None:
        self.length = stretch.length
        self._start, self._stretch, self._rows_at = start, stretch, rows_at
        self._onsets = [change.onset for change in stretch.changes]
        self._heard = []  # before each change
        for change in stretch.changes:
            self._heard.append(heard)
            heard = chords_after(heard, change.chord)

    def harmony_at(self, tick: int) -> Harmony:
        changes, index = self._stretch.changes, bisect_right(self._onsets, tick)
        if not self._stretch.is_foreseen or index == len(changes):
            return Harmony(changes[index - 1].chord)
        return Harmony(changes[index - 1].chord, changes[index].chord, changes[index].onset - tick)

    def rows_at(self, tick: int, harmony: Harmony) -> Sequence[ArrayLike]:
        heard = self._heard[bisect_right(self._onsets, tick) - 1]
        return self._rows_at(tick, self._place_at(tick), harmony, heard)

    def _place_at(self, tick: int) -> Place:
        meter, bar, position, tempo, grid, bars_left = self._start
        bars, position = divmod(position + tick, meter.ticks)
        counts_round = grid and bar < len(grid.bars)  # a learnt form's bars are counted on
        bar = (bar + bars) % len(grid.bars) if grid and counts_round else bar + bars
        left = None if bars_left is None else bars_left - bars
        return Place(meter, bar, position, tempo, grid, left)


class _Tables:
    """A row of each input for each tick, filled in when some lane first gets there."""

    def __init__(self, course: Course, widths: Sequence[int]) -> None:
        self._course = course
        ticks = course.length + LONGEST
        self._slots = np.full(ticks, -1)
        self._rows = [np.empty((ticks, width), np.float32) for width in widths]
        self._harmonies: list[Harmony] = []
        self._wrong_tones = np.empty(ticks, np.int64)

    def slots_of(self, ticks: Integers) -> Integers:
        for tick in set(ticks[self._slots[ticks] < 0].tolist()):
            self._slots[tick] = slot = len(self._harmonies)
            harmony = self._course.harmony_at(tick)
            self._harmonies.append(harmony)
            for table, row in zip(self._rows, self._course.rows_at(tick, harmony), strict=True):
                table[slot] = row
            chord, coming = (wrong_tones(each) if each else 0 for each in harmony[:2])
            self._wrong_tones[slot] = chord | coming
        slots: Integers = self._slots[ticks]
        return slots

    def rows(self, slots: Integers) -> list[Floats]:
        return [table.take(slots, axis=0) for table in self._rows]

    def resolve(self, events: Integers, slots: Integers, controls: Controls) -> None:
        """Put right, in place, the few events that may hold a wrong note."""
        pitches, durations = events[:, 0] + LOWEST, events[:, 1] + 1
        is_suspect = (self._wrong_tones[slots] >> pitches % 12) & (durations >= HELD)
        for lane in is_suspect.nonzero()[0]:
            event = Event(int(pitches[lane]), int(durations[lane]))
            pitch, duration = resolved(event, self._harmonies[slots[lane]], controls)
            events[lane] = pitch - LOWEST, duration - 1


class Rollouts:
    def __init__(self, core: Session, head: Session, lanes: int) -> None:
        self._lanes = lanes
        inputs = core.inputs | head.inputs
        self._widths = [inputs[name].shape[1] for name in _ROWS]
        # The memory goes back and forth between two sets of buffers.
        self._memories = [[core.zeros(name, lanes) for name in MEMORY] for _ in range(2)]
        self._turns = [
            self._bound_runs(core, head, source, target)
            for source, target in (self._memories, self._memories[::-1])
        ]

    def _bound_runs(
        self, core: Session, head: Session, source: list[Any], target: list[Any]
    ) -> tuple[BoundRun, BoundRun]:
        core_run = BoundRun(core, self._lanes, CORE_INPUTS, ())
        for name, advanced, before, after in zip(MEMORY, ADVANCED, source, target, strict=True):
            core_run.bind_input(name, core.to_device(before))
            core_run.bind_output(advanced, core.to_device(after))
        head_run = BoundRun(head, self._lanes, _HEAD_INPUTS, ("choice", "verdict"))
        head_run.bind_input("state", head.to_device(target[-1]))
        return core_run, head_run

    def play(self, start: Start, course: Course, controls: Controls, log_floor: float) -> Tries:
        """The first lane plays what would have been played with no look-ahead."""
        for buffer, row in zip(self._memories[0], start.memory, strict=True):
            buffer[...] = row
        tables = _Tables(course, self._widths)
        first_rng_states = rng_states = spread_rng_states(start.rng_state, self._lanes)
        dice = np.empty((4, self._lanes), np.float32)
        ticks = np.zeros(self._lanes, np.int64)
        events: Any = start.event
        harmony: Floats = start.harmony
        must_play = np.full(self._lanes, not start.may_rest)
        steps = []
        for step in range(_MOST_STEPS):
            core_run, head_run = self._turns[step % 2]
            slots = tables.slots_of(ticks)
            place, bias, next_harmony, form, intent = tables.rows(slots)
            core_run(events, harmony, place)
            harmony = next_harmony
            bias[must_play, REST_INDEX] = NO_REST
            dice[:2] = draw_inputs(rng_states)
            dice[2], dice[3] = inverse_temperature(controls), log_floor
            choices, verdicts = head_run(bias, dice.T, harmony, form, intent)
            events = choices.copy()
            tables.resolve(events, slots, controls)
            steps.append((ticks, events, verdicts[:, 0].copy()))
            is_inside = ticks < course.length
            if not is_inside.any():
                break
            ticks = ticks + (events[:, 1] + 1) * is_inside  # a lane that is done marks time
            must_play = events[:, 0] == REST_INDEX
            rng_states = next_rng_state(rng_states)
        all_ticks, all_events, all_verdicts = map(np.array, zip(*steps, strict=True))
        return Tries(first_rng_states, all_ticks, all_events, all_verdicts, course.length)
