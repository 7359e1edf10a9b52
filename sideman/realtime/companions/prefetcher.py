"""Using the idle time before a beat to answer the chords that may come on it.

After even a millisecond of idleness the model's head runs several times slower than it can, out
of cold caches, while an answer in a batch costs a small part of one alone. The head is a pure
function, so its answers can be had beforehand: for the chord that is expected and, if none is, for
every named chord and for this player's own. If the keys of any other come slowly, it is asked about
them while the engine waits in case there is another.
GPT-2 is too slow for that. The engine asks it about the expected chord, and here it only reads ahead.
"""

import math
from collections.abc import Iterator
from functools import cache

from sideman.music import midi
from sideman.music.chord import QUALITIES, Chord
from sideman.music.events import Harmony
from sideman.realtime.companions.companion import Companion
from sideman.realtime.engine.commands import Command, Prefetch
from sideman.realtime.engine.view import EngineView

_NAMED_SHAPES = frozenset(QUALITIES.values())
_UNNAMED_KEPT = 10  # shapes
_LOOK = 0.025  # seconds between steps, when there is nothing to ask
_LOOK_SOON = 0.004  # and while a look-ahead is awaited, which asking would only hold up
_HANDS_OFF = 0.002  # seconds before the beat, from which the loop only listens
_ONE_BATCH = 0.001  # seconds that must be free for a batch to be asked
_ONE_ANSWER = 0.0005  # and for a single question


@cache
def _on_every_root(shape: int) -> list[Harmony]:
    return [Harmony(Chord(root, shape, root)) for root in range(12)]


class AnswerPrefetcher(Companion):
    patience = 0.0

    def __init__(self, view: EngineView) -> None:
        self._view = view
        self._shapes = list(reversed(QUALITIES.values()))  # the likeliest last
        self._keen_from = math.inf
        self._plan: object = None
        self._tick = 0  # that is being asked about
        self._occasion: object = None  # what the batches were drawn up for
        self._batches: list[list[Harmony]] = []  # the likeliest last
        self._has_new_key = False
        self._chord_so_far: Chord | None = None  # until it is asked about, or another key comes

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
            self._has_new_key, self._chord_so_far = True, None
            self.next_step = -math.inf

    def step(self, now: float, free_until: float) -> Iterator[Command]:
        """Naming the keys and asking about them are two steps, since a key may come between."""
        if self._has_new_key:
            self._has_new_key = False
            if free_until - now >= _ONE_ANSWER:
                self._chord_so_far = self._view.chord_so_far()
        elif chord := self._chord_so_far:
            self._chord_so_far, view = None, self._view
            if not view.model.is_slow and chord != view.harmony_at(self._tick).chord:
                yield Prefetch(self._tick, [Harmony(chord)])
        else:
            yield from self._ask_ahead(now, free_until)

    def _ask_ahead(self, now: float, free_until: float) -> Iterator[Command]:
        view, note = self._view, self._view.next_note
        assert note is not None
        doubt = None if view.model.is_slow else view.next_doubt(now)
        self._tick = tick = note.tick if doubt is None else doubt
        occasion = tick, view.heard_chord, view.values
        if note.plan is not self._plan or occasion != self._occasion:
            self._plan, self._occasion = note.plan, occasion
            self._batches = self._batches_for(tick, in_doubt=doubt is not None)
        hands_off = view.send_time(tick) - _HANDS_OFF
        # The loop listens keenly before every note, but a new chord may also end a held one.
        self._keen_from = hands_off if tick < note.tick else math.inf
        if not self._batches or now >= hands_off:
            self.next_step = now + _LOOK
        elif tick == note.tick and now < (settled_at := view.plan_may_change_until):
            self.next_step = min(now + _LOOK_SOON, settled_at)
        elif free_until - now < _ONE_BATCH:
            self.next_step = now + _ONE_BATCH
        else:
            self.next_step = now
            yield Prefetch(tick, self._batches.pop())

    def _batches_for(self, tick: int, in_doubt: bool) -> list[list[Harmony]]:
        view = self._view
        work_ahead: list[Harmony] = []  # asking about no chord lets the model get on
        if view.model.is_slow:
            return [work_ahead]
        if heard := view.heard_chord:
            self._favour(heard.shape)
        shapes = self._shapes if in_doubt and not view.is_foreseen(tick) else ()
        return [work_ahead, *map(_on_every_root, shapes), [view.harmony_at(tick)]]

    def _favour(self, shape: int) -> None:
        """Ask about it first from now on."""
        self._shapes = [*(each for each in self._shapes if each != shape), shape]
        unnamed = [each for each in self._shapes if each not in _NAMED_SHAPES]
        if len(unnamed) > _UNNAMED_KEPT:
            self._shapes.remove(unnamed[0])
