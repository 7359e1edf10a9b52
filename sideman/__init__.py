"""Sideman: you play the chords, and it plays the melody."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sideman.errors import SidemanError

if TYPE_CHECKING:
    from sideman.api.continuing import continue_tune
    from sideman.api.files import chords, convert
    from sideman.api.hooks import hook
    from sideman.api.live import demo, play
    from sideman.api.offline import solo, takes
    from sideman.api.overdubbing import overdub
    from sideman.api.training import train

__all__ = [
    "SidemanError",
    "chords",
    "continue_tune",
    "convert",
    "demo",
    "hook",
    "overdub",
    "play",
    "solo",
    "takes",
    "train",
]
_MODULES = {
    "chords": "files",
    "continue_tune": "continuing",
    "convert": "files",
    "demo": "live",
    "hook": "hooks",
    "overdub": "overdubbing",
    "play": "live",
    "solo": "offline",
    "takes": "offline",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    """Each job is imported when it is first asked for, so that none pays for the others."""
    if name not in _MODULES:
        raise AttributeError(f"module 'sideman' has no attribute {name!r}")
    return getattr(import_module(f"sideman.api.{_MODULES[name]}"), name)
