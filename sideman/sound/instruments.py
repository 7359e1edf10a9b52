"""Which instrument plays each part, how loudly, and in what room."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.music import midi
from sideman.sound.choices import LEADS, Choices, Part, soundfonts_folder, usual_soundfont
from sideman.sound.inflection import gain_at
from sideman.sound.soundfont import DRUM_BANK, Preset, SoundFont
from sideman.sound.synthesis import RATE, Audio, held
from sideman.sound.voices import Voice, voice_of

_PIANO, _UPRIGHT_BASS, _ELECTRIC_BASS = Preset(0, 0), Preset(0, 32), Preset(0, 33)
_DRUM_KIT = Preset(DRUM_BANK, 0)
_LEAD_OF_STYLE = {"jazz": "Tenor sax", "pop": "Jazz guitar"}
_USUAL_LEAD = "Flute"
_TEST_VELOCITY, _TEST_SECONDS = 88, 0.25
_ROOM_SECONDS, _ROOM_DELAY, _ROOM_GAIN = 1.1, 0.015, 0.22
_ROOM_END = 0.001  # the echo's gain after _ROOM_SECONDS: 60 dB down
_ROOM_BODY = 2000  # Hz, below which the echo has _ROOM_GAIN
_ROOM_SMOOTHING = 8  # frames; a real room takes the top off


class _Balance(NamedTuple):
    test_keys: tuple[int, ...]
    loudness: float  # the RMS of those keys, so that any SoundFont gives the same balance
    pan: float


_BALANCES: dict[Part, _Balance] = {
    "lead": _Balance((60, 67, 74), 0.11, 0),
    "player": _Balance((55, 62, 69), 0.06, -0.2),
    "comping": _Balance((55, 62, 69), 0.075, -0.3),
    "bass": _Balance((33, 38, 43), 0.09, 0),
    "drums": _Balance((36, 38), 0.08, 0.1),
}
# A kit's cymbals are balanced apart from its drums, since they alone keep time in jazz.
_CYMBALS = (42, 44, 46, 49, 51, 52, 53, 55, 57, 59)
_CYMBALS_BALANCE = _Balance((42, 44, 51), 0.04, 0.3)


class Instrument(NamedTuple):
    frames: NDArray[np.int16]  # the font's sample data
    voices: list[list[Voice]]  # for each key, already balanced and placed


def instrument_for(part: Part, style: str, choices: Choices) -> Instrument:
    """What the player's own SoundFont lacks comes from the usual one. The part's level is not in it."""
    preset = _preset_for(part, style, choices)
    own = soundfonts_folder() / Path(choices.soundfont).expanduser() if choices.soundfont else None
    return _instrument(own if own and preset in _font(own) else usual_soundfont(), preset, part)


def room(rate: int = RATE) -> Audio:
    """The echo of a click in a small room, on the left and on the right."""
    times = np.arange(round(_ROOM_SECONDS * rate)) / rate
    noise = np.random.default_rng(0).standard_normal((2, len(times)))
    dull = np.array([np.convolve(side, np.hanning(_ROOM_SMOOTHING), "same") for side in noise])
    echo = dull * (times >= _ROOM_DELAY) * _ROOM_END ** (times / _ROOM_SECONDS)
    strength = np.abs(np.fft.rfft(echo)[:, : round(_ROOM_BODY * _ROOM_SECONDS)]).mean()
    return np.asarray(echo * _ROOM_GAIN / strength, np.float32)


def sounding(voices: list[Voice], velocity: int) -> list[Voice]:
    return [each for each in voices if each.lowest_velocity <= velocity <= each.highest_velocity]


def _preset_for(part: Part, style: str, choices: Choices) -> Preset:
    if part == "lead":
        return Preset(0, LEADS[choices.lead or _LEAD_OF_STYLE.get(style, _USUAL_LEAD)])
    if part == "bass":
        return _ELECTRIC_BASS if style == "pop" else _UPRIGHT_BASS
    return _DRUM_KIT if part == "drums" else _PIANO


@lru_cache(maxsize=2)
def _font(path: Path) -> SoundFont:
    return SoundFont(path)


@lru_cache(maxsize=16)
def _instrument(path: Path, preset: Preset, part: Part) -> Instrument:
    font = _font(path)
    voices: list[list[Voice]] = [[] for _ in range(midi.DATA_VALUES)]
    for zone in font.zones(preset):
        for key in zone.keys:
            if key < midi.DATA_VALUES and (voice := voice_of(zone, key, len(font.frames))):
                voices[key].append(voice)
    instrument = Instrument(font.frames, voices)
    balanced = _balanced(instrument, _BALANCES[part])
    if part == "drums":
        cymbals = _balanced(instrument, _CYMBALS_BALANCE)
        for key in _CYMBALS:
            balanced[key] = cymbals[key]
    return Instrument(font.frames, balanced)


def _balanced(instrument: Instrument, balance: _Balance) -> list[list[Voice]]:
    loudness = _loudness(instrument, balance.test_keys)
    gain = balance.loudness / loudness if loudness else 1

    def placed(voice: Voice) -> Voice:
        return voice._replace(gain=voice.gain * gain, pan=min(max(voice.pan + balance.pan, -1), 1))

    return [[placed(voice) for voice in its] for its in instrument.voices]


def _loudness(instrument: Instrument, keys: tuple[int, ...]) -> float:
    """Of both sides together, so that a stereo pair of samples is as loud as a single one."""
    length = round(_TEST_SECONDS * RATE)
    sounds = np.zeros((len(keys), 2, length))
    for sound, key in zip(sounds, keys, strict=True):
        for voice in sounding(instrument.voices[key], _TEST_VELOCITY):
            sound += np.outer(voice.sides, held(voice, instrument.frames, length))
    power = (sounds**2).sum(axis=1).mean()
    return float(np.sqrt(power)) * gain_at(_TEST_VELOCITY)
