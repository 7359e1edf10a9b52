"""The player's end of the panel: it turns what a page asks for into the engine's commands."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sideman.errors import SidemanError
from sideman.formats.midi.take import DRUMS, MELODY, PLAYER
from sideman.music import midi
from sideman.music.meter import Meter, checked_tempo
from sideman.panel.count_in import CountIn
from sideman.panel.packing import unpack
from sideman.panel.process import PanelProcess
from sideman.panel.reporter import PICKERS, Reporter
from sideman.realtime.companions.companion import Companion
from sideman.realtime.companions.port_watcher import PortWatcher
from sideman.realtime.companions.recorder import Recorder
from sideman.realtime.companions.settings_saver import SettingsSaver
from sideman.realtime.engine import commands
from sideman.realtime.engine.commands import Command
from sideman.realtime.engine.outbox import Outgoing
from sideman.realtime.engine.view import EngineView
from sideman.realtime.midi.ports import Ports, Side

# Seconds between looks for a command, while a page is open and while none is.
_LISTEN, _IDLE = 0.004, 0.05
_MOST_COMMANDS = 1024
_VELOCITY = 88
_STICK = 37  # General MIDI's side stick, for the count-in
_PORT = "panel"  # as which the engine knows the pads and the computer's keys
_PEDAL_NOTICE = "a pedal can work only a button or a switch: move a knob or a fader"


class Bridge(Companion):
    def __init__(
        self,
        panel: PanelProcess,
        view: EngineView,
        ports: Ports,
        recorder: Recorder,
        watcher: PortWatcher,
        saver: SettingsSaver,
        songbook: str | Path | None = None,
    ) -> None:
        self._view, self._ports, self._watcher, self._saver = view, ports, watcher, saver
        self._reporter = Reporter(panel, view, ports, recorder)
        self._songbook = str(songbook or "")
        self._inbox: deque[Any] = deque(maxlen=_MOST_COMMANDS)
        self._is_watched = False  # whether any page is open
        self._count_in: CountIn | None = None
        self.address = panel.listen(self._accept)

    def heard(self, message: midi.Message, now: float) -> None:
        if self._view.learning and _is_switch(message, midi.SUSTAIN) and not message[2]:
            self._inbox.append(commands.Notify(_PEDAL_NOTICE))
        if self._is_watched and midi.channel_of(message) != midi.DRUM_CHANNEL:
            self._reporter.notes(PLAYER, [message], now, is_live=True)

    def sent(self, outgoing: Sequence[Outgoing], now: float) -> None:
        if not self._is_watched:
            return
        for part in dict.fromkeys(each.part for each in outgoing if each.part):
            messages = [each.message for each in outgoing if each.part == part]
            self._reporter.notes("lead" if part == MELODY else part, messages, now)
            if part == MELODY:
                self._reporter.inflections(messages, now)
        if _is_switch(outgoing[-1].message, midi.ALL_SOUND_OFF):  # the last word of a panic
            self._count_in = None
            self._reporter.hush(now)

    def step(self, now: float, free_until: float) -> Iterator[Command]:
        self.next_step = now
        if self._count_in and now >= self._count_in.due:
            yield from self._count(self._count_in)
        elif self._inbox:
            try:
                yield from self._obey(self._inbox.popleft(), now)
            except SidemanError as error:
                yield commands.Notify(str(error))
        elif self._is_watched and now >= self._reporter.due:
            count = self._count_in.counted if self._count_in else 0
            self._reporter.report(now, {"count": count, "songbook": self._songbook})
        else:
            self.next_step = now + (_LISTEN if self._is_watched else _IDLE)
            if self._count_in:
                self.next_step = min(self.next_step, self._count_in.due)

    def close(self) -> None:
        self._reporter.close()

    def _accept(self, line: Any) -> None:
        """On the reader's thread, where a long set can be unpacked without holding up a note."""
        match line:
            case {"do": "load", "packed_tunes": str(packed)}:
                self._inbox.append(commands.LoadSet(unpack(packed)))
            case {"do": "fill slot", "slot": int(slot), "packed_hook": str(packed)}:
                self._inbox.append(commands.SetHook(slot, unpack(packed)))
            case _:
                self._inbox.append(line)

    def _obey(self, line: Any, now: float) -> Iterator[Command]:
        match line:
            case commands.Notify() | commands.LoadSet() | commands.SetHook():
                yield line
            case {"do": "watch", "on": bool(on)}:
                self._is_watched = on
            case {"do": "band", "on": bool(on)}:
                yield commands.PreviewBand(on)
            case {"do": "keys", "pitches": list(pitches), "down": bool(is_down)}:
                messages = [(midi.NOTE_ON, pitch, _VELOCITY if is_down else 0) for pitch in pitches]
                yield commands.PlayKeys(messages, _PORT)
                self._reporter.notes(PLAYER, messages, now, is_live=True)
            case {"do": "set", "name": str(name), "value": value}:
                yield commands.SetControl(name, value)
            case {"do": "learn", "name": str(name)}:
                yield commands.LearnControl(name or None)
            case {"do": "forget", "name": str(name)}:
                yield commands.ForgetController(name)
            case {"do": "tempo", "value": int() | float() as tempo}:
                yield commands.SetTempo(checked_tempo(tempo))
            case {"do": "meter", "value": str(meter)}:
                yield commands.SetMeter(Meter.parse(meter))
            case {"do": "play"}:
                yield from self._play(now)
            case {"do": "stop"}:
                self._count_in = None
                yield commands.Stop()
            case {"do": "save"}:
                self._saver.save_controls()
            case {"do": "save ports"}:
                self._saver.save_ports({side: self._wanted(side) for side in PICKERS})
            case {"do": "port", "side": "input" | "output" as side, "choice": choice, **more}:
                self._choose_port(side, choice, str(more.get("name")))

    def _play(self, now: float) -> Iterator[Command]:
        view = self._view
        if view.running:
            yield commands.Play()
        elif view.setup.clock in ("midi", "link"):
            raise SidemanError(f"with --clock {view.setup.clock}, it is for the DAW to start")
        elif not self._count_in:
            meter = view.chart.meters[0] if view.chart else view.meter
            self._count_in = CountIn(meter, view.tempo, now)

    def _count(self, count_in: CountIn) -> Iterator[Command]:
        if self._view.running:  # the player or a DAW has started meanwhile
            self._count_in = None
        elif count_in.is_over:
            self._count_in = None
            yield commands.Play()
        else:
            click = [(midi.NOTE_ON, _STICK, _VELOCITY), (midi.NOTE_OFF, _STICK, 0)]
            self._reporter.notes(DRUMS, click, count_in.due)
            count_in.counted += 1
        self._reporter.due = 0

    def _wanted(self, side: Side) -> str | None:
        port = self._ports.sides.get(side)
        return port.wanted if port else None

    def _choose_port(self, side: Side, choice: object, name: str) -> None:
        port = self._ports.sides.get(side)
        if choice == "none":
            self._watcher.close_port(side)
        elif choice == "virtual" and not (port and port.wanted is None):
            self._watcher.change(side, None)
        elif choice == "named" and not (port and port.name == name):
            self._watcher.change(side, name)


def _is_switch(message: midi.Message, number: int) -> bool:
    return midi.kind_of(message) == midi.CONTROL and message[1] == number
