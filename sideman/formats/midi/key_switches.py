"""Key-switches: notes that choose a sampled instrument's articulation, and make no sound."""

from itertools import pairwise
from statistics import median

from sideman.formats.midi.melody import Key, is_single_line
from sideman.music.meter import EIGHTH
from sideman.music.pitch import LOWEST

_OCTAVE = 12
_LOWEST_BASS, _HIGHEST_MELODY = 28, 100  # a double bass's open E, and E7
_MOST_SWITCHES = 0.5  # of a track's notes


def key_switches(keys: list[Key]) -> set[int]:
    """The pitches that are switches: a few neighbours, over an octave from all that is played."""
    pitches = sorted({key.pitch for key in keys})
    gaps = [(low, high) for low, high in pairwise(pitches) if high - low > _OCTAVE]
    if not gaps:
        return set()
    below = {pitch for pitch in pitches if pitch <= gaps[0][0]}
    above = {pitch for pitch in pitches if pitch >= gaps[-1][1]}
    found = below if _are_low_switches(below, keys) else set()
    if min(above) > _HIGHEST_MELODY and _are_few(above, keys):
        found |= above
    return found


def _are_low_switches(pitches: set[int], keys: list[Key]) -> bool:
    """Where a bass note could be, they must be short, and lie under a single line."""
    if not _are_few(pitches, keys):
        return False
    if min(pitches) < LOWEST:
        return True
    switches = [key for key in keys if key.pitch in pitches]
    others = [key for key in keys if key.pitch not in pitches]
    are_short = median(key.up - key.down.tick for key in switches) <= EIGHTH
    is_one_voice = is_single_line(switches) and is_single_line(others)
    return is_one_voice and (are_short or min(pitches) < _LOWEST_BASS)


def _are_few(pitches: set[int], keys: list[Key]) -> bool:
    count = sum(key.pitch in pitches for key in keys)
    return max(pitches) - min(pitches) < 2 * _OCTAVE and count <= _MOST_SWITCHES * len(keys)
