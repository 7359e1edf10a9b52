"""The player's saved settings: control values and learnt controllers, in TOML."""

from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_config_path
from pydantic import Field

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, decode, read_bytes, read_toml, write_atomically
from sideman.music.styles import SHIPPED_STYLES
from sideman.schema import Record
from sideman.soloist.controls import CONTROLS, Value, control_named

SAVED = [name for name, control in CONTROLS.items() if control.kind in ("dial", "note", "choice")]


class Controller(Record):
    channel: Annotated[int, Field(ge=1, le=16)]
    cc: Annotated[int, Field(ge=0, le=119)]


class Settings(Record):
    format: Literal[1] = 1
    controls: dict[str, Value] = {}
    learnt: dict[str, Controller] = {}

    @property
    def bindings(self) -> dict[str, tuple[int, int]]:
        return {name: (at.channel, at.cc) for name, at in self.learnt.items()}


def default_settings_path() -> Path:
    return user_config_path("sideman") / "settings.toml"


def load_settings(path: Path) -> Settings:
    """A file that is not there yet holds no settings."""
    settings = Settings.checked(read_toml(path) if path.exists() else {}, path)
    try:
        for name in settings.learnt:
            control_named(name)
        for name, value in settings.controls.items():
            if (control := control_named(name)).kind != "choice":
                control.checked(value)
            elif value not in SHIPPED_STYLES:
                raise SidemanError(
                    f"unknown style {value!r}: choose from {', '.join(SHIPPED_STYLES)}"
                )
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None
    return settings


def save_settings(
    path: Path, learnt: dict[str, tuple[int, int]], controls: dict[str, Value] | None = None
) -> None:
    """Change only what is given, keeping the rest of the file and its comments."""
    import tomlkit  # slow to import, and seldom needed

    load_settings(path)  # never write over a file that cannot be understood
    document = tomlkit.parse(
        decode(read_bytes(path, MEGABYTE)) if path.exists() else "format = 1\n"
    )
    table = document.setdefault("learnt", {})
    for name in set(table) - set(learnt):
        del table[name]
    for name, (channel, number) in learnt.items():
        table[name] = tomlkit.inline_table().add("channel", channel).add("cc", number)
    if controls:
        document.setdefault("controls", {}).update(
            {k: v for k, v in controls.items() if k in SAVED}
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, tomlkit.dumps(document).encode())
