"""Using the idle time before a beat to answer the chords that may come on it.

After even a millisecond of idleness the model's head runs several times slower than it can, out
of cold caches. The head is a pure function, so its answers can be had beforehand: for the chord
that is expected and, if none is, for each kind of chord that this player uses, on every root.
For any other chord, one last question wakes the model just before the beat; and if the keys come
one by one, it is asked about them while the engine waits in case there is another.
GPT-2 is too slow for that. The engine asks it about the expected chord, and here it only reads ahead.
"""

import math
from collections import deque
from collections.abc import Iterator
from functools import cache

from sideman.music import midi
from sideman.music.chord import QUALITIES, Chord, mask_of
from sideman.music.events import Harmony
from sideman.realtime.companions.companion import Companion
from sideman.realtime.engine.commands import Command, Prefetch
from sideman.realtime.engine.view import EngineView

_KINDS = 10  # of chord
_LOOK = 0.025  # seconds between steps, when there is nothing to ask
_HANDS_OFF = 0.002  # seconds before the beat, from which the loop only listens
_ONE_BATCH = 0.001  # seconds that must be free for a batch to be asked
_ONE_ANSWER = 0.0005  # and for a single question
_WAKE = 0.0012  # seconds before the beat
_WAKING_QUESTION = [Harmony(Chord(0, mask_of((0, 1, 4, 7, 9, 10)), 0))]  # too rare to be cached


@cache
def _on_every_root(shape: int) -> list[Harmony]:
    return [Harmony(Chord(root, shape, root)) for root in range(12)]


class AnswerPrefetcher(Companion):
    patience = 0.0

    def __init__(self, view: EngineView) -> None:
        self._view = view
        commonest = list(QUALITIES.values())[:_KINDS]
        self._shapes = deque(reversed(commonest), maxlen=_KINDS)  # the latest heard is last
        self._keen_from = math.inf
        self._plan: object = None
        self._tick = 0  # that is being asked about
        self._occasion: object = None  # what the batches were drawn up for
        self._batches: list[list[Harmony]] = []  # the likeliest last
        self._is_to_wake = False
        self._has_new_key = False

    def due(self) -> float:
        """A new plan is worked on at once."""
        note = self._view.next_note
        if not note:
            return math.inf
        return self.next_step if note.plan is self._plan else -math.inf

    def listen_from(self) -> float:
        return self._keen_from if self._view.next_note else math.inf

    def heard(self, message: midi.Message, now: float) -> None:
        if midi.kind_of(message) == midi.NOTE_ON:
            self._has_new_key, self.next_step = True, -math.inf

    def step(self, now: float, free_until: float) -> Iterator[Command]:
        view, note = self._view, self._view.next_note
        assert note is not None
        if self._has_new_key:
            self._has_new_key = False
            if free_until - now >= _ONE_ANSWER:
                yield from self._ask_about_the_keys()
            return
        doubt = None if view.model.is_slow else view.next_doubt(now)
        tick = note.tick if doubt is None else doubt
        self._tick = tick
        occasion = tick, view.heard_chord, view.values
        if note.plan is not self._plan or occasion != self._occasion:
            self._plan, self._occasion = note.plan, occasion
            self._batches = self._batches_for(tick, in_doubt=doubt is not None)
            self._is_to_wake = doubt is not None and not view.is_foreseen(tick)
        hands_off = view.send_time(tick) - _HANDS_OFF
        # The loop listens keenly before every note, but a new chord may also end a held one.
        self._keen_from = hands_off if tick < note.tick else math.inf
        self.next_step = now + _LOOK
        if not self._batches or now >= hands_off:
            yield from self._wake_the_model(now, free_until)
            return
        if free_until - now < _ONE_BATCH:
            self.next_step = now + _ONE_BATCH
            return
        self.next_step = now
        yield Prefetch(tick, self._batches.pop())

    def _wake_the_model(self, now: float, free_until: float) -> Iterator[Command]:
        if not self._is_to_wake:
            return
        beat = self._view.send_time(self._tick)
        if now < beat - _WAKE:
            self.next_step = min(self.next_step, beat - _WAKE)
            return
        self._is_to_wake = False
        if min(free_until, beat) - now >= _ONE_ANSWER:
            yield Prefetch(self._tick, _WAKING_QUESTION)

    def _ask_about_the_keys(self) -> Iterator[Command]:
        view = self._view
        chord = view.chord_so_far()
        if chord and not view.model.is_slow and chord != view.harmony_at(self._tick).chord:
            yield Prefetch(self._tick, [Harmony(chord)])

    def _batches_for(self, tick: int, in_doubt: bool) -> list[list[Harmony]]:
        view = self._view
        work_ahead: list[Harmony] = []  # asking about no chord lets the model get on
        if view.model.is_slow:
            return [work_ahead]
        if heard := view.heard_chord:
            if heard.shape in self._shapes:
                self._shapes.remove(heard.shape)
            self._shapes.append(heard.shape)
        shapes = self._shapes if in_doubt and not view.is_foreseen(tick) else ()
        return [work_ahead, *map(_on_every_root, shapes), [view.harmony_at(tick)]]
