"""One voice as audio. The panel's sampler.js does the same with the browser's own nodes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sideman.sound.inflection import Inflection
from sideman.sound.voices import CENTS_IN_OCTAVE, SILENCE, Curve, Voice

RATE = 44_100
FULL_SCALE = 1 << 15
LONGEST_RELEASE = 2.5  # seconds
_FADE = 0.02  # seconds
_GLIDE = 0.003  # seconds: a time constant
_HOP = 256  # frames between changes of the filter
_OPEN = 18_000  # Hz; a filter above this does nothing that can be heard
_INAUDIBLE = 0.7  # of a release: by then it is 70 dB down

Audio = NDArray[np.float32]


def held(voice: Voice, frames: NDArray[np.int16], length: int) -> Audio:
    """So many frames of a voice whose key stays down. `frames` is the font's sample data."""
    times = np.arange(length) / RATE
    return _undecayed(voice, frames, times) * _along(voice.level, times).astype(np.float32)


def released(
    voice: Voice,
    frames: NDArray[np.int16],
    lengths: Sequence[int],
    inflections: Sequence[Inflection],
) -> Iterator[Audio]:
    """The voice with its key let go after each of these lengths. It is worked out only once.

    The release takes the place of the decay, and does not add to it. The inflections are
    timed from the start of the note.
    """
    falloff = _falloff(voice)
    times = np.arange(max(lengths) + len(falloff) + 1) / RATE
    undecayed = _undecayed(voice, frames, times, inflections)
    levels = _along(voice.level, times).astype(np.float32)
    for length in lengths:
        gains = np.concatenate((levels[:length], levels[length] * falloff))
        yield undecayed[: len(gains)] * gains


def _undecayed(
    voice: Voice,
    frames: NDArray[np.int16],
    times: NDArray[np.float64],
    inflections: Sequence[Inflection] = (),
) -> Audio:
    cents, gain = _vibrato(voice, times), voice.gain * np.minimum(times / voice.attack, 1)
    if inflections:
        cents += _steps(inflections, "cents", 0, times)
        gain *= _steps(inflections, "gain", 1, times)
    sample = frames[voice.start : voice.end] / FULL_SCALE
    places = np.cumsum(voice.rate / RATE * np.exp2(cents / CENTS_IN_OCTAVE))
    if voice.loop:
        start, end = voice.loop
        places = np.where(places < end, places, start + (places - start) % (end - start))
        sample = np.append(sample[:end], sample[start])
    sound = _filtered(np.interp(places, np.arange(len(sample)), sample, right=0), voice.cutoff)
    return np.asarray(sound * gain, np.float32)


def _falloff(voice: Voice) -> Audio:
    """The gain at each frame of a release."""
    times = np.arange(round(min(voice.release * _INAUDIBLE, LONGEST_RELEASE) * RATE)) / RATE
    fade = np.minimum(times[::-1] / _FADE, 1)  # for a release that is cut short
    return np.asarray(SILENCE ** (times / voice.release) * fade, np.float32)


def _steps(
    inflections: Sequence[Inflection], kind: str, plain: float, times: NDArray[np.float64]
) -> NDArray[np.float64]:
    """One kind's value at each time. It glides to each new value, since a jump would click."""
    values = np.full_like(times, plain)
    its = [each for each in inflections if each.kind == kind]
    starts = [*np.searchsorted(times, [each.time for each in its]), len(times)]
    for (start, end), each in zip(pairwise(starts), its, strict=True):
        left = np.exp((each.time - times[start:end]) / _GLIDE)
        values[start:end] = each.value + (values[max(start - 1, 0)] - each.value) * left
    return values


def _vibrato(voice: Voice, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """In cents, at each time."""
    if not voice.vibrato:
        return np.zeros_like(times)
    delay, frequency, cents = voice.vibrato
    wave = np.sin(2 * np.pi * frequency * np.maximum(times - delay, 0))
    return np.asarray(cents * wave)


def _along(curve: Curve, times: NDArray[np.float64]) -> NDArray[np.float64]:
    moments, values = zip(*curve, strict=True)
    return np.asarray(np.exp(np.interp(times, moments, np.log(values))))


def _filtered(sound: NDArray[np.float64], cutoff: Curve) -> NDArray[np.float64]:
    """Through a two-pole Butterworth low-pass, applied to the spectra of overlapping windows."""
    if min(hertz for _, hertz in cutoff) > _OPEN:
        return sound
    padded = np.pad(sound, (_HOP, _HOP + -len(sound) % _HOP))
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * _HOP)[::_HOP]
    taper = np.sin(np.pi * np.arange(2 * _HOP) / (2 * _HOP))  # twice over, its halves add up to 1
    cutoffs = _along(cutoff, np.arange(len(windows)) * _HOP / RATE)
    ratios = np.fft.rfftfreq(2 * _HOP, 1 / RATE) / cutoffs[:, None]
    windows = np.fft.irfft(np.fft.rfft(windows * taper) / np.sqrt(1 + ratios**4)) * taper
    joined = windows[:-1, _HOP:] + windows[1:, :_HOP]
    return np.asarray(joined.ravel()[: len(sound)])
