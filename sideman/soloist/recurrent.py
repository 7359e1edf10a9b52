"""Soloists with a recurrent core that can run early, and a head that samples one event."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from typing import Any, ClassVar, TypeAlias

import numpy as np

from sideman.encoding.features import Floats
from sideman.music.events import LONGEST, PITCH_TOKENS, Event, Harmony, Step
from sideman.music.pitch import LOWEST
from sideman.music.styles import STYLES
from sideman.soloist.bundle import Bundle
from sideman.soloist.controls import Controls
from sideman.soloist.devices import Processor
from sideman.soloist.randomness import draw_inputs
from sideman.soloist.session import BoundRun, Session
from sideman.soloist.soloist import (
    Logits,
    Plan,
    Question,
    Soloist,
    inverse_temperature,
)

Rows: TypeAlias = Sequence[tuple[Any, ...]]  # of the head's inputs, one for each plan

_FORCED = 1e4  # nats; a bias that leaves the head no other choice
# The head's input named "dice" has a uniform number for each of its two draws, the inverse
# temperature and the logarithm of the floor.
_ANY_DRAW = (*draw_inputs(0), 1, -1)


class RecurrentSoloist(Soloist):
    """A subclass runs the core. Its outlooks have `features`."""

    _chord_input_names: ClassVar[tuple[str, ...]] = ()
    _state_input_names: ClassVar[tuple[str, ...]] = ()  # that are copied in as bytes, and not bound

    def _open(self, bundle: Bundle, processor: Processor) -> None:
        self._core = core = Session(bundle.graphs["core"], processor, is_small=True)
        self._head = head = Session(bundle.graphs["head"], processor, is_small=True)
        head_inputs = ("bias", "dice", *self._chord_input_names)
        states = self._state_input_names
        self._head_run = cache(
            lambda rows, outputs: BoundRun(head, rows, head_inputs, outputs, states)
        )
        self._style = STYLES.index(self.manifest.style)
        self.provider = core.provider

    def choose_all(self, questions: Sequence[Question]) -> list[Event]:
        plans, rows = [], []
        for question in questions:
            plan, harmony, controls = question
            draw = (
                *draw_inputs(plan.state.rng_state),
                inverse_temperature(controls),
                self._log_floor,
            )
            chord_inputs = self._chord_inputs(plan.outlook.features, harmony, controls)
            plans.append(plan)
            rows.append((self._bias(question), draw, *chord_inputs))
        (choices,) = self._run_head(plans, rows, ("choice",))
        return [Event(pitch + LOWEST, duration + 1) for pitch, duration in choices.tolist()]

    def event_logits(self, melodies: Sequence[Sequence[Step]]) -> list[Logits]:
        """The melodies go through the network side by side."""
        pitch_rows: list[list[Floats]] = [[] for _ in melodies]
        duration_rows: list[list[Floats]] = [[] for _ in melodies]
        walks = [self.plans_along(self.begin(0), steps) for steps in melodies]
        for index, plans in enumerate(zip_longest(*walks)):
            lanes = [lane for lane, plan in enumerate(plans) if plan]
            found = self._logits([(plans[lane], melodies[lane][index]) for lane in lanes])
            for row, lane in enumerate(lanes):
                pitch_rows[lane].append(found.pitches[row])
                duration_rows[lane].append(found.durations[row])
        return [
            Logits(np.array(pitches), np.array(durations))
            for pitches, durations in zip(pitch_rows, duration_rows, strict=True)
        ]

    def _logits(self, planned: Sequence[tuple[Plan, Step]]) -> Logits:
        """A row for each step. The head is made to draw its pitch, and so scores its duration."""
        rows = []
        for plan, step in planned:
            bias = np.zeros(PITCH_TOKENS + LONGEST)
            bias[step.event.pitch - LOWEST] = _FORCED
            chord_inputs = self._chord_inputs(plan.outlook.features, step.harmony, None)
            rows.append((bias, _ANY_DRAW, *chord_inputs))
        plans = [plan for plan, _ in planned]
        pitches, durations = self._run_head(plans, rows, ("pitch", "duration"))
        return Logits(pitches.copy(), durations.copy())

    def _run_head(self, plans: list[Plan], rows: Rows, outputs: tuple[str, ...]) -> list[Any]:
        """Each of `rows` has one plan's value for every input but those that the core gives."""
        run = self._head_run(len(plans), outputs)
        columns = rows[0] if len(rows) == 1 else zip(*rows, strict=True)  # numpy spreads a lone row
        return run(*columns, *self._give_states(run, plans))

    def _first_logits(self, plan: Plan, harmony: Harmony) -> Floats:
        any_step = Step(plan.place, harmony, Event(LOWEST, 1))
        logits: Floats = self._logits([(plan, any_step)]).pitches[0]
        return logits

    def _chord_inputs(
        self, features: Any, harmony: Harmony, controls: Controls | None
    ) -> tuple[Any, ...]:
        """The head's inputs that depend on the chord, in the order of `_chord_input_names`.

        A melody that is only being scored has no controls.
        """
        return ()

    @abstractmethod
    def _give_states(self, head_run: BoundRun, plans: list[Plan]) -> Sequence[bytes]:
        """Run the core where need be. Bind what it leaves for the head, or else return that."""
