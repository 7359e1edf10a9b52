"""What happens when the song starts, stops or jumps, or a chord is named. It holds the state."""

import math

from sideman.follower.keyboard import BURST
from sideman.music.meter import EIGHTH
from sideman.music.sheet import LeadSheet
from sideman.realtime.engine.agenda import NEVER
from sideman.realtime.engine.arrangement.manners import Manners
from sideman.realtime.engine.parts.ensemble import Ensemble
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.state import State, Trigger, state_after
from sideman.realtime.engine.take_writer import TakeWriter
from sideman.realtime.engine.time.clock import ClockEvent
from sideman.realtime.engine.time.clock_output import ClockOutput
from sideman.realtime.engine.time.midi_clock import LOOP_GAP

_JUST_NOW = 0.1  # seconds after its beat for which a first chord is still played on
_OVERRUN = 3  # ticks that a DAW may play past the end of its loop


class Performance:
    def __init__(
        self,
        stage: Stage,
        ensemble: Ensemble,
        take: TakeWriter,
        clock_output: ClockOutput,
        manners: Manners,
        is_a_backing_track: bool,
    ) -> None:
        """A backing track keeps its own steady time, whatever the player does."""
        self.is_a_backing_track = is_a_backing_track
        self.state = State.WAITING
        self.reached = 0.0  # the latest tick that is known to have passed
        self._last_ran = -math.inf  # when the clock stopped; infinity while it runs
        self._ensemble, self._take = ensemble, take
        self._clock_output, self._manners, self._arranger = clock_output, manners, stage.arranger
        self._timeline, self._listener = stage.timeline, stage.listener
        self._transport, self._song = stage.timeline.transport, stage.timeline.song

    def note_progress(self, now: float) -> None:
        """The engine calls it before any work, since the work may stop or move the clock."""
        if self._transport.running:
            self.reached = self._timeline.reached(now)

    def follow_clock(self, event: ClockEvent | None, now: float) -> None:
        if self._is_a_false_start(event):
            if event is not ClockEvent.COUNTING_IN:
                self._transport.stop_own_clock()
        elif event is ClockEvent.STOPPED:
            self._halt()
            self._last_ran = min(self._last_ran, now)
            self._trigger(Trigger.STOP)
        elif event in (ClockEvent.COUNTING_IN, ClockEvent.COUNTED):
            self._count_in(were_taps=event is ClockEvent.COUNTED)
        elif event is ClockEvent.RETURNED:
            self.resume(now)
        elif event:
            self._start(Trigger.PLAY if event is ClockEvent.STARTED else Trigger.JUMP, now)

    def check_clock(self, now: float) -> None:
        self.follow_clock(self._transport.source.check(now), now)
        if self._transport.has_lost_clock:
            self._manners.start(self.reached)

    def digest_timing(self, now: float) -> None:
        self.follow_clock(self._transport.digest(now), now)

    def play(self, now: float) -> None:
        if self._transport.running:
            if self.state is not State.ENDING and self._trigger(Trigger.PLAY):
                self._ensemble.come_in(self._timeline.next_beat(now), now)
                self._hold_if_there_is_no_chord()
        elif self._transport.count_in_now(now):
            self._manners.was_started_by_player = False
            self._trigger(Trigger.COUNT_IN)

    def end_tune(self, now: float) -> None:
        """Sideman's own clock stops. A DAW's runs on, with nothing to play."""
        self.follow_clock(self._transport.stop_own_clock(), now)
        self._trigger(Trigger.TUNE_OVER)
        if not self._song.chart:
            self._listener.forget()

    def leave_off(self, in_a_fermata: bool, now: float) -> None:
        """The player has stopped, so time does too, unless it is another's or a backing track's."""
        was_sounding = self.state.is_sounding
        self._trigger(Trigger.LEFT_ALONE)
        keeps_the_place = was_sounding and not in_a_fermata and self._manners.may_be_strolling
        if self.is_a_backing_track or keeps_the_place:
            return
        event = self._transport.wait_in_fermata() if in_a_fermata else None
        self.follow_clock(event or self._transport.stop_own_clock(), now)
        if not (event or self._transport.running):
            self._listener.forget()

    def wind_down(self) -> None:
        self._trigger(Trigger.WIND_DOWN)

    def note_quiet(self, now: float) -> None:
        if not self._transport.running:
            self._trigger(Trigger.PLAYER_QUIET)

    def resume(self, now: float) -> None:
        """There is a reason to play on, though no chord has just been struck."""
        if self._listener.has_harmony and self._trigger(Trigger.MORE_TO_PLAY):
            self._ensemble.come_in(self._timeline.next_beat(now), now)

    def panic(self, now: float) -> None:
        if not self._transport.running:
            self._transport.stop_own_clock()  # which calls off a count-in
        self._trigger(Trigger.PANIC)
        self._take.queue_struck_chord()
        self._listener.forget()
        self._ensemble.soloist.forget()

    def finish(self, now: float) -> None:
        self._halt()
        self._transport.source.stop()
        self._trigger(Trigger.FINISH)

    def replace_chart(self, form: LeadSheet | None, now: float) -> None:
        """Loop another chart from the next bar line; or, while stopped, from the next start."""
        running = self._transport.running
        self._take.catch_up(now)
        self._ensemble.lay_out(self.reached)
        upcoming = self._timeline.next_multiple(now, 1) if running else self._earliest_rejoin()
        self._timeline.replace_chart(form, max(upcoming, self._earliest_rejoin()), now)
        self._listener.forget()
        self._ensemble.soloist.forget()
        self._take.begin_chart()
        if running:
            self._trigger(Trigger.MORE_TO_PLAY)
            self._manners.start(self._song.start)
            self._ensemble.come_in(upcoming, now)
            self._hold_if_there_is_no_chord()
        elif self.state is State.COUNTING_IN:
            self.follow_clock(self._transport.stop_own_clock(), now)

    def chord_due(self) -> float:
        """When the notes that are in are to be named: as they are, if a part can wait no longer."""
        named_at = self._listener.names_chord_at
        is_at_once = named_at <= self._listener.last_heard + BURST
        if is_at_once or named_at == NEVER or not self.state.is_sounding:
            return named_at
        return min(named_at, self._ensemble.stops_waiting_at())

    def name_chord(self, now: float) -> None:
        listener, timeline = self._listener, self._timeline
        self._take.queue_struck_chord()  # the one before, while it is still known
        tick = listener.settle()
        if not self._transport.running:
            self._count_in_from_chord(now)
            return
        if tick is None:
            if self.state is State.HOLDING:  # the same chord again, in fewer notes
                self.hear_line(now)
            return
        self._take.chord(tick)
        if self.state.is_sounding:
            self._ensemble.hear_chord(tick, now)
        elif self._trigger(Trigger.PLAYER_HEARD):
            is_fresh = now - max(timeline.time_of(tick), timeline.send_time(tick)) < _JUST_NOW
            entry = self._song.round_up(tick, EIGHTH)
            self._ensemble.come_in(entry if is_fresh else timeline.next_multiple(now, EIGHTH), now)

    def hear_line(self, now: float) -> None:
        """The player is playing, though it is no new chord."""
        if self._listener.has_harmony and self._trigger(Trigger.PLAYER_HEARD):
            self._ensemble.come_in(self._timeline.next_multiple(now, EIGHTH), now)

    def _trigger(self, trigger: Trigger) -> bool:
        """True if the parts are now to come in. However playing ends, so does every note."""
        before, self.state = self.state, state_after(self.state, trigger)
        if self.state is not State.ENDING:
            self._arranger.play_on()
        if before.is_sounding and not self.state.is_sounding:
            self._ensemble.lay_out(self.reached)
            if self._transport.running:  # unheard, so taps are a new count-in and no riff
                self._transport.expect_count_in()
        comes_in = self.state.is_sounding and not before.is_sounding
        if comes_in:
            self._manners.start(self.reached)
        return comes_in

    def _halt(self) -> None:
        self._ensemble.lay_out(self.reached)
        self._take.stop(self.reached)
        self._clock_output.stop()

    def _earliest_rejoin(self) -> int:
        return max(round(self.reached) - _OVERRUN, 0)

    def _start(self, trigger: Trigger, now: float) -> None:
        has_looped = self._could_have_looped(now)
        self._halt()
        self._last_ran = math.inf
        is_own = self._transport.keeps_own_time
        is_afresh = trigger is Trigger.PLAY and is_own
        is_a_loop = not is_own and (trigger is Trigger.JUMP or has_looped)
        lead_in = self._arranger.lead_in if self.is_a_backing_track else 0
        with self._arranger.across_a_jump(may_be_a_loop=is_a_loop):
            tick, went_back = self._timeline.rejoin(self._earliest_rejoin(), is_afresh, lead_in)
        self.reached = tick
        if is_afresh or (not is_a_loop and trigger is Trigger.PLAY and tick <= self._song.origin):
            self._arranger.go_to_the_top()
            self._manners.forget()
        self._manners.start(tick)
        self._listener.start(tick, went_back, now)
        self._take.start(tick)
        if trigger is Trigger.PLAY:
            self._ensemble.soloist.forget()
        self._trigger(trigger)
        self._ensemble.come_in(self._song.round_up(tick, EIGHTH), now)
        self._hold_if_there_is_no_chord()
        self._clock_output.start(tick)

    def _is_a_false_start(self, event: ClockEvent | None) -> bool:
        """When a tune is just over, only a whole count-in starts the next."""
        starts = event in (ClockEvent.COUNTING_IN, ClockEvent.STARTED, ClockEvent.JUMPED)
        return starts and self.state is State.OVER and self._transport.keeps_own_time

    def _could_have_looped(self, now: float) -> bool:
        """Some DAWs send Start at the end of a loop: on a bar line, and with no pause."""
        earliest = self._earliest_rejoin()
        is_at_a_bar_line = self._song.next_bar_line(earliest) - earliest <= 2 * _OVERRUN
        return is_at_a_bar_line and now - self._last_ran < LOOP_GAP

    def _count_in(self, were_taps: bool) -> None:
        """Whatever was being played is over. A count-in is neither harmony nor a call."""
        if self.state is not State.COUNTING_IN:
            self._halt()
            self._trigger(Trigger.STOP)
            self._trigger(Trigger.COUNT_IN)
            self._manners.was_started_by_player = not self.is_a_backing_track
        if were_taps:
            self._listener.forget()
            self._ensemble.soloist.forget()

    def _count_in_from_chord(self, now: float) -> None:
        follower = self._listener.follower
        attack = follower.keys.attack
        waits_for_play = self.is_a_backing_track and self._song.chart
        if not (follower.chord and attack) or waits_for_play or self.state is State.OVER:
            return
        if self._transport.count_in_from_chord(attack.first, now):
            self._manners.was_started_by_player = True
            self._trigger(Trigger.COUNT_IN)

    def _hold_if_there_is_no_chord(self) -> None:
        if not self._listener.has_harmony:
            self._trigger(Trigger.LEFT_ALONE)
