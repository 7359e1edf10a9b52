"""A played melody, written down."""

from bisect import bisect_right
from itertools import groupby, pairwise
from statistics import median, quantiles
from typing import NamedTuple

from sideman.follower.replay import Played
from sideman.music import midi
from sideman.music.feel import decibels_of
from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH
from sideman.music.played_note import PlayedNote
from sideman.music.quantise import Grid, even_grid, quantise
from sideman.music.sheet import Note

_TOGETHER = 0.035  # seconds; notes this close are one chord
_NEAR = SIXTEENTH // 2  # ticks
_MOSTLY_SINGLE = 0.9  # of a line's notes, the share that is in its top line
_ARTICULATION = 0.6  # of a note's length; a shorter gap after it is no rest

# Places in a beat, from 0 to 1.
_STRAIGHT, _LATEST_STRAIGHT = 0.5, 0.55
_EARLIEST_OFFBEAT, _LATEST_OFFBEAT = 0.44, 0.72
_LATEST_ONBEAT = 0.15
_LATEST_SIXTEENTH = 0.9
_LEAST_SWUNG_SIXTEENTH = 0.78  # straight, the last sixteenth is at 0.75
_LEAST_SLACK, _MOST_SLACK = 0.02, 0.13
# Sixteenths swing only if so many notes, and such a share of all, are a beat's last sixteenth.
_FEWEST_SIXTEENTHS, _LEAST_SIXTEENTH_SHARE = 4, 0.08

# The parts into which a beat may be divided, plainest first. Those in one tier are equally plain.
_SIMPLE_DIVISIONS = ((2,), (3, 4), (6, 8), (12,))
_DOTTED_DIVISIONS = ((3,), (2, 6), (12,))


class Key(NamedTuple):
    """One press of a key."""

    down: Played
    up: float  # tick

    @property
    def pitch(self) -> int:
        return self.down.message[1]

    @property
    def velocity(self) -> int:
        return self.down.message[2]


def keys_of(playing: list[Played]) -> list[Key]:
    keys: list[Key] = []
    held: dict[int, int] = {}  # each pitch's index in `keys`
    struck_again: set[int] = set()  # pitches whose earlier note may still be owed its release
    for played in playing:
        kind = midi.kind_of(played.message)
        if kind not in (midi.NOTE_ON, midi.NOTE_OFF):
            continue
        pitch = played.message[1]
        is_owed = kind == midi.NOTE_OFF and pitch in struck_again
        struck_again.discard(pitch)
        if is_owed and played.tick - keys[held[pitch]].down.tick < _NEAR:
            continue
        if pitch in held:
            index = held.pop(pitch)
            keys[index] = Key(keys[index].down, played.tick)
            if kind == midi.NOTE_ON:
                struck_again.add(pitch)
        if kind == midi.NOTE_ON:
            held[pitch] = len(keys)
            keys.append(Key(played, playing[-1].tick))
    return keys


def top_line(keys: list[Key]) -> list[Key]:
    """The highest of any notes that begin together."""
    line: list[Key] = []
    for key in keys:
        if not line or not begin_together(line[-1], key):
            line.append(key)
        elif key.pitch > line[-1].pitch:
            line[-1] = key
    return line


def begin_together(first: Key, second: Key, within: float = _TOGETHER) -> bool:
    return second.down.seconds - first.down.seconds < within and first.up > second.down.tick


def is_single_line(keys: list[Key]) -> bool:
    """It may be doubled at the octave, and have a slip of the finger here and there."""
    different = {(round(key.down.tick / SIXTEENTH), key.pitch % 12) for key in keys}
    return len(top_line(keys)) >= _MOSTLY_SINGLE * len(different)


def with_pedal(keys: list[Key], playing: list[Played]) -> list[Key]:
    """Each key as it sounded: one that is let go under the sustain pedal lasts until that lifts."""
    moves = [
        (played.tick, played.message[2] >= midi.SWITCH_ON)
        for played in playing
        if midi.kind_of(played.message) == midi.CONTROL and played.message[1] == midi.SUSTAIN
    ]
    lifts = [tick for tick, is_down in moves if not is_down]

    def sounding(key: Key) -> Key:
        moves_before = bisect_right(moves, key.up, key=lambda move: move[0])
        lifts_before = bisect_right(lifts, key.up)
        is_caught = moves_before and moves[moves_before - 1][1] and lifts_before < len(lifts)
        return Key(key.down, lifts[lifts_before]) if is_caught else key

    return list(map(sounding, keys))


def transcribe(keys: list[Key], exact: bool) -> tuple[Note, ...]:
    return tuple(each.note for each in played_notes(keys, exact))


