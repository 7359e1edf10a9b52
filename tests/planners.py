"""A soloist that notes what the engine tells it, and that looks ahead without a critic."""

import copy

from helpers import soloist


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
