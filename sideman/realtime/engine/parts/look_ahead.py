"""Having the soloist try out each two bars before it plays them. The music never waits for that."""

from collections.abc import Callable

from sideman.follower.expectation import alike
from sideman.realtime.engine.agenda import NEVER, NOW
from sideman.realtime.engine.harmony import grace
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.parts.prospect import stretch_from
from sideman.realtime.engine.parts.questions import Delegate
from sideman.soloist.answers import LookAheadRequest, answer_look_ahead
from sideman.soloist.controls import Controls
from sideman.soloist.melody import Melody, OpenEvent
from sideman.soloist.soloist import Plan

# Seconds before the first note of a stretch.
_EARLIEST = 0.2  # until then the chords, the controls and the player's call may still change
_LEAST_NOTICE = 0.025  # with less, the look-ahead is left to the note after
_LATEST = 0.006  # after this, the prefetcher would have no time to ask about the new plan
# Seconds around a beat, in which the other thread would take the interpreter from a chord's note.
_BEFORE_A_BEAT, _AFTER_A_BEAT = 0.02, grace.LONGEST


class LookAhead:
    """One request at a time is out. It is apart from `Questions`, so it holds up no note."""

    def __init__(
        self,
        stage: Stage,
        melody: Melody,
        delegate: Delegate | None,
        note_time: Callable[[], float],
    ) -> None:
        """`note_time` gives the time of the melody's next event."""
        self.begun = self.missed = 0
        self._stage, self._melody = stage, melody
        self._delegate, self._note_time = delegate, note_time
        self._wanted: Plan | None = None  # that is to be looked ahead from
        self._is_out = False
        self._starts_at = NEVER  # when the latest request is to be put to the model
        self._latest: LookAheadRequest | None = None
        self._start = 0  # of the latest request's stretch
        self._end = 0  # of as much of it as is to be played without looking again

    def consider(self, controls: Controls, since: float) -> None:
        """The melody has a new plan, which on time it would have had `since` then."""
        melody = self._melody
        self._wanted = None
        if not melody.soloist.family.plans_phrases or not melody.asks_the_model or controls.mute:
            return
        if melody.latest and not self._is_as_expected(melody.latest, controls):
            self.leave_course()
        is_covered = self._start < melody.tick < self._end
        has_time = self._note_time() - since >= _LEAST_NOTICE
        if not is_covered and has_time and melody.tick < self._stage.timeline.end:
            self._wanted = melody.plan

    def leave_course(self) -> None:
        """What was tried out will not be played. It looks again, but at most once a beat."""
        if self._latest:
            self._end = min(self._end, self._start + self._latest.plan.place.meter.beat)

    @property
    def may_replace_plan_until(self) -> float:
        """The time until which answers for the melody's plan may turn out to be of no use."""
        is_wanted = self._wanted is self._melody.plan
        is_awaited = self._is_out and self._is_current()
        return self._note_time() - _LATEST if is_wanted or is_awaited else NOW

    def due(self) -> float:
        if not self._wanted or self._wanted is not self._melody.plan or self._is_out:
            return NEVER
        return self._note_time() - _EARLIEST

    def begin(self, controls: Controls, turn_end: int, now: float) -> None:
        melody, stage = self._melody, self._stage
        assert melody.plan is not None
        until = min(stage.timeline.song.end_of_two_bars(melody.tick), turn_end)
        stretch = stretch_from(stage, melody.tick, until)
        self._latest = LookAheadRequest(melody.soloist, melody.plan, stretch, controls)
        self._start, self._end = melody.tick, min(until, melody.tick + stretch.length)
        self._wanted = None
        self.begun += 1
        self._is_out, self._starts_at = True, self._clear_of_a_chord(now)
        if self._starts_at <= now:
            self.start(now)

    def start_due(self) -> float:
        """One whose plan has gone while it waited is dropped at once."""
        is_waiting = self._starts_at < NEVER
        return NOW if is_waiting and not self._is_current() else self._starts_at

    def start(self, now: float) -> None:
        """Put the request to the model, on another thread if there is one."""
        request, self._starts_at, self._is_out = self._latest, NEVER, False
        assert request is not None
        if not self._is_current():
            self.leave_course()
        elif self._delegate and self._delegate(request):
            self._is_out = True
        else:
            answer_look_ahead(request)
            self.take_back(request, now)

    def take_back(self, request: LookAheadRequest, now: float) -> None:
        self._is_out = False
        melody = self._melody
        is_current = request.plan is melody.plan
        if request.failure:
            culprit = "the GPU" if self._stage.controls.fall_back_to_cpu() else "the model"
            self._stage.notices.add(f"{culprit} failed to look ahead ({request.failure})")
        elif is_current and request.best and now <= self._note_time() - _LATEST:
            melody.adopt(request.best)
        else:
            has_been_played = melody.latest is not None and melody.latest.onset >= self._start
            if is_current or has_been_played:
                self.missed += 1
            self.leave_course()

    def _is_current(self) -> bool:
        """Whether the latest request is about the melody's present plan."""
        return self._latest is not None and self._latest.plan is self._melody.plan

    def _clear_of_a_chord(self, now: float) -> float:
        """`now`, unless a chord may be about to cut the held note short, and there is time to wait."""
        timeline, latest = self._stage.timeline, self._melody.latest
        if not self._delegate or not latest:
            return now
        beat = timeline.next_beat(now - _AFTER_A_BEAT)
        beat_time = timeline.send_time(beat)
        is_near = beat > latest.onset and now > beat_time - _BEFORE_A_BEAT
        has_time = self._note_time() - (beat_time + _AFTER_A_BEAT) >= _EARLIEST / 2
        is_in_doubt = not self._stage.listener.changes.is_foreseen(beat)
        return beat_time + _AFTER_A_BEAT if is_near and has_time and is_in_doubt else now

    def _is_as_expected(self, latest: OpenEvent, controls: Controls) -> bool:
        request = self._latest
        if not request or latest.onset < self._start:
            return True
        into = latest.onset - self._start
        chords = [chord for onset, chord in request.stretch.changes if onset <= into]
        is_same_soloist = request.soloist is self._melody.soloist
        return (
            is_same_soloist
            and request.controls == controls
            and alike(chords[-1], latest.harmony.chord)
        )
