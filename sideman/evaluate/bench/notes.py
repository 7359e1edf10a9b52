"""The cost of one note: ours, beside the paper's sampler and our own network in PyTorch."""

from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

import torch

from sideman.evaluate.bench.torch_steps import Player, live_step, paper_window, phrase_step
from sideman.models.recipe import LiveShape, PhraseShape
from sideman.music.events import Event, Harmony, Place
from sideman.music.meter import COMMON_TIME, USUAL_TEMPO, WHOLE
from sideman.music.sheet import Change
from sideman.music.symbols import parse_chord
from sideman.soloist.passage import Passage, improvise
from sideman.soloist.phrasing import PhraseSoloist
from sideman.soloist.soloist import Soloist, Stretch

_HARMONIES = [Harmony(parse_chord(symbol)) for symbol in ("Dm7", "G7", "Cmaj7", "A7")]
_ROLLOUTS = 32
_ROUNDS = 7


class _TimedPassage:
    """Four bars of chords, round and round until the time is up. It keeps no notes."""

    def __init__(self) -> None:
        self._tick = 0
        self._events = 0
        self._deadline = 0.0

    def seconds_an_event(self, player: Player, seconds: float) -> float:
        """Let the player go on for about so long."""
        self._events = 0
        start = perf_counter()
        self._deadline = start + seconds
        player(self)
        return (perf_counter() - start) / self._events

    @property
    def is_done(self) -> bool:
        return self._events > 0 and perf_counter() >= self._deadline

    @property
    def place(self) -> Place:
        bar, position = divmod(self._tick, WHOLE)
        return Place(COMMON_TIME, bar, position, USUAL_TEMPO)

    @property
    def harmony(self) -> Harmony:
        bar = self._tick // WHOLE
        return _HARMONIES[bar % len(_HARMONIES)]

    def add(self, event: Event, harmony: Harmony) -> Event:
        self._tick += event.duration
        self._events += 1
        return event


def _ours(soloist: Soloist) -> Player:
    states = [soloist.begin(0)]

    def play(passage: Passage) -> None:
        nonlocal states
        states = improvise(soloist, [passage], states, soloist.defaults)

    return play


def _seconds_a_note_in_rollouts(soloist: PhraseSoloist, seconds: float) -> float:
    """Two bars at a time. Only notes inside them count, though lanes that are done still run."""
    changes = tuple(Change(bar * WHOLE, each.chord) for bar, each in enumerate(_HARMONIES[:3]))
    stretch = Stretch(2 * WHOLE, changes, is_foreseen=True)
    place = Place(COMMON_TIME, 0, 0, USUAL_TEMPO)
    events, seed, start = 0, 0, perf_counter()
    while not events or perf_counter() - start < seconds:
        plan = soloist.prepare(soloist.begin(seed), place)
        tries = soloist.try_out(plan, stretch, soloist.defaults, _ROLLOUTS)
        events += int((tries.ticks < stretch.length).sum())
        seed += 1
    return (perf_counter() - start) / events


def _players(soloist: Soloist) -> dict[str, Player]:
    players = {"sideman": _ours(soloist), "paper_window": paper_window()}
    shape = soloist.manifest.training["recipe"]["network"]
    if soloist.manifest.family == "phrase":
        players["torch_step"] = phrase_step(PhraseShape.checked(shape, soloist.name))
    elif soloist.manifest.family == "live":
        players["torch_step"] = live_step(LiveShape.checked(shape, soloist.name))
    return players


@torch.inference_mode()
def note_costs(soloist: Soloist, seconds: float) -> dict[str, Any]:
    """Microseconds a note on one thread, back to back, as the median of rounds taken in turn."""
    torch.set_num_threads(1)
    timings: dict[str, Callable[[float], float]] = {
        name: partial(_TimedPassage().seconds_an_event, player)
        for name, player in _players(soloist).items()
    }
    if isinstance(soloist, PhraseSoloist):
        timings["rollout"] = partial(_seconds_a_note_in_rollouts, soloist)

    rounds: dict[str, list[float]] = {name: [] for name in timings}
    for _ in range(_ROUNDS):
        for name, timing in timings.items():
            rounds[name].append(timing(seconds / _ROUNDS / len(timings)))

    costs = {name: median(times) * 1e6 for name, times in rounds.items()}
    others = costs.keys() & {"paper_window", "torch_step"}
    speedups = {name: costs[name] / costs["sideman"] for name in sorted(others)}
    if "rollout" in costs:
        speedups["rollout"] = costs["torch_step"] / costs["rollout"]
    return {
        "note_us": {name: round(cost, 1) for name, cost in costs.items()},
        "speedup": {name: round(speedup, 1) for name, speedup in speedups.items()},
    }
