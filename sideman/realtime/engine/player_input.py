"""The player's keys and pedals, each sent to where it counts: the chords, the call, the take."""

from sideman.follower.held_keys import KeyRole, Pedal, Press, Release
from sideman.music import midi
from sideman.realtime.engine.arrangement.head_keeper import HeadKeeper
from sideman.realtime.engine.arrangement.plan import HEAD
from sideman.realtime.engine.ender import Ender
from sideman.realtime.engine.harmony.key_sorter import KeySorter, Sorted
from sideman.realtime.engine.parts.call import EARLY
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.parts.scheduler import NoteScheduler
from sideman.realtime.engine.parts.trading import MelodyKeys, Trader
from sideman.realtime.engine.performance import Performance
from sideman.realtime.engine.take_writer import TakeWriter


class PlayerInput:
    def __init__(
        self,
        stage: Stage,
        melody_keys: MelodyKeys,
        performance: Performance,
        ender: Ender,
        head_keeper: HeadKeeper,
        soloist: NoteScheduler,
        trader: Trader,
        take: TakeWriter,
    ) -> None:
        self.sorter = KeySorter(stage.held_keys)
        self._timeline, self._listener = stage.timeline, stage.listener
        self._held_keys, self._arranger = stage.held_keys, stage.arranger
        self._melody_keys, self._performance = melody_keys, performance
        self._ender, self._head_keeper = ender, head_keeper
        self._soloist, self._trader, self._take = soloist, trader, take

    def hear(
        self, message: midi.Message, now: float, port: str, role: KeyRole | None = None
    ) -> None:
        """`role` is given for keys whose purpose is known beforehand."""
        self._hear_timing(message, now)
        if midi.channel_of(message) == midi.DRUM_CHANNEL:
            if midi.kind_of(message) != midi.CONTROL:
                self._take.drum(message, now)
                self._ender.hear_player(now, is_attack=False)
            return
        self._catch_up(now)
        for event in self._held_keys.receive(message, now, port):
            if isinstance(event, Press):
                self._press(event, role, now)
            else:
                self._lift(event, now)
            self._ender.hear_player(now, is_attack=isinstance(event, Press))

    def let_go(self, port: str | None, now: float) -> None:
        """Of every key and pedal on a port; or, for None, on all of them."""
        self.sort_waiting_keys(now)
        for event in self._held_keys.let_go(port):
            assert not isinstance(event, Press)
            self._lift(event, now)
            self._ender.hear_player(now, is_attack=False)

    def sort_waiting_keys(self, now: float) -> None:
        self._give_roles(self.sorter.close(), now)

    def _hear_timing(self, message: midi.Message, now: float) -> None:
        if event := self._timeline.transport.hear(message, now):
            self._performance.follow_clock(event, now)

    def _catch_up(self, now: float) -> None:
        """A message may be read before work that was due ahead of it has been done."""
        if self.sorter.due() < now:
            self.sort_waiting_keys(now)
        if self._listener.follower.is_overdue(now):
            self._performance.name_chord(now)

    def _press(self, press: Press, role: KeyRole | None, now: float) -> None:
        role = role or self._melody_keys.role_of(press)
        if role is KeyRole.UNDECIDED:
            if self._arranger.is_more_than_a_solo and self._expects_a_line(now):
                self._give_roles(self.sorter.press(press), now)
                return
            role = KeyRole.CHORD
        self._held_keys.assign(press, role)
        self._pass_on(press, role, now, now)

    def _expects_a_line(self, now: float) -> bool:
        """When trading, and in a head, which the player may be playing or doubling."""
        timeline, role = self._timeline, self._arranger.first_role
        if timeline.transport.running:
            role = self._arranger.section_at(round(timeline.heard_tick(now)) + EARLY).role
        return role.kind == "trade" or role == HEAD

    def _give_roles(self, sorted_keys: Sorted, now: float) -> None:
        for press, role in sorted_keys:
            was_line = press.role is KeyRole.LINE
            if was_line:
                self._withdraw_from_line(press, now)
            self._held_keys.assign(press, role)
            self._pass_on(press, role, press.time, now)
            if was_line and not self._held_keys.is_down(press):  # the pedal is holding it
                self._take.key(Release(press), now)

    def _lift(self, event: Release | Pedal, now: float) -> None:
        if not self._held_keys.is_sounding:
            self._timeline.transport.hear_silence(now)
        if isinstance(event, Pedal):
            self._listener.hear(event, now)
            self._take.key(event, now)
            return
        if event.press.role is KeyRole.UNDECIDED:
            self.sort_waiting_keys(now)
        self._pass_on(event, event.press.role, now, now)

    def _pass_on(self, event: Press | Release, role: KeyRole, time: float, now: float) -> None:
        """`time` is when the key moved, which is before `now` if its role had to be waited for."""
        self._take.key(event, time)
        if role is KeyRole.CHORD:
            self._listener.hear(event, time)
            if isinstance(event, Press):
                self._listener.energy.hear_key(event.pitch)
        elif self._timeline.transport.running:
            self._hear_line(event, time, now)

    def _hear_line(self, event: Press | Release, time: float, now: float) -> None:
        if isinstance(event, Press):
            self._performance.hear_line(now)
        self._head_keeper.hear(event, time)
        self._trader.hear(event, time)
        self._follow_turns(now)

    def _withdraw_from_line(self, press: Press, now: float) -> None:
        self._take.key(Release(press), now)
        self._head_keeper.withdraw(press)
        self._trader.withdraw(press)
        self._follow_turns(now)

    def _follow_turns(self, now: float) -> None:
        if self._performance.state.is_sounding and self._trader.is_free(
            self._timeline.sent_tick(now)
        ):
            self._soloist.give_way(now)
