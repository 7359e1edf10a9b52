"""The bank of hooks, and what its three buttons do."""

import math
from collections import deque
from collections.abc import Mapping
from random import Random

from sideman.errors import SidemanError
from sideman.music.meter import EIGHTH
from sideman.realtime.engine.arrangement.arranger import FAR_OFF, Material, Turn
from sideman.realtime.engine.parts.part import Stage
from sideman.soloist.controls import checked_slot
from sideman.soloist.melody import Melody
from sideman.soloist.motifs.motif import Motif
from sideman.soloist.motifs.quote import Quote
from sideman.soloist.motifs.variations import VARIATIONS, first_variation


class HookBank:
    """Each button works on the slot that the `hook` control has chosen."""

    def __init__(self, stage: Stage, melody: Melody, seed: int) -> None:
        self.slots: Mapping[int, Motif] = {}  # it is replaced, never changed
        self._stage, self._timeline, self._melody = stage, stage.timeline, melody
        self._rng = Random(seed)
        self._kinds = deque(self._rng.sample(list(VARIATIONS), len(VARIATIONS)))  # the next first

    def put(self, slot: int, hook: Motif | None) -> None:
        checked_slot(slot)
        others = {number: its for number, its in self.slots.items() if number != slot}
        self.slots = others | {slot: hook} if hook else others

    def press(self, button: str, now: float, is_playing: bool) -> None:
        slot = self._stage.controls.values.hook
        if button == "store-hook":
            self._store(slot, math.floor(self._timeline.sent_tick(now)) if is_playing else FAR_OFF)
            return
        if slot not in self.slots:
            raise SidemanError(f"hook {slot} is empty: store a phrase in it first")
        if not is_playing:
            raise SidemanError(f"hook {slot} can be played only while Sideman is playing")
        soonest = self._soonest(now)
        if not self._can_play_from(soonest):
            raise SidemanError("a hook can be played only in a solo, or in an answer")
        self.play(self.slots[slot], soonest, button == "vary-hook", now)

    def _store(self, slot: int, tick: int) -> None:
        if not (phrase := self._melody.prompter.last_phrase(tick)):
            raise SidemanError("Sideman has played no phrase to store yet")
        self.put(slot, phrase)
        self._stage.notices.add(f"hook {slot} has {len(phrase.notes)} notes", once=False)

    def play(self, hook: Motif, earliest: int, varies: bool, now: float) -> None:
        """It begins when its place in the bar next comes round, after any hook that is sounding."""
        melody, song = self._melody, self._timeline.song
        free = melody.prompter.free_of_hooks(earliest)
        if not self._can_play_from(free):
            return
        turn = self._turn_from(free)
        meter = song.place(turn.start).meter
        hook = self._varied(hook.in_meter(meter)) if varies else hook.in_meter(meter)

        def onset_in(turn: Turn) -> int:
            return turn.start + (hook.start - song.place(turn.start).position) % meter.ticks

        onset = onset_in(turn)
        if onset + meter.beat > turn.end and self._can_play_from(turn.end):
            onset = onset_in(self._turn_from(turn.end))
        free_from = max(self._soonest(now), self._stage.arranger.turn(onset).start)
        breath = min(max(onset - free_from, 0), EIGHTH)
        quote = Quote(hook, onset, before=breath, after=EIGHTH + -hook.end % EIGHTH)
        melody.prompter.cue(quote, earliest)
        melody.move_to(min(quote.start, melody.tick))

    def _varied(self, hook: Motif) -> Motif:
        kind, varied = first_variation(hook, self._kinds, self._rng)
        self._kinds.remove(kind)
        self._kinds.append(kind)
        return varied

    def _soonest(self, now: float) -> int:
        """The first eighth on which the melody can still be changed."""
        latest, soonest = self._melody.latest, self._timeline.next_multiple(now, EIGHTH)
        if not latest:
            return soonest
        return max(soonest, self._timeline.song.round_up(latest.onset + 1, EIGHTH))

    def _can_play_from(self, tick: int) -> bool:
        turn = self._stage.arranger.turn(tick)
        return turn.start != FAR_OFF and turn.material is Material.IMPROVISED

    def _turn_from(self, tick: int) -> Turn:
        """What is left of the soloist's turn, or else its next."""
        turn = self._stage.arranger.turn(tick)
        return turn._replace(start=max(turn.start, tick))
