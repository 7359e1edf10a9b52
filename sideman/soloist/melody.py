"""A melody in the making, in musical time: one event sounding, and the next one planned."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.events import LONGEST, Event, Harmony, Place, Step
from sideman.soloist.answers import AnswerCache, Request, blaming_the_model
from sideman.soloist.call import HeardCall, PlayedCall
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.prompter import Prompter
from sideman.soloist.octaves import octave_shift, shifted_event
from sideman.soloist.phrase import KeptPhrase, kept_phrase
from sideman.soloist.soloist import Plan, Soloist, State

_REMEMBERED = 256  # events, for `keep`
_HANDOVER = 12  # events that a new soloist hears before taking over


class OpenEvent(NamedTuple):
    """The latest event, whose length can still change."""

    onset: int
    plan: Plan
    harmony: Harmony
    event: Event  # as it sounds

    @property
    def end(self) -> int:
        return self.onset + self.event.duration

    def ending_at(self, tick: int) -> "OpenEvent":
        return self._replace(event=Event(self.event.pitch, tick - self.onset))


class _SparePlan(NamedTuple):
    """The plan that would follow if the latest event were cut short."""

    after: OpenEvent
    plan: Plan

    def fits(self, after: OpenEvent | None, place: Place) -> bool:
        return (
            after == self.after and place._replace(tempo=self.plan.place.tempo) == self.plan.place
        )


def in_root_position(chord: Chord | None) -> Chord | None:
    if not chord or chord.bass == chord.root:
        return chord
    return Chord(chord.root, chord.shape, chord.root)


def _without_basses(harmony: Harmony) -> Harmony:
    """An inversion is the same chord to the melody."""
    chord, coming, ticks_left = harmony
    return Harmony(in_root_position(chord), in_root_position(coming), ticks_left)


class Melody:
    """For each event: `prepare`, have any `request` answered and `accept` it, then `choose`.

    An error in the model is raised as a ModelFailure.
    """

    def __init__(self, soloist: Soloist, seed: int) -> None:
        self.soloist = soloist
        self.tick = 0  # the next event's onset
        self.plan: Plan | None = None  # for that event
        self.latest: OpenEvent | None = None
        self.prompter = Prompter(seed)
        self._seed = seed
        self._state = soloist.begin(seed)  # before the latest event
        self._played: deque[tuple[int, Step]] = deque(maxlen=_REMEMBERED)  # each with its onset
        self._answers = AnswerCache()
        self._spare: _SparePlan | None = None
        self._call: HeardCall | None = None
        self._kept: KeptPhrase | None = None
        self._opens_with_a_note = False
        self._is_muted = False  # as it was when an event was last chosen
        self._octave_shift = 0

    @property
    def asks_the_model(self) -> bool:
        """False if the next event is of a kept phrase, a hook, or the plan of an answer."""
        return not (self._kept or self.prompter.has_event_at(self.tick))

    def prepare(self, place: Place) -> None:
        """Plan the next event, as far as that can be done without its chord."""
        if self.latest:
            self.prompter.hear_own(*self._step_of(self.latest), self._is_muted)
        if self._spare and self._spare.fits(self.latest, place) and not self._opens_with_a_note:
            self.plan = self._spare.plan
            self._state = self.plan.state
            return
        with blaming_the_model():
            if self.latest:
                self._state = self._state_after(self.latest)
            state = self._state._replace(may_rest=False) if self._opens_with_a_note else self._state
            self.plan = self.soloist.prepare(state, place)

    def adopt(self, plan: Plan) -> None:
        """In place of the present plan, the same one with other random numbers."""
        self.plan = plan

    def plan_if_cut(self, tick: int, place: Place) -> Plan | None:
        """The plan for an event at `tick`, were the latest one to end there."""
        if not self.latest or tick <= self.latest.onset or self._opens_with_a_note:
            return None
        cut = self.latest.ending_at(tick)
        if not self._spare or not self._spare.fits(cut, place):
            with blaming_the_model():
                self._spare = _SparePlan(cut, self.soloist.prepare(self._state_after(cut), place))
        return self._spare.plan

    def request(
        self, plan: Plan, harmonies: Sequence[Harmony], controls: Controls
    ) -> Request | None:
        """What the model must still be asked before any of these harmonies can be played over.

        Notes that are not the model's are fitted to them now, so that `choose` has no work left.
        """
        is_spare = self._spare and plan is self._spare.plan and plan is not self.plan
        tick = self._spare.after.end if self._spare and is_spare else self.tick
        prompter, kept = self.prompter, self._kept if controls.keep else None
        if quoted := prompter.hook_at(tick) or kept or prompter.quote_at(tick):
            for harmony in map(_without_basses, harmonies):
                quoted.rehearse(tick, harmony, prompter.setting(harmony, controls))
        if quoted or prompter.has_event_at(tick):
            return None
        unanswered = [
            harmony
            for harmony in map(_without_basses, harmonies)
            if not self._answers.find(plan, harmony, controls)
        ]
        return Request(self.soloist, plan, unanswered, controls) if unanswered else None

    def accept(self, request: Request) -> None:
        """Keep the answers, unless their plan has been dropped in the meantime."""
        if request.failure:
            raise request.failure
        is_wanted = request.plan is self.plan or (self._spare and request.plan is self._spare.plan)
        if is_wanted and request.harmonies:
            self._answers.store(request)

    def choose(self, harmony: Harmony, controls: Controls) -> Event | None:
        """Fix the next event and move on past it; or give None, if the model must be asked first."""
        assert self.plan is not None
        harmony = _without_basses(harmony)
        tick, prompter, kept = self.tick, self.prompter, self._kept_phrase(controls)
        if kept and not prompter.hook_at(tick):
            event = kept.event_at(tick, harmony, prompter.setting(harmony, controls))
            event = prompter.before_any_hook(tick, event)
        elif prompter.has_event_at(tick):
            event = prompter.event_at(tick, harmony, controls)
        elif answer := self._answers.find(self.plan, harmony, controls):
            event = prompter.shaped(tick, answer, harmony, controls)
        else:
            return None
        self._is_muted = controls.mute
        self._octave_shift = octave_shift(controls, self.soloist.defaults)
        self.impose(harmony, event)
        return event

    def impose(self, harmony: Harmony, event: Event) -> None:
        """Make this the next event, and move on past it."""
        assert self.plan is not None
        self._close_latest()
        self._call, self._opens_with_a_note = None, False
        self.latest = OpenEvent(self.tick, self.plan, _without_basses(harmony), event)
        self.tick, self.plan = self.latest.end, None

    def revise(self, event: Event) -> None:
        """Put this in place of the event that has just been fixed, before it sounds."""
        assert self.latest is not None
        self.latest = self.latest._replace(event=event)
        self.tick = self.latest.end

    def move_to(self, tick: int) -> None:
        """Let the next event start at `tick`, cutting the latest one short if need be."""
        if self.latest and tick <= self.latest.onset:
            self._state = self.latest.plan.state
            self.latest = self._spare = None
        elif self.latest and tick < self.latest.end:
            self.latest = self.latest.ending_at(tick)
        self.tick, self.plan = tick, None

    def hold_until(self, tick: int) -> None:
        """Make the latest event last until `tick`, if it would end sooner."""
        if self.latest and self.latest.end < tick:
            self.latest = self.latest.ending_at(tick)
            self.tick, self.plan = tick, None

    def enter_at(self, tick: int) -> None:
        """Lay out until `tick`, and then come in with a note."""
        self.move_to(tick)
        self._opens_with_a_note = True

    def hear_call(self, call: PlayedCall) -> None:
        """Hear the player's call so far, in place of what was heard of it before."""
        with blaming_the_model():
            if self.latest:
                self._state = self._state_after(self.latest)
                self._close_latest()
            self._call = self._call or HeardCall(self.soloist, self._state)
            self._state = self._call.state_after([self._as_modelled(step) for step in call.steps])
        self.prompter.hear_call(call.notes)
        self.plan = None

    def hand_to(self, soloist: Soloist) -> None:
        """Go on with another soloist, or afresh with the same one after it has failed."""
        self._close_latest()
        self.soloist, self.plan, self._call = soloist, None, None
        self._seed += 1
        lead_in = [self._as_modelled(step) for _, step in self._played][-_HANDOVER:]
        with blaming_the_model():
            self._state = soloist.begin(self._seed)
            self._state = soloist.hear(self._state, lead_in)

    def _kept_phrase(self, controls: Controls) -> KeptPhrase | None:
        if not controls.keep:
            self._kept = None
        elif not self._kept:
            latest = [self._step_of(self.latest)] if self.latest else []
            self._kept = kept_phrase([*self._played, *latest], self.tick)
        return self._kept

    def _as_modelled(self, step: Step) -> Step:
        return step._replace(event=self._modelled(step.event))

    def _modelled(self, event: Event) -> Event:
        """An imposed note may be longer than any that the model knows."""
        pitch, duration = shifted_event(event, -self._octave_shift)
        return Event(pitch, min(duration, LONGEST))

    def _state_after(self, latest: OpenEvent) -> State:
        return self.soloist.commit(latest.plan, latest.harmony, self._modelled(latest.event))

    def _close_latest(self) -> None:
        if self.latest:
            self._played.append(self._step_of(self.latest))
        self.latest = self._spare = None

    @staticmethod
    def _step_of(latest: OpenEvent) -> tuple[int, Step]:
        return latest.onset, Step(latest.plan.place, latest.harmony, latest.event)
