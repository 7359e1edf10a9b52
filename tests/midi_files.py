"""MIDI files as other programs write them, and as a DAW records them."""

import io
import struct

import mido
from mido.midifiles.meta import encode_variable_int

PULSES_A_TICK = 20
TUNE = [72, 74, 76, 79, 77, 76, 77, 81, 79, 77, 74, 71, 72, 76, 74, 72]
TRIADS = [(48, 52, 55), (53, 57, 60), (55, 59, 62), (48, 52, 55)]


def meta(tick, kind, content):
    return tick, bytes([0xFF, kind, len(content)]) + content


def notes(rows, channel):
    """Each row is an onset, a length and a pitch."""
    ons = [(at, bytes([0x90 | channel, pitch, 90])) for at, _, pitch in rows]
    return [(at + length, bytes([0x80 | channel, pitch, 0])) for at, length, pitch in rows] + ons


def line(pitches, channel=0, step=24, length=None):
    return notes([(step * n, length or step, pitch) for n, pitch in enumerate(pitches)], channel)


def blocks(channel=1, triads=TRIADS):
    return notes(
        [(96 * n, 96, pitch) for n, triad in enumerate(triads) for pitch in triad], channel
    )


def beat(channel):
    return line([36, 38] * 8, channel, length=3) + line([42] * 32, channel, step=12, length=3)


def track(name, events):
    data, now = b"", 0
    name = name if isinstance(name, bytes) else name.encode()
    for tick, message in sorted([meta(0, 3, name), *events], key=lambda event: event[0]):
        data += bytes(encode_variable_int(tick - now)) + message
        now = tick
    return b"MTrk" + struct.pack(">I", len(data) + 4) + data + b"\0\xff\x2f\0"


def file(*tracks):
    header = struct.pack(">4sIHHH", b"MThd", 6, len(tracks) > 1, len(tracks), 24)
    return header + b"".join(tracks)


FLUTE, KEYS = track("Flute", line(TUNE)), track("Keys", blocks())


def assert_is_the_tune(sheet, tune=TUNE):
    assert sheet.notes == tuple((24 * n, 24, pitch) for n, pitch in enumerate(tune))
    assert [chord.symbol for _, chord in sheet.changes] == ["C", "F", "G", "C"]


def take_of(*tracks, pedal=(), tempo=100, title=""):
    """Each key is an onset and a length in ticks, a pitch and a velocity.

    `pedal` has the ticks at which the first track's goes down and up.
    """
    file = mido.MidiFile(ticks_per_beat=24 * PULSES_A_TICK)
    conductor = file.add_track(title)
    conductor.append(mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo)))
    for channel, keys in enumerate(tracks):
        events = []
        for onset, length, pitch, velocity in keys:
            key = mido.Message("note_on", channel=channel, note=pitch, velocity=round(velocity))
            events += [(onset, key), (onset + length, key.copy(velocity=0))]
        for down, up in pedal if channel == 0 else ():
            press = mido.Message("control_change", control=64, value=127)
            events += [(down, press), (up, press.copy(value=0))]
        track, now = file.add_track(), 0
        for tick, message in sorted(events, key=lambda event: event[0]):
            pulse = max(round(tick * PULSES_A_TICK), 0)
            track.append(message.copy(time=pulse - now))
            now = pulse
    file.save(file=(data := io.BytesIO()))
    return data.getvalue()
