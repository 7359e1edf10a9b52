"""The soloist for the phrase model, which plans its passages and looks ahead."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sideman.encoding import situation
from sideman.encoding.features import Floats
from sideman.encoding.intent import INTENT_WIDTHS, NO_INTENT, CharacterBank
from sideman.music.events import Harmony, Place, Step
from sideman.music.pitch import LOWEST
from sideman.soloist.bundle import Bundle
from sideman.soloist.controls import Controls
from sideman.soloist.devices import Processor
from sideman.soloist.planner import BarPlan, Planner, intent_of
from sideman.soloist.recurrent import RecurrentSoloist
from sideman.soloist.rollouts import ADVANCED, CORE_INPUTS, MEMORY, Course, Rollouts, Start
from sideman.soloist.session import BoundRun, DeviceTensor, Session
from sideman.soloist.soloist import Plan, Question, State, Stretch
from sideman.soloist.tries import Tries

_NO_CHORD = situation.harmony_row(Harmony(None))


class _Past(NamedTuple):
    """The last event, which the core has yet to take in, and all that came before it."""

    memory: tuple[DeviceTensor, ...]
    bar_plan: BarPlan
    event: tuple[int, int] = situation.NO_EVENT  # as tokens
    harmony: Floats = _NO_CHORD
    place: Place | None = None
    now: int = 0  # its tick in the melody


class _Moment(NamedTuple):
    now: int
    bar_plan: BarPlan
    form: Floats


@dataclass(slots=True)
class _Outlook:
    features: _Moment
    memory: tuple[DeviceTensor, ...] = ()  # once the core has run
    network_state: "DeviceTensor | None" = None  # the last part of that


class PhraseSoloist(RecurrentSoloist):
    vocabulary: ClassVar = {
        "place": sum(situation.PLACE_WIDTHS),
        "harmony": sum(situation.HARMONY_WIDTHS),
        "form": sum(situation.FORM_WIDTHS),
        "intent": sum(INTENT_WIDTHS),
    }
    _chord_input_names = ("harmony", "form", "intent")

    def _open(self, bundle: Bundle, processor: Processor) -> None:
        super()._open(bundle, processor)
        self._core_run = BoundRun(self._core, 1, CORE_INPUTS, ())
        self._blanks = [self._core.zeros(name) for name in MEMORY]
        characters = Session(bundle.graphs["characters"], "cpu")
        arrays = dict(zip(characters.outputs, characters.runtime.run(None, {}), strict=True))
        self._planner = Planner(CharacterBank(**arrays), self.manifest.sampling.playings)
        self._rollouts = cache(lambda lanes: Rollouts(self._core, self._head, lanes))

    def begin(self, seed: int, tonic: int | None = None) -> State:
        state = super().begin(seed)
        return state._replace(history=state.history._replace(bar_plan=BarPlan(state.rng_state)))

    def look_ahead(self, plan: Plan, stretch: Stretch, controls: Controls) -> Plan:
        lanes = self._sampling.rollouts
        if lanes <= 1:
            return plan
        rng_state = self.try_out(plan, stretch, controls, lanes).chosen()
        return plan._replace(state=plan.state._replace(rng_state=rng_state))

    def try_out(self, plan: Plan, stretch: Stretch, controls: Controls, lanes: int) -> Tries:
        """Play the stretch so many times over, side by side."""
        state, past, moment = plan.state, plan.state.history, plan.outlook.features
        memory = [tensor.numpy() for tensor in past.memory]
        start = Start(memory, past.event, past.harmony, state.rng_state, state.may_rest)

        def rows_at(tick: int, place: Place, harmony: Harmony, heard: tuple[int, ...]) -> Any:
            later = self._moment_after(moment, plan.place, tick, place)
            as_if = Plan(state._replace(may_rest=True, chords=heard), place, None)
            bias = self._bias(Question(as_if, harmony, controls))
            return (
                self._place_row(place, later),
                bias,
                *self._chord_inputs(later, harmony, controls),
            )

        course = Course(plan.place, stretch, state.chords, rows_at)
        return self._rollouts(lanes).play(start, course, controls, self._log_floor)

    def _empty_history(self, tonic: int | None) -> _Past:
        return _Past(tuple(map(self._to_device, self._blanks)), BarPlan(seed=0))

    def _outlook_at(self, history: _Past, place: Place) -> _Outlook:
        last = history.place
        if last is None:
            bar_plan = self._planner.advance(history.bar_plan, 0, place, 0)
            return _Outlook(_Moment(0, bar_plan, situation.form_row(place.grid, place.bar)))
        ticks = situation.ticks_between(last, history.event[1] + 1, place)
        return _Outlook(self._moment_after(history, last, ticks, place))

    def _moment_after(
        self, earlier: _Past | _Moment, earlier_place: Place, ticks: int, place: Place
    ) -> _Moment:
        now, bar_plan = earlier.now + ticks, earlier.bar_plan
        if place.position < ticks:  # a bar line lies between them
            bars = max((earlier_place.position + ticks) // place.meter.ticks, 1)
            bar_plan = self._planner.advance(bar_plan, bars, place, now - place.position)
        return _Moment(now, bar_plan, situation.form_row(place.grid, place.bar))

    def _place_row(self, place: Place, moment: _Moment) -> tuple[int, ...]:
        return situation.place_row(place, self._style, moment.now, moment.bar_plan.heeds_from)

    def _run_core(self, plans: list[Plan]) -> None:
        """One at a time, since stacking their memories would cost more than a batch saves."""
        run = self._core_run
        for state, place, outlook in plans:
            past = state.history
            memory = tuple([self._to_device(np.empty_like(blank)) for blank in self._blanks])
            for name, tensor in zip(MEMORY, past.memory, strict=True):
                run.bind_input(name, tensor)
            for name, tensor in zip(ADVANCED, memory, strict=True):
                run.bind_output(name, tensor)
            run(past.event, past.harmony, self._place_row(place, outlook.features))
            outlook.memory, outlook.network_state = memory, memory[-1]

    def _chord_inputs(
        self, features: _Moment, harmony: Harmony, controls: Controls | None
    ) -> tuple[Any, ...]:
        intent = intent_of(features.bar_plan.passage, controls) if controls else NO_INTENT
        return situation.harmony_row(harmony), features.form, intent

    def _history_after(self, plan: Plan, step: Step) -> _Past:
        outlook = plan.outlook
        if outlook.network_state is None:
            self._run_core([plan])
        now, bar_plan, _ = outlook.features
        event = step.event.pitch - LOWEST, step.event.duration - 1
        harmony = situation.harmony_row(step.harmony)
        return _Past(outlook.memory, bar_plan, event, harmony, step.place, now)
