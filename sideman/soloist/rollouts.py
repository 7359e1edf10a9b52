"""Playing a stretch many times over as one batch, and having the critic rate each try.

Python does a few array operations for each step, whatever the number of lanes. The graphs do the
rest, and let go of the interpreter meanwhile. The timing thread may be waiting for it, so the
Python is shared out between their runs.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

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
MEMORY = ("events", "slots", "state")
ADVANCED = tuple(f"advanced {name}" for name in MEMORY)
FOR_THE_HEAD = ("cues", "indices")
_CORE_ROWS = ("place", "form")
_HEAD_ROWS = ("bias", "harmony", "intent")
# Each of these shares the buffer of another. The core has read the whole of each part of the memory
# before it writes to it, so it works in place.
_SAME_BUFFER = {
    **dict(zip(ADVANCED, MEMORY, strict=True)),
    "last harmony": "harmony",
    "choice": "event",
}
_CARRIED = (*MEMORY, "event", "harmony")  # from one step to the next
_UNUSED = ("pitch", "duration")

_MOST_STEPS = 64  # a lane that is still short of the end is rated on what it has played

Buffers = dict[str, NDArray[Any]]


class Rows(Protocol):
    """The inputs for an event at a tick from a stretch's start."""

    def for_the_core(self, tick: int) -> Sequence[ArrayLike]:
        """Those named in `_CORE_ROWS`."""

    def for_the_head(self, tick: int, harmony: Harmony) -> Sequence[ArrayLike]:
        """Those named in `_HEAD_ROWS`. The tick has been asked about for the core."""


class Graphs(NamedTuple):
    core: Session
    head: Session
    critic: Session


class Start(NamedTuple):
    """What every lane goes on from."""

    memory: Sequence[NDArray[Any]]
    event: tuple[int, int]
    harmony: Floats
    rng_state: int
    may_rest: bool


class Course:
    """A stretch's places and chords, at any tick from its start."""

    def __init__(self, start: Place, stretch: Stretch, heard: tuple[int, ...]) -> None:
        self.length = stretch.length
        self._start, self._stretch = start, stretch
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

    def heard_before(self, tick: int) -> tuple[int, ...]:
        """The tones of the latest different chords."""
        return self._heard[bisect_right(self._onsets, tick) - 1]

    def place_at(self, tick: int) -> Place:
        meter, bar, position, tempo, grid, bars_left = self._start
        bars, position = divmod(position + tick, meter.ticks)
        form_bars = len(grid.bars) if grid else 0
        comes_round = form_bars and bar < form_bars <= bar + bars  # a learnt form is counted on
        bar = (bar + bars) % form_bars if comes_round else bar + bars
        left = None if bars_left is None else bars_left - bars
        return Place(meter, bar, position, tempo, grid, left)


class _Table:
    """A row of some inputs for each tick, filled in when some lane first gets there."""

    def __init__(
        self, buffers: Sequence[Floats], ticks: int, rows_at: Callable[[int], Sequence[ArrayLike]]
    ) -> None:
        self._buffers, self._rows_at = buffers, rows_at
        self._slots = np.full(ticks, -1)
        self._filled = 0
        self._tables = [np.empty((ticks, *each.shape[1:]), each.dtype) for each in buffers]

    def look_up(self, ticks: Integers) -> None:
        """Put each tick's rows in the buffers."""
        for tick in set(ticks[self._slots[ticks] < 0].tolist()):
            self._slots[tick] = self._filled
            for table, row in zip(self._tables, self._rows_at(tick), strict=True):
                table[self._filled] = row
            self._filled += 1
        slots = self._slots[ticks]
        for table, buffer in zip(self._tables, self._buffers, strict=True):
            table.take(slots, 0, buffer[: len(slots)], mode="clip")  # "raise" would copy twice


class _Inputs:
    """The inputs that depend only on where a lane has got to."""

    def __init__(self, course: Course, rows: Rows, buffers: Buffers) -> None:
        self._course, self._rows = course, rows
        ticks = course.length + LONGEST
        self._wrong_tones = np.empty(ticks, np.int64)
        self.for_the_core = _Table([buffers[name] for name in _CORE_ROWS], ticks, rows.for_the_core)
        self.for_the_head = _Table([buffers[name] for name in _HEAD_ROWS], ticks, self._head_rows)

    def _head_rows(self, tick: int) -> Sequence[ArrayLike]:
        harmony = self._course.harmony_at(tick)
        chord, coming = (wrong_tones(each) if each else 0 for each in harmony[:2])
        self._wrong_tones[tick] = chord | coming
        return self._rows.for_the_head(tick, harmony)

    def resolve(self, events: Integers, ticks: Integers, controls: Controls) -> None:
        """Put right, in place, the few events that may hold a wrong note."""
        pitches, durations = events[:, 0] + LOWEST, events[:, 1] + 1
        is_suspect = (self._wrong_tones[ticks] >> pitches % 12) & (durations >= HELD)
        for lane in is_suspect.nonzero()[0]:
            event = Event(int(pitches[lane]), int(durations[lane]))
            pitch, duration = resolved(event, self._course.harmony_at(int(ticks[lane])), controls)
            events[lane] = pitch - LOWEST, duration - 1


