"""The recurrent soloists whose inputs are tokens worked out in Python: the live and twin families."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from sideman.encoding import paper
from sideman.encoding.features import CORE_TOKENS, HEAD_TOKENS, Floats, History, Outlook
from sideman.music.events import PITCH_TOKENS, Harmony, Place, Step
from sideman.music.meter import WHOLE
from sideman.soloist.bundle import Bundle
from sideman.soloist.controls import Controls
from sideman.soloist.devices import Processor
from sideman.soloist.recurrent import RecurrentSoloist
from sideman.soloist.session import BoundRun, DeviceTensor
from sideman.soloist.soloist import (
    Plan,
)

# One melody's row of the network's state. It stays on the device, unless it was cut from a batch.
NetworkState: TypeAlias = "DeviceTensor | Floats"


class _History(NamedTuple):
    features: Any
    network_state: NetworkState


@dataclass(slots=True)
class _Outlook:
    features: Any
    core_tokens: list[int]
    network_state: "NetworkState | None" = None  # once the core has run


class TokenSoloist(RecurrentSoloist):
    """A subclass says how its family's features become the inputs of the two graphs."""

    _empty_features: ClassVar[Any]

    def _open(self, bundle: Bundle, processor: Processor) -> None:
        super()._open(bundle, processor)
        self._core_run = cache(lambda rows: BoundRun(self._core, rows, ("tokens",), ()))
        self._initial_state = self._core.zeros("state")

    def run_ahead(self, plans: Sequence[Plan]) -> None:
        waiting = [plan for plan in plans if plan.outlook.network_state is None]
        if len(waiting) > 1:  # a plan that is asked about several chords comes several times
            waiting = list({id(plan): plan for plan in waiting}.values())
        if waiting:
            self._run_core(waiting)

    def _give_states(self, head_run: BoundRun, plans: list[Plan]) -> Sequence[bytes]:
        self.run_ahead(plans)
        head_run.bind_input("state", self._stacked([plan.outlook.network_state for plan in plans]))
        return ()

    def _stacked(self, states: list[NetworkState]) -> DeviceTensor:
        if len(states) == 1 and not isinstance(states[0], np.ndarray):
            return states[0]
        arrays = [each if isinstance(each, np.ndarray) else each.numpy() for each in states]
        return self._core.to_device(np.concatenate(arrays))

    def _run_core(self, plans: list[Plan]) -> None:
        run = self._core_run(len(plans))
        advanced = self._core.to_device(
            np.empty((len(plans), self._initial_state.size), np.float32)
        )
        run.bind_input("state", self._stacked([plan.state.history.network_state for plan in plans]))
        run.bind_output("advanced", advanced)
        run([plan.outlook.core_tokens for plan in plans])
        if len(plans) == 1:
            plans[0].outlook.network_state = advanced
            return
        for plan, row in zip(plans, advanced.numpy().copy(), strict=True):
            plan.outlook.network_state = row[np.newaxis]

    def _empty_history(self, tonic: int | None) -> _History:
        return _History(self._empty_features, self._initial_state)

    def _outlook_at(self, history: _History, place: Place) -> _Outlook:
        features, core_tokens = self._core_inputs(history.features, place)
        return _Outlook(features, core_tokens)

    def _history_after(self, plan: Plan, step: Step) -> _History:
        outlook = plan.outlook
        if outlook.network_state is None:
            self._run_core([plan])
        return _History(self._features_after(outlook.features, step), outlook.network_state)

    @abstractmethod
    def _core_inputs(self, features: Any, place: Place) -> tuple[Any, list[int]]:
        """The features at this place, and the core's tokens."""

    @abstractmethod
    def _features_after(self, features: Any, step: Step) -> Any:
        """The features once the step is played."""


class LiveSoloist(TokenSoloist):
    """Sideman's first network, whose head is told the chord at the new note's onset."""

    vocabulary: ClassVar = CORE_TOKENS | {
        f"head {name}": size for name, size in HEAD_TOKENS.items()
    }
    _empty_features = History()
    _chord_input_names = ("codes", "tones")

    def _core_inputs(self, features: History, place: Place) -> tuple[Outlook, list[int]]:
        outlook = features.look_ahead(place)
        return outlook, outlook.core_tokens(self._style)

    def _chord_inputs(
        self, features: Outlook, harmony: Harmony, controls: Controls | None
    ) -> tuple[Any, ...]:
        return features.head_inputs(harmony)

    def _features_after(self, features: Outlook, step: Step) -> History:
        return features.after(step.harmony.chord, step.event)


class TwinSoloist(TokenSoloist):
    """The conditioning paper's networks. They see only the last step, not the new note's chord."""

    vocabulary: ClassVar = {
        "pitch": PITCH_TOKENS,
        "duration": len(paper.DURATIONS),
        "position": WHOLE,
    }
    _empty_features = None

    def _core_inputs(self, features: Step | None, place: Place) -> tuple[None, list[int]]:
        return None, paper.tokens_after(features)

    def _features_after(self, features: None, step: Step) -> Step:
        return step
