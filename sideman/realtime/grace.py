"""How long it pays to wait for this player's chord, and on which beats."""

from collections import deque

from sideman.music.events import Place

SHORTEST, LONGEST = 0.0035, 0.030  # seconds
_GATHER = 0.001  # for a clip's chord to follow its clock, on a beat where none is likely
_MACHINE = 0.0035  # a chord this near its clock may be a clip's
_PUNCTUAL = 0.008
_CLIP_CHORDS, _HAND_CHORDS = 2, 8  # heard before the wait is shortened
_VAMP = 8  # bars of one chord, after which no change is likely


class Grace:
    def __init__(self) -> None:
        self.seconds = LONGEST
        self._lateness: deque[float] = deque(maxlen=16)
        self._positions: deque[int] = deque(maxlen=32)
        self._like_a_clip = True
        self._changed_at = 0

    @property
    def punctual(self) -> bool:
        """Whether chords come with the clock, as from a clip, so that waiting costs nothing."""
        return self.seconds <= _PUNCTUAL

    def hear_change(self, tick: int, position: int) -> None:
        self._changed_at = tick
        self._positions.append(position)

    def hear_timing(self, lateness: float) -> None:
        """A chord meant for a beat was complete `lateness` seconds after it."""
        self._lateness.append(lateness)
        latest, earliest = max(self._lateness), min(self._lateness)
        self._like_a_clip = max(latest, -earliest) <= _MACHINE
        known = len(self._lateness) >= (_CLIP_CHORDS if self._like_a_clip else _HAND_CHORDS)
        wanted = max(latest, 0) + (latest - earliest) * 0.6 + SHORTEST
        self.seconds = min(wanted, LONGEST) if known else LONGEST

    def is_habit(self, position: int) -> bool:
        return position in self._positions

    def allowance(self, tick: int, place: Place, hurried: bool) -> float | None:
        """How long after its clock a note should wait; None for not even until the clock."""
        position, bar = place.position, place.meter.ticks
        held_for = (tick - self._changed_at) / bar
        likely = not position or self.is_habit(position)
        if len(self._lateness) < _CLIP_CHORDS or not self._like_a_clip:  # habits are yet to show
            likely |= (
                held_for < 1
                and len(self._positions) < 3
                and (2 * position == bar or not self._like_a_clip)
            )
        if likely and held_for <= _VAMP:
            return self.seconds
        return (
            _GATHER
            if (self.punctual or self._like_a_clip) and self._lateness and not hurried
            else None
        )
