"""GPT-2 as a function from a text to its next token's scores. The caches only make it quick."""

import os

import numpy as np

from sideman.encoding.features import Floats
from sideman.soloist.devices import Processor
from sideman.soloist.session import BoundRun, Session

Tokens = tuple[int, ...]
_LONGEST_RUN = 16  # tokens
_FEWEST_THREADS = 2
_MOST_THREADS = 4


class _CachedText:
    """One text's keys and values, which stay on the device, and its scores after each token."""

    def __init__(self, session: Session) -> None:
        self.tokens: Tokens = ()
        self._session = session
        names = [name for name in session.inputs if f"new {name}" in session.outputs]
        self._caches = {name: session.resident(session.zeros(name)) for name in names}
        self.context: int = session.inputs[names[0]].shape[1]
        self.scores = session.zeros("logits", self.context)
        self._runs: dict[int, BoundRun] = {}

    def known_length(self, tokens: Tokens) -> int:
        """How many tokens at the start of a text have been read already."""
        count = min(len(tokens), len(self.tokens))
        if tokens[:count] == self.tokens[:count]:
            return count
        return next(index for index in range(count) if tokens[index] != self.tokens[index])

    def read(self, tokens: Tokens) -> None:
        """Bring the caches and scores up to date with a text."""
        for start in range(self.known_length(tokens), len(tokens), _LONGEST_RUN):
            end = min(start + _LONGEST_RUN, len(tokens))
            self.tokens = tokens[:start]  # all that is sound if the run fails
            run = self._run_of(end - start)
            (logits,) = run(tokens[start:end], np.arange(start, end))
            self.scores[start:end] = logits
            self.tokens = tokens[:end]

    def _run_of(self, rows: int) -> BoundRun:
        if rows not in self._runs:
            run = BoundRun(self._session, rows, ("tokens", "positions"), ("logits",))
            for name, cache in self._caches.items():  # in and out, so it is changed in place
                run.bind_input(name, cache)
                run.bind_output(f"new {name}", cache)
            self._runs[rows] = run
        return self._runs[rows]


def _default_threads() -> int:
    half_the_cores = (os.cpu_count() or 1) // 2
    return min(max(half_the_cores, _FEWEST_THREADS), _MOST_THREADS)


class Decoder:
    """GPT-2 with two texts cached: the one being written, and the one to follow when that is full."""

    def __init__(self, graph: bytes, processor: Processor, threads: int | None) -> None:
        """With no number of threads, it takes half of the cores."""
        self.threads = threads or _default_threads()
        session = Session(graph, processor, threads=self.threads)
        self._current = _CachedText(session)
        self._spare = _CachedText(session)
        self.provider = session.provider
        self.context = self._current.context
        if processor != "cpu":
            self._warm_up()

    def scores(self, tokens: Tokens) -> Floats:
        """A row of logits after each token, good until the next call."""
        tokens = tokens[-self.context :]
        self._use_nearer_cache(tokens)
        self._current.read(tokens)
        return self._current.scores[: len(tokens)]

    def forget(self) -> None:
        self._current.tokens = ()
        self._spare.tokens = ()

    def read_ahead(self, tokens: Tokens, following: Tokens, at_least: int) -> None:
        """Read the text that is to follow `tokens`, if `at_least` so many of its tokens are unread."""
        self._use_nearer_cache(tokens)
        unread = len(following) - self._spare.known_length(following)
        if unread >= at_least:
            self._spare.read(following[-self.context :])

    def _warm_up(self) -> None:
        """A GPU compiles its programs for each length of run, which is too slow for mid-song."""
        for length in range(1, _LONGEST_RUN + 1):
            self._current.read((0,) * length)
            self.forget()

    def _use_nearer_cache(self, tokens: Tokens) -> None:
        if self._spare.known_length(tokens) > self._current.known_length(tokens):
            self._current, self._spare = self._spare, self._current
