"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from typer import Option

from sideman.api.options import Flag, flags_of
from sideman.errors import SidemanError
from sideman.soloist import devices

Command = TypeVar("Command", bound=Callable[..., None])

FORMATS = "A .mid, .musicxml, .mxl, .abc or .png file."

Meter = Annotated[str, Option(help="The meter, unless a chart names one.")]
Force = Annotated[bool, Option("--force", help="Replace a file that Sideman could not make again.")]
Device = Annotated[
    str, Option(metavar="|".join(get_args(devices.Device)), help="Where the model runs.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Split = Annotated[str, Option(metavar="test|validation", help="Which held-out tunes.")]
Track = Annotated[str | None, Option(metavar="NAME", help="In a MIDI file, the track to read.")]
Chart = Annotated[
    str | None,
    Option(metavar="CHART", help="A file, a title in the songbook, or text such as 'Dm7 G7 | C'."),
]
Settings = Annotated[
    Path | None, Option(metavar="FILE", help="A settings file other than the usual one.")
]
Input = Annotated[str | None, Option(metavar="NAME", help="An existing port to listen to.")]
Output = Annotated[str | None, Option(metavar="NAME", help="An existing port to play to.")]
Name = Annotated[
    str | None,
    Option("--name", metavar="NAME", help="A name for this Sideman's ports, if there are several."),
]


def split_named(name: str) -> Any:
    if name not in ("test", "validation"):
        raise SidemanError(f"unknown split {name!r}: choose test or validation")
    return name


def with_options(options: type) -> Callable[[Command], Command]:
    """Give a command that ends in `**options` a flag for each option in a set."""

    def add_flags(command: Command) -> Command:
        signature = inspect.signature(command)
        own = list(signature.parameters.values())[:-1]
        flags = [_parameter(name, flag) for name, flag in flags_of(options).items()]
        command.__signature__ = signature.replace(parameters=[*own, *flags])  # type: ignore[attr-defined]
        return command

    return add_flags


def _parameter(name: str, flag: Flag) -> inspect.Parameter:
    option = Option(f"--{name.replace('_', '-')}", metavar=flag.metavar, help=flag.help)
    annotation = Annotated[flag.kind | None, option]  # type: ignore[name-defined]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
