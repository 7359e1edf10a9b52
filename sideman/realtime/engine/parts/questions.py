"""Putting a melody's questions to its model, here and now or on another thread."""

from collections.abc import Callable

from sideman.soloist.answers import LookAheadRequest, Request, answer_together
from sideman.soloist.melody import Melody

# Given a request, it may take it away, say so, and later hand it back answered.
Delegate = Callable[[Request | LookAheadRequest], bool]


class Questions:
    """One request at a time is out, so a model is never used from two threads at once."""

    def __init__(self, melody: Melody, delegate: Delegate | None) -> None:
        self.is_waiting = False
        self._melody, self._delegate = melody, delegate

    def ask(self, request: Request) -> None:
        if self.is_waiting:
            return
        if self._delegate and self._delegate(request):
            self.is_waiting = True
        else:
            answer_together([request])
            self._melody.accept(request)

    def take_back(self, request: Request, now: float) -> None:
        self.is_waiting = False
        self._melody.accept(request)
