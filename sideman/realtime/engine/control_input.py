"""Controls as they are moved, by a knob, a pedal or the panel, and what each sets going."""

from sideman.errors import SidemanError
from sideman.music import midi
from sideman.realtime.engine.conductor import Conductor
from sideman.realtime.engine.midi_map import MidiMap
from sideman.realtime.engine.outbox import Outbox, Route
from sideman.realtime.engine.parts.ensemble import Ensemble
from sideman.realtime.engine.parts.hook_bank import HookBank
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.performance import Performance
from sideman.realtime.engine.player_input import PlayerInput
from sideman.soloist.controls import AUTO, CUES, HOOK_BUTTONS, Value, control_named


class ControlInput:
    def __init__(
        self,
        stage: Stage,
        midi_map: MidiMap,
        performance: Performance,
        conductor: Conductor,
        ensemble: Ensemble,
        player: PlayerInput,
        hooks: HookBank,
        outbox: Outbox,
    ) -> None:
        self._stage, self._midi_map, self._outbox = stage, midi_map, outbox
        self._performance, self._conductor = performance, conductor
        self._ensemble, self._player, self._hooks = ensemble, player, hooks

    def receive(self, message: midi.Message, now: float) -> bool:
        """False if the message belongs to no control."""
        if self._midi_map.learn(message):
            return True
        if not (moved := self._midi_map.read(message)):
            return False
        try:
            self._move(*moved, now)
        except SidemanError as error:  # a cue or a hook that cannot be taken just now
            self._stage.notices.add(str(error), once=False)
        return True

    def set(self, name: str, value: Value, now: float) -> None:
        """Move a control by any means but MIDI, and keep its controller in step."""
        self._move(name, value, now)
        if feedback := self._midi_map.feedback(name):
            self._outbox.send(feedback, Route.CONTROLLER)

    def _move(self, name: str, value: Value, now: float) -> None:
        if control_named(name).kind == "button":
            if value:
                self._press(name, now)
            return
        controls = self._stage.controls
        before = controls.values, controls.style
        controls.set(name, value)
        if name == "hook":  # choosing a slot changes no note
            return
        if (controls.values, controls.style) != before and self._stage.timeline.transport.running:
            self._ensemble.soloist.follow_controls(now)

    def _press(self, name: str, now: float) -> None:
        transport = self._stage.timeline.transport
        if name == "panic":
            self._player.let_go(None, now)
            self._performance.panic(now)
            self._ensemble.silence(self._outbox, now)
        elif name in ("tap", "one"):
            self._performance.note_progress(now)
            self._performance.note_quiet(now)  # this is no flourish
            event = transport.tap(now) if name == "tap" else transport.one(now)
            self._performance.follow_clock(event, now)
        elif name == "auto-intensity":
            self._move("intensity", AUTO, now)
        elif control_named(name) in HOOK_BUTTONS:
            self._hooks.press(name, now, self._performance.state.is_sounding)
        elif control_named(name) in CUES:
            self._conductor.take_cue(name, now)
