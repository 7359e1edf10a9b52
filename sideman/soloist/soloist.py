"""The Soloist: one interface to every family of model, with its state as a plain value."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sideman.encoding.features import Floats
from sideman.errors import SidemanError
from sideman.music.chord import Chord, mask_of
from sideman.music.events import REST, Event, Harmony, Place, Step
from sideman.music.meter import COMMON_TIME, QUARTER, USUAL_TEMPO
from sideman.music.sheet import Change
from sideman.music.symbols import parse_chord
from sideman.soloist.bundle import Bundle, Sampling
from sideman.soloist.controls import Controls
from sideman.soloist.devices import Processor
from sideman.soloist.habits import Habits
from sideman.soloist.marks import Marks
from sideman.soloist.randomness import first_rng_state, next_rng_state
from sideman.soloist.steering import Steering

_LOWEST_TEMPERATURE = 0.05
_LOWEST_FLOOR = 1e-30  # stands for a floor of 0, which has no logarithm
_KEY_CHORDS = 8  # remembered to tell the key

_REHEARSAL_CHORD = "C7"
_REHEARSAL_PITCHES = (60, 64, 67, 70)


class Family(NamedTuple):
    """All that playing knows about one kind of network. `families.FAMILIES` has one for each."""

    soloist: type["Soloist"]
    graphs: tuple[str, ...]  # that every bundle has
    optional_graphs: tuple[str, ...] = ()
    vocabulary: dict[str, int] | None = None  # each input's size; None if a bundle brings its own
    lanes: int = 1  # how many melodies it pays to work on side by side
    writes_chords: bool = False  # it can `harmonise`
    scores_events: bool = False  # it can give `event_logits`
    plans_phrases: bool = False  # it has learnt intensity, and it can `look_ahead`


class State(NamedTuple):
    """Everything played so far. It never changes, so a plan made from it can be dropped."""

    history: Any  # of a type that the family chooses
    rng_state: int
    may_rest: bool = False
    chords: tuple[int, ...] = ()  # the tones of the latest different chords
    habits: Habits = Habits()
    marks: Marks = Marks()


class Plan(NamedTuple):
    """The next event, as far as it can be worked out with no chord."""

    state: State
    place: Place
    outlook: Any  # that work, of a type that the family chooses


class Question(NamedTuple):
    """All that the choice of one event depends on."""

    plan: Plan
    harmony: Harmony
    controls: Controls


class Stretch(NamedTuple):
    """The bars that a soloist looks ahead over. Its ticks count from the next event's onset."""

    length: int  # it has one meter throughout
    changes: tuple[Change, ...]  # the first is at 0, and the last may lie beyond the end
    is_foreseen: bool  # whether each question will name the coming chord


class Logits(NamedTuple):
    """A network's own scores for a melody, with no steering. Each has a row for each event."""

    pitches: Floats
    durations: Floats  # given the pitch that the melody has


def inverse_temperature(controls: Controls) -> float:
    return 1 / max(controls.temperature, _LOWEST_TEMPERATURE)


def chords_after(chords: tuple[int, ...], chord: Chord | None) -> tuple[int, ...]:
    """The tones of the latest different chords, once an event is played over this one."""
    if chord and (not chords or chords[-1] != chord.tones):
        return (*chords, chord.tones)[-_KEY_CHORDS:]
    return chords


