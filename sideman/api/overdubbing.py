"""Adding Sideman's part to a recorded performance, through the live engine on imaginary time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple, Unpack

from sideman.api.loading import controls_for
from sideman.api.options import ListeningOptions
from sideman.api.setups import listening_setup
from sideman.errors import SidemanError
from sideman.files import check_replaceable, read_bytes, write_output
from sideman.formats import sheets
from sideman.formats.midi.overdub import RecordedPerformance, Timed
from sideman.formats.midi.take import (
    BASS,
    BASS_CHANNEL,
    DRUMS,
    MELODY,
    MELODY_CHANNEL,
    PLAYER_CHANNEL,
)
from sideman.formats.midi.tracks import LARGEST, Recording
from sideman.music import midi
from sideman.music.meter import FASTEST, SLOWEST
from sideman.realtime.companions.performance_log import LoggedBeat, LoggedChord, PerformanceLog
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.parts.trading import MelodyKeys
from sideman.realtime.engine.setup import Setup
from sideman.realtime.engine.time.song import Song, form_of
from sideman.realtime.imaginary import ScriptedPorts
from sideman.realtime.loop import Loop
from sideman.realtime.midi.ports import Arrival
from sideman.realtime.settings import Settings, load_settings

_PARTS = {MELODY: MELODY_CHANNEL, BASS: BASS_CHANNEL, DRUMS: midi.DRUM_CHANNEL}
_FROM_THE_FILE = ("auto", "midi")  # the clocks that its tempo map drives
_TAIL = 8.0  # seconds that any other clock runs on after the last key, for an ending
_LONGEST = 12 * 3600  # seconds
_DECIMALS = 6  # of a second


class SentNote(NamedTuple):
    time: float
    duration: float
    pitch: int
    velocity: int


@dataclass(frozen=True)
class Overdub:
    """Times are in seconds from the file's start."""

    midi: bytes  # the performance's file, with Sideman's tracks added
    beats: Sequence[LoggedBeat]
    chords: Sequence[LoggedChord]
    notes: Sequence[SentNote]  # the soloist's
    style: str
    seed: int
    remarks: Sequence[str]

    def for_json(self) -> dict[str, list[dict[str, Any]]]:
        chords = [
            {
                "time": time,
                "symbol": chord.symbol,
                "root": chord.root,
                "pitch_classes": chord.pitch_classes,
            }
            for time, chord in self.chords
        ]
        return {
            "beats": [_rounded(beat._asdict()) for beat in self.beats],
            "chords": [_rounded(chord) for chord in chords],
            "notes": [_rounded(note._asdict()) for note in self.notes],
        }


def overdub(
    performance: str | Path,
    output: str | Path | None = None,
    *,
    track: str | None = None,
    chart: sheets.Chart | None = None,
    settings: str | Path | None = None,
    force: bool = False,
    **options: Unpack[ListeningOptions],
) -> Overdub:
    """Play a MIDI file to Sideman as if it were live. Saved settings count only if they are named."""
    source = Path(performance)
    if output:
        if Path(output).suffix.lower() not in (".mid", ".midi"):
            raise SidemanError(f"an overdub is a MIDI file: end {output} in .mid")
        chart_file = None if chart is None else sheets.chart_file(chart)
        check_replaceable(Path(output), source, chart_file, force=force)
    saved = _named_settings(settings)
    data = read_bytes(source, LARGEST)
    try:
        recorded = RecordedPerformance(data)
        playing = recorded.playing(track)
    except SidemanError as error:
        raise SidemanError(f"{source}: {error}") from None
    setup = replace(_setup_for(recorded, chart, options, track), learnt=saved.bindings)
    script, end = _with_clock(playing, recorded.recording, setup)

    controls = controls_for(
        options, saved.controls, ListeningOptions, setup.set_list, on_demand=True
    )
    engine = Engine(controls, setup)
    ports = ScriptedPorts([Arrival(message, time) for time, message in script], until=end)
    log = PerformanceLog(engine.view)
    Loop(engine, ports, [log], timer=ports).run(ports.is_over)

    parts = {name: _notes_on(channel, ports.sent) for name, channel in _PARTS.items()}
    remarks = [*recorded.recording.remarks, *(setup.chart.remarks if setup.chart else ())]
    remarks += [
        f"the new file is without the earlier {name!r}" for name in recorded.replaced_tracks
    ]
    result = Overdub(
        recorded.with_parts(parts),
        log.beats,
        log.chords,
        _paired(parts[MELODY]),
        engine.view.model.style,
        setup.seed,
        [*remarks, *engine.view.notices_since(0)],
    )
    if output:
        write_output(Path(output), result.midi, force)
    return result


