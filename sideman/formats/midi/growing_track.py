"""One track of a MIDI file, encoded as it is played, so that saving an hour of it is a copy."""

import copy
import struct

from mido.midifiles.meta import encode_variable_int

from sideman.music import midi
from sideman.music.meter import QUARTER

PULSES = 480  # to the quarter note
TEXT, _NAME, INSTRUMENT, _END = 0x01, 0x03, 0x04, 0x2F  # kinds of meta event


def meta_event(kind: int, text: str = "") -> bytes:
    data = text.encode()
    return bytes([0xFF, kind, *encode_variable_int(len(data))]) + data


def file_of(tracks: list[bytes], pulses: int = PULSES) -> bytes:
    """A type 1 file, from each track's encoded events."""
    header = struct.pack(">4sIHHH", b"MThd", 6, 1, len(tracks), pulses)
    return header + b"".join(struct.pack(">4sI", b"MTrk", len(track)) + track for track in tracks)


class GrowingTrack:
    """An event that comes out of order is put with the latest. Every note in it gets its end."""

    def __init__(self, name: str, resolution: int = PULSES) -> None:
        self._data, self._resolution = bytearray(), resolution
        self._pulses = 0
        self._owed: dict[tuple[int, ...], None] = {}  # note-offs, pedal lifts and bends to undo
        self.add(0, meta_event(_NAME, name))

    def __len__(self) -> int:
        return len(self._data)

    def add(self, tick: float, event: midi.Message) -> None:
        wait = max(round(tick * self._resolution / QUARTER) - self._pulses, 0)
        self._data += bytes([*encode_variable_int(wait), *event])
        self._pulses += wait

    def play(self, tick: float, message: midi.Message) -> None:
        """Add a key or a pedal going down or up. One that is down already is first let up.

        A pitch bend or a change of expression may be added too.
        """
        if at_rest := midi.at_rest(message):
            self._shape(tick, message, tuple(at_rest))
            return
        kind, channel = midi.kind_of(message), midi.channel_of(message)
        is_pedal = kind == midi.CONTROL
        lift = ((midi.CONTROL if is_pedal else midi.NOTE_OFF) | channel, message[1], 0)
        if lift in self._owed:
            del self._owed[lift]
            self.add(tick, lift)
        if kind == midi.NOTE_ON or (is_pedal and message[2]):
            self._owed[lift] = None
            self.add(tick, message)

    def _shape(self, tick: float, message: midi.Message, at_rest: tuple[int, ...]) -> None:
        self.add(tick, message)
        if tuple(message) == at_rest:
            self._owed.pop(at_rest, None)
        else:
            self._owed[at_rest] = None

    def lift_all(self, tick: float) -> None:
        for lift in self._owed:
            self.add(tick, lift)
        self._owed = {}

    def copy(self) -> "GrowingTrack":
        twin = copy.copy(self)
        twin._data, twin._owed = self._data.copy(), self._owed.copy()
        return twin

    def ended_at(self, end: float) -> bytes:
        """The track as it would be if it ended at this tick."""
        ended = self.copy()
        ended.lift_all(end)
        ended.add(end, meta_event(_END))
        return bytes(ended._data)
