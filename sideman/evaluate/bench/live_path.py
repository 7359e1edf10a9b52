"""From a chord to its note, in the real loop with real idle gaps, and with the ports left out."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

from sideman.evaluate.bench.script import (
    Script,
    daw,
    is_added_third,
    note_by_note,
    summary,
    unpredictable,
)
from sideman.music import midi
from sideman.music.chord import QUALITIES
from sideman.music.meter import QUARTER
from sideman.realtime.companions.collector import Collector
from sideman.realtime.companions.model_worker import ModelWorker
from sideman.realtime.companions.prefetcher import AnswerPrefetcher
from sideman.realtime.engine.controls import ControlState
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.setup import Setup
from sideman.realtime.engine.view import EngineView
from sideman.realtime.loop import Loop
from sideman.realtime.midi.ports import Arrival, Ports, Side
from sideman.realtime.on_stage import on_stage
from sideman.soloist.soloist import Soloist

_TEMPO = 200  # a chord on each beat, after at least 70 ms with no work for the model
_LEAD_IN = 0.05  # seconds
_LOOKING_AHEAD = 0.8  # an intensity at which every style that can look ahead does
# Seconds between messages: as ALSA or WinMM hands over a clip's chord, and down a MIDI cable.
_GAPS = {"driver": 0.0001, "cable": 0.00096}


class _Chord(NamedTuple):
    """The moments in the arrival of a chord's latest key."""

    came: float  # it was there to be polled
    known: float  # the engine was given it
    awaited_until: float  # the engine meant to wait so long, in case there was another key


class _Answer(NamedTuple):
    chord: _Chord
    sent: float
    fits: bool
    is_added_third: bool  # of a power chord, which takes one from the key
    is_early: bool  # it was sent before the chord's last key came


class _WatchedEngine(Engine):
    @property
    def names_chord_at(self) -> float:
        return self._listener.names_chord_at


class _Stopwatch(Ports):
    """Plays a script in real time, and times each chord to the note that is sent for its beat."""

    def __init__(self, script: Script, engine: _WatchedEngine) -> None:
        super().__init__()
        self.answers: list[_Answer] = []
        self.done = threading.Event()
        self._script, self._engine = script, engine
        self._changes = dict(script.changes)
        self._last_keys = {
            self._beat_of(time): time
            for time, message in script.messages
            if message[0] == midi.NOTE_ON
        }
        self._chords: dict[int, _Chord] = {}  # by tick
        self._waiting = deque(script.messages)
        self._start = perf_counter() + _LEAD_IN

    def receive(self) -> Iterator[Arrival]:
        while self._waiting and (came := self._waiting[0][0] + self._start) <= perf_counter():
            time, message = self._waiting.popleft()
            known = perf_counter()
            yield Arrival(message, came)
            if message[0] == midi.NOTE_ON and time == self._last_keys[self._beat_of(time)]:
                awaited_until = max(self._engine.names_chord_at, came)
                self._chords[self._beat_of(time)] = _Chord(came, known, awaited_until)
        if not self._waiting:
            self.done.set()

    def send(self, messages: Iterable[midi.Message], side: Side = "output") -> None:
        now, onset = perf_counter(), self._engine.view.last_onset
        pitches = [message[1] for message in messages if message[0] == midi.NOTE_ON]
        if not pitches or onset is None or not (symbol := self._changes.get(onset)):
            return
        chord = self._chords.get(onset, _Chord(now, now, now))
        fits, is_early = symbol.has(pitches[0]), onset not in self._chords
        self.answers.append(_Answer(chord, now, fits, is_added_third(symbol, pitches[0]), is_early))

    def _beat_of(self, time: float) -> int:
        return round(time / self._script.period / QUARTER) * QUARTER


class _Performance(NamedTuple):
    answers: list[_Answer]
    view: EngineView


def _perform(soloist: Soloist, script: Script, **settings: float) -> _Performance:
    controls = ControlState({soloist.name: soloist}, {"swing": 0, "tension": 0, **settings})
    worker = ModelWorker()
    engine = _WatchedEngine(controls, Setup(straight=True), worker.take)
    ports = _Stopwatch(script, engine)
    with on_stage(ports.done, pause=threading.Event()):
        Loop(engine, ports, [worker, AnswerPrefetcher(engine.view), Collector()]).run(ports.done)
    return _Performance(ports.answers, engine.view)


def _beats_in(seconds: float) -> int:
    return round(seconds * _TEMPO / 60)


def block_chords(soloist: Soloist, seconds: float) -> dict[str, Any]:
    """Common chords whose keys all come at once, as through JACK or CoreMIDI."""
    beats = _beats_in(seconds)
    script = daw(unpredictable(beats, QUARTER, seed=0), beats * QUARTER, _TEMPO)
    answers = [each for each in _perform(soloist, script).answers if not each.is_early]
    return {
        "chord_known_to_note_sent_ms": summary([each.sent - each.chord.known for each in answers]),
        "chord_in_to_note_sent_ms": summary([each.sent - each.chord.came for each in answers]),
    }


def any_chords(soloist: Soloist, seconds: float) -> dict[str, Any]:
    """Chords of every named shape that come a key at a time, at each of two speeds."""
    results = {}
    for name, gap in _GAPS.items():
        results[name] = unexpected_chords(soloist, seconds / len(_GAPS), gap)
    return results


def unexpected_chords(
    soloist: Soloist, seconds: float, gap: float = _GAPS["driver"]
) -> dict[str, Any]:
    """The time from a chord's last message to its note, in two parts.

    The engine waits on purpose to see whether another key will come. All the rest is lateness.
    """
    beats = _beats_in(seconds)
    changes = unpredictable(beats, QUARTER, seed=0, qualities=list(QUALITIES))
    script = note_by_note(daw(changes, beats * QUARTER, _TEMPO), gap)
    answers, view = _perform(soloist, script, intensity=_LOOKING_AHEAD)
    timed = [each for each in answers if not each.is_early]
    waits = [min(each.chord.awaited_until, each.sent) - each.chord.came for each in timed]
    totals = [each.sent - each.chord.came for each in timed]
    return {
        "lateness_ms": summary([total - wait for total, wait in zip(totals, waits, strict=True)]),
        "deliberate_wait_ms": summary(waits),
        "together_ms": summary(totals),
        "notes": {
            "on_a_change": len(answers),
            "fitting": sum(each.fits for each in answers),
            "thirds_of_power_chords": sum(each.is_added_third for each in answers),
            "before_the_last_key": len(answers) - len(timed),
            "skipped": view.skipped_notes,
        },
        "look_aheads": {"begun": view.look_aheads, "missed": view.missed_look_aheads},
    }
