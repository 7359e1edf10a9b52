"""Solos over a chart, on imaginary time, with the model answering for many at once."""

from collections.abc import Sequence

from sideman.errors import SidemanError
from sideman.formats.midi.take import Take
from sideman.realtime.engine.commands import Answered
from sideman.realtime.engine.controls import ControlState
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.setup import Setup
from sideman.soloist.answers import LookAheadRequest, Request, answer_together


class _Lane:
    """An engine that plays on until it needs the model."""

    def __init__(self, controls: ControlState, setup: Setup) -> None:
        self.engine = Engine(controls, setup, delegate=self._hold)
        self._now = 0.0
        self._request: Request | None = None

    def play_on(self) -> Request | None:
        """Give the engine its answer, and play to its next request or to the end."""
        engine = self.engine
        if answered := self._request:
            self._request = None
            engine.command(Answered(answered), self._now)
        while not (self._request or engine.finished or engine.view.notice_count):
            self._now = max(self._now, engine.deadline)
            engine.advance(self._now)
        if engine.view.notice_count:  # on stage a fault skips a note; here it would spoil the file
            raise SidemanError(engine.view.notices_since(0)[0])
        return self._request

    def _hold(self, request: Request | LookAheadRequest) -> bool:
        """A look-ahead is a batch already, so the engine is left to do it at once."""
        if isinstance(request, LookAheadRequest):
            return False
        self._request = request
        return True


def render(controls: ControlState, setups: Sequence[Setup]) -> list[Take]:
    """Play each setup's bars as fast as the machine can."""
    takes: list[Take] = []
    width = controls.soloist.lanes
    for first in range(0, len(setups), width):
        lanes = [_Lane(controls, setup) for setup in setups[first : first + width]]
        while requests := [request for lane in lanes if (request := lane.play_on())]:
            answer_together(requests)
        takes += [lane.engine.view.copy_takes()[0] for lane in lanes]
    return takes
