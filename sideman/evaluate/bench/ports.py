"""Timing through real ports, from another process."""

import random
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import repeat
from statistics import median
from typing import Any

import psutil

from sideman.evaluate.bench import script
from sideman.evaluate.bench.rig import Started, exchange, peer, playing, started
from sideman.evaluate.bench.script import Script, Timed, daw, summary, unpredictable
from sideman.files import MEGABYTE
from sideman.music.meter import QUARTER, WHOLE
from sideman.realtime.scheduling import real_time

Result = dict[str, Any]
# A folk line has a note on nearly every beat. All but its rare triplets can be set against sixteenths.
_STRICT = ("--style", "folk", "--tension", "0", "--feel", "straight", "--seed", "1")
_TEMPO, _HALF_BAR = 163, 2 * QUARTER  # an odd tempo, so that beats fall all over JACK's period
_LATENESSES = (-10, 0, 5, 10, 15, 20, 25, 30, 40)  # milliseconds
_HANDS = (-0.010, 0.025)  # seconds; the earliest and latest that a player's chord comes
_LOOP_CHORDS, _CHORDS_TO_LEARN_IT = 8, 3
_SETTLING = 0.5  # seconds for the panel to be up


def _clip(
    seconds: float,
    lateness: Callable[[], float] = float,
    every: int = _HALF_BAR,
    tempo: float = _TEMPO,
) -> Script:
    count = max(round(seconds * tempo / 60 * QUARTER / every), 2)
    return daw(unpredictable(count, every, seed=round(seconds)), count * every, tempo, lateness)


def _ask(clip: Script) -> list[Timed]:
    """In real time, as a DAW's MIDI is, or the player's own thread could hold up the stopwatch."""
    with peer() as ports, real_time():
        return exchange(ports, clip.messages)


def _timing(clip: Script, answer: list[Timed]) -> Result:
    changes = list(script.on_changes(clip, answer))
    return {
        "chord_to_note_ms": summary([note.lateness for note in changes]),
        "off_grid_ms": summary(script.off_grid(clip, answer)),
        "fitting": sum(note.fits for note in changes),
        "stuck_or_overlapping": script.faults(answer),
    }


@contextmanager
def _panel(player: Started, state: str) -> Iterator[None]:
    address = next(line.split()[1] for line in player.lines if line.startswith("panel"))
    with ExitStack() as stack:
        if state != "closed":
            stack.enter_context(started("-m", "sideman.evaluate.bench.viewer", address))
        time.sleep(_SETTLING)
        if state == "frozen":
            psutil.Process(player.process.pid).children()[0].suspend()
        yield


def through_ports(seconds: float) -> Result:
    """Unforeseen clip chords: a bare echo, then Sideman with its panel in each state."""
    clip = _clip(seconds)
    with started("-m", "sideman.evaluate.bench.echo"):
        results = {"bare_echo": {"chord_to_note_ms": _timing(clip, _ask(clip))["chord_to_note_ms"]}}
    for state in ("closed", "open", "frozen"):
        with playing(*_STRICT) as player, _panel(player, state):
            results[f"panel_{state}"] = _timing(clip, _ask(clip))
    return results


def _megabytes(process: psutil.Process) -> int:
    """Resident memory, less the JACK server's buffers, which it maps into every client."""
    maps = process.memory_maps() if sys.platform == "linux" else []
    jack = sum(each.rss for each in maps if each.path.startswith("/dev/shm/jack"))
    return round((int(process.memory_info().rss) - int(jack)) / MEGABYTE)


def footprint(seconds: float, starts: int) -> Result:
    """`sideman play` with its defaults at 120 BPM. The panel's process is counted apart."""
    waits = []
    for _ in range(starts - 1):
        with playing() as player:
            waits.append(player.seconds)
    with playing() as player:
        process = psutil.Process(player.process.pid)
        process.cpu_percent()
        _ask(_clip(seconds, every=WHOLE, tempo=120))
        return {
            "ready_s": round(median([*waits, player.seconds]), 3),
            "cpu_percent": process.cpu_percent(),
            "memory_mb": _megabytes(process),
            "panel_memory_mb": sum(map(_megabytes, process.children())),
        }


def _fit(clip: Script, skip: int = 0) -> Result:
    with playing(*_STRICT, "--no-panel"):
        changes = [each for each in script.on_changes(clip, _ask(clip)) if each.number >= skip]
    late = summary([note.lateness for note in changes])
    return {
        "notes": len(changes),
        "fitting": sum(note.fits for note in changes),
        "late_p50_ms": late.get("p50"),
    }


def grace_curve(seconds: float) -> Result:
    """How many notes on a change fit it, for chords that come so many milliseconds late."""
    results = {}
    for milliseconds in _LATENESSES:
        steadily_late = repeat(milliseconds / 1000)
        results[f"{milliseconds} ms"] = _fit(_clip(seconds, partial(next, steadily_late)))
    hands = partial(random.Random(0).uniform, *_HANDS)
    results["-10 to 25 ms"] = _fit(_clip(4 * seconds, hands))
    form = unpredictable(_LOOP_CHORDS, _HALF_BAR, seed=1)
    count = len(_clip(2 * seconds).changes) + _LOOP_CHORDS
    loop = [
        form[number % _LOOP_CHORDS]._replace(onset=number * _HALF_BAR) for number in range(count)
    ]
    looped = daw(loop, count * _HALF_BAR, _TEMPO, hands)
    results["a known loop, -10 to 25 ms"] = _fit(looped, skip=_LOOP_CHORDS + _CHORDS_TO_LEARN_IT)
    return results
