"""A type 1 MIDI file that grows as it is played, with tracks named `melody` and `chords`.

The melody of a player who trades bars is a third, named `player`.
"""

import struct

import mido
from mido.midifiles.meta import encode_variable_int

from sideman.music import midi
from sideman.music.chord import Chord
from sideman.music.meter import QUARTER, USUAL_TEMPO, Meter
from sideman.music.sheet import LeadSheet

PULSES = 480  # to the quarter note
MELODY_CHANNEL, CHORD_CHANNEL, PLAYER_CHANNEL = 0, 1, 3
PLAYER = "player"
_TEXT, _NAME, _END = 0x01, 0x03, 0x2F


def _meta(kind: int, text: str = "") -> bytes:
    data = text.encode()
    return bytes([0xFF, kind, *encode_variable_int(len(data))]) + data


class _Track:
    """Kept as bytes, so that saving an hour's take is a copy and holds up no note."""

    def __init__(self, name: str) -> None:
        self._data, self._pulses = bytearray(), 0
        self.add(0, _meta(_NAME, name))

    def add(self, tick: float, *messages: midi.Message) -> None:
        for message in messages:
            wait = max(round(tick * PULSES / QUARTER) - self._pulses, 0)
            self._data += bytes([*encode_variable_int(wait), *message])
            self._pulses += wait

    def chunk(self, tick: float, *last: midi.Message) -> bytes:
        """The track as it would be if it ended at `tick` with these messages."""
        size, pulses = len(self._data), self._pulses
        self.add(tick, *last, _meta(_END))
        chunk = b"MTrk" + struct.pack(">I", len(self._data)) + self._data
        del self._data[size:]
        self._pulses = pulses
        return chunk


class Take:
    """Each kind of event must come in time order."""

    def __init__(self, title: str = "") -> None:
        self.end = 0.0  # the latest tick written
        self.notes = 0
        self._conductor, self._melody, self._chords = map(_Track, (title, "melody", "chords"))
        self._sounding: list[midi.Message] = []  # note-offs still owed
        self._player: _Track | None = None
        self._held: set[int] = set()  # the player's keys
        self._voiced: list[midi.Message] = []
        self._chord: Chord | None = None
        self._change: tuple[float, Chord | None] = (0, None)  # may yet be corrected
        self._meter: Meter | None = None
        self._tempo = 0.0

    def note_on(self, tick: float, pitch: int, velocity: int) -> None:
        self.note_off(tick)
        self._melody.add(tick, (midi.NOTE_ON | MELODY_CHANNEL, pitch, velocity))
        self._sounding = [(midi.NOTE_OFF | MELODY_CHANNEL, pitch, 0)]
        self.notes += 1

    def note_off(self, tick: float) -> None:
        self._melody.add(tick, *self._sounding)
        self._sounding = []
        self.end = max(self.end, tick)

    def players_key(self, tick: float, pitch: int, velocity: int) -> None:
        """A velocity of 0 is a key let go."""
        self._player = self._player or _Track(PLAYER)
        if pitch in self._held:
            self._player.add(tick, (midi.NOTE_OFF | PLAYER_CHANNEL, pitch, 0))
            self._held.remove(pitch)
        if velocity:
            self._player.add(tick, (midi.NOTE_ON | PLAYER_CHANNEL, pitch, velocity))
            self._held.add(pitch)

    def chord(self, tick: float, chord: Chord | None) -> None:
        """A second chord for the same tick replaces the first."""
        if tick > self._change[0]:
            self._write_change()
        self._change = max(tick, self._change[0]), chord

    def bar(self, tick: int, meter: Meter, tempo: float) -> None:
        if meter != self._meter:
            signature = mido.MetaMessage(
                "time_signature", numerator=meter.top, denominator=meter.unit
            )
            self._conductor.add(tick, signature.bytes())
        if tempo != self._tempo:
            self._conductor.add(
                tick, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo)).bytes()
            )
        self._meter, self._tempo = meter, tempo

    def to_bytes(self) -> bytes:
        """A whole file, with whatever still sounds ended at `end`."""
        if self._change[0] < self.end:
            self._write_change()
        chunks = [
            self._conductor.chunk(self.end),
            self._melody.chunk(self.end, *self._sounding),
            self._chords.chunk(self.end, *self._voiced),
        ]
        if self._player:
            owed = [(midi.NOTE_OFF | PLAYER_CHANNEL, pitch, 0) for pitch in self._held]
            chunks.append(self._player.chunk(self.end, *owed))
        return struct.pack(">4sIHHH", b"MThd", 6, 1, len(chunks), PULSES) + b"".join(chunks)

    def _write_change(self) -> None:
        tick, chord = self._change
        if chord != self._chord:
            pitches = chord.voicing() if chord else []
            self._chords.add(tick, *self._voiced, _meta(_TEXT, chord.symbol if chord else "N.C."))
            self._chords.add(
                tick, *((midi.NOTE_ON | CHORD_CHANNEL, pitch, 64) for pitch in pitches)
            )
            self._voiced = [(midi.NOTE_OFF | CHORD_CHANNEL, pitch, 0) for pitch in pitches]
            self._chord = chord


def write_midi(sheet: LeadSheet) -> bytes:
    take = Take(sheet.title)
    for tick, meter in zip(sheet.bar_lines, sheet.meters, strict=False):
        take.bar(tick, meter, sheet.tempo or USUAL_TEMPO)
    for change in sheet.changes:
        take.chord(*change)
    for note in sheet.notes:
        take.note_on(note.onset, note.pitch, 88)
        take.note_off(note.end)
    take.end = sheet.length
    return take.to_bytes()
