"""Notes of several parts as one stereo recording."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sideman.errors import SidemanError
from sideman.sound.choices import Choices, Part
from sideman.sound.inflection import Inflection, gain_at
from sideman.sound.instruments import Instrument, instrument_for, room, sounding
from sideman.sound.synthesis import LONGEST_RELEASE, RATE, Audio, released

LONGEST_MINUTES = 30
_LONGEST_NOTE = 30  # seconds
_FADE = RATE // 2  # frames
_BLOCK = 1 << 18  # frames in each transform of the room's echo


class SoundedNote(NamedTuple):
    part: Part
    pitch: int
    velocity: int
    start: float  # seconds
    end: float  # with the sustain pedal taken in
    inflections: tuple[Inflection, ...] = ()  # timed from its start


def mix(notes: Sequence[SoundedNote], style: str, choices: Choices) -> Audio:
    """The left and the right channel, at the level of the panel's sound."""
    seconds = max((note.end for note in notes), default=0)
    if seconds > LONGEST_MINUTES * 60:
        raise SidemanError(
            f"a .wav file may last {LONGEST_MINUTES} minutes, and this would last {seconds / 60:.0f}"
        )
    audio = np.zeros((2, math.ceil((seconds + LONGEST_RELEASE) * RATE)), np.float32)
    alike: dict[tuple[Part, int, tuple[Inflection, ...]], list[SoundedNote]] = defaultdict(list)
    for note in notes:
        alike[note.part, note.pitch, note.inflections].append(note)
    for (part, _, _), its_notes in alike.items():
        if level := choices.levels.get(part, 1):
            _add_key(audio, instrument_for(part, style, choices), its_notes, level)
    _add_room(audio)
    audio[:, -_FADE:] *= np.linspace(1, 0, _FADE, dtype=np.float32)
    return audio


def _add_key(audio: Audio, instrument: Instrument, notes: list[SoundedNote], level: float) -> None:
    """Notes of one pitch, with the same inflections."""
    for voice in instrument.voices[notes[0].pitch]:
        its_notes = [note for note in notes if sounding([voice], note.velocity)]
        if not its_notes:
            continue
        lengths = [round(min(note.end - note.start, _LONGEST_NOTE) * RATE) for note in its_notes]
        sounds = released(voice, instrument.frames, lengths, notes[0].inflections)
        for note, sound in zip(its_notes, sounds, strict=True):
            for channel, side in zip(audio, voice.sides, strict=True):
                place = channel[round(note.start * RATE) :][: len(sound)]
                place += sound[: len(place)] * (side * level * gain_at(note.velocity))


def _add_room(audio: Audio) -> None:
    """From the last block to the first, so that no block holds an echo when it is read."""
    echo = room()
    response, step = np.fft.rfft(echo, _BLOCK), _BLOCK - echo.shape[1]
    for start in reversed(range(0, audio.shape[1], step)):
        wet = np.fft.irfft(np.fft.rfft(audio[:, start : start + step], _BLOCK) * response)
        place = audio[:, start : start + _BLOCK]
        place += wet[:, : place.shape[1]]
