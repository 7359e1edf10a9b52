"""Which knob, pedal or program change moves which control."""

from collections.abc import Mapping
from typing import NamedTuple

from sideman.music import midi
from sideman.realtime.engine.controls import ControlState
from sideman.soloist.controls import CONTROL_CHANNEL, CONTROLS, Control, Value

_BANK_SELECT = (0, 32)  # a keyboard sends these ahead of each program change
_WELL_UP = 32
_FULL = midi.DATA_VALUES - 1


class Binding(NamedTuple):
    channel: int  # counted from 1
    number: int  # of the controller or the program, as it is sent
    is_program: bool = False

    @property
    def label(self) -> str:
        if self.is_program:
            return f"Program {self.number + 1}"  # keyboards count them from 1
        return "Pedal" if self.number == midi.SUSTAIN else f"CC {self.number}"


def binding_of(message: midi.Message) -> Binding | None:
    """None for a message that cannot move a control."""
    kind = midi.kind_of(message)
    if kind == midi.PROGRAM:
        return Binding(midi.channel_of(message) + 1, message[1], is_program=True)
    if kind == midi.CONTROL and message[1] < midi.ALL_SOUND_OFF:
        return Binding(midi.channel_of(message) + 1, message[1])
    return None


def learnable_binding(message: midi.Message, control: Control) -> Binding | None:
    """A dial needs a knob. Only what is pressed can have the sustain pedal or a program change."""
    binding = binding_of(message)
    if not binding or (not binding.is_program and binding.number in _BANK_SELECT):
        return None
    if control.is_pressed:
        return binding if binding.is_program or message[2] >= midi.SWITCH_ON else None
    return None if binding.is_program or binding.number == midi.SUSTAIN else binding


class MidiMap:
    def __init__(self, controls: ControlState, learnt: Mapping[str, Binding]) -> None:
        self.learning: str | None = None  # the control that the next controller will get
        self._controls = controls
        self._pressed: dict[Binding, int] = {}  # each with the value that pressed it
        self._set_learnt(learnt)

    def learn(self, message: midi.Message) -> bool:
        """True if a control was waiting for a controller, and this message has given it one."""
        if not self.learning or not (
            binding := learnable_binding(message, CONTROLS[self.learning])
        ):
            return False
        others = {name: its for name, its in self.learnt.items() if its != binding}
        self._set_learnt(others | {self.learning: binding})
        self._pressed[binding] = message[-1]
        self.learning = None
        return True

    def forget(self, name: str) -> None:
        """The control goes back to its usual controller."""
        self._set_learnt({other: its for other, its in self.learnt.items() if other != name})

    def read(self, message: midi.Message) -> tuple[str, Value] | None:
        """The control that a message moves, and its new value."""
        binding = binding_of(message)
        if not binding or not (name := self._names.get(binding)):
            return None
        control, data = CONTROLS[name], message[-1]
        if control.kind == "switch" and binding.is_program:
            return name, not getattr(self._controls.values, name)
        if control.kind == "button":
            return name, binding.is_program or self._is_a_press(binding, data)
        if control.kind == "choice":
            options = self._options_of(control)
            return name, options[data * len(options) // midi.DATA_VALUES]
        return name, control.from_cc(data)

    def feedback(self, name: str) -> midi.Message | None:
        """The control change that puts a motorised or lit controller in step."""
        control, binding = CONTROLS[name], self.bindings.get(name)
        if not binding or binding.is_program or control.kind == "button":
            return None
        value = self._controls.style if name == "style" else getattr(self._controls.values, name)
        if value is None:  # a knob has no place for auto
            return None
        if control.kind == "choice":
            options = self._options_of(control)
            middle = options.index(value) + 0.5
            data = int(middle * midi.DATA_VALUES / len(options))
        else:
            data = control.to_cc(float(value))
        return midi.CONTROL | binding.channel - 1, binding.number, data

    def _options_of(self, control: Control) -> tuple[Value, ...]:
        return control.options or tuple(self._controls.soloists)

    def _is_a_press(self, binding: Binding, data: int) -> bool:
        """A half-damper pedal sends a sweep for one press. Some switches send only their top value."""
        last = self._pressed.get(binding)
        if data < _WELL_UP or (last is None and data < midi.SWITCH_ON):
            self._pressed.pop(binding, None)
            return False
        is_a_press = last is None or last == data == _FULL
        # Once it has shown a position between the ends, it must come well up again.
        self._pressed[binding] = data if is_a_press else midi.SWITCH_ON
        return is_a_press

    def _set_learnt(self, learnt: Mapping[str, Binding]) -> None:
        self.learnt = dict(learnt)
        usual = {name: Binding(CONTROL_CHANNEL, control.cc) for name, control in CONTROLS.items()}
        still_usual = {name: its for name, its in usual.items() if its not in learnt.values()}
        self.bindings = still_usual | self.learnt
        self._names = {binding: name for name, binding in self.bindings.items()}
