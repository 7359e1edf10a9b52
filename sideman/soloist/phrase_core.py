"""The phrase model's core, run for one event at a time."""

from numpy.typing import ArrayLike

from sideman.soloist.rollouts import CARRIED, FOR_THE_HEAD, IN_PLACE, MEMORY, NEXT
from sideman.soloist.session import BoundRun, Session

_INPUTS = ("event", "last harmony", "place", "form")
_OUTPUTS = (*(NEXT + name for name in MEMORY), *FOR_THE_HEAD)

Memory = tuple[bytes, ...]  # a row for each name in MEMORY, and then in FOR_THE_HEAD
_CARRIED_ROWS = slice(len(IN_PLACE), len(MEMORY))
HEAD_ROWS = slice(len(MEMORY), None)


class PhraseCore:
    """It works on one set of buffers, and knows which memory they hold."""

    def __init__(self, core: Session) -> None:
        self._run = run = BoundRun(core, 1, _INPUTS, _OUTPUTS, raw_inputs=CARRIED)
        for name in IN_PLACE:
            (tensor,) = run.buffers[NEXT + name].wholes
            run.bind_input(name, core.to_device(tensor))
        self._buffers = [run.buffers[name].raw for name in _OUTPUTS]
        self._in_buffers: Memory | None = None
        self.empty_memory = tuple(map(bytes, self._buffers))

    def advance(self, memory: Memory, *inputs: ArrayLike) -> Memory:
        """The memory after one event. The inputs are those named in `_INPUTS`."""
        if memory is not self._in_buffers:
            for buffer, row in zip(self._buffers[: len(IN_PLACE)], memory, strict=False):
                buffer[:] = row
        self._in_buffers = None  # in case the run fails
        self._run(*inputs, *memory[_CARRIED_ROWS])
        self._in_buffers = tuple(map(memoryview.tobytes, self._buffers))
        return self._in_buffers
