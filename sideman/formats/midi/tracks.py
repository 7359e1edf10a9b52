"""A MIDI file as tracks of messages, each placed in seconds, ticks and bars."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.files import MEGABYTE
from sideman.follower.replay import Played
from sideman.formats.midi import events
from sideman.formats.midi.drums import is_drums, is_tune
from sideman.formats.midi.events import Event, MidiFile, meta_events, read_file
from sideman.formats.midi.key_switches import key_switches
from sideman.formats.midi.melody import keys_of
from sideman.formats.midi.mpe import shared_channels
from sideman.formats.midi.names import Names
from sideman.formats.midi.sounds import Sounds
from sideman.formats.midi.take import CHORDS, KEYS, MELODY, PLAYER
from sideman.formats.midi.timing import Bars, TempoMap, TempoMark
from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.sheet import LeadSheet

LARGEST = 4 * MEGABYTE
MOST_TRACKS = 1000
OVERDUBBER = "Sideman"  # the instrument's name in each track that an overdub adds

_NOTES = (midi.NOTE_ON, midi.NOTE_OFF)
_LISTED_TRACKS = 32


class Track(NamedTuple):
    """One instrument: a channel of one of the file's tracks, or with MPE several."""

    name: str
    channel: int  # from 0; every message in `playing` is on it
    playing: list[Played]
    texts: list[tuple[float, str]]  # each with its tick
    is_drums: bool = False  # or a click
    is_overdubbed: bool = False  # Sideman added it to someone's recording


class Recording(NamedTuple):
    title: str
    tracks: list[Track]  # those with notes
    meters: tuple[Meter, ...]  # one for each bar
    tempo_map: TempoMap
    is_take: bool  # it has the tracks that Sideman writes
    syllables: list[float]  # the ticks of any lyrics
    remarks: tuple[str, ...]

    @property
    def tempos(self) -> list[TempoMark]:
        """Every tempo from tick 0 on. There is always at least one."""
        return self.tempo_map.marks

    @property
    def written_tempos(self) -> list[tuple[int, float]]:
        """As a lead sheet has them: on whole ticks, and none if the file gives none."""
        marks = self.tempos if self.tempo_map.is_given else []
        return [(round(mark.tick), round(mark.bpm, 2)) for mark in marks]

    @property
    def tempo(self) -> float | None:
        """The one that lasts longest."""
        return LeadSheet(self.meters, ()).with_tempos(self.written_tempos).tempo

    @property
    def pitched(self) -> list[Track]:
        """The tracks that are not drums or a click."""
        return [track for track in self.tracks if not track.is_drums]

    @property
    def harmony(self) -> list[Track]:
        """The pitched tracks, without any that an overdub added."""
        return [track for track in self.pitched if not track.is_overdubbed]

    def first_of(self, *names: str) -> list[Track]:
        """The pitched tracks with the first of these exact names that any has."""
        for name in names:
            if found := [track for track in self.pitched if track.name == name]:
                return found
        return []

    def named(self, name: str) -> list[Track]:
        """The tracks called `name`; or the one with that number, counting those with notes.

        Drums that share the name with other instruments, as in a type 0 file, are left out.
        """
        wanted = unicodedata.normalize("NFC", name).strip().casefold()
        found = [track for track in self.tracks if track.name.casefold() == wanted]
        numbered = {str(number): track for number, track in enumerate(self.tracks, 1)}
        if not found and wanted in numbered:
            return [numbered[wanted]]
        if not found:
            listed = ", ".join(map(self.label_of, self.tracks[:_LISTED_TRACKS]))
            raise SidemanError(f"no track {name!r}; those with notes are: {listed or 'none'}")
        return [track for track in found if not track.is_drums] or found

    def label_of(self, track: Track) -> str:
        """Its number and name, either of which chooses it."""
        number = next(number for number, each in enumerate(self.tracks, 1) if each is track)
        return f"{number} {track.name!r}"


def merged(tracks: list[Track]) -> list[Played]:
    """Several tracks as one player. At any instant, notes that began earlier end first."""
    rows = [row for track in tracks for row in _with_order(track.playing)]
    rows.sort(key=lambda row: row[0])
    return [played for _, played in rows]


def _with_order(playing: list[Played]) -> Iterator[tuple[tuple[float, bool], Played]]:
    held_since: dict[int, float] = {}  # by pitch
    for played in playing:
        kind, pitch = midi.kind_of(played.message), played.message[1]
        goes_first = kind == midi.NOTE_OFF and held_since.pop(pitch, None) != played.tick
        if kind == midi.NOTE_ON:
            held_since.setdefault(pitch, played.tick)
        yield (played.tick, not goes_first), played


def read_recording(data: bytes) -> Recording:
    if len(data) > LARGEST:
        raise SidemanError(f"a MIDI file may be at most {LARGEST // MEGABYTE} MB")
    file = read_file(data)
    if len(file.tracks) > MOST_TRACKS:
        raise SidemanError(f"a MIDI file may have at most {MOST_TRACKS:,} tracks")
    return _Reader(file).recording()


def _is_take(tracks: dict[str, list[Event]]) -> bool:
    """Another program's tracks may have these names, but not a text beside the chords."""
    if MELODY not in tracks or CHORDS not in tracks:
        return False
    return bool(meta_events(tracks[CHORDS], events.TEXT)) or not _has_notes(tracks[CHORDS])


