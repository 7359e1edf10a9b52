"""A user's own tunes, in any format that holds a melody."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath

from sideman.corpus.harmonising import harmonised
from sideman.corpus.recorded import read_take
from sideman.corpus.source import Source
from sideman.corpus.tunes import Performance, Reader, Skipped, Tune, read_or_skip_each
from sideman.errors import SidemanError
from sideman.formats.sheets import ANY_MIDI, WITH_MELODY, readers_of
from sideman.music.sheet import LeadSheet


def read_own_tunes(source: Source, track: str | None = None) -> Iterator[Tune | Skipped]:
    for name, read_file in source.each():
        yield from read_or_skip_each(name, partial(_find_tunes, name, read_file, track))


def _find_tunes(name: str, read_file: Callable[[], bytes], track: str | None) -> list[Reader]:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in WITH_MELODY:
        raise SidemanError("not ABC, MIDI or MusicXML")
    if suffix in ANY_MIDI:
        return [partial(_read_midi, read_file(), track)]
    return [partial(_read_written, read) for read in readers_of(suffix, read_file())]


def _read_midi(data: bytes, track: str | None) -> Performance:
    sheet, played = read_take(data, track)
    return _with_chords(sheet), played


def _read_written(read: Callable[[], LeadSheet]) -> LeadSheet:
    return _with_chords(read())


def _with_chords(sheet: LeadSheet) -> LeadSheet:
    return harmonised(sheet) if sheet.notes and not sheet.changes else sheet
