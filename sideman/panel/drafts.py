"""Whatever is typed in the editor, kept on disk at every key until it is saved or discarded."""

import re
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, decode, read_bytes, write_atomically

_NAME = re.compile(r"(tune|setlist)-[0-9a-f-]{8,40}")  # its kind, then what a page made up
_LARGEST = 8 * MEGABYTE
_TITLE = re.compile(r"^(?:title *:|T:|# ) *(\S.*)", re.IGNORECASE | re.MULTILINE)
_LONGEST_LABEL = 60


def answer(call: Any) -> dict[str, Any]:
    try:
        match call:
            case {"do": "keep", "name": str(name), "text": str(text)}:
                _keep(name, text)
            case {"do": "discard", "name": str(name), "text": str(text)}:
                _discard(name, text)
            case {"do": "open", "name": str(name)}:
                return {"text": _read(name)}
            case _:
                return {"drafts": _listing()}
    except (SidemanError, OSError) as error:
        return {"error": str(error)}
    return {}


def _keep(name: str, text: str) -> None:
    path = _file_of(name)
    if text.strip():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode(errors="replace"))
    else:
        path.unlink(missing_ok=True)


def _discard(name: str, text: str) -> None:
    """Only if it holds nothing beyond `text`, since another tab may have typed on in it.

    It may hold just the start of `text`, if a crash of the tab cut off the last keys.
    """
    path = _file_of(name)
    if path.exists() and text.startswith(_read(name)):
        path.unlink()


def _read(name: str) -> str:
    return decode(read_bytes(_file_of(name), _LARGEST))


def _listing() -> list[dict[str, Any]]:
    """The newest first."""
    paths = [path for path in _folder().glob("*.txt") if _NAME.fullmatch(path.stem)]
    drafts = [
        {"name": path.stem, "label": _label_of(_read(path.stem)), "time": path.stat().st_mtime}
        for path in paths
    ]
    return sorted(drafts, key=lambda draft: draft["time"], reverse=True)


def _label_of(text: str) -> str:
    title = _TITLE.search(text)
    return (title[1] if title else text.strip().partition("\n")[0])[:_LONGEST_LABEL]


def _folder() -> Path:
    return user_data_path("sideman") / "drafts"


def _file_of(name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise SidemanError("there is no such draft")
    return _folder() / f"{name}.txt"
