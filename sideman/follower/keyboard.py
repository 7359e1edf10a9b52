"""The player's keys and pedal, and the grouping of notes into attacks."""

import math
from dataclasses import dataclass, field

from sideman.music import midi
from sideman.music.meter import Meter

TOGETHER = 0.05  # seconds between the notes of one attack
BURST = 0.0005  # and between those that a machine sent as one
_LONGEST_ROLL = 0.3


@dataclass(slots=True)
class Attack:
    """Notes struck together, or rolled."""

    first: float  # seconds
    last: float
    tick: float
    meter: Meter
    position: float  # ticks into the bar
    pitches: set[int] = field(default_factory=set)
    widest_gap: float = 0.0  # seconds between two of its notes
    velocity: int = 0  # its loudest


class Keyboard:
    def __init__(self) -> None:
        self.held: set[int] = set()
        self.sounding: dict[int, Attack] = {}  # held or pedalled, and what struck each
        self.attack: Attack | None = None
        self.released_at = -math.inf
        self._restruck: set[int] = set()
        self._pedal = False

    def press(self, pitch: int, velocity: int, moment: Attack) -> Attack:
        """Add a note to the attack under way, or else begin `moment` with it."""
        attack, now = self.attack, moment.first
        if not attack or now - attack.last > TOGETHER or now - attack.first > _LONGEST_ROLL:
            attack = self.attack = moment
            self._restruck.clear()
        if now - attack.last > BURST:
            attack.widest_gap = max(attack.widest_gap, now - attack.last)
        attack.last, attack.velocity = now, max(attack.velocity, velocity)
        attack.pitches.add(pitch)
        (self._restruck if pitch in self.held else self.held).add(pitch)
        self.sounding[pitch] = attack
        return attack

    def release(self, pitch: int, now: float) -> None:
        # A clip may send a common tone's new note-on before its old note-off.
        if pitch in self._restruck:
            self._restruck.remove(pitch)
        elif pitch in self.held:
            self.held.remove(pitch)
            self.released_at = now
            if not self._pedal:
                del self.sounding[pitch]

    def control(self, number: int, value: int) -> None:
        if number in (midi.SUSTAIN, midi.RESET_CONTROLLERS):
            self._pedal = number == midi.SUSTAIN and value >= 64
        elif number in (midi.ALL_NOTES_OFF, midi.ALL_SOUND_OFF):
            self.held.clear()
        else:
            return
        if not self._pedal:
            self.sounding = {pitch: self.sounding[pitch] for pitch in self.held}
