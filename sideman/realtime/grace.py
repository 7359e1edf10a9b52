"""How long it pays to wait for this player's chord, and on which beats."""

from collections import deque

SHORTEST, LONGEST = 0.0035, 0.030  # seconds
_PUNCTUAL = 0.008
_FEWEST = 3  # chords heard before the wait is shortened


class Grace:
    def __init__(self) -> None:
        self.seconds = LONGEST
        self._lateness: deque[float] = deque(maxlen=16)
        self._positions: deque[int] = deque(maxlen=32)

    @property
    def punctual(self) -> bool:
        """Whether chords come with the clock, as from a clip, so that waiting costs nothing."""
        return self.seconds <= _PUNCTUAL

    def hear(self, position: int, lateness: float) -> None:
        """A chord meant for `position` in the bar was complete `lateness` seconds after it."""
        self._positions.append(position)
        self._lateness.append(lateness)
        if len(self._lateness) >= _FEWEST:
            latest = max(self._lateness)
            spread = latest - min(self._lateness)
            self.seconds = min(max(latest, 0) + spread * 0.6 + SHORTEST, LONGEST)

    def is_habit(self, position: int) -> bool:
        return position in self._positions

    def is_likely(self, position: int) -> bool:
        """Whether a change may well come on this beat."""
        return not position or len(self._positions) <= _FEWEST or self.is_habit(position)
