"""Asking the model for events, and keeping its answers until one of them is played."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from sideman.music.events import Event, Harmony
from sideman.soloist.controls import Controls
from sideman.soloist.octaves import octave_shift, shifted_event, shifted_range
from sideman.soloist.resolving import resolved
from sideman.soloist.soloist import Plan, Question, Soloist, Stretch


class ModelFailure(Exception):
    """The model, or the device that it runs on, raised an error."""


@contextmanager
def blaming_the_model() -> Iterator[None]:
    """Around calls to a soloist, so that its errors can be told from the caller's own."""
    try:
        yield
    except Exception as error:  # the runtime's exceptions share no narrower base
        raise ModelFailure(f"{type(error).__name__}: {error}") from error


@dataclass(eq=False, slots=True)
class Request:
    """One call to the model. It shares nothing that changes, so any thread may answer it."""

    soloist: Soloist
    plan: Plan
    harmonies: Sequence[Harmony]  # with none, the model only does the work that needs no chord
    controls: Controls
    events: list[Event] = field(default_factory=list)  # one for each harmony, once answered
    failure: ModelFailure | None = None


def answer_together(requests: Sequence[Request]) -> None:
    """Fill in each request's events, or its failure, in one call to the soloist that they share."""
    soloist = requests[0].soloist
    shifts = [octave_shift(request.controls, soloist.defaults) for request in requests]
    questions = []
    for request, shift in zip(requests, shifts, strict=True):
        controls = shifted_range(request.controls, -shift)
        questions += [Question(request.plan, harmony, controls) for harmony in request.harmonies]
    try:
        with blaming_the_model():
            if not questions:
                soloist.run_ahead([request.plan for request in requests])
                return
            events = iter(soloist.choose_all(questions))
    except ModelFailure as failure:
        for request in requests:
            request.failure = failure
        return
    for request, shift in zip(requests, shifts, strict=True):
        request.events = [
            resolved(shifted_event(next(events), shift), harmony, request.controls)
            for harmony in request.harmonies
        ]


@dataclass(eq=False, slots=True)
class LookAheadRequest:
    """One look-ahead. Any thread may answer it, even while the soloist is choosing a note."""

    soloist: Soloist
    plan: Plan
    stretch: Stretch
    controls: Controls
    best: Plan | None = None  # once answered
    failure: ModelFailure | None = None


def answer_look_ahead(request: LookAheadRequest) -> None:
    """Fill in its best plan, or its failure."""
    soloist = request.soloist
    controls = shifted_range(request.controls, -octave_shift(request.controls, soloist.defaults))
    try:
        with blaming_the_model():
            request.best = soloist.look_ahead(request.plan, request.stretch, controls)
    except ModelFailure as failure:
        request.failure = failure


class AnswerCache:
    """The answers for one plan. The model is a pure function, so they never go out of date."""

    def __init__(self) -> None:
        self._plan: Plan | None = None
        self._events: dict[tuple[Harmony, Controls], Event] = {}

    def find(self, plan: Plan, harmony: Harmony, controls: Controls) -> Event | None:
        return self._events.get((harmony, controls)) if plan is self._plan else None

    def store(self, request: Request) -> None:
        if request.plan is not self._plan:
            self._plan, self._events = request.plan, {}
        for harmony, event in zip(request.harmonies, request.events, strict=True):
            self._events[harmony, request.controls] = event
