"""A melody in the making, in musical time: one event sounding and the next one planned."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.events import REST, Event, Harmony, Place, Step
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.soloist.controls import Controls
from sideman.soloist.phrase import Phrase, last_phrase
from sideman.soloist.soloist import Plan, Question, Soloist, State

_REMEMBERED = 256  # events, for `keep`
_HANDOVER = 12  # events that a new soloist hears before taking over


class _Open(NamedTuple):
    """The latest event, which can still be cut short."""

    onset: int
    plan: Plan
    harmony: Harmony
    event: Event  # as it sounds

    def until(self, tick: int) -> "_Open":
        pitch, duration = self.event
        return _Open(
            self.onset, self.plan, self.harmony, Event(pitch, min(tick - self.onset, duration))
        )


def _moved(event: Event, semitones: int) -> Event:
    if event.pitch == REST or not semitones:
        return event
    return Event(min(max(event.pitch + semitones, LOWEST), HIGHEST), event.duration)


def _without_basses(harmony: Harmony) -> Harmony:
    """An inversion is the same chord to the melody."""
    chord, coming, ticks_left = harmony
    return Harmony(
        chord and Chord(*chord[:2], chord.root),
        coming and Chord(*coming[:2], coming.root),
        ticks_left,
    )


class Line:
    def __init__(self, soloist: Soloist, seed: int) -> None:
        self.soloist = soloist
        self.tick = 0  # the next event's onset
        self.plan: Plan | None = None  # for that event
        self.latest: _Open | None = None
        self.asked = 0  # questions put to the model
        self._seed = seed
        self._state = soloist.begin(seed)
        self._played: deque[tuple[int, Step]] = deque(maxlen=_REMEMBERED)
        self._call: list[tuple[object, State]] = []  # each event heard, and the state after it
        self._spare: tuple[_Open, object, Plan] | None = None  # with its place in the bar
        self._answered: Plan | None = None  # the plan that `_answers` are for
        self._answers: dict[tuple[Harmony, Controls], Event] = {}
        self._entering = False
        self._phrase: Phrase | None = None
        self._octaves = 0  # semitones between what sounds and what the model thinks it plays

    def prepare(self, place: Place) -> None:
        """Plan the next event, as far as that can be done without its chord."""
        if self._spare and self._spare[:2] == (self.latest, place[:3]) and not self._entering:
            self.plan = self._spare[2]
            self._state = self.plan.state
            return
        if self.latest:
            self._state = self._after(self.latest)
        state = self._state._replace(may_rest=False) if self._entering else self._state
        self.plan = self.soloist.prepare(state, place)

    def consider(
        self, tick: int, place: Place, harmonies: Sequence[Harmony], controls: Controls
    ) -> None:
        """Work out now what `choose` would give at `tick`, were the latest event to end there."""
        plan = self.plan
        if tick < self.tick:
            if not self.latest or tick <= self.latest.onset or self._entering:
                return
            cut = self.latest.until(tick)
            if not self._spare or self._spare[:2] != (cut, place[:3]):
                self._spare = cut, place[:3], self.soloist.prepare(self._after(cut), place)
            plan = self._spare[2]
        if plan:
            self._ask(plan, [*map(_without_basses, harmonies)], controls)

    def question(self, harmony: Harmony, controls: Controls) -> Question:
        """What `choose` would ask, for `answer_all`."""
        assert self.plan is not None
        return Question(self.plan, _without_basses(harmony), controls)

    def choose(self, harmony: Harmony, controls: Controls) -> Event:
        """Fix the next event, and move on past it."""
        assert self.plan is not None
        self._close()
        self._call, self._entering, harmony = [], False, _without_basses(harmony)
        if not controls.keep:
            self._phrase = None
        elif not self._phrase:
            self._phrase = last_phrase(list(self._played), self.tick)
        if self._phrase:
            event = self._phrase.event_at(self.tick, harmony.chord, controls)
        else:
            self._ask(self.plan, [harmony], controls)
            event, self._octaves = self._answers[harmony, controls], self._shift(controls)
        self.latest = _Open(self.tick, self.plan, harmony, event)
        self.tick, self.plan = self.tick + event.duration, None
        return event

    def move_to(self, tick: int) -> None:
        """Let the next event start at `tick`, cutting the latest one short if need be."""
        if self.latest and tick < self.tick:
            if tick > self.latest.onset:
                self.latest = self.latest.until(tick)
            else:
                self._state = self.latest.plan.state
                self.latest = self._spare = None
        self.tick, self.plan = tick, None

    def take_in(self, call: list[Step]) -> None:
        """Hear the player's call so far. Only what is new since the last time is worked through."""
        if self.latest:
            self._state = self._after(self.latest)
            self._close()
        heard = self._call = self._call or [(None, self._state)]
        known = 0
        while known < min(len(call), len(heard) - 1) and heard[known + 1][0] == call[known][1:]:
            known += 1
        del heard[known + 1 :]
        for step in call[known:]:
            heard.append((step[1:], self.soloist.hear(heard[-1][1], [self._as_modelled(step)])))
        self._state, self.plan = heard[-1][1], None

    def enter(self, tick: int) -> None:
        """Lay out until `tick`, and then come in with a note."""
        self.move_to(tick)
        self._entering = True

    def hand_to(self, soloist: Soloist) -> None:
        """Go on with another soloist, or afresh with the same one after it has failed."""
        self._close()
        self.soloist, self.plan = soloist, None
        self._seed += 1
        self._state = soloist.begin(self._seed)
        lead_in = [step for _, step in self._played][-_HANDOVER:]
        self._state = soloist.hear(self._state, [self._as_modelled(step) for step in lead_in])
        self._call = []

    def _as_modelled(self, step: Step) -> Step:
        return step._replace(event=_moved(step.event, -self._octaves))

    def _after(self, latest: _Open) -> State:
        event = _moved(latest.event, -self._octaves)
        return self.soloist.commit(latest.plan, latest.harmony, event)

    def _close(self) -> None:
        if latest := self.latest:
            self._played.append((latest.onset, Step(latest.plan.place, *latest[2:])))
        self.latest = self._spare = None

    def _shift(self, controls: Controls) -> int:
        """A range far from the model's own is reached by octaves, so that it plays as it learnt."""
        own = self.soloist.defaults
        return 12 * round((controls.low + controls.high - own.low - own.high) / 24)

    def _ask(self, plan: Plan, harmonies: Sequence[Harmony], controls: Controls) -> None:
        known = self._answers if plan is self._answered else {}
        if new := [each for each in harmonies if (each, controls) not in known]:
            Line.answer_all([(self, Question(plan, each, controls)) for each in new])

    @staticmethod
    def answer_all(asked: Sequence[tuple["Line", Question]]) -> None:
        """Put questions to the soloist that their lines share, and keep the answers."""
        questions, shifts = [], [line._shift(question.controls) for line, question in asked]
        for (_, (plan, harmony, controls)), shift in zip(asked, shifts, strict=True):
            if shift:
                low, high = max(controls.low - shift, LOWEST), min(controls.high - shift, HIGHEST)
                controls = controls._replace(low=low, high=high)
            questions.append(Question(plan, harmony, controls))
        events = asked[0][0].soloist.choose_all(questions)
        for (line, (plan, harmony, controls)), event, shift in zip(
            asked, events, shifts, strict=True
        ):
            if plan is not line._answered:
                line._answered, line._answers = plan, {}
            line._answers[harmony, controls] = _moved(event, shift)
            line.asked += 1
