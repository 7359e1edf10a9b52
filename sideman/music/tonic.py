"""A running guess at the tonic chord, which blue notes and licks are counted from."""

from typing import NamedTuple

from sideman.music.chord import Chord, mask_of, rotate
from sideman.music.events import Step
from sideman.music.key import FIFTH
from sideman.music.meter import WHOLE

MINOR_THIRD, MAJOR_THIRD = 3, 4
PHRASE_BARS = 4

_HALF_LIFE = 8 * WHOLE  # ticks
# A chord earns its root a tick for each tick that it lasts, and these besides.
_OPENING_SHARE = 0.7  # in a phrase's first bar
_ARRIVAL = WHOLE / 2  # if its dominant led to it
_MAJOR_AND_MINOR = mask_of((0, 2, 3, 4, 5, 7, 8, 9, 10, 11))


class Tonic(NamedTuple):
    root: int
    is_minor: bool

    def has(self, chord: Chord) -> bool:
        """Whether a chord is of this key or its parallel one. A secondary dominant counts too."""
        triad = mask_of((chord.root, chord.root + FIFTH))
        return not triad & ~rotate(_MAJOR_AND_MINOR, self.root)


class TonicGuess(NamedTuple):
    """Unlike a key signature, it is the same for a blues, a mode and a minor key on one root."""

    weights: tuple[float, ...] = (0.0,) * 12  # by root
    minor_roots: int = 0  # the mask of those whose latest chord was minor
    chord: Chord | None = None  # the latest

    def at(self, chord: Chord) -> Tonic:
        """When this chord sounds. With no earlier one, it is the tonic itself."""
        if not self.chord:
            return Tonic(chord.root, chord.third == MINOR_THIRD)
        root = self.weights.index(max(self.weights))
        return Tonic(root, bool(self.minor_roots >> root & 1))

    def after(self, step: Step) -> "TonicGuess":
        chord, ticks = step.harmony.chord, step.event.duration
        if not chord:
            return self
        kept = 0.5 ** (ticks / _HALF_LIFE)
        weights = [weight * kept for weight in self.weights]
        weights[chord.root] += ticks
        if step.place.bar % PHRASE_BARS == 0:
            weights[chord.root] += ticks * _OPENING_SHARE
        last = self.chord
        if last and last.third == MAJOR_THIRD and (last.root - chord.root) % 12 == FIFTH:
            weights[chord.root] += _ARRIVAL
        minor_roots = self.minor_roots & ~(1 << chord.root)
        if chord.third == MINOR_THIRD:
            minor_roots |= 1 << chord.root
        return TonicGuess(tuple(weights), minor_roots, chord)