def played_notes(keys: list[Key], exact: bool) -> list[PlayedNote]:
    """The top line on the grid. If `exact`, times that are on whole ticks are taken as written."""
    line = top_line(keys)
    if exact and (written := _as_written(line)):
        return list(map(_played, written, line))
    placed = dict(sorted(zip(_onsets(line), line, strict=True), key=lambda row: row[0]))
    following = [*list(placed.items())[1:], None]
    return [
        _played(_note(key, onset, after), key)
        for (onset, key), after in zip(placed.items(), following, strict=False)
    ]


def _played(note: Note, key: Key) -> PlayedNote:
    return PlayedNote(note, key.down.tick, key.up, decibels_of(key.velocity))


def _as_written(line: list[Key]) -> tuple[Note, ...] | None:
    if any(key.down.tick % 1 or key.up % 1 or key.up == key.down.tick for key in line):
        return None
    if any(key.up > following.down.tick for key, following in pairwise(line)):
        return None
    return tuple(
        Note(round(key.down.tick), round(key.up - key.down.tick), key.pitch) for key in line
    )


def _note(key: Key, onset: int, following: tuple[int, Key] | None) -> Note:
    """It ends on a sixteenth, or at the next note if only a short gap would be left."""
    length = key.up - key.down.tick
    sixteenths = max(round((onset + length) / SIXTEENTH), onset // SIXTEENTH + 1)
    end = sixteenths * SIXTEENTH
    if following:
        next_onset, next_key = following
        shortest_rest = max(SIXTEENTH - 1, min(length * _ARTICULATION, EIGHTH - 1))
        is_followed_by_rest = next_key.down.tick - key.up >= shortest_rest
        end = min(end, next_onset) if is_followed_by_rest else next_onset
    return Note(onset, end - onset, key.pitch)


def _onsets(line: list[Key]) -> list[int]:
    """Each beat's notes on its plainest grid, with swung eighths or sixteenths written straight."""
    if len(line) < 2:
        return [round(key.down.tick / SIXTEENTH) * SIXTEENTH for key in line]
    places = [
        key.down.position % QUARTER / QUARTER for key in line if key.down.meter.beat == QUARTER
    ]
    swung = _swung_sixteenths(places) or _swung_eighths(places)
    slack = _slack(line)

    def beat_of(key: Key) -> tuple[int, int]:
        """Its start and length. A note just before a beat belongs to it."""
        beat = key.down.meter.beat
        early = slack * beat
        return round(key.down.tick + early - (key.down.position + early) % beat), beat

    onsets = []
    for (start, beat), keys in groupby(line, key=beat_of):
        in_beat = [(key.down.tick - start) / beat for key in keys]
        onsets += [start + tick for tick in quantise(in_beat, _tiers(beat, swung), slack)]
    return onsets


def _swung_eighths(places: list[float]) -> Grid:
    """With the offbeat where this player puts one that has no sixteenth before it."""
    offbeats = [
        place
        for before, place in pairwise(places)
        if _EARLIEST_OFFBEAT < place < _LATEST_OFFBEAT and not _LATEST_ONBEAT < before < place
    ]
    return {0: 0.0, EIGHTH: median(offbeats) if offbeats else _STRAIGHT}


def _swung_sixteenths(places: list[float]) -> Grid | None:
    """Judged by a beat's last sixteenth, since its second, when swung, is like a triplet."""
    lasts = [place for place in places if _LATEST_OFFBEAT < place < _LATEST_SIXTEENTH]
    middles = [place for place in places if _EARLIEST_OFFBEAT < place < _LATEST_OFFBEAT]
    if len(lasts) < max(_FEWEST_SIXTEENTHS, _LEAST_SIXTEENTH_SHARE * len(places)):
        return None
    last = median(lasts)
    are_eighths_straight = not middles or median(middles) < _LATEST_STRAIGHT
    if last < _LEAST_SWUNG_SIXTEENTH or not are_eighths_straight:
        return None
    return {0: 0.0, SIXTEENTH: last - _STRAIGHT, EIGHTH: _STRAIGHT, EIGHTH + SIXTEENTH: last}


def _slack(line: list[Key]) -> float:
    """How far a note may be moved: twice what this player's looser notes miss the beat by."""
    from_beat = [(key.down.position + _NEAR) % QUARTER - _NEAR for key in line]
    misses = [abs(ticks) for ticks in from_beat if ticks < _NEAR]
    ninth_decile = quantiles([0, 0, *misses], n=10)[-1]  # it needs two values at least
    return min(_LEAST_SLACK + 2 * (ninth_decile / QUARTER), _MOST_SLACK)


def _tiers(beat: int, swung: Grid) -> list[list[Grid]]:
    is_dotted = beat % 9 == 0
    divisions = _DOTTED_DIVISIONS if is_dotted else _SIMPLE_DIVISIONS
    tiers = [[even_grid(beat, parts) for parts in tier if beat % parts == 0] for tier in divisions]
    if beat == QUARTER:
        tiers[0].append(swung)
    return [tier for tier in tiers if tier] or [[even_grid(beat, 1)]]
