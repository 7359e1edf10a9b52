"""Seeded chaos, through the loop and the companions that are used on stage."""

import os
import random
from collections import defaultdict
from dataclasses import replace

import pytest
from helpers import soloist
from planners import SlowThread
from scripted import (
    BAR,
    CONTINUE,
    START,
    STOP,
    Stall,
    TestPorts,
    between,
    cc,
    clocks,
    engine_for,
    keys,
    left_shaped,
    note_ons,
    notices,
    perform,
    position,
    run_script,
    take_of,
    trading,
)

from sideman.evaluate.bench.script import daw, unpredictable
from sideman.formats.chart import read_chart
from sideman.formats.midi.melody import keys_of
from sideman.formats.midi.tracks import read_recording
from sideman.music import midi
from sideman.music.sheet import Note
from sideman.realtime.companions.port_watcher import PortWatcher
from sideman.realtime.companions.prefetcher import AnswerPrefetcher
from sideman.realtime.engine import commands
from sideman.realtime.engine.arrangement.cues import ROLES
from sideman.soloist.controls import CONTROLS, CUES

CHARTS = [None, read_chart("C | 3/4 F G | 7/8 N.C. | 6/8 Am"), read_chart("Dm7 | G7 | C")]
HEAD = tuple(Note(onset, 30, 60 + onset % 7) for onset in range(48, 384, 36))
ARRANGED = "head, trade 1, solo x40, head"
CHARTS.append(
    replace(read_chart("N.C. | C | F | G7"), notes=HEAD, pickup_bars=1, arrangement=ARRANGED)
)
ROLE_PRESSES = [cc(0, cue, data)[1] for cue in ROLES for data in range(midi.SWITCH_ON, 128)]
CHAOS = 12  # seconds
CALM = CHAOS + 70  # when every stall is over
BURST_WINDOW = 0.01  # seconds
MOST_CLOCKS_AT_ONCE, MOST_STRIKES_AT_ONCE = 9, 2


class FakePort:
    wanted, system = None, "test"

    def __init__(self, direction):
        self.direction, self.got = direction, []

    def close(self):
        self.got.append("closed")


class Patchbay(TestPorts):
    """Each output port keeps what it was sent."""

    def __init__(self, script, until):
        super().__init__(script, until)
        self.outputs = [FakePort("output")]
        self.sides = {"output": self.outputs[0]}

    def send(self, messages, side="output"):
        super().send(messages, side)
        if side == "output":
            self.sides[side].got += messages

    def change(self, side):
        port = FakePort(side)
        self.outputs += [port] if side == "output" else []
        watcher = PortWatcher(self)
        watcher.submit = lambda job: None  # the old port is left for the test to look at
        for command in watcher._swap(side, port):
            self.loop.command(command)


def mishap(draw, time, change_port, controls):
    channel, pitch = draw.choice((0, 0, 1, 9)), draw.randrange(36, 90)
    chord = unpredictable(1, 1, draw.randrange(999))[0].chord.voicing()
    pad = [(midi.NOTE_ON, each, draw.choice((0, 88))) for each in chord]
    side = draw.choice(("input", "output"))
    choices = [
        (
            8,
            keys(
                time,
                chord,
                draw.uniform(0.02, 3),
                channel=channel,
                spread=draw.choice((0, 0.01, 0.1)),
            ),
        ),
        (10, keys(time, [pitch], draw.uniform(0, 0.5), channel=channel)),
        (2, [(time, (draw.choice((midi.NOTE_ON, midi.NOTE_OFF)) | channel, pitch, 90))]),
        (
            3,
            [
                (
                    time,
                    (
                        midi.CONTROL | channel,
                        draw.choice((64, 64, 121, 123)),
                        draw.choice((0, 127)),
                    ),
                )
            ],
        ),
        (4, [cc(time, draw.choice(controls), draw.randrange(128))]),
        (3, [(time, draw.choice((START, STOP, CONTINUE, CONTINUE)))]),
        (1, [position(time, draw.randrange(2000))]),
        (
            2,
            [
                (
                    time,
                    draw.choice(
                        (commands.Play(), commands.Stop(), commands.SetTempo(draw.uniform(40, 300)))
                    ),
                )
            ],
        ),
        (1, [(time, commands.ReplaceChart(draw.choice(CHARTS)))]),
        (1, [(time, commands.PlayKeys(pad, "panel")), (time + 1, commands.LetGoOfKeys("panel"))]),
        (1, [(time, commands.PreviewBand(draw.random() < 0.5))]),
        (2, [(time, lambda _: change_port(side))]),
        (1, [(time, Stall(draw.choice((0.02, 0.2, 2, 2, 10))))]),
        (1, [(time, tuple(draw.randrange(256) for _ in range(draw.randrange(5))))]),
    ]
    weights, scripts = zip(*choices, strict=True)
    return draw.choices(scripts, weights)[0]


