"""The seven or so notes through which a line moves by step over a chord."""

from functools import lru_cache

from sideman.music.chord import Chord, rotate
from sideman.music.key import SCALES

# For each degree, the semitones above the root that it may have, the plainest first.
# The third, fifth and seventh come first, so that they take their own tones from the chord.
_DEGREES = ((4, 3), (7, 6, 8), (10, 11), (2, 1), (5, 6), (9, 8))
_LETTERS = (0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6)  # for each number of semitones


@lru_cache(maxsize=4096)
def chord_scale(chord: Chord | None, tonic: int) -> int:
    """A mask of the major key, with each degree changed that the chord changes."""
    if not chord:
        return SCALES[tonic]
    key = rotate(SCALES[tonic], -chord.root)
    scale, unused = chord.shape, chord.shape
    for degree in _DEGREES:
        bits = [1 << semitones for semitones in degree]
        in_chord = [bit for bit in bits if bit & unused]
        in_key = [bit for bit in bits if bit & key]
        chosen = (in_chord or in_key or bits)[0]
        scale |= chosen
        unused &= ~chosen
    return rotate(scale, chord.root)


def letters_in(semitones: int) -> int:
    """How many steps of a scale an interval most likely is, whether it is major or minor."""
    return _LETTERS[semitones % 12]


def is_in(mask: int, pitch: int) -> bool:
    return bool(mask >> pitch % 12 & 1)


def stepped(pitch: int, steps: int, scale: int) -> int:
    """So many steps up a scale, or down it if they are negative."""
    direction = 1 if steps > 0 else -1
    for _ in range(abs(steps)):
        pitch += direction
        while not is_in(scale, pitch):
            pitch += direction
    return pitch
