"""The phrase model's core, run for one event at a time."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

from sideman.soloist.rollouts import ADVANCED, FOR_THE_HEAD, MEMORY
from sideman.soloist.session import BoundRun, Session

_INPUTS = ("event", "last harmony", "place", "form")

Memory = list[NDArray[Any]]  # a row for each name in MEMORY, and then in FOR_THE_HEAD


class PhraseCore:
    """It works in place, on one set of buffers, and knows which memory they hold."""

    def __init__(self, core: Session) -> None:
        self._run = run = BoundRun(core, 1, _INPUTS, ())
        buffers = {name: core.zeros(name) for name in (*ADVANCED, *FOR_THE_HEAD)}
        for name, buffer in buffers.items():
            run.bind_output(name, core.to_device(buffer))
        for name, advanced in zip(MEMORY, ADVANCED, strict=True):
            run.bind_input(name, core.to_device(buffers[advanced]))
        self._buffers = [buffer[0] for buffer in buffers.values()]
        self._in_buffers: Memory | None = None
        self.empty_memory = [buffer.copy() for buffer in self._buffers]

    def advance(self, memory: Memory, *inputs: ArrayLike) -> Memory:
        """A copy of the memory after one event. The inputs are those named in `_INPUTS`."""
        if memory is not self._in_buffers:
            for buffer, row in zip(self._buffers[: len(MEMORY)], memory, strict=False):
                buffer[...] = row
        self._in_buffers = None  # in case the run fails
        self._run(*inputs)
        self._in_buffers = [buffer.copy() for buffer in self._buffers]
        return self._in_buffers
