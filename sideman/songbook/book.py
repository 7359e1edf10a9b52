"""Listing the songbook, and finding a tune in it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from sideman.errors import SidemanError
from sideman.files import read_bytes
from sideman.formats import sheets
from sideman.formats.chart import ChartError, could_be_title
from sideman.formats.titles import UnreadTune, index_of, plain_title
from sideman.music.meter import COMMON_TIME, Meter
from sideman.music.sheet import LeadSheet
from sideman.songbook.details import details_beside

SHIPPED = Path(__file__).with_name("tunes")
SETLISTS = "setlists"  # a folder in the songbook, which holds no tunes
MOST_FILES = 20_000


class Entry(NamedTuple):
    title: str
    path: Path
    sheet: LeadSheet | None  # None if it cannot be read
    fault: str = ""
    has_own_file: bool = True  # False for one tune of a tunebook or playlist

    @property
    def is_shipped(self) -> bool:
        return self.path.parent == SHIPPED

    def readable(self) -> LeadSheet:
        if self.sheet is None:
            raise SidemanError(self.fault)
        return self.sheet


class Songbook:
    """A folder of tunes, and behind them those that come with Sideman. It is read when needed."""

    def __init__(self, folder: str | Path | None = None, meter: Meter = COMMON_TIME) -> None:
        """`meter` is for charts that name none."""
        default = user_data_path("sideman") / "songbook"
        self.folder = default if folder is None else Path(folder).expanduser()
        self._is_named = folder is not None
        self._meter = meter
        self._read_files: dict[Path, list[Entry]] = {}

    @cached_property
    def entries(self) -> list[Entry]:
        """Every tune, in order of title. One of the user's hides a shipped one of that title."""
        own = [entry for path in self._files for entry in self._entries_in(path)]
        taken = {plain_title(entry.title) for entry in own}
        shipped = [entry for path in _files_in(SHIPPED) for entry in self._entries_in(path)]
        shown = own + [entry for entry in shipped if plain_title(entry.title) not in taken]
        return sorted(shown, key=lambda entry: plain_title(entry.title))

    def forget(self) -> None:
        """Read the folder again when it is next needed."""
        for name in ("entries", "_titles", "_files", "_files_by_name"):
            self.__dict__.pop(name, None)
        self._read_files.clear()

    def find(self, title: str) -> LeadSheet:
        """The tune of this title, or failing that the only one whose title holds it."""
        return self.entry(title).readable()

    def entry(self, title: str) -> Entry:
        if entry := self._in_file_of_its_name(title):
            return entry
        return self.entries[index_of(title, [entry.title for entry in self.entries])]

    def has(self, title: str) -> bool:
        """Whether this is the whole of a tune's title."""
        return bool(self._in_file_of_its_name(title)) or plain_title(title) in self._titles

    def load(self, chart: sheets.Chart, tune: int | str = 1) -> LeadSheet:
        """A file, a link or typed chords, as `load_chart` reads them, or else a tune's title."""
        try:
            return sheets.load_chart(chart, self._meter, tune)
        except ChartError:
            text = str(chart)
            if could_be_title(text) or ("\n" not in text and "|" not in text and self.has(text)):
                return self.find(text)
            raise

    @cached_property
    def _files(self) -> list[Path]:
        if self._is_named and not self.folder.is_dir():
            raise SidemanError(f"there is no songbook folder {self.folder}")
        return list(_files_in(self.folder))

    @cached_property
    def _files_by_name(self) -> dict[str, list[Path]]:
        by_name: dict[str, list[Path]] = {}
        for path in self._files:
            by_name.setdefault(plain_title(path.stem), []).append(path)
        return by_name

    @cached_property
    def _titles(self) -> set[str]:
        return {plain_title(entry.title) for entry in self.entries}

    def _in_file_of_its_name(self, title: str) -> Entry | None:
        """Most tunes are, so a large songbook need not be read through."""
        wanted = plain_title(title)
        paths = self._files_by_name.get(wanted, [])
        entries = [entry for path in paths for entry in self._entries_in(path)]
        found = [entry for entry in entries if plain_title(entry.title) == wanted]
        return found[0] if len(found) == 1 else None

    def _entries_in(self, path: Path) -> list[Entry]:
        if path not in self._read_files:
            self._read_files[path] = self._read(path)
        return self._read_files[path]

    def _read(self, path: Path) -> list[Entry]:
        """A file that cannot be read is listed with its fault, and spoils no other."""
        try:
            tunes = sheets.tunes_in(path.suffix, read_bytes(path, sheets.LARGEST), self._meter)
        except (SidemanError, OSError) as error:
            return [Entry(path.stem, path, None, f"{path}: {error}")]
        return [_entry(tune, path, has_own_file=len(tunes) == 1) for tune in tunes]


def _entry(tune: UnreadTune, path: Path, has_own_file: bool) -> Entry:
    try:
        sheet, details = tune.read(), details_beside(path)
    except (SidemanError, OSError) as error:
        return Entry(tune.title or path.stem, path, None, f"{path}: {error}", has_own_file)
    if not has_own_file:
        details = details.model_copy(update={"title": None})
    sheet = details.applied_to(sheet)
    sheet = replace(sheet, title=sheet.title or path.stem)
    return Entry(sheet.title, path, sheet, has_own_file=has_own_file)


def _files_in(folder: Path) -> Iterator[Path]:
    count = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != SETLISTS and name[0] != ".")
        count += len(names)
        if count > MOST_FILES:
            raise SidemanError(f"{folder} has more than {MOST_FILES:,} files: is it a songbook?")
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from (path for path in paths if path.suffix.lower() in sheets.READABLE)
