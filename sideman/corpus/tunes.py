"""What a corpus reader gives: for each tune, its lead sheet or the reason why it was skipped.

One bad file never ends a run, so every exception from a reader is caught here, even an unforeseen
one: a folder of tunes holds files from programs that the readers have never met.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.music.events import steps_of
from sideman.music.played_note import PlayedNote
from sideman.music.sheet import LeadSheet

Performance = tuple[LeadSheet, Sequence[PlayedNote]]
Reader = Callable[[], LeadSheet | Performance]

_LONGEST_REASON = 200  # characters of an unforeseen error's message


class Tune(NamedTuple):
    name: str  # where it came from
    sheet: LeadSheet
    played: Sequence[PlayedNote] = ()  # one for each note, if it was recorded from a player


class Skipped(NamedTuple):
    name: str
    reason: str


def read_or_skip(name: str, read: Reader) -> Tune | Skipped:
    try:
        found = read()
        sheet, played = (found, ()) if isinstance(found, LeadSheet) else found
        _check_usable(sheet)
    except Exception as error:
        return Skipped(name, _reason(error))
    return Tune(name, sheet, played)


def read_or_skip_each(
    name: str, find_tunes: Callable[[], Iterable[Reader]]
) -> Iterator[Tune | Skipped]:
    """Read the tunes of one file, for which `find_tunes` gives a reader each."""
    try:
        readers = list(find_tunes())
    except Exception as error:
        yield Skipped(name, _reason(error))
        return
    if not readers:
        yield Skipped(name, "no tunes")
    for number, read in enumerate(readers, 1):
        yield read_or_skip(f"{name}, tune {number}" if len(readers) > 1 else name, read)


def _check_usable(sheet: LeadSheet) -> None:
    if not sheet.notes:
        raise SidemanError("no melody")
    if not sheet.changes:
        raise SidemanError("no chords")
    if not any(steps_of(sheet)):
        raise SidemanError("no note within the piano's range")


def _reason(error: Exception) -> str:
    if isinstance(error, SidemanError):
        return str(error)
    return f"cannot be read ({shorten(f'{type(error).__name__}: {error}', _LONGEST_REASON)})"
