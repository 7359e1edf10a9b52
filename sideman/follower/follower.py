"""Following a player's chords as they come, with no look-ahead."""

import math
from typing import NamedTuple

from sideman.follower.belief import Belief, Progressions, shipped_progressions
from sideman.follower.block_chords import name_block_chord
from sideman.follower.ear import shipped_classifier
from sideman.follower.expectation import Expectation, alike
from sideman.follower.figures import Classifier, FigureReader
from sideman.follower.hearing import Hearing
from sideman.follower.held_keys import TOGETHER, HeldKeys, KeyEvent, KeyRole, Press, Release
from sideman.follower.keyboard import BURST, Attack, Keyboard
from sideman.follower.note_gaps import NoteGaps
from sideman.follower.texture import BLOCK_SHARE, Texture
from sideman.follower.traces import EARLY, NoteTraces, hand_of
from sideman.follower.voicings import read_voicing
from sideman.music import midi
from sideman.music.chord import Chord
from sideman.music.meter import QUARTER, Meter

_LEGATO = 0.15  # seconds after an attack in which letting go of old keys can still name the chord
_PAUSE = 4 * QUARTER  # ticks of no attack, after which any voicing is taken as a block chord
_SHORT_CHORD = 2 * QUARTER


class _Naming(NamedTuple):
    expectation: Expectation | None
    hearing: Hearing
    chord: Chord | None  # None if there is nothing to name yet


