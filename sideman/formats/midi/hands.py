"""Finding the melody in a track on which both of a pianist's hands were recorded."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from sideman.formats.midi.melody import Key, begin_together
from sideman.music.meter import SIXTEENTH, WHOLE

_OCTAVE = 12
_TOGETHER = 0.06  # seconds; a hand's chord may be spread over this long
_LEAST_WIDE = 0.1  # with two hands, the share of attacks at which over an octave is held

# What it is worth to count a key as melody. Only the ratios of these weights matter.
_MELODY_DEPTH = 14  # semitones below a usual bar's highest note, where a key is worth nothing
_HEIGHT_WORTH, _MOST_HEIGHT_WORTH = 1 / 6, 1.0  # for each semitone above that
_LOUDNESS_WORTH, _MOST_LOUDNESS_WORTH = 1 / 20, 1.0  # for each step of velocity above the usual
_ON_TOP_WORTH = 1.0  # if another key sounds more than an octave below it
_COVERED_COST = 1.0  # if a higher key is being held
_FREE_LEAP, _LEAP_COST = 4, 0.13  # semitones, and the cost of each one beyond them
_LONGEST_GAP = 24  # attacks between two notes of one phrase
_NEW_PHRASE_COST = 1.5

# Of a tune's notes, the least shares that move by a second, and that are no top of a chord.
_LEAST_STEPS, _LEAST_ALONE = 0.25, 0.3


class _Attack(NamedTuple):
    """Keys that go down together."""

    top: Key
    sounding: list[int]  # the pitches of these keys, and of earlier ones that are still held
    is_chord: bool  # another of its keys is less than an octave below the top


def has_two_hands(keys: list[Key]) -> bool:
    """A line that is doubled in octaves has not."""
    spans = [max(attack.sounding) - min(attack.sounding) for attack in _attacks(keys)]
    return fmean(span > _OCTAVE and span % _OCTAVE != 0 for span in spans) >= _LEAST_WIDE


def melody_keys(keys: list[Key]) -> list[Key]:
    """The line that lies high, stands out in loudness and leaps least. It may rest."""
    attacks = list(_attacks(keys))
    worths = _worths(attacks)
    totals: list[float] = []  # of the best line that ends on each attack
    previous: list[int | None] = []
    best_so_far: int | None = None
    for index, attack in enumerate(attacks):
        ways: list[tuple[float, int | None]] = [(0.0, None)]
        if best_so_far is not None:
            ways.append((totals[best_so_far] - _NEW_PHRASE_COST, best_so_far))
        for earlier in range(max(index - _LONGEST_GAP, 0), index):
            leap = abs(attack.top.pitch - attacks[earlier].top.pitch)
            ways.append((totals[earlier] - _LEAP_COST * max(leap - _FREE_LEAP, 0), earlier))
        total, way = max(ways, key=lambda way: way[0])
        totals.append(total + worths[index])
        previous.append(way)
        if best_so_far is None or totals[index] > totals[best_so_far]:
            best_so_far = index

    line = []
    while best_so_far is not None:
        line.append(attacks[best_so_far].top)
        best_so_far = previous[best_so_far]
    return line[::-1]


def is_a_tune(line: list[Key], keys: list[Key]) -> bool:
    """Not just the top of some chords, or of a broken chord."""
    if len(line) < 2:
        return False
    chord_tops = {attack.top.down for attack in _attacks(keys) if attack.is_chord}
    alone = fmean(key.down not in chord_tops for key in line)
    steps = fmean(abs(later.pitch - key.pitch) in (1, 2) for key, later in pairwise(line))
    return steps >= _LEAST_STEPS and alone >= _LEAST_ALONE


def _attacks(keys: list[Key]) -> Iterator[_Attack]:
    held_until: dict[int, float] = {}  # by pitch
    for struck in _struck_together(keys):
        top = max(struck, key=lambda key: key.pitch)
        # A key that is let go just after the next one goes down was only played legato.
        held_until = {
            pitch: up for pitch, up in held_until.items() if up > top.down.tick + SIXTEENTH / 2
        }
        held_until |= {key.pitch: key.up for key in struck}
        is_chord = any(0 < top.pitch - key.pitch < _OCTAVE for key in struck)
        yield _Attack(top, list(held_until), is_chord)


def _struck_together(keys: list[Key]) -> list[list[Key]]:
    groups: list[list[Key]] = []
    for key in keys:
        if groups and begin_together(groups[-1][0], key, within=_TOGETHER):
            groups[-1].append(key)
        else:
            groups.append([key])
    return groups


def _worths(attacks: list[_Attack]) -> list[float]:
    bars = defaultdict(list)
    for attack in attacks:
        bars[attack.top.down.tick // WHOLE].append(attack.top.pitch)
    floor = median(map(max, bars.values())) - _MELODY_DEPTH
    usual_velocity = median(attack.top.velocity for attack in attacks)
    worths = []
    for top, sounding, _ in attacks:
        loudness = (top.velocity - usual_velocity) * _LOUDNESS_WORTH
        worth = min((top.pitch - floor) * _HEIGHT_WORTH, _MOST_HEIGHT_WORTH)
        worth += min(max(loudness, -_MOST_LOUDNESS_WORTH), _MOST_LOUDNESS_WORTH)
        if max(sounding) > top.pitch:
            worth -= _COVERED_COST
        elif top.pitch - min(sounding) > _OCTAVE:
            worth += _ON_TOP_WORTH
        worths.append(worth)
    return worths
