"""The phrase model's core, run for one event at a time."""

from struct import Struct

from sideman.encoding import situation
from sideman.encoding.features import Floats
from sideman.soloist.rollouts import CARRIED, FOR_THE_HEAD, IN_PLACE, MEMORY, NEXT
from sideman.soloist.session import BoundRun, Session

_INPUTS = ("last harmony", "form")
_RAW_INPUTS = ("event", "place", *CARRIED)
_OUTPUTS = (*(NEXT + name for name in MEMORY), *FOR_THE_HEAD)

# These make int64 rows more quickly than numpy does.
_pack_event = Struct("2q").pack
_pack_place = Struct(f"{sum(situation.PLACE_WIDTHS)}q").pack

Memory = tuple[bytes, ...]  # a row for each name in MEMORY, and then in FOR_THE_HEAD
_CARRIED_ROWS = slice(len(IN_PLACE), len(MEMORY))
HEAD_ROWS = slice(len(MEMORY), None)


class PhraseCore:
    """It works on one set of buffers, and knows which memory they hold."""

    def __init__(self, core: Session) -> None:
        self._run = run = BoundRun(core, 1, _INPUTS, _OUTPUTS, _RAW_INPUTS)
        for name in IN_PLACE:
            (tensor,) = run.buffers[NEXT + name].wholes
            run.bind_input(name, core.to_device(tensor))
        self._buffers = [run.buffers[name].raw for name in _OUTPUTS]
        self._in_buffers: Memory | None = None
        self.empty_memory = tuple(map(bytes, self._buffers))

    def advance(
        self,
        memory: Memory,
        event: tuple[int, int],
        harmony: Floats,
        place: tuple[int, ...],
        form: Floats,
    ) -> Memory:
        """The memory after an event over this harmony, with the next one's place and form."""
        if memory is not self._in_buffers:
            for buffer, row in zip(self._buffers[: len(IN_PLACE)], memory, strict=False):
                buffer[:] = row
        self._in_buffers = None  # in case the run fails
        self._run(harmony, form, _pack_event(*event), _pack_place(*place), *memory[_CARRIED_ROWS])
        self._in_buffers = tuple(map(memoryview.tobytes, self._buffers))
        return self._in_buffers
