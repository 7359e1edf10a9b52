"""The Soloist: one interface to every family of model, with its state as a plain value."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sideman.errors import SidemanError
from sideman.music.events import REST, Event, Harmony, Place, Step
from sideman.music.meter import COMMON_TIME, USUAL_TEMPO
from sideman.music.pitch import LOWEST
from sideman.music.styles import STYLES
from sideman.music.symbols import parse_chord
from sideman.soloist.bundle import Bundle
from sideman.soloist.controls import Controls
from sideman.soloist.habits import Habits
from sideman.soloist.session import Device, open_session
from sideman.soloist.steering import Floats, key_evidence, steer

_COLDEST = 0.05
_KEY_CHORDS = 8  # remembered to tell the key
_WARM_UP = 8  # notes


class State(NamedTuple):
    """Everything played so far. Never changed in place, so a plan made from it can be dropped."""

    history: Any  # the family's own record
    recurrent: Floats
    dice: int
    may_rest: bool = False
    chords: tuple[int, ...] = ()  # the tones of the latest different chords
    habits: Habits = Habits()


class Plan(NamedTuple):
    """The work on the next event that needs no chord."""

    state: State
    place: Place
    outlook: Any  # the family's own record
    context: Floats
    recurrent: Floats


def _roll(dice: int) -> int:
    """The next 64 random bits, by Knuth's MMIX generator. Only the high ones are used."""
    return (dice * 6364136223846793005 + 1442695040888963407) % (1 << 64)


class Soloist(ABC):
    """For each event: `prepare` early, `choose` at the last moment, then `commit` what was played."""

    vocabulary: ClassVar[dict[str, int]]
    _silence: ClassVar[Any]  # the history before any event

    def __init__(self, bundle: Bundle, device: Device = "auto") -> None:
        self.name, self.manifest = bundle.name, bundle.manifest
        if self.manifest.vocabulary != self.vocabulary:
            raise SidemanError(f"{self.name} was made for other inputs than this Sideman gives")
        self.defaults = Controls()._replace(**self.manifest.controls)  # type: ignore[arg-type]
        self._style = STYLES.index(self.manifest.style)
        self._core, self._head = (
            open_session(bundle.graphs[name], device) for name in ("core", "head")
        )
        self.provider: str = self._core.get_providers()[0]
        try:
            self._at_rest = np.zeros(self._core.get_inputs()[1].shape, np.float32)
            self._warm_up()
        except Exception as error:  # the runtime's exceptions share no narrower base
            raise SidemanError(f"{self.name} is damaged: its graphs do not run") from error

    def begin(self, seed: int) -> State:
        dice = int(np.random.SeedSequence(abs(seed)).generate_state(1, np.uint64)[0])
        return State(self._silence, self._at_rest, dice)

    def prepare(self, state: State, place: Place) -> Plan:
        outlook, tokens = self._look_ahead(state.history, place)
        feed = {"tokens": np.array([tokens], np.int64), "recurrent": state.recurrent}
        context, recurrent = self._core.run(("context", "advanced"), feed)
        return Plan(state, place, outlook, context, recurrent)

    def choose(self, plan: Plan, harmony: Harmony, controls: Controls) -> Event:
        """The same question gets the same answer: the dice are part of the state."""
        state, sampling = plan.state, self.manifest.sampling
        tones = harmony.chord.tones if harmony.chord else 0
        key = key_evidence((*state.chords, tones)) if sampling.in_key else 0
        bias = steer(
            tones, key, state.may_rest, plan.place.tempo or USUAL_TEMPO, controls, sampling
        )
        state.habits.lean(bias)
        dice = (
            ((state.dice >> 44) + 0.5) / (1 << 20),
            ((state.dice >> 24 & 0xFFFFF) + 0.5) / (1 << 20),
            1 / max(controls.temperature, _COLDEST),
            math.log(sampling.floor or 1e-30),
        )
        pitch, duration = self._ask(plan, harmony, bias, dice, "choice")[0][0].tolist()
        return Event(pitch + LOWEST, duration + 1)

    def commit(self, plan: Plan, harmony: Harmony, event: Event) -> State:
        """The state after `event`, which need not be the one that was chosen."""
        chords, chord = plan.state.chords, harmony.chord
        if chord and chords[-1:] != (chord.tones,):
            chords = (*chords[1 - _KEY_CHORDS :], chord.tones)
        history = self._remember(plan.outlook, Step(plan.place, harmony, event))
        habits = plan.state.habits.after(event, self.manifest.sampling)
        return State(
            history, plan.recurrent, _roll(plan.state.dice), event.pitch != REST, chords, habits
        )

    def hear(self, state: State, steps: list[Step]) -> State:
        """The state after a melody that is already written."""
        for place, harmony, event in steps:
            state = self.commit(self.prepare(state, place), harmony, event)
        return state

    def logits(self, plan: Plan, harmony: Harmony, pitch: int) -> list[Floats]:
        """The network's own scores, unsteered: for each pitch, then for each duration of `pitch`."""
        bias = np.zeros_like(steer(0, 0, True, USUAL_TEMPO, self.defaults, self.manifest.sampling))
        bias[pitch - LOWEST] = 1e4
        rows = self._ask(plan, harmony, bias, (0.5, 0.5, 1, -1), "pitch", "duration")
        return [row[0] for row in rows]

    def _ask(
        self, plan: Plan, harmony: Harmony, bias: Floats, dice: tuple[float, ...], *outputs: str
    ) -> Any:
        feed = self._late_inputs(plan.outlook, harmony)
        feed |= {"context": plan.context, "bias": bias[None], "dice": np.array([dice], np.float32)}
        return self._head.run(outputs, feed)

    def _warm_up(self) -> None:
        """The runtime plans its memory on the first calls, which are many times slower."""
        state, chord = self.begin(0), parse_chord("C7")
        for _ in range(_WARM_UP):
            plan = self.prepare(state, Place(COMMON_TIME, 0, 0, USUAL_TEMPO))
            state = self.commit(
                plan, Harmony(chord), self.choose(plan, Harmony(chord), self.defaults)
            )

    @abstractmethod
    def _look_ahead(self, history: Any, place: Place) -> tuple[Any, list[int]]:
        """The outlook, and the core's tokens."""

    @abstractmethod
    def _remember(self, outlook: Any, step: Step) -> Any:
        """The history after a step."""

    def _late_inputs(self, outlook: Any, harmony: Harmony) -> dict[str, Any]:
        """The head's inputs that depend on the chord."""
        return {}
