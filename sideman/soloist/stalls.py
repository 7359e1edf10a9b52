"""Noticing that a line has stalled. Over a vamp, nothing in the chords tells a model to move on."""

from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.events import REST, Step

_Bar = tuple[tuple[int, int], ...]  # each note's position and pitch

_BARS = 4  # that are judged together
_FEWEST_PITCHES = 3  # an octave is the same pitch
_FEWEST_ON_A_VAMP = 4  # where no change of chord gives the same notes a new colour
_LEAST_NOTES = 6  # with fewer, the line is only resting


class LatestBars(NamedTuple):
    """It never changes."""

    finished: tuple[_Bar, ...] = ()
    present: _Bar = ()
    chord: Chord | None = None
    bars_on_the_chord: int = 0  # bar lines that have passed since it came

    def with_event(self, step: Step) -> "LatestBars":
        pitch, chord, present = step.event.pitch, step.harmony.chord, self.present
        if pitch != REST:
            present = (*present, (step.place.position, pitch))
        bars_on_the_chord = self.bars_on_the_chord if chord == self.chord else 0
        return LatestBars(self.finished, present, chord, bars_on_the_chord)

    def at_bar_line(self) -> "LatestBars":
        finished = (*self.finished, self.present)[-2 * _BARS :]
        return LatestBars(finished, (), self.chord, self.bars_on_the_chord + 1)

    @property
    def is_vamping(self) -> bool:
        return self.chord is not None and self.bars_on_the_chord >= _BARS

    @property
    def is_stalled(self) -> bool:
        """Four bars on too few pitches, or all alike; or eight bars with only two kinds among them."""
        latest = self.finished[-_BARS:]
        pitches = [pitch for bar in latest for _, pitch in bar]
        if len(latest) < _BARS or len(pitches) < _LEAST_NOTES:
            return False
        fewest = _FEWEST_ON_A_VAMP if self.is_vamping else _FEWEST_PITCHES
        if len({pitch % 12 for pitch in pitches}) < fewest or len(set(latest)) == 1:
            return True
        return len(self.finished) == 2 * _BARS and len(set(self.finished)) <= 2