def chaos(draw, change_port, controls):
    script, time = [], 0.0
    while time < CHAOS:  # the DAW's clock comes and goes, at any tempo
        count, period = draw.randrange(1, 200), 2.5 / draw.uniform(50, 260)
        script += [(time, START)] if draw.random() < 0.5 else []
        script += [each for each in clocks(time, count, period) if each[0] < CHAOS]
        time += count * period + draw.choice((0, 0, 0.1, 2))
    for _ in range(60):
        script += mishap(draw, draw.uniform(0, CHAOS), change_port, controls)
    return script


def calm(turns):
    """The controls put right, the DAW started, and a player who plays as they should.

    No key is let go and nothing is reset, so whatever the chaos has left behind is still there.
    """
    controls = {"mute": 0, "keep": 0, "density": 0.5, "low": 55, "high": 84, "temperature": 1}
    script = [(CALM - 1, commands.SetControl(name, value)) for name, value in controls.items()]
    script += [(CALM - 0.5, commands.SetTempo(120)), (CALM - 0.1, START), *clocks(CALM, 8 * 96)]
    for bar in range(8):
        script += keys(CALM + bar * BAR, [[36, 48, 52, 55], [41, 48, 53, 57]][bar % 2], 1.5)
    if turns:
        for number in range(4):
            script += keys(CALM + 2.1 + number / 4, [72 + number], 0.2, channel=1)
    return script


def assert_every_note_ends(messages):
    sounding = set()
    for message in messages:
        if (kind := midi.kind_of(message)) in (midi.NOTE_ON, midi.NOTE_OFF):
            note = midi.channel_of(message), message[1]
            if kind == midi.NOTE_OFF:
                sounding.discard(note)
                continue
            assert note not in sounding, "a note was begun twice"
            assert note[0] != 0 or all(channel != 0 for channel, _ in sounding), "two melody notes"
            sounding.add(note)
    assert not sounding


def assert_no_lasting_bend(answer):
    """Only its own note-off and the next note-on may come before a bend or a swell is undone."""
    shaped, notes_since = {}, 0
    for _, message in answer:
        if at_rest := midi.at_rest(message):
            shaped[at_rest], notes_since = tuple(message) != at_rest, 0
        elif message[0] in (midi.NOTE_ON, midi.NOTE_OFF) and any(shaped.values()):
            notes_since += 1
            assert notes_since <= 2, "a bend or a swell outlasted its note"


def assert_no_burst(answer):
    """A chord or a drum fill that goes out in one batch is one strike."""
    times = defaultdict(list)
    for time, message in answer:
        if message[0] in (midi.CLOCK, midi.NOTE_ON, midi.NOTE_ON | 2, midi.NOTE_ON | 3):
            times[message[0]].append(time)
    for status, sent in times.items():
        most = MOST_CLOCKS_AT_ONCE if status == midi.CLOCK else MOST_STRIKES_AT_ONCE
        assert all(
            late - early > BURST_WINDOW for early, late in zip(sent, sent[most:], strict=False)
        )


