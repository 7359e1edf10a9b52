"""A range far from a model's own is reached by octaves, so that the model plays as it learnt."""

from sideman.music.events import REST, Event
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.soloist.controls import Controls

_OCTAVE = 12


def octave_shift(wanted: Controls, own: Controls) -> int:
    """The semitones from what the model thinks that it plays to what sounds."""
    if wanted.octave_shift is not None:
        return wanted.octave_shift
    distance = (wanted.low + wanted.high - own.low - own.high) / 2
    return _OCTAVE * round(distance / _OCTAVE)


def shifted_event(event: Event, semitones: int) -> Event:
    if event.pitch == REST or not semitones:
        return event
    return Event(min(max(event.pitch + semitones, LOWEST), HIGHEST), event.duration)


def shifted_range(controls: Controls, semitones: int) -> Controls:
    if not semitones:
        return controls
    low = max(controls.low + semitones, LOWEST)
    high = min(controls.high + semitones, HIGHEST)
    return controls._replace(low=low, high=high)
