import gc
import os
import random
import sys

import pytest
from helpers import soloist
from scripted import (
    BAR,
    CONTINUE,
    STOP,
    TICK,
    Stall,
    TestPorts,
    between,
    clip,
    engine_for,
    notices,
    perform,
    run_script,
)

from sideman.evaluate.bench.script import daw, faults, on_changes, onsets, unpredictable
from sideman.formats.chart import read_chart
from sideman.music import midi
from sideman.realtime.engine.parts.note_output import NoteOutput


@pytest.mark.parametrize("delay", [0.0005, 0.02, 0.12])
def test_its_own_output_looped_back_changes_nothing_and_is_mentioned_once(delay):
    script = daw(unpredictable(40, 96, 0), 3840, 120)
    engine = engine_for("jazz", {})
    assert perform(engine, script.messages, echo=delay) == perform(
        engine_for("jazz", {}), script.messages
    )
    assert len(notices(engine)) == 1 and "its own output" in notices(engine)[0]


def test_floods_of_controllers_and_sysex_change_nothing():
    script, draw = clip("C | F | G | Am", 2), random.Random(0)
    kinds = [
        (0xB0 | channel, number, 100) for channel in range(15) for number in (1, 7, 11, 102, 109)
    ]
    kinds += [(0xF0, *[1] * 500, 0xF7), (0xE0, 0, 70), (0xD0, 9), (0xFE,)]
    flood = [(draw.uniform(0, 16), draw.choice(kinds)) for _ in range(20_000)]
    assert perform(engine_for(), [*script.messages, *flood]) == perform(
        engine_for(), script.messages
    )


@pytest.mark.parametrize("call", ["prepare", "choose_all", "commit"])
def test_a_failing_model_costs_some_notes_and_no_time(call, monkeypatch):
    script, engine = daw(unpredictable(12, 96, 0), 12 * 96, 120), engine_for()
    fail = (4.1, lambda _: monkeypatch.setattr(soloist("folk"), call, lambda *_: 1 / 0))
    answer = perform(engine, [*script.messages, fail, (8.1, lambda _: monkeypatch.undo())])
    assert not [time for time, _ in onsets(answer) if 5.2 < time < 8]
    later = [(late, fits) for number, late, fits in on_changes(script, answer) if number > 4]
    assert len(later) > 4 and all(fits and abs(late) < 1e-6 for late, fits in later)
    assert len(notices(engine)) == 1 and not faults(answer)


def test_a_fault_in_scheduling_is_not_blamed_on_the_model(monkeypatch):
    script, engine = daw(unpredictable(12, 96, 0), 12 * 96, 120), engine_for()
    fail = (4.1, lambda _: monkeypatch.setattr(NoteOutput, "swung", lambda *_: 1 / 0))
    answer = perform(engine, [*script.messages, fail, (6.1, lambda _: monkeypatch.undo())])
    (notice,) = notices(engine)
    assert "a fault in Sideman itself" in notice and "ZeroDivisionError" in notice
    assert "model" not in notice and "GPU" not in notice
    assert between(answer, 7, 9) and not faults(answer)


def test_a_note_that_the_model_was_too_slow_for_is_left_out_and_mentioned(monkeypatch):
    engine = engine_for(clock="internal", chart=read_chart("C"), bars=8)
    ports, honest = TestPorts([], until=17), soloist("folk").choose_all

    def slow(questions):
        if 4 < ports.now() < 8:
            ports._now += 0.1
        return honest(questions)

    monkeypatch.setattr(soloist("folk"), "choose_all", slow)
    notes = [time for time, _ in onsets(run_script(engine, ports))]
    assert not [time for time in notes if 4.1 < time < 8] and notes[-1] >= 14
    assert max(abs((time + 0.02) % (2 * TICK) - 0.02) for time in notes) < 1e-6
    (notice,) = notices(engine)
    assert "a note was left out" in notice


@pytest.mark.parametrize("seconds", [0.3, 5.1, 60.1, 3600.1])
def test_after_a_stall_every_part_and_the_clock_come_back_at_the_present(seconds):
    engine = engine_for(clock="internal", chart=read_chart("C | F"), sends_clock=True, band="full")
    woken = 3 + seconds
    answer = perform(engine, [(3, Stall(seconds))], until=woken + BAR)
    at_once = [message for time, message in answer if time == woken]
    assert not [each for each in at_once if midi.kind_of(each) in (midi.NOTE_ON, midi.CLOCK)]
    stop, located, resume = [each for each in at_once if each[0] >= midi.SYSTEM]
    first_clock = next(time for time, each in answer if time > woken and each[0] == midi.CLOCK)
    assert (stop, resume) == (STOP, CONTINUE)
    assert midi.sixteenths_in(located) == round(first_clock / (6 * TICK)) % 2**14
    assert all(between(answer, woken, woken + BAR, channel) for channel in (0, 1, 2, 9))


@pytest.mark.usefixtures("one_try")
def test_hours_of_playing_show_no_drift_and_flat_memory():
    hours, engine, blocks = int(os.environ.get("SIDEMAN_HOURS", "2")), engine_for("jazz"), []
    for part in range(4 * hours):
        script = daw(unpredictable(450, 96, seed=part), 450 * 96, 120)
        messages = [
            (900 * part + time, message) for time, message in script.messages[bool(part) : -1]
        ]
        notes = [time for time, _ in onsets(perform(engine, messages, until=900 * part + 899.999))]
        assert len(notes) > 1000
        assert max(abs((time + 0.01) % TICK - 0.01) for time in notes if time > 5 * BAR) < 0.004
        del script, messages, notes
        gc.collect()  # after other tests the heap is large, and Python seldom does so by itself
        blocks.append(sys.getallocatedblocks())
    assert engine.view.tick_at(hours * 3600 - 0.001) == hours * 1800 * 96 - 1
    assert max(blocks[4:]) - max(blocks[:5]) < 15_000  # the form memory fills, is halved, and fills