def is_overdubbed(track: list[Event]) -> bool:
    return (0, OVERDUBBER.encode()) in meta_events(track, events.INSTRUMENT_NAME)


def _has_notes(track: list[Event]) -> bool:
    return any(event.status & 0xF0 in _NOTES for event in track)


def _without(pitches: set[int], playing: list[Played]) -> list[Played]:
    return [
        played
        for played in playing
        if played.message[1] not in pitches or midi.kind_of(played.message) not in _NOTES
    ]


class _Reader:
    def __init__(self, file: MidiFile) -> None:
        self._file = file
        self._names = Names(file)
        self._is_take = _is_take(dict(zip(self._names.tracks, file.tracks, strict=True)))
        self._sounds = Sounds(file.tracks)
        self._tempo_map = TempoMap(file)
        self._bars = Bars(file, self._end())
        self._key_switches = 0  # in the tracks that have been read

    def recording(self) -> Recording:
        numbers = range(len(self._file.tracks))
        tracks = [track for number in numbers for track in self._instruments(number)]
        return Recording(
            self._title(),
            tracks,
            tuple(self._bars.meters),
            self._tempo_map,
            self._is_take,
            self._syllables(),
            tuple(self._remarks()),
        )

    def _end(self) -> float:
        """A DAW may end a track anywhere, but a chord track of our own ends with the last bar."""
        ticks = (
            event.tick
            for name, track in zip(self._names.tracks, self._file.tracks, strict=True)
            for event in track
            if name == CHORDS or event.status & 0xF0 in _NOTES
        )
        return max(ticks, default=0)

    def _title(self) -> str:
        """The first track's name, unless that track is one instrument among several."""
        if self._names.karaoke_title or not self._file.tracks:
            return self._names.karaoke_title
        is_instrument = self._file.type != 0 and _has_notes(self._file.tracks[0])
        return "" if is_instrument else self._names.tracks[0]

    def _instruments(self, number: int) -> Iterator[Track]:
        name, track = self._names.tracks[number], self._file.tracks[number]
        playing = self._by_channel(track, together=set())
        is_own = self._is_take and name in (MELODY, CHORDS, PLAYER, KEYS)
        programs = {channel: self._sounds.of(number, channel).program for channel in playing}
        if not is_own and (together := shared_channels(playing, programs)):
            playing = self._by_channel(track, together)
        keys = {channel: keys_of(played) for channel, played in sorted(playing.items())}
        channels = [channel for channel in keys if keys[channel]]
        texts = [
            (at, text.decode(errors="replace")) for at, text in meta_events(track, events.TEXT)
        ]
        hint = name if len(channels) == 1 else ""  # a name for many instruments is the song's
        for channel in channels:
            sound = self._sounds.of(number, channel)
            if channel == midi.DRUM_CHANNEL:
                drums = is_own or not is_tune(keys[channel], hint, sound)
            else:
                drums = not is_own and is_drums(keys[channel], hint, sound)
            switches = set() if drums or is_own else key_switches(keys[channel])
            self._key_switches += sum(key.pitch in switches for key in keys[channel])
            sounding = _without(switches, playing[channel])
            yield Track(name, channel, sounding, texts, drums, is_overdubbed(track))

    def _by_channel(self, track: list[Event], together: set[int]) -> dict[int, list[Played]]:
        """Notes and controllers. The channels that are `together` are all moved to one."""
        shared = min(together - {midi.DRUM_CHANNEL}, default=0)
        playing: dict[int, list[Played]] = defaultdict(list)
        for tick, status, data in track:
            kind, channel = status & 0xF0, status & 0x0F
            if kind in _NOTES or kind == midi.CONTROL:
                channel = shared if channel in together else channel
                seconds, mark = self._tempo_map.seconds_at(tick), self._tempo_map.mark_at(tick)
                meter, position = self._bars.place_of(tick)
                message = (kind | channel, *data)
                played = Played(message, seconds, tick, meter, position, round(mark.bpm, 2))
                playing[channel].append(played)
        return playing

    def _syllables(self) -> list[float]:
        """Karaoke files have their lyrics as plain text, after headers that start with `@`."""
        tracks = self._file.tracks
        lyrics = [event for track in tracks for event in meta_events(track, events.LYRIC)]
        texts = [event for track in tracks for event in meta_events(track, events.TEXT)]
        if not lyrics and any(text.startswith(b"@") for _, text in texts):
            lyrics = [(tick, text) for tick, text in texts if not text.startswith(b"@")]
        return sorted({tick for tick, text in lyrics if text.strip()})

    def _remarks(self) -> Iterator[str]:
        if not self._names.encoding.lower().startswith("utf-8"):
            yield f"its names are not UTF-8, and were read as {self._names.encoding}"
        if self._key_switches:
            yield f"left out as key-switches: {self._key_switches} notes far from all the others"
        if self._file.missing_tracks:
            yield f"{self._file.missing_tracks} of the tracks that it lists are missing"
        if self._bars.skipped:
            yield f"skipped a time signature that names no meter: {self._bars.skipped[0][:20]}"
