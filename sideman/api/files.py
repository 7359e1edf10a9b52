"""Jobs on files: converting a lead sheet, and hearing the chords in a recording."""

from pathlib import Path
from typing import TypedDict

from sideman.errors import SidemanError
from sideman.files import read_bytes
from sideman.follower.replay import replay
from sideman.formats import sheets
from sideman.formats.midi.tracks import LARGEST, merged, read_recording
from sideman.music import midi
from sideman.music.meter import QUARTER, Meter
from sideman.music.sheet import LeadSheet


class HeardChord(TypedDict):
    beat: float  # when the follower knew, in quarter notes from the start
    symbol: str
    root: int
    pitch_classes: list[int]


def convert(
    source: str | Path,
    output: str | Path,
    *,
    track: str | None = None,
    tune: int = 1,
    meter: str = "4/4",
) -> LeadSheet:
    """Write a lead sheet in another format, by extension."""
    sheets.check_writable(Path(output), Path(source))
    sheet = sheets.read_sheet(Path(source), Meter.parse(meter), track, tune)
    sheets.write_sheet(sheet, Path(output))
    return sheet


def chords(file: str | Path, track: str | None = None) -> list[HeardChord]:
    """What the live follower hears in a MIDI file's named track, or in all but its drums."""
    data = read_bytes(Path(file), LARGEST)
    try:
        recording = read_recording(data)
        pitched = [each for each in recording.tracks if each.channel != midi.DRUM_CHANNEL]
        playing = merged(recording.named(track) if track else pitched)
    except SidemanError as error:
        raise SidemanError(f"{file}: {error}") from None
    return [
        HeardChord(
            beat=round(known / QUARTER, 4),
            symbol=chord.symbol,
            root=chord.root,
            pitch_classes=chord.pitch_classes,
        )
        for known, _, chord in replay(playing)
    ]
