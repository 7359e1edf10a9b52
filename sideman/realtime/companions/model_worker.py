"""Running look-aheads and slow models off the timing thread, so that they hold up no note or clock."""

from functools import partial

from sideman.realtime.companions.worker import Worker
from sideman.realtime.engine.commands import Answered, LookedAhead
from sideman.soloist.answers import LookAheadRequest, Request, answer_look_ahead, answer_together


class ModelWorker(Worker):
    patience = 0.0

    def __init__(self) -> None:
        super().__init__()
        self.submit(lambda: None)  # starting the thread is slow, so it is done before the music

    def take(self, request: Request | LookAheadRequest) -> bool:
        """The engine's delegate. A quick model answers sooner than another thread could wake."""
        if isinstance(request, LookAheadRequest):
            self.submit(partial(answer_look_ahead, request), lambda _: [LookedAhead(request)])
        elif request.soloist.thinking:
            self.submit(partial(answer_together, [request]), lambda _: [Answered(request)])
        else:
            return False
        return True
