"""The player's controls, defined once for flags, MIDI CC, the panel and the Python API."""

from typing import Literal, NamedTuple

from sideman.errors import SidemanError
from sideman.music.midi import SWITCH_ON
from sideman.music.pitch import CLASS_NAMES, HIGHEST, LOWEST
from sideman.music.scale import MODES, mode_named, parse_scale
from sideman.music.transpose import named_key

Value = float | str

AUTO = "auto"
NEUTRAL = 0.5  # the density, tension or intensity that leaves a style as it is
HOOK_SLOTS = tuple(range(1, 9))

_ALL_CLASSES = 0xFFF
_KNOB_STEPS = 126  # from 1 to 127, so that 64, a knob's detent, is the middle


class Control(NamedTuple):
    name: str
    kind: Literal["dial", "note", "switch", "choice", "button"]
    cc: int  # on channel 16, until another is learnt
    help: str
    lowest: float = 0
    highest: float = 1
    options: tuple[Value, ...] = ()  # of a choice; the styles are known only once they are loaded

    @property
    def is_pressed(self) -> bool:
        """Whether a pedal can work it."""
        return self.kind in ("switch", "button")

    def checked(self, value: object) -> float:
        if not isinstance(value, int | float) or not self.lowest <= value <= self.highest:
            span = f"from {self.lowest:g} to {self.highest:g}"
            allowed = f"auto or {span}" if self.name == "intensity" else span
            raise SidemanError(f"{self.name} must be {allowed}, not {value!r}")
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
HOOK_BUTTONS = (
    Control("store-hook", "button", 86, "Store the last phrase as the chosen hook"),
    Control("play-hook", "button", 87, "Play the chosen hook over the present chords"),
    Control("vary-hook", "button", 89, "Play a variation on the chosen hook"),
)
CONTROLS = {
    control.name: control
    for control in (
        Control("temperature", "dial", 102, "How adventurous each choice is", 0, 2),
        Control("density", "dial", 103, "How busy the line is; 0.5 is the style's own"),
        Control("tension", "dial", 104, "0 is chord tones only; 0.5 is the style's own"),
        Control("intensity", "dial", 114, "How hard it plays; auto builds, or follows you"),
        Control("auto-intensity", "button", 115, "Put the intensity back to auto"),
        Control("key", "choice", 116, "The tonic to keep to", options=(AUTO, *CLASS_NAMES)),
        Control("mode", "choice", 117, "The scale on that tonic", options=tuple(MODES)),
        Control("swing", "dial", 105, "0 is even eighths; 0.5 is as jazz players swing"),
        Control("swing16", "dial", 118, "Swings the sixteenths instead; 0.67 is triplets"),
        Control("expression", "dial", 119, "Swells, scoops and falls; 0 sends none"),
        Control("low", "note", 106, "The lowest note", LOWEST, HIGHEST),
        Control("high", "note", 107, "The highest note", LOWEST, HIGHEST),
        Control("style", "choice", 108, "Who is playing"),
        Control("mute", "switch", 109, "Keep listening, but play nothing"),
        Control("keep", "switch", 110, "Repeat the last phrase over the changing chords"),
        Control("panic", "button", 111, "End every note now, and forget the chord"),
        Control("tap", "button", 112, "Tap the beat, to count in or to put the tempo right"),
        Control("one", "button", 113, "This moment is the first beat of a bar"),
        Control("hook", "choice", 85, "Which hook the hook buttons work on", options=HOOK_SLOTS),
        *HOOK_BUTTONS,
        *CUES,
    )
}
CONTROL_CHANNEL = 16


def control_named(name: str) -> Control:
    if name not in CONTROLS:
        raise SidemanError(f"unknown control {name!r}: choose from {', '.join(CONTROLS)}")
    return CONTROLS[name]


def checked_slot(slot: object) -> int:
    if not isinstance(slot, int) or slot not in HOOK_SLOTS:
        raise SidemanError(f"a hook's slot is from 1 to {HOOK_SLOTS[-1]}, not {slot!r}")
    return slot


def checked_values(name: str, value: object) -> dict[str, Value]:
    """What setting a control sets. A key such as `F# dorian` sets the mode as well."""
    control, text = control_named(name), str(value).strip()
    if name in ("intensity", "key") and text.lower() == AUTO:
        return {name: AUTO}
    if name == "key":
        scale, key = parse_scale(text), named_key(text)
        tonic: dict[str, Value] = {name: CLASS_NAMES[scale.tonic]}
        return tonic | {"mode": scale.mode} if key and key.mode else tonic
    if not control.options:
        return {name: control.checked(value)}
    if name == "mode":
        text = mode_named(text) or text
    options = {str(option): option for option in control.options}
    if text not in options:
        raise SidemanError(f"unknown {name} {value!r}: choose from {', '.join(options)}")
    return {name: options[text]}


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
    key: str = AUTO  # these two are as the player has set them; `scale` is what they come to
    mode: str = "major"
    hook: int = HOOK_SLOTS[0]
    swing16: float = 0.0
    expression: float = 0.0
    home: int = 0  # the mask of the tune's key, as far as its chart shows it; only a lean
    held_degrees: int = 0  # a mask above the root, of the wrong notes that the style's owner holds
    # Semitones from the model's pitches to those that sound. None follows the range.
    octave_shift: int | None = None

    def playable(self, chord_tones: int) -> int:
        """The mask of the pitch classes that may be played over a chord's, or over none if 0.

        At tension 0 they are the chord's tones in the scale; if it has none there, the scale.
        """
        scale = self.scale or _ALL_CLASSES
        return scale if self.tension else scale & chord_tones or scale
