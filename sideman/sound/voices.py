"""A SoundFont's zone as the plain curves that both the browser and `synthesis` play."""

import math
from typing import NamedTuple

from sideman.music import midi
from sideman.sound.inflection import CENTS_IN_SEMITONE
from sideman.sound.soundfont import Generator, Zone

SILENCE = 1e-5  # the gain 100 dB down, to which the format's envelopes fall
_MIDDLE_C = 60
CENTS_IN_OCTAVE = 1200
_HZ_AT_NO_CENTS = 8.176
_FULL = 1000  # tenths of a per cent; or centibels, down to SILENCE
_COARSE = 1 << 15  # frames in a step of a coarse offset
_ATTENUATION_SCALE = 0.4  # fonts are voiced for E-mu's hardware, which applies only this much
_LOWEST_CUTOFF, _HIGHEST_CUTOFF = 1500, 13_500  # cents
_SHORTEST_TIME, _LONGEST_TIME = -12_000, 8000  # timecents
_SHORTEST_RELEASE = 0.1  # seconds; anything quicker clicks
_SHORTEST_LOOP = 2  # frames
_WIDEST_SHIFT = 12_000  # cents

Curve = list[tuple[float, float]]  # seconds and values, joined by exponential ramps


class Vibrato(NamedTuple):
    delay: float  # seconds
    frequency: float
    cents: float


class Voice(NamedTuple):
    """One sample, as it sounds for one key. A key may sound several."""

    lowest_velocity: int
    highest_velocity: int
    start: int  # frames in the font's sample data
    end: int
    loop: tuple[int, int] | None  # frames from `start`
    rate: float  # frames a second, for this key's pitch
    gain: float
    pan: float  # from -1, on the left, to 1
    attack: float  # seconds for a straight rise from silence
    level: Curve  # from then on
    release: float  # seconds to fall from full level to SILENCE
    cutoff: Curve  # of a low-pass filter, in Hz
    vibrato: Vibrato | None

    @property
    def sides(self) -> tuple[float, float]:
        """The gains on the left and on the right."""
        angle = (self.pan + 1) * math.pi / 4
        return math.cos(angle), math.sin(angle)


def voice_of(zone: Zone, key: int, frame_count: int) -> Voice | None:
    """None if the zone's sample is not among the font's `frame_count` frames."""
    sample, settings = zone.sample, zone.settings

    def offset(fine: Generator, coarse: Generator) -> int:
        return settings[fine] + _COARSE * settings[coarse]

    start = sample.start + offset(Generator.START, Generator.START_COARSE)
    end = sample.end + offset(Generator.END, Generator.END_COARSE)
    if not (0 <= start < end <= frame_count and sample.rate):
        return None
    loop_start = sample.loop_start + offset(Generator.LOOP_START, Generator.LOOP_START_COARSE)
    loop_end = sample.loop_end + offset(Generator.LOOP_END, Generator.LOOP_END_COARSE)
    can_loop = start <= loop_start <= loop_end - _SHORTEST_LOOP and loop_end <= end
    loops = can_loop and settings[Generator.LOOP_MODE] % 2 == 1
    attack = _seconds(settings[Generator.ATTACK])
    return Voice(
        lowest_velocity=zone.velocities.start,
        highest_velocity=zone.velocities.stop - 1,
        start=start,
        end=end,
        loop=(loop_start - start, loop_end - start) if loops else None,
        rate=sample.rate * _ratio(_shift(zone, key)),
        gain=_gain(_ATTENUATION_SCALE * max(settings[Generator.ATTENUATION], 0)),
        pan=_within(2 * settings[Generator.PAN] / _FULL, -1, 1),
        attack=attack,
        level=_level(settings, key, attack),
        release=max(_seconds(settings[Generator.RELEASE]), _SHORTEST_RELEASE),
        cutoff=_cutoff(settings, key),
        vibrato=_vibrato(settings),
    )


def _shift(zone: Zone, key: int) -> float:
    """In cents, from the sample as it was recorded."""
    settings = zone.settings
    root = settings[Generator.ROOT_KEY]
    if root < 0:
        root = zone.sample.root_key if zone.sample.root_key < midi.DATA_VALUES else _MIDDLE_C
    tuning = CENTS_IN_SEMITONE * settings[Generator.COARSE_TUNE] + settings[Generator.FINE_TUNE]
    cents = (key - root) * settings[Generator.CENTS_PER_KEY] + tuning + zone.sample.correction
    return _within(cents, -_WIDEST_SHIFT, _WIDEST_SHIFT)


def _level(settings: dict[Generator, int], key: int, attack: float) -> Curve:
    keys_down = _MIDDLE_C - key
    hold = _seconds(settings[Generator.HOLD] + keys_down * settings[Generator.KEY_TO_HOLD])
    decay = _seconds(settings[Generator.DECAY] + keys_down * settings[Generator.KEY_TO_DECAY])
    fall = _within(settings[Generator.SUSTAIN], 1, _FULL)
    return [(attack + hold, 1), (attack + hold + decay * fall / _FULL, _gain(fall))]


def _cutoff(settings: dict[Generator, int], key: int) -> Curve:
    def hertz(share: float) -> float:
        cents = settings[Generator.CUTOFF] + share * settings[Generator.MOD_ENVELOPE_TO_CUTOFF]
        return _HZ_AT_NO_CENTS * _ratio(_within(cents, _LOWEST_CUTOFF, _HIGHEST_CUTOFF))

    attack = _seconds(settings[Generator.MOD_ATTACK])
    held = attack + _seconds(settings[Generator.MOD_HOLD])
    by_key = (_MIDDLE_C - key) * settings[Generator.KEY_TO_MOD_DECAY]
    fall = _within(settings[Generator.MOD_SUSTAIN], 1, _FULL) / _FULL
    settled = held + fall * _seconds(settings[Generator.MOD_DECAY] + by_key)
    is_instant = settings[Generator.MOD_ATTACK] <= _SHORTEST_TIME
    return [
        (0, hertz(1 if is_instant else 0)),
        (attack, hertz(1)),
        (held, hertz(1)),
        (settled, hertz(1 - fall)),
    ]


def _vibrato(settings: dict[Generator, int]) -> Vibrato | None:
    """Either of the format's two oscillators may bend the pitch. The deeper one is taken."""
    oscillators = (
        (Generator.VIBRATO_TO_PITCH, Generator.VIBRATO_DELAY, Generator.VIBRATO_FREQUENCY),
        (Generator.MOD_LFO_TO_PITCH, Generator.MOD_LFO_DELAY, Generator.MOD_LFO_FREQUENCY),
    )
    depth, delay, frequency = max(oscillators, key=lambda each: abs(settings[each[0]]))
    if not settings[depth]:
        return None
    cents = _within(settings[depth], -CENTS_IN_OCTAVE, CENTS_IN_OCTAVE)
    return Vibrato(_seconds(settings[delay]), _HZ_AT_NO_CENTS * _ratio(settings[frequency]), cents)


def _ratio(cents: float) -> float:
    return float(2 ** (cents / CENTS_IN_OCTAVE))


def _seconds(timecents: float) -> float:
    return _ratio(_within(timecents, _SHORTEST_TIME, _LONGEST_TIME))


def _gain(centibels_down: float) -> float:
    return float(SILENCE ** (centibels_down / _FULL))


def _within(value: float, lowest: float, highest: float) -> float:
    return min(max(value, lowest), highest)
