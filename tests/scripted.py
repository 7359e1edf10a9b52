"""The engine's other party in tests: a scripted DAW and player, through the real loop."""

import math
from collections import deque
from typing import NamedTuple

from helpers import soloist

from sideman.evaluate.bench.script import daw
from sideman.formats.chart import read_chart
from sideman.formats.midi.reader import read_midi
from sideman.music import midi
from sideman.music.styles import SHIPPED_STYLES
from sideman.music.symbols import parse_chord
from sideman.realtime.companions.prefetcher import AnswerPrefetcher
from sideman.realtime.engine.arrangement.plan import trade_role
from sideman.realtime.engine.commands import Command
from sideman.realtime.engine.controls import ControlState
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.parts.trading import MelodyKeys
from sideman.realtime.engine.setup import Setup
from sideman.realtime.imaginary import ScriptedPorts
from sideman.realtime.loop import Loop
from sideman.realtime.midi.ports import Arrival
from sideman.soloist.controls import CONTROLS

STRICT = {"tension": 0, "swing": 0}
TICK = 1 / 48  # seconds, at 120 BPM
BEAT, BAR = 24 * TICK, 96 * TICK
START, STOP, CONTINUE = (midi.START,), (midi.STOP,), (midi.CONTINUE,)
_MOST_TURNS_AT_ONCE = 2000


class Stall(NamedTuple):
    """In a script: the process does nothing for so long, as after Ctrl-Z."""

    seconds: float


def trading(bars, channel=None, split=None):
    """As keywords for `engine_for`."""
    return {"role": trade_role(bars), "melody_keys": MelodyKeys(channel, split)}


def engine_for(style="folk", values=STRICT, soloists=None, delegate=None, **setup):
    soloists = soloists or {name: soloist(name) for name in SHIPPED_STYLES}
    controls = ControlState(soloists, {"style": style, **values})
    return Engine(controls, Setup(**{"straight": True, "seed": 1, **setup}), delegate)


class TestPorts(ScriptedPorts):
    """A script may also hold commands, stalls, and functions of the time."""

    __test__ = False

    def __init__(self, script, until, echo=None):
        super().__init__([Arrival(each[1], each[0], *each[2:]) for each in script], until)
        self.loop, self.feedback = None, []
        self._echo, self._echoes = echo, deque()

    def receive(self):
        while self._echoes and self._echoes[0].time <= self.now():
            yield self._echoes.popleft()
        for arrival in super().receive():
            if isinstance(arrival.message, Stall):
                self._now += arrival.message.seconds
            elif isinstance(arrival.message, Command):
                self.loop.command(arrival.message)
            elif callable(arrival.message):
                arrival.message(self.now())
            else:
                yield arrival

    def wait(self, until, look_again):
        super().wait(min(until, self._echoes[0].time if self._echoes else math.inf), look_again)

    def send(self, messages, side="output"):
        super().send(messages, side)
        if side == "feedback":
            self.feedback += messages
        elif self._echo:
            self._echoes += [Arrival(message, self.now() + self._echo) for message in messages]


def run_script(engine, ports, companions=()):
    """Until the script is over. The engine is left open."""
    ports.loop, turns_at_once = Loop(engine, ports, companions, timer=ports), 0
    while not (engine.finished or ports.is_over.is_set()):
        before = ports.now()
        ports.loop.turn()
        turns_at_once = turns_at_once + 1 if ports.now() == before else 0
        assert turns_at_once < _MOST_TURNS_AT_ONCE, "the loop is spinning"
    return ports.sent


def perform(engine, script, until=None, echo=None, prefetch=False):
    """Play timed messages at the engine, and give its timed answer."""
    if until is None:
        until = max(each[0] for each in script) + 0.5
    companions = [AnswerPrefetcher(engine.view)] if prefetch else []
    return run_script(engine, TestPorts(script, until, echo), companions)


def take_of(engine):
    (take,) = engine.view.copy_takes()
    return take


def sheet_of(engine, track=None):
    """The take, as it is read back from its file."""
    return read_midi(take_of(engine).to_bytes(), track)


def notices(engine):
    return engine.view.notices_since(0)


def note_ons(answer, channel=0):
    """Each as its time and pitch."""
    status = midi.NOTE_ON | channel
    return [(time, message[1]) for time, message in answer if message[0] == status and message[2]]


def between(answer, start, end, channel=0):
    return [pitch for time, pitch in note_ons(answer, channel) if start <= time + 1e-6 < end]


def left_on(answer):
    """The channel and pitch of each note that has no note-off."""
    sounding = set()
    for _, message in answer:
        if midi.kind_of(message) == midi.NOTE_ON:
            sounding.add((midi.channel_of(message), message[1]))
        elif midi.kind_of(message) == midi.NOTE_OFF:
            sounding.discard((midi.channel_of(message), message[1]))
    return sounding


def left_shaped(messages):
    """The bends and changes of expression that nothing has undone."""
    latest = {midi.at_rest(message): tuple(message) for message in messages}
    return [message for at_rest, message in latest.items() if at_rest and message != at_rest]


def clip(chart, choruses=1, tempo=120, lateness=float):
    """A DAW playing a chart as a clip."""
    sheet = read_chart(chart)
    changes = [
        change._replace(onset=change.onset + n * sheet.length)
        for n in range(choruses)
        for change in sheet.changes
    ]
    return daw(changes, choruses * sheet.length, tempo, lateness)


def keys(time, pitches, length, velocity=80, channel=0, spread=0.0):
    """Pressed `spread` seconds apart, and let go together."""
    down = [
        (time + number * spread, (midi.NOTE_ON | channel, pitch, velocity))
        for number, pitch in enumerate(pitches)
    ]
    return down + [(time + length, (midi.NOTE_OFF | channel, pitch, 0)) for pitch in pitches]


def struck(time, symbol, length=1.0, velocity=80):
    return keys(time, parse_chord(symbol).voicing(), length, velocity)


def clocks(start, count, period=TICK):
    return [(start + n * period, (midi.CLOCK,)) for n in range(count)]


def running(bars):
    """A DAW that plays so many bars of nothing from the top, at 120 BPM."""
    return [(0, START), *clocks(0, 96 * bars), (bars * BAR - 0.001, STOP)]


def position(time, tick):
    return time, midi.song_position(tick // 6)


def cc(time, name, value=127):
    return time, (midi.CONTROL | 15, CONTROLS[name].cc, value)
