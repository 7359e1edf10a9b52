"""The player's saved settings: control values, learnt controllers and ports, in TOML."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_config_path
from pydantic import Field

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, decode, read_bytes, read_toml, write_atomically
from sideman.music.styles import SHIPPED_STYLES
from sideman.realtime.engine.midi_map import Binding
from sideman.realtime.midi.ports import Side
from sideman.schema import Record
from sideman.soloist.controls import CONTROLS, Value, checked_values, control_named

SAVED = [name for name, control in CONTROLS.items() if control.kind in ("dial", "note", "choice")]
_SUFFIX = ".toml"
_ALIKE = 0.75  # difflib's likeness, from which one name may be a slip for another
_LONGEST_WAIT = 5  # seconds, for another Sideman to finish saving


class Controller(Record):
    channel: Annotated[int, Field(ge=1, le=16)]
    cc: Annotated[int, Field(ge=0, le=119)]

    @property
    def binding(self) -> Binding:
        return Binding(self.channel, self.cc)


class ProgramChange(Record):
    channel: Annotated[int, Field(ge=1, le=16)]
    program: Annotated[int, Field(ge=1, le=128)]

    @property
    def binding(self) -> Binding:
        return Binding(self.channel, self.program - 1, is_program=True)


class Settings(Record):
    format: Literal[1] = 1
    controls: dict[str, Value] = {}
    learnt: dict[str, Controller | ProgramChange] = {}
    ports: dict[Side, str] = {}  # for `play`, unless it is told others

    @property
    def bindings(self) -> dict[str, Binding]:
        return {name: its.binding for name, its in self.learnt.items()}


def settings_path(asked: str | Path | None) -> Path:
    """A file that is not there yet is a new one, unless its name looks like a slip."""
    if asked is None:
        return user_config_path("sideman") / "settings.toml"
    path = Path(asked).expanduser()
    if path.exists():
        return path
    if not path.parent.is_dir():
        raise SidemanError(f"there is no settings file {path}, and no folder {path.parent}")
    others = {each.stem.casefold(): each for each in path.parent.glob(f"*{_SUFFIX}")}
    if alike := get_close_matches(path.stem.casefold(), others, n=1, cutoff=_ALIKE):
        raise SidemanError(
            f"there is no settings file {path}: did you mean {others[alike[0]]}? "
            "To start a new one, make it as an empty file"
        )
    if path.suffix != _SUFFIX:
        raise SidemanError(f"there is no settings file {path}; a new one must end in {_SUFFIX}")
    return path


def load_settings(path: Path) -> Settings:
    """A file that is not there yet holds no settings."""
    settings = Settings.checked(read_toml(path) if path.exists() else {}, path)
    try:
        for name in settings.learnt:
            control_named(name)
        for name, value in settings.controls.items():
            _check_control(name, value)
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None
    return settings


def _check_control(name: str, value: Value) -> None:
    if name != "style":
        checked_values(name, value)
    elif value not in SHIPPED_STYLES:
        raise SidemanError(f"unknown style {value!r}: choose from {', '.join(SHIPPED_STYLES)}")


def save_settings(
    path: Path,
    learnt: Mapping[str, Binding | None],
    controls: Mapping[str, Value] = {},
    ports: Mapping[Side, str | None] = {},
) -> None:
    """Change only what is given, keeping the rest of the file and its comments.

    A controller or a port of None forgets the one that was saved.
    """
    from filelock import FileLock  # slow to import, and seldom needed

    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f".{target.name}.lock"), timeout=_LONGEST_WAIT):
        write_atomically(path, _edited(path, learnt, controls, ports).encode())


def _edited(
    path: Path,
    learnt: Mapping[str, Binding | None],
    controls: Mapping[str, Value],
    ports: Mapping[Side, str | None],
) -> str:
    import tomlkit  # likewise

    saved = load_settings(path)  # never write over a file that cannot be understood
    text = decode(read_bytes(path, MEGABYTE)) if path.exists() else ""
    document = tomlkit.parse(text or "format = 1\n")
    table = document.setdefault("learnt", {})
    for name, binding in saved.bindings.items():
        is_taken = name not in learnt and binding in learnt.values()
        if is_taken or (name in learnt and learnt[name] is None):
            del table[name]
    for name, new in learnt.items():
        if new:
            channel, number, is_program = new
            entry = tomlkit.inline_table().add("channel", channel)
            table[name] = (
                entry.add("program", number + 1) if is_program else entry.add("cc", number)
            )
    if kept := {name: value for name, value in controls.items() if name in SAVED}:
        document.setdefault("controls", {}).update(kept)
    for side, port in ports.items():
        if port:
            document.setdefault("ports", {})[side] = port
        elif side in saved.ports:
            del document.setdefault("ports", {})[side]
    return tomlkit.dumps(document)
