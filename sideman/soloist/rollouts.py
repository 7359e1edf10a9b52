"""Playing a stretch many times over as one batch, and perhaps having the critic rate each try.

Python does a few array operations for each step, whatever the number of lanes. The graphs do the
rest, and let go of the interpreter meanwhile. The timing thread may be waiting for it, so the
Python is shared out between their runs.
"""

import threading
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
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
from sideman.soloist.session import BoundRun, RowBuffer, Session
from sideman.soloist.soloist import Stretch, chords_after, inverse_temperature
from sideman.soloist.steering import NO_REST, REST_INDEX
from sideman.soloist.tries import Integers, Tries

# The names of the graphs' inputs and outputs.
IN_PLACE = ("events", "slots")  # the core has read the whole of each before it writes to it
CARRIED = ("state", "counts")
MEMORY = (*IN_PLACE, *CARRIED)
NEXT = "next "  # before the name of each of those, as an output
FOR_THE_HEAD = ("cues", "indices")
_CORE_ROWS = ("event", "last harmony", "place", "form", *MEMORY)
_HEAD_ROWS = ("bias", "dice", "harmony", "intent")
_UNUSED = ("pitch", "duration")

_MOST_STEPS = 64  # a lane that is still short of the end is judged on what it has played


class Rows(Protocol):
    """The inputs for an event at a tick from a stretch's start."""

    def for_the_core(self, tick: int) -> Sequence[ArrayLike]:
        """The place and the form."""

    def for_the_head(self, tick: int, harmony: Harmony) -> Sequence[ArrayLike]:
        """The bias, the harmony and the intent. The tick has been asked about for the core."""


class Graphs(NamedTuple):
    core: Session
    head: Session
    critic: Session | None  # with none, every verdict is 0


class Start(NamedTuple):
    """What every lane goes on from."""

    memory: Sequence[bytes]  # a row for each name in MEMORY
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

    def __init__(self, ticks: int, rows_at: Callable[[int], Sequence[ArrayLike]]) -> None:
        self._rows_at = rows_at
        self._slots = np.full(ticks, -1)
        self._filled = 0
        self._tables: list[NDArray[Any]] = []

    def look_up(self, ticks: Integers) -> list[NDArray[Any]]:
        """Each input, with a row for each tick."""
        for tick in set(ticks[self._slots[ticks] < 0].tolist()):
            rows = self._rows_at(tick)
            if not self._tables:
                self._tables = [self._table_for(np.asarray(row)) for row in rows]
            for table, row in zip(self._tables, rows, strict=True):
                table[self._filled] = row
            self._slots[tick] = self._filled
            self._filled += 1
        slots = self._slots[ticks]
        return [table.take(slots, 0) for table in self._tables]

    def _table_for(self, row: NDArray[Any]) -> NDArray[Any]:
        return np.empty((len(self._slots), len(row)), row.dtype)


class _Inputs:
    """The inputs that depend only on where a lane has got to."""

    def __init__(self, course: Course, rows: Rows) -> None:
        self._course, self._rows = course, rows
        ticks = course.length + LONGEST
        self._wrong_tones = np.empty(ticks, np.int64)
        self.for_the_core = _Table(ticks, rows.for_the_core)
        self.for_the_head = _Table(ticks, self._head_rows)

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


def _close_up(is_kept: NDArray[np.bool_], arrays: Sequence[NDArray[Any]]) -> Integers:
    """Move the last rows that are kept into the gaps, in place, and say where each kept row was."""
    kept = is_kept.nonzero()[0].tolist()
    order = np.arange(len(kept))
    for gap, last in zip(order[~is_kept[: len(kept)]].tolist(), reversed(kept), strict=False):
        order[gap] = last
        for array in arrays:
            array[gap] = array[last]
    return order


