"""The thin loop that gives the engine time, ports and companions."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack

from sideman.errors import SidemanError
from sideman.realtime.companions.companion import Companion
from sideman.realtime.engine.commands import Command, Notify
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.outbox import Outgoing, Route
from sideman.realtime.midi.ports import Ports
from sideman.realtime.timer import RealTimer, Timer

# Seconds between looks at the input. Messages carry their own times, so only reactions wait.
_POLL, _STOPPED_POLL = 0.004, 0.0015
_KEEN_POLL = 0.00005  # while a note is waiting for its chord


class Loop:
    def __init__(
        self,
        engine: Engine,
        ports: Ports,
        companions: Sequence[Companion] = (),
        timer: Timer | None = None,
    ) -> None:
        self._engine, self._ports, self._companions = engine, ports, companions
        self._timer = timer or RealTimer()

    def run(self, stop: threading.Event) -> None:
        """Play until the engine finishes or `stop` is set. However it ends, so does every note."""
        with ExitStack() as ending:
            for companion in self._companions:
                ending.callback(companion.close)
            ending.callback(self._close_engine)
            while not (self._engine.finished or stop.is_set()):
                self.turn()

    def turn(self) -> None:
        """Read what has come; then do one thing for the engine or a companion, or wait."""
        engine, timer = self._engine, self._timer
        read_at = timer.now()
        for message, arrived, port in self._ports.receive():
            if engine.receive(message, arrived, port):
                for companion in self._companions:
                    companion.heard(message, arrived)
        deadline, now = engine.deadline, timer.now()
        if read_at >= deadline:  # or else a key that would put it off may have come unread
            self._send(engine.advance(now), now)
        elif now < deadline - timer.margin:
            self._use_idle_time(now, deadline - timer.margin)

    def command(self, command: Command) -> None:
        """Have the engine obey now. A bad command is a notice, and the music goes on."""
        now = self._timer.now()
        try:
            self._send(self._engine.command(command, now), now)
        except SidemanError as error:
            self.command(Notify(str(error)))

    def _use_idle_time(self, now: float, until: float) -> None:
        view = self._engine.view
        expectant = keen_from = view.expects_input_from(now)
        free_until = until
        for companion in self._companions:
            due = companion.due()
            if now >= expectant:
                due += companion.patience
            if now >= due:
                for command in companion.step(now, free_until):
                    self.command(command)
                return
            until = min(until, due)
            keen_from = min(keen_from, companion.listen_from())
        poll = _POLL if view.running else _STOPPED_POLL
        self._timer.wait(until, look_again=min(max(keen_from, now + _KEEN_POLL), now + poll))

    def _send(self, outgoing: list[Outgoing], now: float) -> None:
        if not outgoing:
            return
        for message, route, _ in outgoing:
            if route is Route.OUTPUT:
                self._ports.send((message,))
            elif route is Route.CONTROLLER:
                self._ports.send((message,), "feedback")
        for companion in self._companions:
            companion.sent(outgoing, now)

    def _close_engine(self) -> None:
        """No companion is told, since one may be what has gone wrong."""
        outgoing = self._engine.close(self._timer.now())
        self._ports.send([message for message, route, _ in outgoing if route is Route.OUTPUT])
