"""How hard, how busily and how high the player is playing, so that the soloist can suit it."""

import math
from collections import deque

from sideman.music.meter import QUARTER, WHOLE
from sideman.music.pitch import LOWEST

_USUAL_VELOCITY = 88.0
_NEW_ATTACK_WEIGHT = 0.4  # in the running mean of the velocity
_LOUDNESS_FOLLOWED = 0.55  # the share of the player's dynamics that the soloist takes up
_FADE = 8 * QUARTER  # ticks over which attacks are counted
_CALM = 0.75  # attacks a beat; no more than this counts as plain comping
_LIFT_A_VELOCITY, _LIFT_AN_ATTACK, _MOST_BUSY_LIFT = 1 / 160, 0.16, 0.22  # of the intensity
_GONE = 8 * WHOLE  # ticks with no attack, after which there is no player to suit
_KEYS_KEPT = 24
_STRAY_SHARE = 0.1  # of the keys; so many may be above the hands' usual top


class Energy:
    """Its ticks pass even while the song is stopped."""

    def __init__(self) -> None:
        self._velocity = _USUAL_VELOCITY
        self._attacks = 0.0
        self._tick = -math.inf  # of the latest attack
        self._keys: deque[int] = deque(maxlen=_KEYS_KEPT)

    def hear(self, velocity: int, tick: float) -> None:
        self._velocity += (velocity - self._velocity) * _NEW_ATTACK_WEIGHT
        self._attacks = self._faded_attacks(tick) + 1
        self._tick = tick

    def hear_key(self, pitch: int) -> None:
        """One of the comping's keys has gone down."""
        self._keys.append(pitch)

    @property
    def level(self) -> float:
        """The velocity of an unaccented note."""
        return _USUAL_VELOCITY + (self._velocity - _USUAL_VELOCITY) * _LOUDNESS_FOLLOWED

    def is_playing(self, tick: float) -> bool:
        return tick < self._tick + _GONE

    def lift(self, tick: float) -> float:
        """What to add to the intensity."""
        if not self.is_playing(tick):
            return 0.0
        attacks_a_beat = self._faded_attacks(tick) * QUARTER / _FADE
        for_business = min(max(attacks_a_beat - _CALM, 0) * _LIFT_AN_ATTACK, _MOST_BUSY_LIFT)
        return (self._velocity - _USUAL_VELOCITY) * _LIFT_A_VELOCITY + for_business

    def above_hands(self, tick: float) -> int:
        """The lowest pitch that is clear of the comping."""
        if not self._keys or not self.is_playing(tick):
            return LOWEST
        highest_first = sorted(self._keys, reverse=True)
        return highest_first[int(len(highest_first) * _STRAY_SHARE)] + 1

    def _faded_attacks(self, tick: float) -> float:
        return self._attacks * math.exp(min(self._tick - tick, 0) / _FADE)