class Rollouts:
    """A lane drops out of the batch once it has reached the end, and any critic has rated it."""

    def __init__(self, graphs: Graphs, lanes: int) -> None:
        self._graphs, self._lanes = graphs, lanes
        self._inputs = {name: RowBuffer(graphs.core, name, lanes) for name in _CORE_ROWS}
        self._inputs |= {name: RowBuffer(graphs.head, name, lanes) for name in _HEAD_ROWS}
        self._tensors = {
            name: graph.zeros(name, lanes)
            for graph in filter(None, graphs)
            for name in graph.outputs
        }
        for buffer in self._inputs.values():
            self._tensors |= buffer.tensors
        self._tensors |= {NEXT + name: self._tensors[name] for name in IN_PLACE}
        self._run_of = cache(self._bound_run)
        self._lock = threading.Lock()  # over the buffers

    def _bound_run(self, graph: Session, rows: int) -> BoundRun:
        """On the first so many rows of the buffers."""
        run = BoundRun(graph, rows, (), ())
        for names, bind in ((graph.inputs, run.bind_input), (graph.outputs, run.bind_output)):
            for name in names.keys() - _UNUSED:
                bind(name, graph.to_device(self._tensors[name][:rows]))
        return run

    def _put(self, names: Sequence[str], inputs: Iterable[NDArray[Any]]) -> None:
        for name, rows in zip(names, inputs, strict=True):
            self._inputs[name].put(rows)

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
            for name, row in zip(MEMORY, start.memory, strict=True):
                self._inputs[name].fill(row)
            last = np.tile(start.event, (self._lanes, 1)), np.tile(start.harmony, (self._lanes, 1))
            self._put(("event", "last harmony"), last)
            self._fill_in(tries, _Inputs(course, rows), start.may_rest, controls, log_floor)
        # The step after a lane's last event has the verdict on that event.
        steps = int((tries.ticks < course.length).any(1).sum()) + 1
        ticks, events, verdicts = tries.ticks[:steps], tries.events[:steps], tries.verdicts[:steps]
        return tries._replace(ticks=ticks, events=events, verdicts=verdicts)

    def _fill_in(
        self, tries: Tries, inputs: _Inputs, may_rest: bool, controls: Controls, log_floor: float
    ) -> None:
        """A lane that is done stays at the stretch's end."""
        core, head, critic = self._graphs
        dice = np.tile((0, 0, inverse_temperature(controls), log_floor), (self._lanes, 1))
        # Of each row of the batch.
        lanes, ticks = np.arange(self._lanes), np.zeros(self._lanes, np.int64)
        rng_states, must_play = tries.rng_states, np.full(self._lanes, not may_rest)
        for step in range(_MOST_STEPS):
            rows = len(lanes)
            self._put(("place", "form"), inputs.for_the_core.look_up(ticks))
            self._run_of(core, rows)()

            bias, harmony, intent = inputs.for_the_head.look_up(ticks)
            bias[must_play, REST_INDEX] = NO_REST
            dice[:rows, 0], dice[:rows, 1] = draw_inputs(rng_states)
            self._put(_HEAD_ROWS, (bias, dice[:rows], harmony, intent))
            self._run_of(head, rows)()

            events = self._tensors["choice"][:rows]
            inputs.resolve(events, ticks, controls)
            tries.ticks[step, lanes], tries.events[step, lanes] = ticks, events
            ends = ticks + events[:, 1] + 1
            if critic:
                self._run_of(critic, rows)()
                tries.verdicts[step, lanes] = self._tensors["verdict"][:rows, 0]

            kept = self._carry_on((ticks if critic else ends) < tries.length)
            if not len(kept):
                break
            self._put(("event", "last harmony"), (events[kept], harmony[kept]))
            lanes, ticks, rng_states = lanes[kept], ends[kept], next_rng_state(rng_states[kept])
            must_play = events[kept, 0] == REST_INDEX

    def _carry_on(self, is_kept: NDArray[np.bool_]) -> Integers:
        """Make these rows' memories the core's next inputs, and say which row each comes from."""
        kept = _close_up(is_kept, [self._tensors[name] for name in IN_PLACE])
        for row_name in CARRIED:
            for name, tensor in self._inputs[row_name].tensors.items():
                made = self._tensors[NEXT + name]
                made.take(kept, 0, tensor[: len(kept)], mode="clip")  # "raise" would copy twice
        return kept
