"""The player's controls, defined once for flags, MIDI CC, the panel and the Python API."""

from typing import Literal, NamedTuple

from sideman.errors import SidemanError
from sideman.music.midi import SWITCH_ON
from sideman.music.pitch import HIGHEST, LOWEST

Value = float | str

_KNOB_STEPS = 126  # from 1 to 127, so that 64, a knob's detent, is the middle


class Control(NamedTuple):
    name: str
    kind: Literal["dial", "note", "switch", "choice", "button"]
    cc: int  # on channel 16, until another is learnt
    help: str
    lowest: float = 0
    highest: float = 1

    @property
    def is_pressed(self) -> bool:
        """Whether a pedal can work it."""
        return self.kind in ("switch", "button")

    def checked(self, value: object) -> float:
        if not isinstance(value, int | float) or not self.lowest <= value <= self.highest:
            raise SidemanError(
                f"{self.name} must be from {self.lowest:g} to {self.highest:g}, not {value!r}"
            )
        return float(value) if self.kind == "dial" else round(value)

    def from_cc(self, data: int) -> float:
        if self.kind == "note":
            return min(max(data, self.lowest), self.highest)
        if self.kind != "dial":
            return data >= SWITCH_ON
        share = max(data - 1, 0) / _KNOB_STEPS
        return self.checked(self.lowest + share * (self.highest - self.lowest))

    def to_cc(self, value: float) -> int:
        if self.kind == "note":
            return round(value)
        share = (value - self.lowest) / (self.highest - self.lowest)
        return round(share * _KNOB_STEPS) + 1 if share else 0


CUES = (
    Control("solo", "button", 20, "Solo, from the next bar"),
    Control("lay-out", "button", 21, "Play no melody, from the next bar"),
    Control("trade-2", "button", 22, "Trade twos, from the next two bars of the form"),
    Control("trade-4", "button", 23, "Trade fours, from the next four bars of the form"),
    Control("trade-8", "button", 24, "Trade eights, from the next eight bars of the form"),
    Control("trade-free", "button", 25, "Answer whenever you pause, from the next bar"),
    Control("head", "button", 26, "Play the head, from the top of the form"),
    Control("last-chorus", "button", 27, "Play one more chorus from the top, and end"),
    Control("end", "button", 28, "Play a last note on the next bar line"),
    Control("previous", "button", 29, "Go back a tune in the set list"),
    Control("next", "button", 30, "Go on to the next tune in the set list"),
)
CONTROLS = {
    control.name: control
    for control in (
        Control("temperature", "dial", 102, "How adventurous each choice is", 0, 2),
        Control("density", "dial", 103, "How busy the line is; 0.5 is the style's own"),
        Control("tension", "dial", 104, "0 is chord tones only; 0.5 is the style's own"),
        Control("swing", "dial", 105, "0 is even eighths; 0.5 is as jazz players swing"),
        Control("low", "note", 106, "The lowest note", LOWEST, HIGHEST),
        Control("high", "note", 107, "The highest note", LOWEST, HIGHEST),
        Control("style", "choice", 108, "Who is playing"),
        Control("mute", "switch", 109, "Keep listening, but play nothing"),
        Control("keep", "switch", 110, "Repeat the last phrase over the changing chords"),
        Control("panic", "button", 111, "End every note now, and forget the chord"),
        Control("tap", "button", 112, "Tap the beat, to count in or to put the tempo right"),
        Control("one", "button", 113, "This moment is the first beat of a bar"),
        *CUES,
    )
}
CONTROL_CHANNEL = 16


def control_named(name: str) -> Control:
    if name not in CONTROLS:
        raise SidemanError(f"unknown control {name!r}: choose from {', '.join(CONTROLS)}")
    return CONTROLS[name]


class Controls(NamedTuple):
    """The values in force for one note."""

    temperature: float = 1.0
    density: float = 0.5
    tension: float = 0.5
    swing: float = 0.0
    low: int = LOWEST
    high: int = HIGHEST
    mute: bool = False
    keep: bool = False
    intensity: float | None = None  # None is `auto`, which the engine turns into a number
    scale: int = 0  # the mask of the pitch classes to keep to; 0 leaves it free