@pytest.mark.parametrize("seed", range(int(os.environ.get("SIDEMAN_SEEDS", "60"))))
def test_no_stuck_note_or_bend_no_burst_and_no_lasting_silence(seed):
    draw = random.Random(seed)
    turns = draw.choice(({}, {}, trading("free"), trading(1), trading("free", channel=2)))
    clock = draw.choice(("auto", "auto", "midi", "internal", "player"))
    thread = SlowThread(draw.choice((0.002, 0.03)))
    engine = engine_for(
        draw.choice(("jazz", "folk", "pop", "abc")),
        {"expression": 1, "density": 0.2} if seed % 2 else {},
        delegate=thread.take,
        chart=draw.choice(CHARTS),
        clock=clock,
        sends_clock=clock in ("internal", "player"),
        latency=draw.choice((0, 0, 0.05, 0.2, -0.05)),
        **turns,
        straight=draw.random() < 0.5,
        band=draw.choice(("none", "rhythm", "full")),
    )
    # A cue to lay out or to end is obeyed until the tune is started again.
    is_restarted = draw.random() < 0.7
    controls = [name for name, each in CONTROLS.items() if is_restarted or each not in CUES]
    script = [*chaos(draw, lambda side: ports.change(side), controls), *calm(turns)]
    if is_restarted:
        script += [(CHAOS + 4, commands.Stop()), (CHAOS + 4, STOP)]
    if any(message in ROLE_PRESSES for _, message in script):
        # If it came while stopped, it is rightly kept for the next start.
        script.append((CALM - 2, commands.SetControl("solo", True)))
    if clock == "internal":
        script.append((CALM, commands.Play()))
    ports = Patchbay(script, until=CALM + 8 * BAR)
    thread.now = ports.now
    answer = run_script(engine, ports, [thread, AnswerPrefetcher(engine.view)])
    ports.send([each.message for each in engine.close(ports.now())])

    for output in ports.outputs:
        assert_every_note_ends(output.got)
        assert not left_shaped(output.got)
    assert_no_lasting_bend(answer)
    assert_no_burst(answer)
    assert between(answer, CALM, CALM + 8 * BAR), "it never played again"
    assert not [notice for notice in notices(engine) if "fail" in notice or "fault" in notice]
    (melody,) = read_recording(take_of(engine).to_bytes()).named("melody")
    assert [key.pitch for key in keys_of(melody.playing)] == [
        pitch for _, pitch in note_ons(answer)
    ]


@pytest.mark.parametrize("style", ["jazz", "folk", "pop", "abc"])
@pytest.mark.parametrize("latest", [0, 0.025, 0.1])
def test_answers_that_are_worked_out_beforehand_are_those_of_the_last_moment(style, latest):
    draw = random.Random(0)
    script = daw(unpredictable(24, 48, 3), 24 * 48, 120, lambda: draw.uniform(0, latest)).messages
    script += [cc(7.3, "density", 20), cc(15.1, "high", 70)]
    busy = {"density": 0.8}
    beforehand = perform(engine_for(style, busy), script, prefetch=True)
    assert len(beforehand) > 30 and beforehand == perform(engine_for(style, busy), script)


def test_most_unforeseen_block_chords_are_answered_without_asking_the_model(monkeypatch):
    script, engine = daw(unpredictable(40, 48, 0), 40 * 48, 120), engine_for()
    ports, model = TestPorts(script.messages, until=40), soloist("folk")
    honest, asked_at = model.choose_all, []

    def noting_the_time(questions):
        has_just_played = any(time == ports.now() for time, _ in note_ons(ports.sent[-2:]))
        asked_at.extend([] if has_just_played else [ports.now()])
        return honest(questions)

    monkeypatch.setattr(model, "choose_all", noting_the_time)
    answer = run_script(engine, ports, [AnswerPrefetcher(engine.view)])
    on_changes = {time for time, _ in note_ons(answer) if abs(time - round(time)) < 1e-6}
    assert len(on_changes) > 30 and len(on_changes & set(asked_at)) <= 4


def test_a_slow_model_holds_up_neither_the_clock_nor_the_band():
    def played(seconds):
        thread = SlowThread(seconds)
        chart = read_chart("C | F")
        engine = engine_for(
            "abc",
            delegate=thread.take,
            clock="internal",
            chart=chart,
            band="full",
            sends_clock=True,
        )
        ports = TestPorts([], until=4 * BAR)
        thread.now = ports.now
        answer = run_script(engine, ports, [thread, AnswerPrefetcher(engine.view)])
        assert note_ons(answer)
        return [each for each in answer if each[1][0] not in (midi.NOTE_ON, midi.NOTE_OFF)]

    assert played(0.05) == played(0)