class Soloist(ABC):
    """A model that plays one event at a time.

    For each event, `prepare` as soon as the last is known, `choose` at the last moment, and then
    `commit` what was really played.
    """

    thinking = 0.0  # seconds to allow for an answer; 0 if that is too little to hear
    provider: str  # ONNX Runtime's name for the device

    def __init__(self, family: Family, bundle: Bundle, processor: Processor) -> None:
        self.family = family
        self.name = bundle.name
        self.manifest = bundle.manifest
        self.defaults = Controls()._replace(**self.manifest.controls)  # type: ignore[arg-type]
        if signature := self.manifest.signature:
            self.defaults = self.defaults._replace(held_degrees=mask_of(signature.held_degrees))
        self.cpu_fallback: Soloist | None = None  # the same on the CPU, should the GPU fail
        if family.vocabulary and self.manifest.vocabulary != family.vocabulary:
            raise SidemanError(f"{self.name} was made for other inputs than this Sideman gives")
        self.steer_by(self.manifest.sampling)
        try:
            self._open(bundle, processor)
            self.rehearse()  # the runtime plans its memory on the first calls, which are slow
        except SidemanError:
            raise
        except Exception as error:  # the runtime's exceptions share no narrower base
            raise SidemanError(f"{self.name} is damaged: its graphs do not run") from error

    @property
    def lanes(self) -> int:
        return self.family.lanes

    @property
    def writes_chords(self) -> bool:
        return self.family.writes_chords

    def steer_by(self, sampling: Sampling) -> None:
        """Use these settings in place of the style's own."""
        self._sampling = sampling
        self._steering = Steering(sampling, has_learnt_intensity=self.family.plans_phrases)
        self._log_floor = math.log(sampling.floor or _LOWEST_FLOOR)

    def begin(self, seed: int, tonic: int | None = None) -> State:
        """The state before any event. Give the `tonic` of the major key if a whole tune is in one."""
        return State(self._empty_history(tonic), first_rng_state(seed))

    def prepare(self, state: State, place: Place) -> Plan:
        return Plan(state, place, self._outlook_at(state.history, place))

    @abstractmethod
    def run_ahead(self, plans: Sequence[Plan]) -> None:
        """Do now the network's work that needs no chord. Otherwise it is done when it is needed."""

    def choose(self, plan: Plan, harmony: Harmony, controls: Controls) -> Event:
        return self.choose_all([Question(plan, harmony, controls)])[0]

    @abstractmethod
    def choose_all(self, questions: Sequence[Question]) -> list[Event]:
        """An event for each question.

        The same question always gets the same answer, since its random numbers come from its state.
        """

    def look_ahead(self, plan: Plan, stretch: Stretch, controls: Controls) -> Plan:
        """The same plan, with the random numbers that play the stretch best.

        Nothing else is kept, so other chords than those expected get as right a note as ever.
        Another thread may call this while the soloist goes on choosing notes.
        """
        return plan

    def harmonise(self, plan: Plan, controls: Controls) -> Chord | None:
        """A chord of the model's own for the next event, if its family `writes_chords`."""
        return None

    def event_logits(self, melodies: Sequence[Sequence[Step]]) -> list[Logits]:
        """The scores along each written melody, if its family `scores_events`."""
        raise NotImplementedError

    def commit(self, plan: Plan, harmony: Harmony, event: Event) -> State:
        """The state after `event`, which need not be the one that was chosen."""
        state = plan.state
        step = Step(plan.place, harmony, event)
        history = self._history_after(plan, step)
        rng_state = next_rng_state(state.rng_state)
        may_rest = event.pitch != REST  # one rest never follows another
        chords = chords_after(state.chords, harmony.chord)
        habits = state.habits.after(event, self._sampling)
        marks = state.marks
        if signature := self.manifest.signature:
            marks = marks.after(step, signature, state.rng_state)
        return State(history, rng_state, may_rest, chords, habits, marks)

    def plans_along(self, state: State, steps: Sequence[Step]) -> Iterator[Plan]:
        """The plan before each event of a written melody.

        An event is committed only when the next plan is asked for, so several melodies can go
        through the network side by side.
        """
        if not steps:
            return
        plan = self.prepare(state, steps[0].place)
        yield plan
        for played, coming in pairwise(steps):
            state = self.commit(plan, played.harmony, played.event)
            plan = self.prepare(state, coming.place)
            yield plan

    def hear(self, state: State, steps: Sequence[Step]) -> State:
        """The state after a written melody."""
        if not steps:
            return state
        (last_plan,) = deque(self.plans_along(state, steps), maxlen=1)
        return self.commit(last_plan, steps[-1].harmony, steps[-1].event)

    def rehearse(self) -> Floats:
        """Run every graph through one fixed bar, and give the network's scores at its last beat."""
        harmony = Harmony(parse_chord(_REHEARSAL_CHORD))
        steps = [
            Step(Place(COMMON_TIME, 0, beat * QUARTER, USUAL_TEMPO), harmony, Event(pitch, QUARTER))
            for beat, pitch in enumerate(_REHEARSAL_PITCHES)
        ]
        for plan in self.plans_along(self.begin(0), steps):
            self.choose(plan, harmony, self.defaults)
        return self._first_logits(plan, harmony)

    def _bias(self, question: Question) -> Floats:
        """The row of biases from the controls, the style and its habits."""
        plan, harmony, controls = question
        state, chord = plan.state, harmony.chord
        chords = (*state.chords, chord.tones if chord else 0)
        tempo = plan.place.tempo or USUAL_TEMPO
        bias = self._steering.row(chords, state.may_rest, tempo, controls)
        state.habits.correct(bias)
        if tones := self._tones_to_use(question):
            state.habits.use_whole_scale(bias, tones, controls)
        if signature := self.manifest.signature:
            state.marks.steer(bias, plan.place, chord, controls, signature)
        return bias

    def _tones_to_use(self, question: Question) -> int:
        """The mask of the pitch classes of which none should go unheard for long."""
        return question.controls.scale

    @abstractmethod
    def _open(self, bundle: Bundle, processor: Processor) -> None:
        """Load the graphs, and set `provider`."""

    @abstractmethod
    def _empty_history(self, tonic: int | None) -> Any:
        """The `State.history` before any event."""

    @abstractmethod
    def _outlook_at(self, history: Any, place: Place) -> Any:
        """The `Plan.outlook` for an event at this place."""

    @abstractmethod
    def _history_after(self, plan: Plan, step: Step) -> Any:
        """The `State.history` once the planned step is played."""

    @abstractmethod
    def _first_logits(self, plan: Plan, harmony: Harmony) -> Floats:
        """The network's scores for the first choice that it makes in an event."""
