"""Playing a stretch many times over as one batch, and having the critic rate each try.

Python does a few array operations for each step, whatever the number of lanes. The graphs do the
rest, and let go of the interpreter meanwhile.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sideman.encoding.features import Floats
from sideman.music.events import LONGEST, Event, Harmony, Place
from sideman.music.held_notes import HELD, wrong_tones
from sideman.music.pitch import LOWEST
from sideman.soloist.controls import Controls
from sideman.soloist.randomness import coming_rng_states, draw_inputs, spread_rng_states
from sideman.soloist.resolving import resolved
from sideman.soloist.session import BoundRun, Session
from sideman.soloist.soloist import Stretch, chords_after, inverse_temperature
from sideman.soloist.steering import NO_REST, REST_INDEX
from sideman.soloist.tries import Integers, Tries

# The names of the graphs' inputs and outputs.
MEMORY = ("events", "slots", "state")
ADVANCED = tuple(f"advanced {name}" for name in MEMORY)
FOR_THE_HEAD = ("cues", "indices")
_ROWS = ("place", "form", "bias", "harmony", "intent")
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

# The inputs named in `_ROWS` for an event at a tick, given its place, its harmony and the chords
# that have been heard.
RowsAt = Callable[[int, Place, Harmony, tuple[int, ...]], Sequence[ArrayLike]]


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
        form_bars = len(grid.bars) if grid else 0
        comes_round = form_bars and bar < form_bars <= bar + bars  # a learnt form is counted on
        bar = (bar + bars) % form_bars if comes_round else bar + bars
        left = None if bars_left is None else bars_left - bars
        return Place(meter, bar, position, tempo, grid, left)


class _Tables:
    """A row of each input for each tick, filled in when some lane first gets there."""

    def __init__(self, course: Course, widths: dict[str, int]) -> None:
        self._course = course
        ticks = course.length + LONGEST
        self._slots = np.full(ticks, -1)
        self._rows = {name: np.empty((ticks, widths[name]), np.float32) for name in _ROWS}
        self._harmonies: list[Harmony] = []
        self._wrong_tones = np.empty(ticks, np.int64)

    def slots_of(self, ticks: Integers) -> Integers:
        for tick in set(ticks[self._slots[ticks] < 0].tolist()):
            self._slots[tick] = slot = len(self._harmonies)
            harmony = self._course.harmony_at(tick)
            self._harmonies.append(harmony)
            rows = self._course.rows_at(tick, harmony)
            for table, row in zip(self._rows.values(), rows, strict=True):
                table[slot] = row
            chord, coming = (wrong_tones(each) if each else 0 for each in harmony[:2])
            self._wrong_tones[slot] = chord | coming
        slots: Integers = self._slots[ticks]
        return slots

    def look_up(self, slots: Integers, names: Sequence[str], buffers: dict[str, Any]) -> None:
        for name in names:
            self._rows[name].take(slots, 0, buffers[name], mode="clip")  # "raise" copies twice

    def resolve(self, events: Integers, slots: Integers, controls: Controls) -> None:
        """Put right, in place, the few events that may hold a wrong note."""
        pitches, durations = events[:, 0] + LOWEST, events[:, 1] + 1
        is_suspect = (self._wrong_tones[slots] >> pitches % 12) & (durations >= HELD)
        for lane in is_suspect.nonzero()[0]:
            event = Event(int(pitches[lane]), int(durations[lane]))
            pitch, duration = resolved(event, self._harmonies[slots[lane]], controls)
            events[lane] = pitch - LOWEST, duration - 1


class _Batch:
    """The three graphs, bound to the first so many lanes of the buffers."""

    def __init__(self, graphs: Graphs, buffers: dict[str, NDArray[Any]], lanes: int) -> None:
        self.buffers = {name: buffer[:lanes] for name, buffer in buffers.items()}
        self.core, self.head, self.critic = (self._bound(graph, lanes) for graph in graphs)

    def _bound(self, graph: Session, lanes: int) -> BoundRun:
        run = BoundRun(graph, lanes, (), ())
        for names, bind in ((graph.inputs, run.bind_input), (graph.outputs, run.bind_output)):
            for name in names.keys() - _UNUSED:
                bind(name, graph.to_device(self.buffers[_SAME_BUFFER.get(name, name)]))
        return run

    def step(self, tables: _Tables, slots: Integers, must_play: NDArray[np.bool_]) -> None:
        """Replace each lane's event with its next, and rate what led up to that."""
        tables.look_up(slots, ("place", "form"), self.buffers)
        self.core()
        tables.look_up(slots, ("bias", "harmony", "intent"), self.buffers)
        self.buffers["bias"][must_play, REST_INDEX] = NO_REST
        self.head()
        self.critic()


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
        self._lanes = lanes
        self._buffers = buffers = {
            name: graph.zeros(name, lanes)
            for graph in graphs
            for name in (*graph.inputs, *graph.outputs)
            if name not in _SAME_BUFFER and name not in _UNUSED
        }
        self._widths = {name: buffers[name].shape[1] for name in _ROWS}
        self._batch_of = cache(lambda lanes: _Batch(graphs, buffers, lanes))
        self._lock = threading.Lock()  # over the buffers

    def play(self, start: Start, course: Course, controls: Controls, log_floor: float) -> Tries:
        """The first lane plays what would have been played with no look-ahead."""
        rng_states = spread_rng_states(start.rng_state, self._lanes)
        dice = np.empty((_MOST_STEPS, self._lanes, 4), np.float32)
        dice[..., 0], dice[..., 1] = draw_inputs(coming_rng_states(rng_states, _MOST_STEPS))
        dice[..., 2], dice[..., 3] = inverse_temperature(controls), log_floor
        with self._lock:
            ticks, events, verdicts = self._play(start, course, controls, dice)
        ticks = np.maximum.accumulate(ticks)  # a lane that is done marks time
        return Tries(rng_states, ticks, events, verdicts, course.length)

    def _play(
        self, start: Start, course: Course, controls: Controls, dice: Floats
    ) -> tuple[Integers, Integers, Floats]:
        carried = [self._buffers[name] for name in _CARRIED]
        for buffer, row in zip(carried, (*start.memory, start.event, start.harmony), strict=True):
            buffer[...] = row
        tables = _Tables(course, self._widths)
        all_ticks = np.zeros((_MOST_STEPS, self._lanes), np.int64)
        all_events = np.zeros((_MOST_STEPS, self._lanes, 2), np.int64)
        all_verdicts = np.zeros((_MOST_STEPS, self._lanes), np.float32)
        lanes, ticks = np.arange(self._lanes), np.zeros(self._lanes, np.int64)  # of each row
        must_play = np.full(self._lanes, not start.may_rest)
        steps = 0
        while len(lanes) and steps < _MOST_STEPS:
            batch, slots = self._batch_of(len(lanes)), tables.slots_of(ticks)
            dice[steps].take(lanes, 0, batch.buffers["dice"])
            batch.step(tables, slots, must_play)
            events = batch.buffers["event"]
            tables.resolve(events, slots, controls)
            all_ticks[steps, lanes], all_events[steps, lanes] = ticks, events
            all_verdicts[steps, lanes] = batch.buffers["verdict"][:, 0]
            rows = _close_up(ticks < course.length, (*carried, lanes, ticks))
            lanes, ticks = lanes[:rows], ticks[:rows] + events[:rows, 1] + 1
            must_play = events[:rows, 0] == REST_INDEX
            steps += 1
        return all_ticks[:steps], all_events[:steps], all_verdicts[:steps]
