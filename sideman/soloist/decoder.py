"""GPT-2 as a function from a text to its next token's scores. The caches only make it quick."""

import os

import numpy as np

from sideman.soloist.session import Call, Processor, Session
from sideman.soloist.steering import Floats

Tokens = tuple[int, ...]
_CHUNK = 16  # tokens in one run
_MOST_THREADS = 4


class _Page:
    """One text's keys and values, which stay on the device, and its scores after each token."""

    def __init__(self, session: Session, number: int) -> None:
        self.tokens: Tokens = ()
        self._session, self._number = session, number
        names = [name for name in session.inputs if f"new {name}" in session.outputs]
        self._caches = {name: session.hold(session.zeros(name)) for name in names}
        self.context: int = session.inputs[names[0]].shape[1]
        self.scores = session.zeros("logits", self.context)
        self._calls: dict[int, Call] = {}
        self.read((0,))  # so that CUDA records its graph now, and not in mid-song

    def shared(self, tokens: Tokens) -> int:
        count = min(len(tokens), len(self.tokens))
        if tokens[:count] == self.tokens[:count]:
            return count
        return next(at for at in range(count) if tokens[at] != self.tokens[at])

    def read(self, tokens: Tokens) -> None:
        for start in range(self.shared(tokens), len(tokens), _CHUNK):
            end = min(start + _CHUNK, len(tokens))
            self.tokens = tokens[:start]  # all that is sound if the run fails
            (self.scores[start:end],) = self._call(end - start)(
                tokens[start:end], np.arange(start, end)
            )
            self.tokens = tokens[:end]

    def _call(self, rows: int) -> Call:
        """Only the commonest run is replayed, so every recorded CUDA graph has the same shapes."""
        if rows not in self._calls:
            replay = self._number if rows == 1 else -1
            call = Call(self._session, rows, ("tokens", "positions"), ("logits",), replay)
            for name, cache in self._caches.items():  # in and out, so it is changed in place
                call.give(name, cache)
                call.keep(f"new {name}", cache)
            self._calls[rows] = call
        return self._calls[rows]


class Decoder:
    """It keeps two texts: the one being written, and the one that will follow when that is full."""

    def __init__(self, graph: bytes, processor: Processor, threads: int | None) -> None:
        """With no number of threads, it takes half of the cores."""
        self.threads = threads or min(max((os.cpu_count() or 1) // 2, 2), _MOST_THREADS)
        session = Session(graph, processor, threads=self.threads, replays=True)
        self._present, self._spare = _Page(session, 1), _Page(session, 2)
        self.provider, self.context = session.provider, self._present.context

    def scores(self, tokens: Tokens) -> Floats:
        """A row of logits after each token, good until the next call."""
        tokens = tokens[-self.context :]
        self._turn_to(tokens)
        self._present.read(tokens)
        return self._present.scores[: len(tokens)]

    def forget(self) -> None:
        self._present.tokens = self._spare.tokens = ()

    def read_ahead(self, tokens: Tokens, following: Tokens, at_least: int) -> None:
        """Work on the text that is to follow `tokens`, if so much of it is unread."""
        self._turn_to(tokens)
        if len(following) - self._spare.shared(following) >= at_least:
            self._spare.read(following[-self.context :])

    def _turn_to(self, tokens: Tokens) -> None:
        if self._spare.shared(tokens) > self._present.shared(tokens):
            self._present, self._spare = self._spare, self._present
