"""Lead sheets to and from files, by extension.

MIDI and MusicXML are imported only for a file of their kind, since they would slow every command.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sideman.errors import SidemanError, needs_extra
from sideman.files import MEGABYTE, check_replaceable, decode, read_bytes, write_output
from sideman.formats.abc import read_tune, read_tunebook, title_of
from sideman.formats.abc.writer import write_abc
from sideman.formats.chart import has_link, read_chart, tunes_in_text, write_chart
from sideman.formats.titles import UnreadTune, pick
from sideman.music.meter import COMMON_TIME, Meter
from sideman.music.sheet import LeadSheet

Chart = str | Path | LeadSheet

LARGEST = 20 * MEGABYTE
MIDI = (".mid", ".midi")
MUSICXML = (".musicxml", ".xml", ".mxl")
CHART = (".txt", ".chart")
CHORDPRO = (".cho", ".chopro", ".chordpro", ".crd", ".pro")
SHARED_PAGE = (".html", ".htm")
ANY_MIDI = (*MIDI, ".kar", ".rmi", ".smf")  # the others are read, but not written
WITH_MELODY = (".abc", *ANY_MIDI, *MUSICXML)
READABLE = (*WITH_MELODY, *CHART, *CHORDPRO, *SHARED_PAGE)


def _roll(sheet: LeadSheet) -> bytes:
    with needs_extra("train", "a piano-roll picture"):
        from sideman.formats.roll import draw_roll
    return draw_roll(sheet)


def _read_midi(data: bytes, track: str | None) -> LeadSheet:
    from sideman.formats.midi.reader import read_midi

    return read_midi(data, track)


def _midi(sheet: LeadSheet) -> bytes:
    from sideman.formats.midi.take import write_midi

    return write_midi(sheet)


def _musicxml(sheet: LeadSheet, is_zipped: bool = False) -> bytes:
    from sideman.formats.musicxml.writer import write_musicxml, write_mxl

    return write_mxl(sheet) if is_zipped else write_musicxml(sheet)


def _read_musicxml(data: bytes) -> LeadSheet:
    from sideman.formats.musicxml.reader import read_musicxml

    return read_musicxml(data)


def _wav(sheet: LeadSheet) -> bytes:
    from sideman.formats.wav import notes_to_sound, write_wav

    return write_wav(notes_to_sound(_midi(sheet)), sheet.style)


_WRITERS: dict[str, Callable[[LeadSheet], bytes]] = {
    **dict.fromkeys(MIDI, _midi),
    **dict.fromkeys(MUSICXML, _musicxml),
    **dict.fromkeys(CHART, lambda sheet: write_chart(sheet).encode()),
    ".mxl": partial(_musicxml, is_zipped=True),
    ".abc": lambda sheet: write_abc(sheet).encode(),
    ".png": _roll,
    ".wav": _wav,
}


def tunes_in(
    suffix: str, data: bytes, meter: Meter = COMMON_TIME, track: str | None = None
) -> list[UnreadTune]:
    """Each tune in a file, which may be a tunebook or a playlist. Unknown kinds are charts."""
    suffix = suffix.lower()
    if suffix == ".abc":
        tunebook = read_tunebook(data)
        return [UnreadTune(title_of(lines), partial(read_tune, lines)) for lines in tunebook]
    if suffix in ANY_MIDI:
        return [UnreadTune("", partial(_read_midi, data, track))]
    if suffix in MUSICXML:
        return [UnreadTune("", partial(_read_musicxml, data))]
    return tunes_in_text(decode(data), meter)


def readers_of(
    suffix: str, data: bytes, meter: Meter = COMMON_TIME, track: str | None = None
) -> Iterator[Callable[[], LeadSheet]]:
    """A call that reads each sheet in a file."""
    return (tune.read for tune in tunes_in(suffix, data, meter, track))


def read_sheet(
    path: Path, meter: Meter = COMMON_TIME, track: str | None = None, tune: int | str = 1
) -> LeadSheet:
    """`meter` is for charts that name none, and `track` for MIDI files.

    `tune` is a number or a title, in a tunebook or a playlist.
    """
    data = read_bytes(path, LARGEST)
    try:
        return pick(tunes_in(path.suffix, data, meter, track), tune).read()
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None


def chart_file(chart: Chart) -> Path | None:
    """The file that a chart argument names, or None if it is the chart's own text."""
    if isinstance(chart, LeadSheet):
        return None
    if isinstance(chart, Path) or os.path.isfile(chart):  # noqa: PTH113 (it allows any text)
        return Path(chart)
    has_extension = Path(chart).suffix.lower() in (*READABLE, *_WRITERS)
    return Path(chart) if has_extension and "\n" not in chart and not has_link(chart) else None


def load_chart(chart: Chart, meter: Meter = COMMON_TIME, tune: int | str = 1) -> LeadSheet:
    """The sheet in a file, in an iReal Pro link, or in text such as `Dm7 G7 | Cmaj7`."""
    if isinstance(chart, LeadSheet):
        return chart
    path = chart_file(chart)
    return read_sheet(path, meter, tune=tune) if path else read_chart(str(chart), meter, tune)


def check_writable(path: Path, *inputs: Path | None, force: bool = False) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise SidemanError(f"cannot tell the format of {path}: end it in {', '.join(_WRITERS)}")
    check_replaceable(path, *inputs, force=force)


def write_sheet(sheet: LeadSheet, path: Path, force: bool = False) -> None:
    check_writable(path, force=force)
    write_output(path, _WRITERS[path.suffix.lower()](sheet), force)
