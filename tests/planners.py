"""A soloist that notes what the engine tells it, and a stand-in for the model's thread."""

import copy
import math
from collections import deque

from helpers import soloist
from scripted import STRICT, TestPorts, engine_for, run_script

from sideman.realtime.companions.companion import Companion
from sideman.realtime.companions.prefetcher import AnswerPrefetcher
from sideman.realtime.engine.commands import Answered, LookedAhead
from sideman.soloist.answers import LookAheadRequest, answer_look_ahead, answer_together


def noting(style="folk", plans_phrases=True):
    """It has the lists `played`, of questions and their events, and `looks`."""
    plain = soloist(style)

    class Noting(type(plain)):
        def choose_all(self, questions):
            events = super().choose_all(questions)
            self.played += zip(questions, events, strict=True)
            return events

        def look_ahead(self, plan, stretch, controls):
            better = plan._replace(state=plan.state._replace(rng_state=plan.state.rng_state // 3))
            self.looks.append((better, stretch, controls))
            return better

    model = copy.copy(plain)
    model.__class__, model.played, model.looks = Noting, [], []
    model.family = plain.family._replace(plans_phrases=plans_phrases)
    return model


def places_of(model):
    return [question.plan.place for question, _ in model.played]


class SlowThread(Companion):
    """In place of the model's thread: whatever it would take comes back so many seconds later."""

    patience = 0

    def __init__(self, seconds):
        self._seconds, self._jobs, self.now = seconds, deque(), None

    def take(self, request):
        is_taken = isinstance(request, LookAheadRequest) or request.soloist.thinking > 0
        if is_taken:
            self._jobs.append((self.now() + self._seconds, request))
        return is_taken

    def due(self):
        return self._jobs[0][0] if self._jobs else math.inf

    def step(self, now, free_until):
        _, request = self._jobs.popleft()
        if isinstance(request, LookAheadRequest):
            answer_look_ahead(request)
            yield LookedAhead(request)
        else:
            answer_together([request])
            yield Answered(request)


def perform_with_thread(model, seconds, script, until, values=STRICT, **setup):
    """Gives the engine, and its timed answer."""
    thread, ports = SlowThread(seconds), TestPorts(script, until)
    thread.now = ports.now
    engine = engine_for(model.name, values, {model.name: model}, thread.take, **setup)
    return engine, run_script(engine, ports, [thread, AnswerPrefetcher(engine.view)])