def _close_up(is_kept: NDArray[np.bool_], arrays: Sequence[NDArray[Any]]) -> int:
    """Move the last rows that are kept into the gaps, in place, and say how many are kept."""
    kept = is_kept.nonzero()[0].tolist()
    gaps = (~is_kept[: len(kept)]).nonzero()[0].tolist()
    for gap, last in zip(gaps, reversed(kept), strict=False):
        for array in arrays:
            array[gap] = array[last]
    return len(kept)


class Rollouts:
    """A lane drops out of the batch once its last event has been rated."""

    def __init__(self, graphs: Graphs, lanes: int) -> None:
        self._graphs, self._lanes = graphs, lanes
        self._buffers = {
            name: graph.zeros(name, lanes)
            for graph in graphs
            for name in (*graph.inputs, *graph.outputs)
            if name not in _SAME_BUFFER and name not in _UNUSED
        }
        self._carried = [self._buffers[name] for name in _CARRIED]
        self._run_of = cache(self._bound_run)
        self._lock = threading.Lock()  # over the buffers

    def _bound_run(self, graph: Session, rows: int) -> BoundRun:
        """On the first so many rows of the buffers."""
        run = BoundRun(graph, rows, (), ())
        for names, bind in ((graph.inputs, run.bind_input), (graph.outputs, run.bind_output)):
            for name in names.keys() - _UNUSED:
                bind(name, graph.to_device(self._buffers[_SAME_BUFFER.get(name, name)][:rows]))
        return run

    def play(
        self, start: Start, course: Course, rows: Rows, controls: Controls, log_floor: float
    ) -> Tries:
        """The first lane plays what would have been played with no look-ahead."""
        tries = Tries(
            rng_states=spread_rng_states(start.rng_state, self._lanes),
            ticks=np.full((_MOST_STEPS, self._lanes), course.length),
            events=np.zeros((_MOST_STEPS, self._lanes, 2), np.int64),
            verdicts=np.zeros((_MOST_STEPS, self._lanes), np.float32),
            length=course.length,
        )
        with self._lock:
            first_rows = (*start.memory, start.event, start.harmony)
            for buffer, row in zip(self._carried, first_rows, strict=True):
                buffer[...] = row
            self._buffers["dice"][:, 2:] = inverse_temperature(controls), log_floor
            inputs = _Inputs(course, rows, self._buffers)
            steps = self._fill_in(tries, inputs, start.may_rest, controls)
        ticks, events, verdicts = tries.ticks[:steps], tries.events[:steps], tries.verdicts[:steps]
        return tries._replace(ticks=ticks, events=events, verdicts=verdicts)

    def _fill_in(self, tries: Tries, inputs: _Inputs, may_rest: bool, controls: Controls) -> int:
        """Say how many steps it took. A lane that is done stays at the stretch's end."""
        core, head, critic = self._graphs
        events, bias, dice, verdicts = (
            self._buffers[name] for name in ("event", "bias", "dice", "verdict")
        )
        # Of each row of the batch.
        lanes, ticks = np.arange(self._lanes), np.zeros(self._lanes, np.int64)
        rng_states, must_play = tries.rng_states, np.full(self._lanes, not may_rest)
        for step in range(_MOST_STEPS):
            rows = len(lanes)
            inputs.for_the_core.look_up(ticks)
            self._run_of(core, rows)()

            inputs.for_the_head.look_up(ticks)
            bias[:rows][must_play, REST_INDEX] = NO_REST
            dice[:rows, 0], dice[:rows, 1] = draw_inputs(rng_states)
            self._run_of(head, rows)()

            inputs.resolve(events[:rows], ticks, controls)
            tries.ticks[step, lanes], tries.events[step, lanes] = ticks, events[:rows]
            rng_states = next_rng_state(rng_states)
            self._run_of(critic, rows)()

            tries.verdicts[step, lanes] = verdicts[:rows, 0]
            rows = _close_up(ticks < tries.length, (*self._carried, lanes, ticks, rng_states))
            if not rows:
                break
            lanes, rng_states = lanes[:rows], rng_states[:rows]
            ticks = ticks[:rows] + events[:rows, 1] + 1
            must_play = events[:rows, 0] == REST_INDEX
        return step + 1
