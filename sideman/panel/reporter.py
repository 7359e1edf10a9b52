"""What the player tells the panel: notes as they sound, and whatever has changed."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sideman.music import midi
from sideman.panel.packing import pack
from sideman.panel.process import PanelProcess
from sideman.realtime.companions.recorder import Recorder
from sideman.realtime.engine.view import EngineView
from sideman.realtime.midi.ports import Ports, Side
from sideman.soloist.controls import NEUTRAL
from sideman.sound.inflection import inflection_in

_INTERVAL = 0.05  # seconds between looks for a change
_HEARTBEAT = 0.25  # seconds between lines, by which a page knows that the player is alive
_UNSENT = object()
PICKERS: tuple[Side, ...] = ("input", "output")


class Reporter:
    def __init__(
        self, panel: PanelProcess, view: EngineView, ports: Ports, recorder: Recorder
    ) -> None:
        self.due = 0.0
        self._panel, self._view, self._ports, self._recorder = panel, view, ports, recorder
        self._reported: dict[str, Any] = {}
        self._reported_at = 0.0
        self._notices_told = 0
        self._packed: dict[str, object] = {}  # what was last sent, by its name in the line
        self._packer = ThreadPoolExecutor(1)  # a long tune takes too long for the timing thread

    def notes(
        self, part: str, messages: Sequence[midi.Message], time: float, is_live: bool = False
    ) -> None:
        """Live notes are the player's own, which must sound at once."""
        if notes := [each for each in messages if _is_played(each)]:
            self._panel.send({"part": part, "time": time, "notes": notes, "live": is_live})

    def inflections(self, messages: Sequence[midi.Message], time: float) -> None:
        """Of the lead's note."""
        if found := [each for message in messages if (each := inflection_in(message, time))]:
            self._panel.send({"inflections": found, "time": time})

    def hush(self, now: float) -> None:
        self._panel.send({"hush": True, "time": now})

    def report(self, now: float, extras: dict[str, Any]) -> None:
        view = self._view
        self.due = min(now + _INTERVAL, self._next_beat(now))
        for name, value in (("packed_tune", view.tune), ("packed_hooks", view.hooks)):
            if self._packed.get(name, _UNSENT) is not value:
                self._packed[name] = value
                self._packer.submit(self._send_packed, name, value)
        state = self._snapshot(now) | extras
        news = {key: value for key, value in state.items() if value != self._reported.get(key)}
        notices = view.notices_since(self._notices_told)
        has_news = news or notices or now >= self._reported_at + _HEARTBEAT
        if has_news and self._panel.send({"state": news, "notices": notices, "time": now}):
            self._reported, self._reported_at = state, now
            self._notices_told = view.notice_count

    def close(self) -> None:
        self._packer.shutdown()

    def _send_packed(self, name: str, value: object) -> None:
        if not self._panel.send({name: pack(value)}):
            self._packed[name] = _UNSENT

    def _next_beat(self, now: float) -> float:
        view = self._view
        if view.running:
            tick = view.tick_at(now)
            beat = view.time_of(view.round_up(tick + 1, view.place(tick).meter.beat))
            if beat > now:
                return beat
        return now + _INTERVAL

    def _snapshot(self, now: float) -> dict[str, Any]:
        view, model = self._view, self._view.model
        return {
            "status": view.status(now)._asdict(),
            "values": view.values._asdict() | {"style": model.style},
            "intensity": NEUTRAL if view.intensity is None else round(view.intensity, 2),
            "bindings": {
                name: {"label": its.label, "channel": its.channel, "learnt": name in view.learnt}
                for name, its in view.bindings.items()
            },
            "learning": view.learning or "",
            "model": {"styles": view.styles, "sound": model.sound, "provider": model.provider},
            "ports": {side: self._port(side) for side in PICKERS},
            "meter": str(view.meter),
            "arrangement": view.arrangement,
            "set": {"titles": view.set_titles, "index": view.set_index},
            "take": str(self._recorder.path or ""),
            "setup": {"clock": view.setup.clock, "demo": view.setup.band == "full"},
        }

    def _port(self, side: Side) -> dict[str, Any]:
        virtual = {"virtual": self._ports.virtual_name(side)}
        if not (port := self._ports.sides.get(side)):
            return virtual | {"choice": "none"}
        choice = "virtual" if port.wanted is None else "named"
        return virtual | {"choice": choice, "name": port.name, "connected": port.connected}


def _is_played(message: midi.Message) -> bool:
    kind = midi.kind_of(message)
    is_pedal = kind == midi.CONTROL and message[1] == midi.SUSTAIN
    return is_pedal or kind in (midi.NOTE_ON, midi.NOTE_OFF)
