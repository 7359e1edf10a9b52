"""Trading bars: hearing the player's call, and knowing when it is to be taken in."""

import math
from functools import partial
from typing import NamedTuple

from sideman.follower.held_keys import KeyRole, Press, Release
from sideman.music.events import LONGEST
from sideman.music.meter import QUARTER
from sideman.realtime.engine.agenda import NEVER
from sideman.realtime.engine.arrangement.arranger import FAR_OFF, NO_TURN, Material, Turn
from sideman.realtime.engine.arrangement.plan import FREE_TRADE
from sideman.realtime.engine.parts.call import EARLY, Call
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.parts.prospect import soloist_place
from sideman.soloist.call import PlayedCall
from sideman.soloist.motifs.motif import notes_of
from sideman.soloist.motifs.reply import TradedTurn

_LAST_MOMENT = 0.012  # seconds before the answer at which the call is closed, and any thinking
_PAUSE = 3 * QUARTER // 2  # ticks of silence that end a free call
_LONGEST_CALL = 512  # key movements


class MelodyKeys(NamedTuple):
    """Which of the player's keys are their own melody. With neither, it is told by ear."""

    channel: int | None = None  # counted from 1
    split: int | None = None  # this key and those above

    def role_of(self, press: Press) -> KeyRole:
        if self.channel:
            return KeyRole.LINE if press.key.channel + 1 == self.channel else KeyRole.CHORD
        if self.split is not None:
            return KeyRole.LINE if press.pitch >= self.split else KeyRole.CHORD
        return KeyRole.UNDECIDED


class Trader:
    """In free trading, it also places the answer, which is as many bars long as the call."""

    def __init__(self, stage: Stage) -> None:
        self.callers: set[str] = set()  # the ports from which a melody has been heard
        self._stage, self._held_keys = stage, stage.held_keys
        self._timeline, self._arranger = stage.timeline, stage.arranger
        self._call = Call(stage.timeline, _LONGEST_CALL)
        self._due = NEVER
        self._interrupted = NO_TURN  # the free answer that the present call broke into

    def is_free(self, tick: float) -> bool:
        return self._arranger.section_at(round(tick) + EARLY).role == FREE_TRADE

    def hear(self, event: Press | Release, now: float) -> None:
        """A key of the player's line went down or up at `now`."""
        tick = self._timeline.heard_tick(now)
        if self._arranger.section_at(round(tick) + EARLY).role.kind != "trade":
            return
        if isinstance(event, Press):
            self.callers.add(event.key.port)
        if self._call and self._is_of_an_earlier_turn(self._call.last_tick, tick):
            self._call.clear()
        if isinstance(event, Release) and not self._call:
            return
        if not self.is_free(tick) and self._turn_about(tick).start <= tick:
            return  # over the soloist's bars
        if not self._call:
            self._interrupted = self._arranger.free_answer
        self._call.add(event, now, self._stage.listener.changes.at(round(tick)))
        if self.is_free(tick):
            self._plan_answer()
        closing = self._closing_time(tick)
        if now < closing:  # after that, the answer is being worked out
            next_beat = self._timeline.send_time(self._timeline.next_beat(now))
            self._due = min(self._due, next_beat, closing)

    def withdraw(self, press: Press) -> None:
        """A key that was taken for the line has turned out to be part of a broken chord."""
        if not self._call.remove(press) or not self.is_free(self._timeline.heard_tick(press.time)):
            return
        if self._call:
            self._plan_answer()
        else:
            self._arranger.free_answer = self._interrupted

    def forget(self) -> None:
        self._call.clear()
        self._due, self._arranger.free_answer = NEVER, NO_TURN

    def due(self) -> float:
        """When to call `call_so_far`."""
        return self._due

    def call_so_far(self, now: float) -> PlayedCall | None:
        """On the grid. Once the call is closed, it runs up to the soloist's entry."""
        tick = self._timeline.sent_tick(now)
        entry, closing = self._arranger.turn(math.floor(tick)).start, self._closing_time(tick)
        is_closed = now >= closing
        self._due = NEVER if is_closed or entry == FAR_OFF else closing
        steps = self._call.steps(tick, entry, partial(soloist_place, self._stage))
        if not is_closed:
            steps = steps[:-1]  # the last event may yet grow
        return PlayedCall([step for _, step in steps], notes_of(steps)) if steps else None

    def turn_at(self, tick: int) -> TradedTurn | None:
        """The soloist's turn that holds `tick`, if it is trading."""
        if tick >= FAR_OFF or self._arranger.section_at(tick).role.kind != "trade":
            return None
        start, end, material, *_ = self._arranger.turn(tick)
        if start > tick or material is not Material.IMPROVISED:
            return None
        meter, _, position, *_ = self._timeline.song.place(start)
        hands_over = self._arranger.turn(end).start > end
        return TradedTurn(start, end, meter, start - position, hands_over)

    def _plan_answer(self) -> None:
        """A key that stays down counts for no longer than the longest note."""
        song, call = self._timeline.song, self._call
        held = self._held_keys.with_role(KeyRole.LINE)
        ends = [self._timeline.heard_tick(press.time) + LONGEST for press in held]
        silent_from = max([call.last_tick, *ends])
        meter = song.place(math.floor(call.last_tick)).meter
        start = song.round_up(math.ceil(silent_from) + _PAUSE, meter.beat)
        length = max(round(call.last_tick - call.first_tick), meter.ticks)
        self._arranger.free_answer = Turn(start, song.next_bar_line(start + length))

    def _turn_about(self, tick: float) -> Turn:
        """A note just before the end of the soloist's turn is the first of the next call."""
        return self._arranger.turn(round(tick) + EARLY - 1)

    def _closing_time(self, tick: float) -> float:
        entry = self._timeline.send_time(self._arranger.turn(math.floor(tick)).start)
        return entry - _LAST_MOMENT - self._stage.controls.soloist.thinking

    def _is_of_an_earlier_turn(self, then: float, tick: float) -> bool:
        if self.is_free(tick):
            return tick >= self._arranger.free_answer.start
        return self._turn_about(then).start != self._turn_about(tick).start
