"""A MIDI file as tracks of messages, each placed in seconds, ticks and bars."""

import io
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import mido

from sideman.errors import SidemanError
from sideman.files import MEGABYTE
from sideman.follower.replay import Played
from sideman.formats.bars import too_many_bars
from sideman.music import midi
from sideman.music.meter import COMMON_TIME, QUARTER, USUAL_TEMPO, Meter, tick_seconds
from sideman.music.sheet import MOST_BARS

LARGEST = 4 * MEGABYTE


class Track(NamedTuple):
    """One channel of one of the file's tracks."""

    name: str
    channel: int  # from 0
    playing: list[Played]
    texts: list[tuple[float, str]]  # each with its tick


class Recording(NamedTuple):
    title: str
    tracks: list[Track]  # those with notes
    meters: tuple[Meter, ...]  # one for each bar
    tempo: float | None  # the one that lasts longest

    def named(self, name: str) -> list[Track]:
        """The tracks called `name`; or the one with that number, counting those with notes."""
        found = [each for each in self.tracks if each.name.casefold() == name.strip().casefold()]
        if not found and name.isdecimal() and 0 < int(name) <= len(self.tracks):
            found = [self.tracks[int(name) - 1]]
        if not found:
            names = ", ".join(f"{at} {each.name!r}" for at, each in enumerate(self.tracks, 1))
            raise SidemanError(f"no track {name!r}; those with notes are: {names or 'none'}")
        return found


def merged(tracks: list[Track]) -> list[Played]:
    """Several tracks as one player; at any instant, releases come first."""
    return sorted(
        (played for track in tracks for played in track.playing),
        key=lambda played: (played.tick, midi.kind_of(played.message) != midi.NOTE_OFF),
    )


def read_recording(data: bytes) -> Recording:
    if len(data) > LARGEST:
        raise SidemanError(f"a MIDI file may be at most {LARGEST // MEGABYTE} MB")
    try:
        file = mido.MidiFile(file=io.BytesIO(data), clip=True)
    except Exception as error:  # mido raises whatever its parser trips over
        raise SidemanError(
            f"not a readable MIDI file ({str(error) or 'it ends too soon'})"
        ) from None
    if file.type == 2 or file.ticks_per_beat <= 0:
        raise SidemanError("only MIDI files of type 0 or 1, timed in beats, can be read")
    timed = []
    for number, track in enumerate(file.tracks):
        pulses = 0
        for message in track:
            pulses += message.time
            timed.append((pulses * QUARTER / file.ticks_per_beat, number, message))
    timed.sort(key=lambda row: row[0])
    # A DAW may end a track anywhere, but a chord track of our own ends with the last bar.
    own = [number for number, track in enumerate(file.tracks) if track.name == "chords"]
    end = max(
        (tick for tick, at, each in timed if each.type.startswith("note") or at in own), default=0
    )
    signatures = [
        (round(tick / 3) * 3, each) for tick, _, each in timed if each.type == "time_signature"
    ]
    lines, meters = _bars(signatures, end)
    playing: dict[tuple[int, int], list[Played]] = defaultdict(list)
    texts: dict[int, list[tuple[float, str]]] = defaultdict(list)
    lasted: dict[float | None, float] = defaultdict(float)
    seconds, last, tempo = 0.0, 0.0, None
    for tick, number, message in timed:
        seconds += (tick - last) * tick_seconds(tempo or USUAL_TEMPO)
        lasted[tempo] += tick - last
        last = tick
        if message.type == "set_tempo" and message.tempo:
            tempo = round(mido.tempo2bpm(message.tempo), 2)
        elif message.type == "text":
            texts[number].append((tick, message.text))
        elif message.type in ("note_on", "note_off", "control_change"):
            bar = bisect_right(lines, tick) - 1
            place = meters[bar], tick - lines[bar], tempo or USUAL_TEMPO
            playing[number, message.channel].append(Played(message.bytes(), seconds, tick, *place))
    names = [
        track.name.encode("latin-1").decode(errors="replace").strip("\0 ") for track in file.tracks
    ]
    tracks = [
        Track(names[number], channel, played, texts[number])
        for (number, channel), played in sorted(playing.items())
        if any(midi.kind_of(each.message) == midi.NOTE_ON for each in played)
    ]
    title = names[0] if names and (file.type == 0 or all(number for number, _ in playing)) else ""
    return Recording(title, tracks, meters, max(lasted, key=lasted.__getitem__, default=None))


def _bars(
    signatures: list[tuple[int, mido.MetaMessage]], end: float
) -> tuple[list[int], tuple[Meter, ...]]:
    """Where each bar starts, and its meter. A signature in mid-bar cuts that bar short."""
    lines: list[int] = []
    meters: list[Meter] = []
    tick, meter, waiting = 0, COMMON_TIME, signatures[::-1]
    while not lines or tick < end - 1:
        while waiting and waiting[-1][0] <= tick:
            signature = waiting.pop()[1]
            meter = Meter.parse(f"{signature.numerator}/{signature.denominator}")
        cut = waiting and waiting[-1][0] < tick + meter.ticks
        lines.append(tick)
        meters.append(Meter.lasting(waiting[-1][0] - tick) if cut else meter)
        tick += meters[-1].ticks
        if len(lines) > MOST_BARS:
            raise too_many_bars()
    return lines, tuple(meters)
