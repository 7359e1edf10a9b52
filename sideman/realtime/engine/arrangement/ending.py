"""How playing ends: why, and where the last note goes."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from sideman.music.chord import Chord, classes_of, mask_of
from sideman.music.meter import QUARTER
from sideman.music.sheet import Change
from sideman.realtime.engine.time.song import Song

_TRITONE_SUBSTITUTE, _MINOR_THIRD, _MAJOR_THIRD = 1, 3, 4  # semitones
_FOURTH, _FIFTH, _FLAT_SEVENTH = 5, 7, 10
_LEAST_BEATS = 2  # of a last note
_BARS_TO_LAND_EARLY = 8  # in a shorter solo, a last note of two bars would be too much of it


class Cause(Enum):
    TUNE_OVER = auto()  # by the arrangement, or a cue
    PLAYER_STOPPED = auto()  # these two are called off if the player goes on
    FERMATA = auto()


class Length(Enum):
    """What is known beforehand of a performance's last bar."""

    OPEN = auto()  # nothing: even if it is to be cut off, the soloist cannot know when
    FIXED = auto()
    LOOPED = auto()  # it leads back to the first, so there is no ending


class Ending(NamedTuple):
    """The band plays its last chord with the last note. These are ticks."""

    cause: Cause
    last_note: int
    end: int
    head_end: int | None = None  # of a last head, which needs no note to be added

    def shifted(self, ticks: int) -> "Ending":
        head_end = None if self.head_end is None else self.head_end + ticks
        return Ending(self.cause, self.last_note + ticks, self.end + ticks, head_end)


def is_a_turnaround(changes: Sequence[Change]) -> bool:
    """Whether a form's last chord is a dominant that leads home to its first. A ii is not home."""
    chords = [chord for _, chord in changes if chord]
    if len(chords) < 2:
        return False
    first, last = chords[0], chords[-1]
    leads_to_first = (last.root - first.root) % 12 in (_FIFTH, _TRITONE_SUBSTITUTE)
    return _is_dominant(last) and leads_to_first and home_root(changes) == first.root


def home_root(changes: Sequence[Change]) -> int | None:
    """The root of a form's first chord or, if it opens with a ii-V, of the chord that that leads to."""
    chords = [chord for _, chord in changes if chord]
    if len(chords) < 2:
        return chords[0].root if chords else None
    first, second = chords[:2]
    opens_with_a_two_five = (
        first.third == _MINOR_THIRD
        and _is_dominant(second)
        and (second.root - first.root) % 12 == _FOURTH
    )
    return (second.root + _FOURTH) % 12 if opens_with_a_two_five else first.root


@lru_cache(maxsize=256)
def restful_tones(chord: Chord) -> int:
    """The mask of its root, third and fifth."""
    return chord.tones & mask_of(chord.root + step for step in (0, chord.third, _FIFTH))


def last_note_before(song: Song, start: int, end: int) -> int:
    """Where the last note goes, in a solo over a chart that must be over by the bar line `end`."""
    bar, last_chord = song.bars_before(end - 1), song.charted(end - 1)
    assert last_chord is not None
    last_bar = song.bar_line(bar)
    landings = [last_bar]
    if bar + 1 - song.bars_before(start) >= _BARS_TO_LAND_EARLY:
        landings.append(song.bar_line(bar - 1))
    at_home = (tick for tick in landings if _can_rest_at_home(song, tick, end))
    onset = next(at_home, max(last_bar, last_chord.onset))
    beat = song.place(last_bar).meter.beat
    latest = end - _LEAST_BEATS * max(beat, QUARTER)
    if onset > latest:
        onset = latest - song.place(latest).position % beat
    half_way = song.round_up((start + end) // 2, beat)
    return max(onset, half_way) if half_way < end else last_bar


def _can_rest_at_home(song: Song, tick: int, end: int) -> bool:
    """Whether the home chord is at `tick`, with a note that can be held through a turnaround after it."""
    assert song.chart is not None
    first, *later = (chord for _, chord in song.charted_changes(tick, end)[:-1])
    turnaround = [chord for chord in later if chord]
    if not first or not turnaround or first.root != home_root(song.chart.changes):
        return False
    last = turnaround[-1]
    is_on_the_fifth = (last.root - first.root) % 12 == _FIFTH and last.third == _MAJOR_THIRD
    if last.root == first.root or not (_is_dominant(last) or is_on_the_fifth):
        return False
    return any(
        last.has(tone) and not any(chord.clashes(tone) for chord in turnaround)
        for tone in classes_of(restful_tones(first))
    )


def _is_dominant(chord: Chord) -> bool:
    return chord.third != _MINOR_THIRD and chord.has(chord.root + _FLAT_SEVENTH)
