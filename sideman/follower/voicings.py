"""Keys that sound together, and the chord that they spell if they are taken literally."""

from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from sideman.follower.traces import HIGHEST_BASS
from sideman.music.chord import QUALITIES, Chord, mask_of, rotate

_FLAT_NINE, _MAJOR_THIRD, _FOURTH, _FIFTH = (1 << step for step in (1, 4, 5, 7))
_THIRDS_AND_FOURTH = mask_of((3, 4, 5))
_ALTERED_FIFTHS = mask_of((6, 8))
_SEVENTHS = mask_of((10, 11))
_SO_WHAT = QUALITIES["m7"] | _FOURTH  # three fourths and a third, which is also a 6/9 inverted
_NAMED_SHAPES = set(QUALITIES.values())
_MOST_TONES = 7  # more are a cluster
_DEEP = 45  # a voicing that starts below this has its own bass note
_BASS_GAP = 8  # semitones; so does one whose lowest note is this far under the next
_LOWEST_ROOTLESS = 48  # a voicing that starts below this, on a note that it doubles, has its root
REACH = 4  # semitones; a top note further than this from the next may be melody


def _index_by_tones() -> dict[int, list[tuple[int, int]]]:
    """The roots and shapes that each set of tones can be, commonest first."""
    named: dict[int, list[tuple[int, int]]] = {}
    for shape, root in product([*QUALITIES.values(), _SO_WHAT], range(12)):
        named.setdefault(rotate(shape, root), []).append((root, shape))
    return named


_NAMED = _index_by_tones()


class Voicing(NamedTuple):
    pitches: tuple[int, ...]  # ascending
    tones: int  # their mask
    spelt: Chord | None
    has_bass: bool  # a low note that stands apart from the rest
    on_its_root: Chord | None  # the named chord or power chord that it has in full, over its root

    @property
    def lowest(self) -> int:
        """A pitch class."""
        return self.pitches[0] % 12

    @property
    def is_named(self) -> bool:
        """Whether the notes are exactly those of a chord with a name."""
        return self.tones in _NAMED and self.spelt is not None

    @property
    def hand(self) -> tuple[int, ...]:
        """The pitches, less a melody note that stands clear above them."""
        *under, top = self.pitches
        return tuple(under) if len(under) > 2 and top - under[-1] > REACH else self.pitches


@lru_cache(maxsize=1024)
def read_voicing(pitches: tuple[int, ...]) -> Voicing:
    """`pitches` ascend."""
    lowest = pitches[0]
    stands_apart = len(pitches) > 2 and pitches[1] - lowest >= _BASS_GAP
    has_bass = lowest < _DEEP or (stands_apart and lowest <= HIGHEST_BASS)
    return Voicing(pitches, mask_of(pitches), _spell(pitches), has_bass, _on_its_root(pitches))


def _on_its_root(pitches: tuple[int, ...]) -> Chord | None:
    """The notes above the bass must have the root too, or the bass may be walking under them."""
    bass, *above = pitches
    root, shape = bass % 12, rotate(mask_of(above), -bass)
    if bass < _LOWEST_ROOTLESS and shape in _NAMED_SHAPES:
        return Chord(root, shape, root)
    return None


def _spell(pitches: tuple[int, ...]) -> Chord | None:
    tones, bass = mask_of(pitches), pitches[0] % 12
    if tones.bit_count() < 3:
        return None
    chord = _named(tones, bass) or _on_its_bass(tones, bass)
    under_top = _named(mask_of(pitches[:-1]), bass)
    if not chord:
        # The top note may be melody, or the lowest a foreign bass that makes a slash chord.
        return under_top or _named(mask_of(pitches[1:]), bass)
    top_is_melody = pitches[-1] - pitches[-2] > REACH
    if top_is_melody and under_top and under_top.root == bass and chord.root != bass:
        return under_top  # a melody note must not change the root
    return chord


def _named(tones: int, bass: int) -> Chord | None:
    """The named chord with just these tones: on the bass if it can be, else the commonest."""
    if tones.bit_count() < 3 or tones not in _NAMED:
        return None
    options = [Chord(root, shape, bass) for root, shape in _NAMED[tones]]
    return next((chord for chord in options if chord.root == bass), options[0])


@cache
def _on_its_bass(tones: int, bass: int) -> Chord | None:
    """A shell or an extended voicing: a third or fourth and a seventh over the root, and colours."""
    shape = rotate(tones, -bass)
    thirds, sevenths = shape & _THIRDS_AND_FOURTH, shape & _SEVENTHS
    flat_nine_needs_major = shape & _FLAT_NINE and not shape & _MAJOR_THIRD
    third_under_fourth = shape & _MAJOR_THIRD and shape & _FOURTH
    clashes = sevenths == _SEVENTHS or flat_nine_needs_major or third_under_fourth
    if thirds and sevenths and not clashes and shape.bit_count() <= _MOST_TONES:
        return Chord(bass, shape if shape & _ALTERED_FIFTHS else shape | _FIFTH, bass)
    for name in ("7", "m7", "maj7", "9", "6/9"):  # pianists drop the fifth first
        for root in range(12):
            if rotate(QUALITIES[name] & ~_FIFTH, root) == tones:
                return Chord(root, QUALITIES[name], bass)
    return None
