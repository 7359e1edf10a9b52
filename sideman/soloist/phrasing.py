"""The soloist for the phrase model, which plans its passages and looks ahead."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple

from sideman.encoding import situation
from sideman.encoding.features import Floats
from sideman.encoding.intent import INTENT_WIDTHS, NO_INTENT, CharacterBank
from sideman.music.events import Harmony, Place, Step
from sideman.music.key import tones_in_one_key
from sideman.music.pitch import LOWEST
from sideman.soloist.bundle import Bundle
from sideman.soloist.controls import Controls
from sideman.soloist.devices import Processor
from sideman.soloist.phrase_core import HEAD_ROWS, Memory, PhraseCore
from sideman.soloist.planner import BarPlan, Planner, intent_of, moved_on, push_of
from sideman.soloist.power_chords import safe_tones
from sideman.soloist.recurrent import RecurrentSoloist
from sideman.soloist.rollouts import FOR_THE_HEAD, MEMORY, Course, Graphs, Rollouts, Start
from sideman.soloist.session import BoundRun, Session
from sideman.soloist.soloist import Logits, Plan, Question, State, Stretch
from sideman.soloist.stalls import LatestBars
from sideman.soloist.steering import open_on_the_chord
from sideman.soloist.tries import Tries

_NO_CHORD = situation.harmony_row(Harmony(None))


class _Past(NamedTuple):
    """The last event, which the core has yet to take in, and all that came before it."""

    memory: Memory
    bar_plan: BarPlan
    event: tuple[int, int] = situation.NO_EVENT  # as tokens
    harmony: Floats = _NO_CHORD
    place: Place | None = None
    now: int = 0  # its tick in the melody
    latest_bars: LatestBars = LatestBars()


class _Moment(NamedTuple):
    now: int
    bar_plan: BarPlan
    form: Floats


@dataclass(slots=True)
class _Outlook:
    features: _Moment
    latest_bars: LatestBars
    memory: Memory | None = None  # once the core has run


class PhraseSoloist(RecurrentSoloist):
    vocabulary: ClassVar = {
        "place": sum(situation.PLACE_WIDTHS),
        "harmony": sum(situation.HARMONY_WIDTHS),
        "form": sum(situation.FORM_WIDTHS),
        "intent": sum(INTENT_WIDTHS),
    }
    _chord_input_names = ("harmony", "intent")
    _state_input_names = FOR_THE_HEAD

    def _open(self, bundle: Bundle, processor: Processor) -> None:
        super()._open(bundle, processor)
        self._one_event = PhraseCore(self._core)
        characters = Session(bundle.graphs["characters"], "cpu")
        arrays = dict(zip(characters.outputs, characters.runtime.run(None, {}), strict=True))
        self._bank = CharacterBank(**arrays)
        self._planner = Planner(self._bank, self.manifest.sampling.playings)
        core, head = self._core, self._head
        critic = cache(partial(Session, bundle.graphs["critic"], processor, is_small=True))
        self._rollouts = cache(
            lambda lanes, rates: Rollouts(Graphs(core, head, critic() if rates else None), lanes)
        )
        if self._sampling.trust:  # now, so that no look-ahead waits for it
            critic()

    def begin(self, seed: int, tonic: int | None = None) -> State:
        state = super().begin(seed)
        return state._replace(history=state.history._replace(bar_plan=BarPlan(state.rng_state)))

    def event_logits(self, melodies: Sequence[Sequence[Step]]) -> list[Logits]:
        """A written melody is heard whole: none of it is forgotten to make way for a new tune."""
        listener = copy(self)
        listener._planner = Planner(self._bank, playings=None)
        return RecurrentSoloist.event_logits(listener, melodies)

    def look_ahead(self, plan: Plan, stretch: Stretch, controls: Controls) -> Plan:
        lanes, trust, push = self._sampling.rollouts, self._sampling.trust, push_of(controls)
        if lanes <= 1 or not (trust or push):
            return plan
        rng_state = self.try_out(plan, stretch, controls, lanes).chosen(trust, push)
        return plan._replace(state=plan.state._replace(rng_state=rng_state))

    def try_out(self, plan: Plan, stretch: Stretch, controls: Controls, lanes: int) -> Tries:
        """Play the stretch so many times over, side by side. Only a trusted critic rates them."""
        state, past = plan.state, plan.state.history
        memory = past.memory[: len(MEMORY)]
        start = Start(memory, past.event, past.harmony, state.rng_state, state.may_rest)
        course = Course(plan.place, stretch, state.chords)
        rows = _RowsAhead(self, plan, course, controls)
        rollouts = self._rollouts(lanes, self._sampling.trust > 0)
        return rollouts.play(start, course, rows, controls, self._log_floor)

    def _bias(self, question: Question) -> Floats:
        """People's melodies mostly open with a rest, so it has not learnt how to open on a note."""
        bias, state, chord = super()._bias(question), question.plan.state, question.harmony.chord
        if chord and state.history.place is None:
            open_on_the_chord(bias, chord.tones)
        state.habits.end_any_trill(bias)
        return bias

    def _tones_to_use(self, question: Question) -> int:
        """Over one long chord, a style with tunes would otherwise keep to the chord's own tones."""
        plan, (chord, _, _), controls = question
        if controls.scale or not (chord and self._sampling.playings):
            return controls.scale
        latest_bars = plan.state.history.latest_bars
        if not (latest_bars.is_vamping and chord == latest_bars.chord):
            return 0
        key_tones = tones_in_one_key((controls.home, *plan.state.chords))
        return chord.tones | safe_tones(chord.root, key_tones)

    def _empty_history(self, tonic: int | None) -> _Past:
        return _Past(self._one_event.empty_memory, BarPlan(seed=0))

    def _outlook_at(self, history: _Past, place: Place) -> _Outlook:
        last = history.place
        if last is None:
            bar_plan = self._planner.advance(history.bar_plan, place, 0)
            form = situation.form_row(place.grid, place.bar)
            return _Outlook(_Moment(0, bar_plan, form), history.latest_bars)
        ticks = situation.ticks_between(last, history.event[1] + 1, place)
        moment, latest_bars = self._moment_after(history, last, ticks, place), history.latest_bars
        if place.position < ticks:
            latest_bars = latest_bars.at_bar_line()
            bar_line = moment.now - place.position
            if self._planner.may_move_on(moment.bar_plan) and latest_bars.is_stalled:
                moment = moment._replace(bar_plan=moved_on(moment.bar_plan, bar_line))
                latest_bars = latest_bars._replace(finished=())
        return _Outlook(moment, latest_bars)

    def _moment_after(
        self, earlier: _Past | _Moment, earlier_place: Place, ticks: int, place: Place
    ) -> _Moment:
        now, bar_plan = earlier.now + ticks, earlier.bar_plan
        if place.position < ticks:  # a bar line lies between them
            bars = max((earlier_place.position + ticks) // place.meter.ticks, 1)
            # A bar at a time, so that the plan is the same whichever of them had an event.
            for back in reversed(range(bars)):
                bar_line = now - place.position - back * place.meter.ticks
                in_that_bar = place._replace(bar=place.bar - back)
                bar_plan = self._planner.advance(bar_plan, in_that_bar, bar_line)
        return _Moment(now, bar_plan, situation.form_row(place.grid, place.bar))

    def run_ahead(self, plans: Sequence[Plan]) -> None:
        """One at a time, since stacking their memories would cost more than a batch saves."""
        for plan in plans:
            self._memory_at(plan)

    def _memory_at(self, plan: Plan) -> Memory:
        """The core runs the first time that it is asked for."""
        outlook: _Outlook = plan.outlook
        if outlook.memory is None:
            past, (now, bar_plan, form) = plan.state.history, outlook.features
            place_row = situation.place_row(plan.place, self._style, now, bar_plan.heeds_from)
            outlook.memory = self._one_event.advance(
                past.memory, past.event, past.harmony, place_row, form
            )
        return outlook.memory

    def _give_states(self, head_run: BoundRun, plans: list[Plan]) -> Sequence[bytes]:
        if len(plans) == 1:
            return self._memory_at(plans[0])[HEAD_ROWS]
        rows = [self._memory_at(plan)[HEAD_ROWS] for plan in plans]
        return [b"".join(column) for column in zip(*rows, strict=True)]

    def _chord_inputs(
        self, features: _Moment, harmony: Harmony, controls: Controls | None
    ) -> tuple[Any, ...]:
        intent = intent_of(features.bar_plan.passage, controls) if controls else NO_INTENT
        return situation.harmony_row(harmony), intent

    def _history_after(self, plan: Plan, step: Step) -> _Past:
        outlook = plan.outlook
        memory = outlook.memory or self._memory_at(plan)
        now, bar_plan, _ = outlook.features
        event = step.event.pitch - LOWEST, step.event.duration - 1
        harmony = situation.harmony_row(step.harmony)
        latest_bars = outlook.latest_bars.with_event(step)
        return _Past(memory, bar_plan, event, harmony, step.place, now, latest_bars)


class _RowsAhead:
    """The soloist's inputs along a course. What many ticks share is worked out once."""

    def __init__(
        self, soloist: PhraseSoloist, plan: Plan, course: Course, controls: Controls
    ) -> None:
        self._soloist, self._plan, self._course, self._controls = soloist, plan, course, controls
        self._places: dict[int, Place] = {}
        self._bars: dict[int, _Moment] = {}  # by the tick of the bar line
        self._biases: dict[Hashable, Floats] = {}

    def for_the_core(self, tick: int) -> tuple[Any, ...]:
        soloist, (_, first_place, outlook) = self._soloist, self._plan
        place = self._places[tick] = self._course.place_at(tick)
        bar_line = tick - place.position
        if bar_line not in self._bars:
            self._bars[bar_line] = soloist._moment_after(outlook.features, first_place, tick, place)
        _, bar_plan, form = self._bars[bar_line]
        now = outlook.features.now + tick
        return situation.place_row(place, soloist._style, now, bar_plan.heeds_from), form

    def for_the_head(self, tick: int, harmony: Harmony) -> tuple[Any, ...]:
        soloist, place, heard = self._soloist, self._places[tick], self._course.heard_before(tick)
        state = self._plan.state
        is_special = soloist.manifest.signature or not tick  # licks and first notes have places
        key = tick if is_special else (harmony.chord, heard)
        if key not in self._biases:
            past = state.history._replace(place=place) if tick else state.history
            as_if = Plan(state._replace(history=past, may_rest=True, chords=heard), place, None)
            self._biases[key] = soloist._bias(Question(as_if, harmony, self._controls))
        moment = self._bars[tick - place.position]
        return self._biases[key], *soloist._chord_inputs(moment, harmony, self._controls)
