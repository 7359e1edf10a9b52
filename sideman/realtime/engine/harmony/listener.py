"""Hearing the player's chords in the song's time."""

import math
from typing import NamedTuple

from sideman.follower.follower import Follower
from sideman.follower.held_keys import HeldKeys, KeyEvent
from sideman.follower.keyboard import BURST, Attack
from sideman.music.chord import Chord
from sideman.music.meter import COMMON_TIME, EIGHTH, SIXTEENTH, Meter
from sideman.realtime.engine.agenda import NEVER, NOW
from sideman.realtime.engine.controls import ControlState
from sideman.realtime.engine.harmony.changes import Changes
from sideman.realtime.engine.harmony.energy import Energy
from sideman.realtime.engine.harmony.grace import GATHER, SHORTEST, Grace
from sideman.realtime.engine.time.timeline import Timeline

_AIMED = 0.07  # seconds; an attack this near an eighth was meant for it
_CHORD_NOTES = 3  # fewer, struck again with no change, say nothing new


class _Struck(NamedTuple):
    first: float  # seconds
    last: float
    tick: int  # that it was meant for
    is_chord: bool


class Listener:
    def __init__(self, timeline: Timeline, held_keys: HeldKeys, controls: ControlState) -> None:
        self._controls = controls
        self.follower = Follower(held_keys=held_keys)
        self.changes = Changes(timeline.song, held_keys)
        self.grace = Grace()
        self.energy = Energy()
        self.last_heard = -math.inf  # a chord's key, or the pedal
        self._timeline, self._held_keys = timeline, held_keys
        self._elapsed = 0.0  # ticks up to `last_heard`
        self._place: tuple[Meter, float] = COMMON_TIME, 0
        self._counted: Attack | None = None
        self._untimed: _Struck | None = None  # that `grace` has yet to hear of
        self._digest_due = NEVER

    @property
    def has_harmony(self) -> bool:
        """Whether there is anything to play over."""
        return bool(self.changes.heard or self._timeline.song.chart)

    @property
    def names_chord_at(self) -> float:
        """When the notes that are in will be named. Hands may still be landing; a clip has done."""
        follower = self.follower
        deadline, attack = follower.deadline, follower.keys.attack
        if attack and deadline < math.inf and self.grace.is_a_clip:
            between_notes = min(max(follower.gaps.after(attack), GATHER), SHORTEST)
            return min(deadline, max(attack.last, self.last_heard) + between_notes)
        return deadline

    def elapsed_ticks(self, now: float) -> float:
        """These pass even while the song is stopped, so that old notes fade."""
        if self.last_heard == -math.inf:
            return 0.0
        return self._elapsed + (now - self.last_heard) / self._timeline.transport.period

    def hear(self, event: KeyEvent, now: float) -> None:
        if now - self.last_heard > BURST:
            self._elapsed, self.last_heard = self.elapsed_ticks(now), now
            tick = self._timeline.heard_tick(now)
            meter, _, position, *_ = self._timeline.song.place(math.floor(tick))
            self._place = meter, (position + tick % 1 if self._timeline.transport.running else 0)
        self.follower.scale = self._controls.values.scale
        self.follower.hear_key(event, now, self._elapsed, *self._place)

    def preview(self) -> Chord | None:
        """The chord that the keys that are in will be named as, if no other comes."""
        attack = self.follower.keys.attack
        if not attack or not self._timeline.transport.running:
            return None
        return self.follower.preview(self.changes.expectation(self._tick_meant(attack)))

    def settle(self) -> int | None:
        """Name the chord. If one was struck while the song runs, gives the tick it was meant for."""
        self._learn_timing()  # of the chord before, if there has been no quiet moment since
        follower = self.follower
        before, attack = follower.chord, follower.keys.attack
        tick = self._tick_meant(attack) if attack and self._timeline.transport.running else None
        expectation = None if tick is None else self.changes.expectation(tick)
        follower.settle(expectation)
        self._digest_due = NOW
        if not attack:
            return None
        is_first_hearing = attack is not self._counted
        if is_first_hearing:
            self._counted = attack
            self.energy.hear(attack.velocity, self._elapsed)
        chord = follower.chord
        news = chord if chord != before or len(attack.pitches) >= _CHORD_NOTES else None
        if tick is None:
            self.changes.heard = news or self.changes.heard
            return None
        self._untimed = _Struck(attack.first, attack.last, tick, is_chord=news is not None)
        if chord and (news or expectation):
            self._take_chord(
                chord, tick, is_change=chord != before, is_guess=len(attack.pitches) == 1
            )
        return tick if news else None

    def start(self, tick: int, went_back: int, now: float) -> None:
        """The clock has started or jumped. A DAW may send the first chord just before it does."""
        self.changes.jump(tick, went_back)
        attack, chord = self.follower.keys.attack, self.follower.chord
        if not attack or not chord or self.follower.deadline < math.inf:
            return
        is_recent = now - attack.last < _AIMED
        is_remembered = not self._timeline.song.chart and self.changes.is_foreseen(tick)
        if is_recent or (self.changes.is_held and not is_remembered):
            if expectation := self.changes.expectation(tick):
                self.follower.settle(expectation)  # it was first named with no chart to go by
                chord = self.follower.chord or chord
            self._take_chord(chord, tick, is_change=True)
        if is_recent and not self._timeline.transport.keeps_own_time:
            self.grace.hear_chord(attack.last - now)

    def digest_due(self) -> float:
        return self._digest_due

    def digest(self, now: float) -> None:
        """Work that can wait until no note does."""
        self._digest_due = NEVER
        self._learn_timing()
        self.changes.learn()
        self.follower.digest()

    def forget(self) -> None:
        """Start again from the next chord."""
        self.follower = Follower(held_keys=self._held_keys)
        self.changes = Changes(self._timeline.song, self._held_keys)

    def _take_chord(self, chord: Chord, tick: int, is_change: bool, is_guess: bool = False) -> None:
        if is_change:
            self.grace.hear_change(tick, self._timeline.song.place(tick).position)
        self.changes.hear(chord, tick, is_guess)
        self._digest_due = NOW

    def _tick_meant(self, attack: Attack) -> int:
        """The nearest eighth if the attack is close to one, or else the nearest sixteenth."""
        played = self._timeline.heard_tick(attack.first)
        position = self._timeline.song.place(math.floor(played)).position + played % 1
        meant = round(position / EIGHTH) * EIGHTH
        if abs(position - meant) * self._timeline.transport.period > _AIMED:
            meant = round(position / SIXTEENTH) * SIXTEENTH
        return round(played - position) + meant

    def _learn_timing(self) -> None:
        if not self._untimed:
            return
        (first, last, tick, is_chord), self._untimed = self._untimed, None
        meter, _, position, *_ = self._timeline.song.place(tick)
        if position % meter.beat:
            return
        beat = self._timeline.arrival(tick)
        if beat == math.inf:
            beat = self._timeline.time_of(tick)
        if abs(last - beat) >= _AIMED:
            return
        self.grace.hear_attack(first - beat, last - beat)
        if is_chord:
            self.grace.hear_chord(last - beat)
