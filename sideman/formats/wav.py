"""A take, or any MIDI file that Sideman writes, as sound."""

import io
import wave
from collections.abc import Iterator, Sequence

import numpy as np

from sideman.formats.midi import take
from sideman.formats.midi.events import read_file
from sideman.formats.midi.timing import TempoMap
from sideman.formats.midi.tracks import read_recording
from sideman.music import midi
from sideman.sound.choices import Part, load_choices
from sideman.sound.inflection import inflection_in
from sideman.sound.mixing import SoundedNote, mix
from sideman.sound.synthesis import FULL_SCALE, RATE

Timed = tuple[float, midi.Message]  # in seconds

_PARTS: dict[int, Part] = {
    take.MELODY_CHANNEL: "lead",
    take.CHORD_CHANNEL: "comping",
    take.BASS_CHANNEL: "bass",
    midi.DRUM_CHANNEL: "drums",
}  # any other channel is the player's
_PEAK = 0.89  # of full scale: 1 dB down
_COMPING_SHARE = 0.5  # of the block chords' notes, from which real comping replaces them


def write_wav(notes: Sequence[SoundedNote], style: str = "") -> bytes:
    """16-bit stereo, with the sounds chosen in the panel. `style` picks any that were not chosen."""
    audio = mix(notes, style.lower(), load_choices())
    if peak := max(audio.max(), -audio.min()):
        audio *= _PEAK * FULL_SCALE / peak
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(2)
        writer.setsampwidth(2)
        writer.setframerate(RATE)
        writer.writeframes(np.rint(audio, out=audio).T.astype(np.int16, order="C").data)
    return file.getvalue()


def notes_to_sound(midi_file: bytes) -> list[SoundedNote]:
    """In order of time. The block chords are left out if the harmony was really played."""
    played, blocks = list[SoundedNote](), list[SoundedNote]()
    comped = 0
    recording = read_recording(midi_file)
    bends = _bends_of_the_lead(midi_file, recording.tempo_map)
    for track in recording.tracks:
        timed: list[Timed] = [(each.seconds, each.message) for each in track.playing]
        if track.channel == take.MELODY_CHANNEL:
            timed = sorted(timed + bends, key=lambda each: each[0])
        notes = list(notes_on_channel(track.channel, timed))
        (blocks if track.name == take.CHORDS else played).extend(notes)
        if track.name != take.CHORDS and track.channel in (take.CHORD_CHANNEL, take.KEYS_CHANNEL):
            comped += len(notes)
    if comped < _COMPING_SHARE * len(blocks):
        played += blocks
    return sorted(played, key=lambda note: note.start)


def _bends_of_the_lead(midi_file: bytes, tempo_map: TempoMap) -> list[Timed]:
    """A recording has only notes and controllers."""
    return [
        (tempo_map.seconds_at(tick), (status, *data))
        for track in read_file(midi_file).tracks
        for tick, status, data in track
        if status == midi.BEND | take.MELODY_CHANNEL
    ]


def notes_on_channel(channel: int, messages: Sequence[Timed]) -> Iterator[SoundedNote]:
    part = _PARTS.get(channel, "player")
    ringing: dict[int, SoundedNote] = {}  # by pitch
    down: set[int] = set()
    is_pedalled = False
    for seconds, message in messages:
        kind, (_, number, value) = midi.kind_of(message), message
        if kind == midi.NOTE_ON:
            if number in ringing:
                yield ringing[number]._replace(end=seconds)
            ringing[number] = SoundedNote(part, number, value, seconds, seconds)
            down.add(number)
        elif kind == midi.NOTE_OFF:
            down.discard(number)
        elif kind == midi.CONTROL and number == midi.SUSTAIN:
            is_pedalled = value >= midi.SWITCH_ON
        elif part == "lead":
            ringing = {pitch: _inflected(note, message, seconds) for pitch, note in ringing.items()}
        if not is_pedalled:
            for pitch in ringing.keys() - down:
                yield ringing.pop(pitch)._replace(end=seconds)
    for note in ringing.values():
        yield note._replace(end=messages[-1][0])


def _inflected(note: SoundedNote, message: midi.Message, seconds: float) -> SoundedNote:
    inflection = inflection_in(message, seconds - note.start)
    return note._replace(inflections=(*note.inflections, inflection)) if inflection else note
