"""Knowing drums or a click on a channel other than 10, and a tune on that one."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median

from sideman.formats.midi.melody import Key, is_single_line
from sideman.formats.midi.sounds import Sound
from sideman.music.key import counts_in_keys
from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH, WHOLE

# General MIDI's keys.
_KICKS, _SNARES = frozenset({35, 36}), frozenset({37, 38, 39, 40})
_KICK, _CLOSED_HAT = 36, 42
_TIMEKEEPERS = frozenset({42, 44, 46, 51, 53, 54, 56, 59, 69, 70, 82})  # hats, rides and shakers
# General MIDI's programs, from 0.
_PERCUSSION = (113, 115, 116, 117, 118)  # agogo, wood block and tuned drums
_NOISES = (119, *range(122, 128))
_KIT_PROGRAMS = (0, 8, 16, 24, 25, 32, 40, 48, 56)  # these choose a kit, on a channel that has one

_NAME = re.compile(
    r"(?<![a-z])(drums?|drumkit|drumset|drummer|kit|perc|percussions?|kick|snare|(hi)?hats?|toms"
    r"|cymbals?|claps?|shaker|tambourine|cowbell|congas?|bongos?|click|metronome?|beats?"
    r"|schlagzeug|slagverk|batterie|bater[ií]a|batteria)(?![a-z])",
    re.IGNORECASE,
)
_PITCHED_NAME = re.compile(
    r"steel|organ|hang|chromatic|tuned|lead|melod|piano|chord", re.IGNORECASE
)

_FEWEST_HITS = 8
_TOGETHER = 2  # ticks
_MAIN_KEYS = 6  # so many keys have nearly all of a kit's hits
_PLAINEST_KIT = 4  # keys
_MAIN_SHARE = 0.8
_KIT_SHARE = 0.55  # of a beat's hits, those on kick, snare and timekeepers at least
_DOUBLED_SHARE = 0.08  # and those that are a drum with a timekeeper

_FEWEST_TUNE_KEYS = 5
_LOWEST_TUNE = 57  # its median key; kicks, snares, toms and hats are lower
_MOST_ON_ONE_KEY = 0.45  # of a tune's notes
_LEAST_IN_KEY = 0.8
_LEAST_SMALL_MOVES, _SMALL_MOVE = 0.4, 4  # the share of a tune's intervals, and semitones


def is_tune(keys: list[Key], name: str, sound: Sound) -> bool:
    """On channel 10, where a DAW that numbers its tracks' channels may put any instrument."""
    pitches = [key.pitch for key in keys]
    counts = Counter(pitches)
    if len(keys) < _FEWEST_HITS or len(counts) < _FEWEST_TUNE_KEYS or sound.is_kit:
        return False
    if _NAME.search(name) and not _PITCHED_NAME.search(name):
        return False
    moves = [abs(later - pitch) for pitch, later in pairwise(pitches)]
    return (
        median(pitches) >= _LOWEST_TUNE
        and max(counts.values()) <= _MOST_ON_ONE_KEY * len(keys)
        and max(counts_in_keys(pitches)) >= _LEAST_IN_KEY * len(keys)
        and sum(0 < move <= _SMALL_MOVE for move in moves) >= _LEAST_SMALL_MOVES * len(moves)
        and is_single_line(keys)
    )


def is_drums(keys: list[Key], name: str, sound: Sound) -> bool:
    """`name` is only a hint, which a pitched sound, long notes or many keys overrule."""
    if sound.is_kit or sound.program in _NOISES:
        return True
    counts = Counter(key.pitch for key in keys)
    length = median(key.up - key.down.tick for key in keys)
    main_hits = sum(count for _, count in counts.most_common(_MAIN_KEYS))
    keeps_to_few_keys = main_hits >= _MAIN_SHARE * len(keys) and length <= QUARTER
    has_pitched_sound = sound.program not in (None, *_KIT_PROGRAMS, *_PERCUSSION)
    is_named = _NAME.search(name) and not _PITCHED_NAME.search(name) and not has_pitched_sound
    if (is_named or sound.may_be_kit) and length <= SIXTEENTH:
        return True
    if is_named or sound.may_be_kit or sound.program in _PERCUSSION:
        return (keeps_to_few_keys and length <= EIGHTH) or len(counts) <= _PLAINEST_KIT
    if len(keys) < _FEWEST_HITS or not keeps_to_few_keys:
        return False
    if len(counts) <= 2 and not has_pitched_sound and _is_click(keys, length):
        return True
    return _is_beat(keys, length)


def _is_click(keys: list[Key], length: float) -> bool:
    """Short notes on one key, with perhaps another that marks each bar."""
    gap = median(later.down.tick - key.down.tick for key, later in pairwise(keys))
    after_bar_line = {key.pitch for key in keys if key.down.position >= _TOGETHER}
    return length <= min(EIGHTH, gap / 2) and len(after_bar_line) == 1


def _is_beat(keys: list[Key], length: float) -> bool:
    """Kick, snare and a timekeeper, on the same keys bar after bar, whatever the chord."""
    bars = {(key.down.tick // WHOLE, key.pitch) for key in keys}
    bars_played = len({bar for bar, _ in bars})
    bars_by_pitch = Counter(pitch for _, pitch in bars)
    steady = {pitch for pitch, count in bars_by_pitch.items() if 2 * count > bars_played}
    drums, timekeepers = steady & (_KICKS | _SNARES), steady & _TIMEKEEPERS
    kit = _KICKS | _SNARES | _TIMEKEEPERS
    if not drums or sum(key.pitch in kit for key in keys) < _KIT_SHARE * len(keys):
        return False
    doubled = sum(
        later.down.tick - key.down.tick < _TOGETHER and _is_drum_with_cymbal(key.pitch, later.pitch)
        for key, later in pairwise(keys)
    )
    if timekeepers and doubled >= _DOUBLED_SHARE * len(keys):
        return True
    # A bass line plays such keys one at a time too, but never only C, D and F sharp, and seldom
    # the others in notes so short.
    if not steady <= kit or not (drums & _KICKS and drums & _SNARES):
        return False
    if _KICK in drums and _CLOSED_HAT in timekeepers:
        return True
    is_kick_and_snare_alone = len(bars_by_pitch) == 2
    return length <= SIXTEENTH and (is_kick_and_snare_alone or timekeepers == {_CLOSED_HAT})


def _is_drum_with_cymbal(*pitches: int) -> bool:
    """Not a fifth or an octave, which is a bass player's double stop."""
    drum, cymbal = sorted(pitches)
    return drum in _KICKS | _SNARES and cymbal in _TIMEKEEPERS and cymbal - drum not in (7, 12)
