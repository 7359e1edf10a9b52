"""What a page can do with tunes and set lists. Nothing here takes a path from the page."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, decode, read_bytes, write_atomically
from sideman.formats import sheets
from sideman.formats.chart import has_link
from sideman.formats.titles import plain_title
from sideman.music.meter import Meter
from sideman.music.sheet import LeadSheet
from sideman.panel.presets import PRESETS
from sideman.panel.tune_text import parts_of, placed, sheet_of, text_of
from sideman.realtime.engine.arrangement.plan import parse_arrangement
from sideman.realtime.engine.arrangement.set_list import Tune
from sideman.realtime.engine.time.song import form_of
from sideman.songbook import Entry, Songbook, add_tunes, read_setlist, shipped_style_for
from sideman.songbook.adding import file_name_for
from sideman.songbook.book import SETLISTS
from sideman.songbook.details import details_file

_MOST_SKIPPED_TOLD = 3


class WouldReplace(SidemanError):
    """Saving would replace something else of the same name, so the page is to ask first."""


class Library:
    def __init__(self, folder: str, meter: Meter) -> None:
        """An empty `folder` is the usual songbook. `meter` is for charts that name none."""
        self._book, self._meter = Songbook(folder or None, meter), meter
        self._setlists = self._book.folder / SETLISTS

    def listing(self) -> dict[str, Any]:
        return {
            "folder": str(self._book.folder),
            "presets": list(PRESETS),
            "setlists": sorted(self._setlist_files(), key=str.casefold),
            "tunes": [_summary(entry) for entry in self._book.entries],
        }

    def text(self, kind: str, name: str) -> str:
        if kind == "preset" and name in PRESETS:
            return PRESETS[name].chart_with_style
        if kind == "setlist":
            return self._setlist_text(name)
        return self._tune_text(self._book.entry(name))

    def playable(self, kind: str, text: str) -> list[Tune]:
        if kind == "setlist":
            found = self._read_setlist(text)
        else:
            found = [sheet_of(text, self._meter)] if text.strip() else []
        for sheet in found:  # now, and not in the middle of a set
            form_of(sheet)
            parse_arrangement(sheet.arrangement)
        return [Tune(sheet, shipped_style_for(sheet.style)) for sheet in found]

    def save(self, kind: str, text: str, may_replace: bool) -> str:
        """Gives the name that it now has."""
        if kind == "setlist":
            return self._save_setlist(text, may_replace)
        title = sheet_of(text, self._meter).title
        if not title:
            raise SidemanError(
                "the tune needs a title: begin it with a line such as Title: My Tune"
            )
        own = [plain_title(entry.title) for entry in self._book.entries if not entry.is_shipped]
        if plain_title(title) in own and not may_replace:
            raise WouldReplace(f"The songbook already has {title!r}.")
        suffix, data, details = parts_of(text)
        with _as_file(f"tune{suffix}", data) as path:
            (added,) = add_tunes(self._book, path, details=details, force=may_replace)
        if added.outcome == "unchanged" and added.path and added.path.suffix == suffix:
            self._keep_layout(added.title, data)
        return added.title

    def take_in(self, name: str, data: bytes, keep: bool) -> dict[str, Any]:
        """One tune is given back as text for the editor. Several, or with `keep`, go in the songbook."""
        suffix = suffix_to_read(name)
        stem = file_name_for(PurePath(name).stem)
        tunes = sheets.tunes_in(suffix, data, self._meter)
        if len(tunes) == 1 and not keep:
            is_typed = suffix in (".abc", *sheets.CHART) and not has_link(decode(data))
            return {"text": decode(data)} if is_typed else _as_text(tunes[0].read())
        with _as_file(stem + suffix, data) as path:
            results = add_tunes(self._book, path)
        skipped = [each for each in results if each.outcome == "skipped"]
        reasons = [f"skipped {each.title}: {each.remarks[0]}" for each in skipped]
        added = f"{len(results) - len(skipped)} of {len(results)} tunes"
        summary = f"added {results[0].title if len(results) == 1 else added} to the songbook"
        return {"remarks": [summary, *reasons[:_MOST_SKIPPED_TOLD]]}

    def _tune_text(self, entry: Entry) -> str:
        """As it was typed, if the file is text that holds the whole tune; even with a fault in it."""
        suffix = entry.path.suffix.lower()
        if not entry.has_own_file or suffix not in (".abc", *sheets.CHART):
            return text_of(entry.readable())
        typed = decode(read_bytes(entry.path, sheets.LARGEST))
        if entry.sheet and suffix == ".abc":
            return text_of(entry.sheet, typed)
        if entry.sheet and (details_file(entry.path).exists() or has_link(typed)):
            return text_of(entry.sheet)
        if entry.sheet and not sheet_of(typed, self._meter).title:
            return f"Title: {entry.title}\n{typed}"
        return typed

    def _keep_layout(self, title: str, data: bytes) -> None:
        """The music is the same, but a comment or a repeat sign may be new."""
        entry = self._book.entry(title)
        if entry.has_own_file and not entry.path.is_symlink():
            write_atomically(entry.path, data)

    def _setlist_files(self) -> dict[str, Path]:
        return {path.stem: path for path in self._setlists.glob("[!.]*.txt")}

    def _setlist_text(self, name: str) -> str:
        if not (path := self._setlist_files().get(name)):
            raise SidemanError(f"there is no set list {name!r}")
        text = decode(read_bytes(path, MEGABYTE))
        return text if file_name_for(_heading_of(text)) == name else f"# {name}\n{text}"

    def _read_setlist(self, text: str) -> list[LeadSheet]:
        with _as_file("set.txt", text.encode(errors="replace")) as path:
            try:
                return read_setlist(path, self._book)
            except SidemanError as error:
                reason = str(error).replace(f"{path}: ", "").replace(str(path), "the set list")
                raise placed(SidemanError(reason), text) from None

    def _save_setlist(self, text: str, may_replace: bool) -> str:
        if not (heading := _heading_of(text)):
            raise SidemanError("the set list needs a name: begin it with a line such as # Friday")
        self._read_setlist(text)
        path = self._setlists / f"{file_name_for(heading)}.txt"
        if (path.exists() or path.is_symlink()) and not may_replace:
            raise WouldReplace(f"There is already a set list {path.stem!r}.")
        if path.is_symlink():  # which may lead out of the songbook
            path.unlink()
        self._setlists.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode(errors="replace"))
        return path.stem


def suffix_to_read(name: str) -> str:
    """A file of no known kind is read as text."""
    suffix = PurePath(name).suffix.lower()
    return suffix if suffix in sheets.READABLE else ".txt"


def _summary(entry: Entry) -> dict[str, Any]:
    sheet = entry.sheet
    facts = (
        [sheet.key, f"{sheet.tempo:.0f} BPM" if sheet.tempo else "", sheet.style] if sheet else []
    )
    return {"title": entry.title, "facts": list(filter(None, facts)), "fault": entry.fault}


def _as_text(sheet: LeadSheet) -> dict[str, Any]:
    return {"text": text_of(sheet), "remarks": remarks_on(sheet)}


def remarks_on(sheet: LeadSheet) -> list[str]:
    return [f"Sideman {remark}" for remark in sheet.remarks]


def _heading_of(text: str) -> str:
    first_line = text.lstrip().partition("\n")[0]
    return first_line.removeprefix("# ").strip() if first_line.startswith("# ") else ""


@contextmanager
def _as_file(name: str, data: bytes) -> Iterator[Path]:
    """For the songbook's functions, which would take some typed text for the name of a file."""
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data)
        yield path
