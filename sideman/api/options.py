"""The options that several jobs share, each defined once for the Python API and the command line.

Whatever is left out, or is None, follows the chart, the style or the default.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args, get_type_hints

from sideman.errors import SidemanError
from sideman.music.styles import SHIPPED_STYLES
from sideman.realtime.engine.time.clock import Clock
from sideman.soloist.controls import CONTROLS
from sideman.soloist.devices import Device

Feel = Literal["natural", "straight"]


class Flag(NamedTuple):
    """How an option looks on the command line."""

    help: str
    metavar: str | None = None
    kind: type = str
    choices: tuple[str, ...] = ()


def _choice(choices: tuple[str, ...], help: str) -> Flag:
    return Flag(help, "|".join(choices), choices=choices)


def _dial(name: str) -> Flag:
    control = CONTROLS[name]
    return Flag(f"{control.help}.", f"{control.lowest:g}..{control.highest:g}", float)


class SoloOptions(TypedDict, total=False):
    """For wherever notes are generated."""

    style: Annotated[str | None, _choice(SHIPPED_STYLES, "A shipped style.")]
    model: Annotated[str | Path | None, Flag("A model of your own.", "BUNDLE")]
    seed: Annotated[int | None, Flag("The same seed and chords give the same notes.", "N", int)]
    temperature: Annotated[float | None, _dial("temperature")]
    density: Annotated[float | None, _dial("density")]
    tension: Annotated[float | None, _dial("tension")]
    intensity: Annotated[float | str | None, Flag(f"{CONTROLS['intensity'].help}.", "0..1|auto")]
    key: Annotated[str | None, Flag("Keep to a key, mode or scale, such as 'F# dorian'.", "KEY")]
    swing: Annotated[float | None, _dial("swing")]
    swing16: Annotated[float | None, _dial("swing16")]
    expression: Annotated[float | None, _dial("expression")]
    range: Annotated[str | None, Flag("Such as C4-C6, or 60-84.", "LOW-HIGH")]
    feel: Annotated[Feel | None, _choice(get_args(Feel), "Straight is on the grid.")]
    device: Annotated[Device | None, _choice(get_args(Device), "Where the model runs.")]


class SongOptions(SoloOptions, total=False):
    """For wherever a chart may be played."""

    tune: Annotated[
        int | str | None, Flag("In a tunebook or playlist, which tune.", "NUMBER|TITLE")
    ]
    tempo: Annotated[float | None, Flag("Quarter notes a minute, if no clock says.", "BPM", float)]
    meter: Annotated[str | None, Flag("The meter, if no chart names one; 4/4 by default.", "METER")]
    transpose: Annotated[
        int | str | None, Flag("By semitones, such as -2, or to a key, such as Bb.", "N|KEY")
    ]
    arrangement: Annotated[
        str | None, Flag("The choruses, such as 'head, solo x3, trade 4, head'.", "CHORUSES")
    ]
    songbook: Annotated[str | Path | None, Flag("A songbook other than your usual one.", "DIR")]


class ClipOptions(SongOptions, total=False):
    """For a solo that is written to a file."""

    loop: Annotated[bool | None, Flag("Join the end to the start, with no ending.", kind=bool)]
    hook: Annotated[
        int | str | Path | None, Flag("Open each chorus with this hook, varied.", "SLOT|FILE")
    ]


class JamOptions(SongOptions, total=False):
    """For wherever there is a player."""

    trade: Annotated[int | str | None, Flag("Take turns; you go first.", "BARS|free")]
    setlist: Annotated[
        str | Path | None, Flag("A set list, which the next and previous cues go through.", "NAME")
    ]


class ListeningOptions(JamOptions, total=False):
    """For wherever the player comes in over MIDI."""

    clock: Annotated[Clock | None, _choice(get_args(Clock), "Who keeps time.")]
    send_clock: Annotated[
        bool | None, Flag("Send MIDI clock while following you, so that a DAW does too.", kind=bool)
    ]
    latency: Annotated[
        float | None, Flag("Send notes this much early, or late if negative.", "MS", float)
    ]
    lead_channel: Annotated[int | None, Flag("The channel of your own melody.", "N", int)]
    split: Annotated[int | None, Flag("The lowest key of your own melody.", "KEY", int)]
    band: Annotated[bool | None, Flag("Add bass on channel 3 and drums on channel 10.", kind=bool)]


@cache
def flags_of(options: type) -> dict[str, Flag]:
    hints = get_type_hints(options, include_extras=True)
    return {name: hint.__metadata__[0] for name, hint in hints.items()}


def check_options(given: Mapping[str, Any], options: type) -> None:
    flags = flags_of(options)
    for name, value in given.items():
        if name not in flags:
            raise SidemanError(f"unknown option {name!r}")
        if (choices := flags[name].choices) and value not in (None, *choices):
            raise SidemanError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")
