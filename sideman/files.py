"""Reading with a size limit, and writing that never leaves half a file."""

import os
import tomllib
from pathlib import Path
from typing import Any

from sideman.errors import SidemanError

MEGABYTE = 1 << 20


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content, or an error if it is longer than `limit` bytes."""
    if path.stat().st_size > limit or not path.is_file():
        raise SidemanError(f"{path} is not a file of at most {limit // MEGABYTE} MB")
    return path.read_bytes()


def decode(data: bytes) -> str:
    """Text from UTF-8. Stray bytes can only be in titles or comments, so they are not fatal."""
    return data.decode("utf-8-sig", errors="replace")


def write_atomically(path: Path, data: bytes) -> None:
    """Afterwards `path` holds all of `data`, or on failure whatever it held before."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise SidemanError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(read_bytes(path, MEGABYTE)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SidemanError(f"{path}: {error}") from None


def check_output(path: Path, *inputs: Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is an input."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise SidemanError(
            f"cannot write {path}: it must be a file in a folder that can be written"
        )
    if path.exists() and any(each and each.exists() and each.samefile(path) for each in inputs):
        raise SidemanError(f"{path} is the input: choose another name for the output")
