"""The soloist's part: plan each note early, choose it at the last moment, and never play it late."""

from collections.abc import Sequence

from sideman.formats.midi.take import MELODY, MELODY_CHANNEL
from sideman.music.chord import Chord
from sideman.music.events import REST, Event, Harmony, Place
from sideman.music.meter import EIGHTH, SIXTEENTH
from sideman.realtime.engine.agenda import NEVER, NOW, Task
from sideman.realtime.engine.arrangement.arranger import NO_TURN, Material
from sideman.realtime.engine.parts.cadence import Cadence
from sideman.realtime.engine.parts.drafts import Drafts
from sideman.realtime.engine.parts.ledger import Voice
from sideman.realtime.engine.parts.look_ahead import LookAhead
from sideman.realtime.engine.parts.note_output import NoteOutput
from sideman.realtime.engine.parts.part import TOO_LATE, Part, Stage
from sideman.realtime.engine.parts.prospect import soloist_place
from sideman.realtime.engine.parts.questions import Delegate, Questions
from sideman.realtime.engine.parts.shaping import Shaping
from sideman.realtime.engine.parts.trading import Trader
from sideman.realtime.engine.take_writer import TakeWriter
from sideman.soloist.answers import Request
from sideman.soloist.controls import Controls
from sideman.soloist.melody import Melody
from sideman.soloist.motifs.chord_scale import is_in

_IN_TIME = 0.04  # seconds after a change within which a resolving note still sounds as if on it
_SHORTEST_LATE_NOTE = 0.04  # seconds that a note sounds, however long it waited for its chord