def _named_settings(settings: str | Path | None) -> Settings:
    if settings is None:
        return Settings()
    if not Path(settings).is_file():
        raise SidemanError(f"there is no settings file {settings}")
    return load_settings(Path(settings))


def _setup_for(
    recorded: RecordedPerformance,
    chart: sheets.Chart | None,
    options: ListeningOptions,
    track: str | None,
) -> Setup:
    """With what the file knows: its meters, tempo and length, and which of a take's notes are calls."""
    recording = recorded.recording
    meter = options.get("meter") or str(mode(recording.meters))
    setup = listening_setup(chart, options | {"meter": meter})
    if setup.clock == "link":
        raise SidemanError("a file cannot follow Link: leave --clock out, or use --clock player")
    if setup.clock in _FROM_THE_FILE:
        meters = setup.meters if options.get("meter") else recording.meters
        song = Song(meters, setup.chart and form_of(setup.chart))
        bars = song.bars_before(_length_of(recording) - 1) + 1
        tempo = min(max(recording.tempos[0].bpm, SLOWEST), FASTEST)
        setup = replace(setup, meters=meters, bars=bars, tempo=tempo)
    has_calls = any(each.channel == PLAYER_CHANNEL for each in recording.tracks)
    if recorded.is_take and has_calls and not track:
        setup = replace(setup, melody_keys=MelodyKeys(channel=PLAYER_CHANNEL + 1))
    return setup


def _with_clock(
    playing: list[Timed], recording: Recording, setup: Setup
) -> tuple[list[Timed], float]:
    """The whole script, and when it ends. A DAW sends each clock ahead of that moment's notes."""
    ticks = _length_of(recording)
    seconds_at = recording.tempo_map.seconds_at
    if (end := seconds_at(ticks)) > _LONGEST:
        raise SidemanError(f"a performance may last {_LONGEST // 3600} hours at most")
    if setup.clock not in _FROM_THE_FILE:
        return playing, min(playing[-1][0], end) + _TAIL
    clocks = [(seconds_at(tick), (midi.CLOCK,)) for tick in range(ticks)]
    return [(0, (midi.START,)), *clocks, (end, (midi.STOP,)), *playing], end


def _length_of(recording: Recording) -> int:
    return sum(meter.ticks for meter in recording.meters)


def _notes_on(channel: int, sent: Sequence[Timed]) -> list[Timed]:
    """With their bends and swells."""
    return [
        (time, message)
        for time, message in sent
        if midi.channel_of(message) == channel
        and (midi.kind_of(message) in (midi.NOTE_ON, midi.NOTE_OFF) or midi.at_rest(message))
    ]


def _paired(playing: Sequence[Timed]) -> list[SentNote]:
    """The melody is one voice, so each note-on is followed by its own note-off."""
    keys = [(time, message) for time, message in playing if not midi.at_rest(message)]
    return [
        SentNote(start, end - start, message[1], message[2])
        for (start, message), (end, _) in pairwise(keys)
        if midi.kind_of(message) == midi.NOTE_ON
    ]


def _rounded(row: dict[str, Any]) -> dict[str, Any]:
    return {
        name: round(value, _DECIMALS) if isinstance(value, float) else value
        for name, value in row.items()
    }
