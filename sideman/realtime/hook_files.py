"""Where hooks are kept: a MIDI clip for each slot, and every clip that a slot has ever held."""

from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from sideman.errors import SidemanError
from sideman.files import read_bytes, write_atomically
from sideman.formats.midi.take import write_midi
from sideman.formats.sheets import LARGEST, read_sheet
from sideman.music.sheet import LeadSheet
from sideman.soloist.controls import checked_slot
from sideman.soloist.motifs.motif import Motif, notes_in

MOST_BARS = 16  # in a hook
_LONGEST_WAIT = 5  # seconds, for another Sideman to finish saving


def hooks_folder() -> Path:
    return user_data_path("sideman") / "hooks"


def slot_file(slot: int) -> Path:
    return hooks_folder() / f"hook-{checked_slot(slot)}.mid"


def hook_in(sheet: LeadSheet) -> Motif:
    """The whole of a short sheet's melody, in the meter of its first note."""
    if not sheet.notes:
        raise SidemanError("; ".join(["there is no melody to take a hook from", *sheet.remarks]))
    bar = sheet.bar_at(sheet.notes[0].onset)
    hook = Motif.of(notes_in(sheet, 0, sheet.length), sheet.meters[bar], sheet.bar_lines[bar])
    if hook.bars > MOST_BARS:
        raise SidemanError(f"a hook has {MOST_BARS} bars at most, and this melody has {hook.bars}")
    return hook


def hook_named(name: int | str | Path) -> Motif:
    """The hook in a slot, whose number may be given as text; or else the one in a file."""
    if isinstance(name, Path) or (isinstance(name, str) and not name.isdecimal()):
        return _read_clip(Path(name))
    if not (hook := read_slot(int(name))):
        raise SidemanError(f"hook {name} is empty")
    return hook


def read_slot(slot: int) -> Motif | None:
    path = slot_file(slot)
    return _read_clip(path) if path.exists() else None


def _read_clip(path: Path) -> Motif:
    sheet = read_sheet(path)
    try:
        return hook_in(sheet)
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None


def write_slot(slot: int, hook: Motif | None) -> None:
    """Whatever the slot held is first copied to the earlier hooks. None empties it."""
    from filelock import FileLock  # slow to import, and seldom needed

    path = slot_file(slot)
    clip = write_midi(hook.to_sheet(f"Hook {slot}")) if hook else None
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(".lock"), timeout=_LONGEST_WAIT):
        old = read_bytes(path, LARGEST) if path.exists() else None
        if old == clip:
            return
        if old:
            write_atomically(_place_among_the_earlier(path), old)
        if clip:
            write_atomically(path, clip)
        else:
            path.unlink()


def _place_among_the_earlier(path: Path) -> Path:
    folder = path.with_name("earlier")
    folder.mkdir(exist_ok=True)
    stem = f"{path.stem}_{datetime.now():%Y-%m-%d_%H%M%S}"
    places = (folder / f"{stem}-{number}.mid" for number in count(1))
    return next(place for place in places if not place.exists())