class NoteScheduler(Part):
    """Each task makes one call to the model at most, so that the loop can send and listen between."""

    def __init__(
        self,
        stage: Stage,
        trader: Trader,
        take: TakeWriter,
        seed: int,
        straight: bool,
        delegate: Delegate | None,
    ) -> None:
        self.voice = Voice(MELODY, MELODY_CHANNEL)
        self.melody = Melody(stage.controls.soloist, seed)
        self.questions = Questions(self.melody, delegate)
        self.look_ahead = LookAhead(stage, self.melody, delegate, lambda: self.note_time)
        self.lateness = 0.0  # of the last note, in seconds
        self.skipped = 0  # notes left out as too late
        self._stage, self._trader, self._take = stage, trader, take
        self._timeline, self._listener = stage.timeline, stage.listener
        self._output = NoteOutput(stage, self.voice, straight)
        self._shaping, self._cadence = Shaping(stage), Cadence(stage, self.melody)
        self._drafts = Drafts(stage, self.melody, self.questions)
        self._swung = 0.0  # the next event's onset
        self._turn = NO_TURN  # that the next event is in
        self._latest_material = Material.IMPROVISED
        self._cued_at = NOW  # when it was last told to come in
        self._sounded: int | None = None  # the onset of the latest event, if that was heard
        self._begun_at: float | None = None  # the latest event's time, until it is followed up
        self._needs_fresh_start = False

    def note_tasks(self) -> Sequence[Task]:
        return Task(self._trader.due, self._take_in_call), Task(self._play_due, self._play)

    def planning_tasks(self) -> Sequence[Task]:
        return (
            *self._output.tasks(),
            Task(self._plan_due, self._plan),
            Task(self.look_ahead.due, self._begin_look_ahead),
            Task(self.look_ahead.start_due, self.look_ahead.start),
            Task(self._draft_due, self._ask_for_draft),
        )

    @property
    def note_time(self) -> float:
        """When the next event belongs, before any wait for its chord."""
        return self._timeline.send_time(self._swung)

    @property
    def is_improvising(self) -> bool:
        """Whether the next event is the model's to choose."""
        return self._turn.material is Material.IMPROVISED and self._turn is not NO_TURN

    @property
    def values(self) -> Controls:
        """The controls for the next event."""
        return self._shaping.values

    def stops_waiting_at(self) -> float:
        wait = self._wait()
        return self._due_after(wait) if wait > NOW else NEVER

    def lay_out(self, tick: int) -> None:
        """The music has stopped at `tick`, and so has the latest event."""
        self.melody.move_to(min(tick, self.melody.tick))

    def come_in(self, tick: int, now: float) -> None:
        self._cued_at = now
        self.look_ahead.leave_course()
        self.melody.move_to(tick)

    def hear_chord(self, tick: int, now: float) -> None:
        """If the held note clashes with it, move on."""
        timeline, latest = self._timeline, self.melody.latest
        chord = self._listener.changes.at(tick).chord
        if not latest or not chord:
            return
        known_by = max(timeline.time_of(tick), timeline.send_time(tick))
        if tick <= latest.onset or now - known_by > _IN_TIME:
            tick = max(timeline.next_multiple(now, EIGHTH), latest.onset + 1)
        if self._must_move(chord, tick):
            self.come_in(tick, now)

    def follow_controls(self, now: float) -> None:
        """Let a changed control act by the next beat."""
        if self._stage.controls.values.mute:
            self._output.release(self._timeline.sent_tick(now))
        beat, melody = self._timeline.next_beat(now), self.melody
        if beat < melody.tick and self._latest_material is Material.IMPROVISED:
            melody.move_to(beat)
        elif melody.soloist is not self._stage.controls.soloist:
            melody.move_to(melody.tick)

    def follow_turns(self, tick: int, now: float) -> None:
        self.melody.move_to(min(tick, self.melody.tick))

    def give_way(self, now: float) -> None:
        """The turns have changed: stop now if they say so, and come in again when they allow."""
        tick = self._timeline.next_multiple(now, EIGHTH)
        turn = self._stage.arranger.turn(tick)
        is_its_turn = turn.start <= self._timeline.sent_tick(now)
        if not is_its_turn:
            self._output.release(self._timeline.sent_tick(now))
        if not is_its_turn or self.melody.tick >= turn.end:
            self.come_in(tick, now)

    def forget(self) -> None:
        """Drop the player's call, and any hook that has been cued."""
        self._trader.forget()
        self.melody.prompter.forget()

    def start_afresh(self) -> None:
        """After a failure, the model's state is not to be trusted."""
        self._needs_fresh_start = True

    def prefetch(self, tick: int, harmonies: Sequence[Harmony], now: float) -> None:
        """Ask now what would be played at `tick`. If that is early, the held note would end there."""
        melody = self.melody
        plan = melody.plan
        if plan and tick < melody.tick:
            plan = melody.plan_if_cut(tick, soloist_place(self._stage, tick))
        if not plan:
            return
        if not harmonies:
            self.questions.ask(Request(melody.soloist, plan, (), self.values))
        elif request := melody.request(plan, harmonies, self.values):
            self.questions.ask(request)

    def _must_move(self, chord: Chord, tick: int) -> bool:
        """Whether the latest note should end at `tick`, where this chord begins."""
        assert self.melody.latest is not None
        pitch, ticks_left = self.melody.latest.event.pitch, self.melody.latest.end - tick
        if pitch == REST or ticks_left <= 0 or self._latest_material is Material.HEAD:
            return False
        if not self.values.tension:
            return not is_in(self.values.playable(chord.tones), pitch)
        return chord.clashes(pitch) and ticks_left > EIGHTH

    def _take_in_call(self, now: float) -> None:
        if call := self._trader.call_so_far(now):
            self.melody.hear_call(call)

    def _plan_due(self) -> float:
        return NEVER if self.melody.plan else NOW

    def _plan(self, now: float) -> None:
        melody, soloist = self.melody, self._stage.controls.soloist
        planned_at = now
        if self._begun_at is not None:
            planned_at = max(self.note_time, self._cued_at)  # had the last note not been late
            self._follow_up(self._begun_at)
            self._begun_at = None
        self._end_before_a_clash()
        self._cadence.end_rest(now)
        latest, place = melody.latest, soloist_place(self._stage, melody.tick)
        self._swung = self._output.swung(melody.tick, place, latest.onset if latest else -1)
        is_held_out = self._latest_material is Material.LAST_NOTE
        if not latest or (melody.tick == latest.end and not is_held_out):
            self._output.end_before(self._swung)
        if latest and latest.onset == self._sounded:
            self._take.written(latest.onset, latest.event)
        self._turn = self._stage.arranger.turn(melody.tick)
        entry = self._turn.start
        if entry > melody.tick:
            melody.enter_at(entry)
            place = soloist_place(self._stage, entry)
            self._swung = self._output.swung(entry, place, previous_onset=-1)
        if self._needs_fresh_start or melody.soloist is not soloist:
            self._needs_fresh_start = False
            melody.hand_to(soloist)
        melody.prompter.answer_in(self._trader.turn_at(melody.tick))
        melody.prepare(place)
        if self._turn is not NO_TURN:
            self._shaping.settle(melody.tick, self._cadence.first_pitch, now)
        if self.is_improvising:
            self.look_ahead.consider(self.values, planned_at)

    def _begin_look_ahead(self, now: float) -> None:
        self.look_ahead.begin(self.values, self._turn.end, now)

    def _draft_due(self) -> float:
        is_slow = self.melody.soloist.thinking > 0
        return self._drafts.due(self.values) if is_slow and self.is_improvising else NEVER

    def _ask_for_draft(self, now: float) -> None:
        self._drafts.ask(self.values, seconds_left=self.note_time - now)

    def _end_before_a_clash(self) -> None:
        """Do not hold a note into a known chord that it would spoil."""
        melody, changes = self.melody, self._listener.changes
        if not melody.latest or self._latest_material is Material.HEAD or self._cadence.is_fermata:
            return
        tick = melody.latest.onset
        harmony = changes.at(tick)
        while harmony.coming and tick + harmony.ticks_left < melody.latest.end:
            tick += harmony.ticks_left
            if self._must_move(harmony.coming, tick):
                melody.move_to(tick)
                self.look_ahead.leave_course()
            harmony = changes.at(tick)

    def _play_due(self) -> float:
        return self._due_after(self._wait())

    def _due_after(self, wait: float) -> float:
        melody = self.melody
        if not melody.plan or not self._timeline.allows(melody.tick):
            return NEVER
        if self.questions.is_waiting and self.is_improvising and self._lacks_answer(wait):
            return NEVER
        return max(self.note_time, wait)

    def _wait(self) -> float:
        """The head is played as it is written, whatever the chord."""
        if not self.melody.plan or self._turn.material is Material.HEAD:
            return NOW
        return self._stage.chord_wait.until(self.melody.tick, self.melody.plan.place)

    def _lacks_answer(self, wait: float) -> bool:
        assert self.melody.plan is not None
        harmony = self._listener.changes.at(self.melody.tick, waited=wait > NOW)
        request = self.melody.request(self.melody.plan, [harmony], self.values)
        return request is not None and not self._drafts.fitted(harmony, self.values)

    def _play(self, now: float) -> None:
        melody, chord_wait = self.melody, self._stage.chord_wait
        assert melody.plan is not None
        onset, plan = melody.tick, melody.plan
        is_late = now - max(self.note_time, self._cued_at) > TOO_LATE
        if is_late and now - chord_wait.earliest(onset, plan.place) > TOO_LATE:
            self._skip_to_the_present(now)
            return
        harmony, values = self._listener.changes.at(onset, self._wait() > NOW), self.values
        if not self.is_improvising:
            written = self._written_event(onset, harmony.chord)
            melody.impose(harmony, written)
            self._sound(now, onset, plan.place, written)
        elif event := melody.choose(harmony, values):
            self._sound(now, onset, plan.place, self._cadence.led_home(event, self._turn, values))
        elif request := melody.request(plan, [harmony], values):
            self._answer(request)  # this task is then due again, with a fresh `now`

    def _answer(self, request: Request) -> None:
        if fitted := self._drafts.fitted(request.harmonies[0], request.controls):
            request.events = [fitted]
            self.melody.accept(request)
        else:
            self.questions.ask(request)

    def _written_event(self, onset: int, chord: Chord | None) -> Event:
        """A note of the head, or the last note."""
        head, turn = self._stage.arranger.head, self._turn
        if turn.material is Material.HEAD and head:
            return head.event_at(onset - turn.top)
        return self._cadence.last_note(turn, chord, self.values)

    def _skip_to_the_present(self, now: float) -> None:
        self.skipped += 1
        self._stage.notices.add("a note was left out, since it would have come too late")
        self._output.release(self._swung)
        self.come_in(self._timeline.next_multiple(now, EIGHTH), now)

    def _sound(self, now: float, onset: int, place: Place, event: Event) -> None:
        if event.pitch == REST or self._stage.controls.values.mute:
            self._output.release(self._swung)
        else:
            self.lateness, self._sounded = now - self.note_time, onset
            self._output.play(onset, self._swung, place, event, now, self._shaping.gain)
        self._latest_material, self._begun_at = self._turn.material, now

    def _follow_up(self, begun_at: float) -> None:
        """What an event calls for that can wait until its note has been sent."""
        melody, latest = self.melody, self.melody.latest
        if not latest:
            return
        self._cadence.hear(latest.onset, latest.event)
        is_as_played = self._sounded == latest.onset and melody.tick == latest.end
        if is_as_played and self.lateness > _SHORTEST_LATE_NOTE:
            # The notes whose time has passed meanwhile must not follow in a burst.
            melody.hold_until(
                self._timeline.next_multiple(begun_at + _SHORTEST_LATE_NOTE, SIXTEENTH)
            )
        turn_end = self._stage.arranger.turn(latest.onset).end
        if turn_end < latest.end == melody.tick:
            melody.move_to(turn_end)