class Follower:
    """Block chords are named from their voicing, at once. Anything else is put to the classifier.

    Give it messages with `hear`, and call `settle` when `deadline` has come.
    """

    def __init__(
        self,
        classifier: Classifier | None = None,
        progressions: Progressions | None = None,
        block_share: float = BLOCK_SHARE,
        held_keys: HeldKeys | None = None,
    ) -> None:
        self._held_keys = held_keys or HeldKeys()
        self.keys = Keyboard(self._held_keys)
        self.chord: Chord | None = None
        self.scale = 0  # the mask of the key's notes, if the player has named one
        self._texture = Texture(self.keys, block_share)
        self._figures = FigureReader(classifier or shipped_classifier(), self.keys, self._texture)
        self.gaps = NoteGaps()
        self._deadline: float | None = math.inf  # None until it is asked for
        self._hearing: Hearing | None = None  # of the present attack, once it is settled
        self._naming: _Naming | None = None  # of the keys as they are, until it is settled on
        self._departed_until = -math.inf  # the tick at which the expected chord that was left ends
        # What was known before the present attack.
        self._traces = NoteTraces(tick=-_PAUSE)
        self._belief = Belief.at_first(progressions or shipped_progressions())

    @property
    def deadline(self) -> float:
        """Notes that make a chord are given only as long as this player's have needed."""
        if self._deadline is None:
            attack = self.keys.attack
            assert attack is not None
            wait = self.gaps.after(attack) if self._may_be_complete(attack) else TOGETHER
            self._deadline = attack.last + wait
        return self._deadline

    def is_overdue(self, now: float) -> bool:
        """Whether to settle before taking in a message at `now`. Not in the midst of a burst."""
        attack = self.keys.attack
        return attack is not None and now - attack.last > BURST and self.deadline < now

    def hear(
        self, message: midi.Message, now: float, tick: float, meter: Meter, position: float
    ) -> None:
        """Take in one message, which came `position` ticks into a bar. Every key is harmony."""
        for event in self._held_keys.receive(message, now):
            if isinstance(event, Press):
                self._held_keys.assign(event, KeyRole.CHORD)
            self.hear_key(event, now, tick, meter, position)

    def hear_key(
        self, event: KeyEvent, now: float, tick: float, meter: Meter, position: float
    ) -> None:
        """Take in a pedal, or a key that the record of held keys has down for the harmony."""
        before = self.keys.attack
        self._texture.keys_moved()
        self._naming = None
        if isinstance(event, Press):
            moment = Attack(now, now, tick, meter, position)
            attack = self.keys.press(event.pitch, event.velocity, moment)
            if before and attack is not before:
                self._close(before, attack)
            self._deadline = self._hearing = None
        elif isinstance(event, Release):
            self.keys.release(event.press.pitch, now)
            if before and now - before.last < _LEGATO and self._is_revealed(before):
                self._deadline = min(self.deadline, now + self.gaps.usual)
        else:
            self.keys.move_pedal(event.is_down)

    def settle(self, expectation: Expectation | None = None) -> None:
        """Name the chord from the notes that are in, and from what was expected of them."""
        self._deadline = math.inf
        if not (attack := self.keys.attack):
            return
        before = self.chord
        _, self._hearing, self.chord = self._naming_of(attack, expectation)
        self._naming = None
        if self.chord and expectation:
            self._note_departure(attack, expectation, before)

    def preview(self, expectation: Expectation | None = None) -> Chord | None:
        """What `settle` will name if no key moves, once the keys could be a whole chord.

        `settle` then has the work already done.
        """
        attack = self.keys.attack
        if (
            not attack
            or self.deadline == math.inf
            or len(attack.pitches) < self._texture.fewest_keys
        ):
            return None
        return self._naming_of(attack, expectation).chord

    def digest(self) -> None:
        """Do now, in a quiet moment, work that would otherwise fall on the next attack."""
        if self._hearing:
            _ = self._hearing.traces, self._hearing.belief.outlook

    def _naming_of(self, attack: Attack, expectation: Expectation | None) -> _Naming:
        if not self._naming or self._naming.expectation != expectation:
            hearing = self._hear_attack(attack, expectation)
            self._naming = _Naming(expectation, hearing, self._name(hearing, expectation))
        return self._naming

    def _name(self, hearing: Hearing, expectation: Expectation | None) -> Chord | None:
        attack = hearing.attack
        if hearing.voicing and hearing.is_block:
            at_face_value = not self.chord or self._texture.gathered(attack) is not None
            return name_block_chord(hearing, hearing.voicing, at_face_value)
        if not self.chord and len(attack.pitches) == 1 and not hearing.traces.suggests_harmony:
            return None
        if expectation:
            return self._figures.name_expected(hearing, self.chord, expectation)
        return self._figures.name(hearing, self.chord)

    def _note_departure(
        self, attack: Attack, expectation: Expectation, before: Chord | None
    ) -> None:
        """One lasts until the next expected change; or, if it was pushed, some way beyond."""
        if any(alike(self.chord, chord) for chord in expectation.candidates):
            self._departed_until = -math.inf
        elif attack.tick >= self._departed_until or not alike(self.chord, before):
            beyond = _SHORT_CHORD if expectation.is_pushed else 0
            self._departed_until = attack.tick + expectation.until + beyond - EARLY

    def _may_be_complete(self, attack: Attack) -> bool:
        fewest_keys = self._texture.fewest_keys
        follows_release = attack.last - self.keys.released_at < TOGETHER
        if len(attack.pitches) < fewest_keys and not follows_release:
            return False
        voicing = self._texture.voicing(attack)
        return voicing is not None and len(voicing.pitches) >= fewest_keys

    def _is_revealed(self, attack: Attack) -> bool:
        """Whether letting go of an old key has left a chord, where the attack had made none."""
        if (self._hearing and self._hearing.voicing) or not self._texture.plays_blocks:
            return False
        voicing = self._texture.voicing(attack)
        return voicing is not None and len(voicing.pitches) >= self._texture.fewest_keys

    def _hear_attack(self, attack: Attack, expectation: Expectation | None) -> Hearing:
        texture = self._texture
        voicing = texture.voicing(attack)
        if voicing and texture.is_bass_line(attack, voicing, self.chord):
            voicing = None
        is_plain = voicing is not None and texture.is_plain(attack, voicing)
        after_pause = attack.tick - self._traces.tick >= _PAUSE
        is_whole = voicing is not None and texture.is_whole(attack, voicing)
        is_block = is_plain or (is_whole and (texture.plays_blocks or after_pause))
        hand = voicing
        if not is_block:
            upper = hand_of(tuple(sorted(attack.pitches)))
            hand = read_voicing(upper) if upper else None
        return Hearing(
            attack,
            voicing,
            is_block,
            hand,
            expected=expectation.candidates if expectation else (),
            is_charted=expectation is not None and expectation.is_charted,
            has_departed=attack.tick < self._departed_until,
            scale=self.scale,
            traces_before=self._traces,
            belief_before=self._belief,
        )

    def _close(self, attack: Attack, following: Attack) -> None:
        hearing = self._hearing or self._hear_attack(attack, None)
        self._traces, self._belief = hearing.traces, hearing.belief
        self._texture.close(attack, hearing.voicing, following)
        if hearing.voicing:
            self.gaps.learn(attack)
