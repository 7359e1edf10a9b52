"""Having the soloist try out each two bars before it plays them. The music never waits for that."""

from collections.abc import Callable

from sideman.follower.expectation import alike
from sideman.realtime.engine.agenda import NEVER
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

    def due(self) -> float:
        if not self._wanted or self._wanted is not self._melody.plan or self._is_out:
            return NEVER
        return self._note_time() - _EARLIEST

    def begin(self, controls: Controls, turn_end: int, now: float) -> None:
        melody, stage = self._melody, self._stage
        assert melody.plan is not None
        until = min(stage.timeline.song.end_of_two_bars(melody.tick), turn_end)
        stretch = stretch_from(stage, melody.tick, until)
        self._latest = request = LookAheadRequest(melody.soloist, melody.plan, stretch, controls)
        self._start, self._end = melody.tick, min(until, melody.tick + stretch.length)
        self._wanted = None
        self.begun += 1
        if self._delegate and self._delegate(request):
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
