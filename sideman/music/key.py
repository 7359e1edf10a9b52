"""A running guess at the key, from the chords alone."""

from functools import lru_cache
from typing import NamedTuple

from sideman.music.chord import Chord, mask_of, rotate

SCALES = [rotate(mask_of((0, 2, 4, 5, 7, 9, 11)), tonic) for tonic in range(12)]
_MEMORY = 0.8  # of the earlier chords' evidence, kept at each change
_LOYALTY = 0.45  # by which another key must lead; one borrowed chord is not enough
_HOME, _RELATIVE_MINOR = 0.3, 0.2


@lru_cache(maxsize=4096)
def _fits(chord: Chord) -> list[float]:
    fits = [(chord.tones & scale).bit_count() / chord.tones.bit_count() for scale in SCALES]
    if chord.third == 3:
        fits[(chord.root + 3) % 12] += _RELATIVE_MINOR
    elif not chord.has(chord.root + 10):
        fits[chord.root] += _HOME
    return fits


class KeyGuess(NamedTuple):
    tonic: int = 0  # of the major key
    settled: bool = False  # if the key is known, and no chord can change it
    evidence: tuple[float, ...] = (0.0,) * 12
    chord: Chord | None = None

    def after(self, chord: Chord | None) -> "KeyGuess":
        if self.settled or not chord or chord == self.chord:
            return self
        pairs = zip(self.evidence, _fits(chord), strict=True)
        evidence = tuple([old * _MEMORY + new for old, new in pairs])
        best = evidence.index(max(evidence))
        moves = not self.chord or evidence[best] > evidence[self.tonic] + _LOYALTY
        return KeyGuess(best if moves else self.tonic, False, evidence, chord)
