import math
import os
import sys
import threading
from bisect import bisect_right

import pytest
from planners import noting, perform_with_thread
from scripted import (
    BAR,
    TestPorts,
    clip,
    engine_for,
    note_ons,
    notices,
    perform,
    run_script,
    running,
    struck,
)

from sideman.evaluate.bench.script import daw, note_by_note, unpredictable
from sideman.formats.chart import read_chart
from sideman.music.events import Harmony
from sideman.music.meter import Meter
from sideman.realtime.companions.model_worker import ModelWorker
from sideman.realtime.engine.controls import ControlState
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.setup import Setup
from sideman.realtime.loop import Loop
from sideman.realtime.midi.ports import Ports
from sideman.realtime.offline import render
from sideman.soloist.answers import LookAheadRequest

CHART = "C | Am/E Dm | F | G7"
FREE = {"swing": 0}
OWN_TIME = {"clock": "internal", "chart": read_chart(CHART), "bars": 12}


def foretold(stretch, tick):
    """The harmony that a rollout has, so many ticks into its stretch."""
    index = bisect_right(stretch.changes, tick, key=lambda change: change.onset)
    chord = stretch.changes[index - 1].chord
    if not stretch.is_foreseen:
        return Harmony(chord)
    return Harmony(chord, stretch.changes[index].chord, stretch.changes[index].onset - tick)


def questions_after_looks(model):
    """For each look-ahead, the questions up to the next, each with its ticks into the stretch."""
    looks, groups = {id(look[0]): look for look in model.looks}, []
    for question, _ in model.played:
        place = question.plan.place
        if look := looks.get(id(question.plan)):
            groups.append((look, []))
        if groups:
            first = groups[-1][0][0].place
            bars = (place.bar - first.bar) % 4
            groups[-1][1].append((bars * 96 + place.position - first.position, question))
    return groups


@pytest.mark.parametrize("values", [FREE, {"low": 36, "high": 60}], ids=["usual", "low range"])
@pytest.mark.parametrize("has_chart", [True, False], ids=["chart", "learnt form"])
def test_the_notes_are_asked_for_with_the_chords_and_controls_of_the_look_ahead(has_chart, values):
    model = noting()
    if has_chart:
        perform(engine_for(values=values, soloists={"folk": model}, **OWN_TIME), [], until=60)
    else:
        script = clip("C | Am Dm | F | G7", 6).messages
        perform(engine_for(values=values, soloists={"folk": model}), script, until=24 * BAR - 0.1)
    groups = questions_after_looks(model)[-5:]
    assert {plan.place.bar % 2 for (plan, _, _), _ in groups} == {0}
    for (plan, stretch, controls), questions in groups:
        assert (plan.place.position + stretch.length) % 96 == 0 and len(questions) > 1
        for tick, question in questions:
            assert (question.harmony, question.controls) == (foretold(stretch, tick), controls)


def test_a_held_chord_is_looked_ahead_over_and_a_new_one_is_looked_at_again():
    model = noting()
    script = [*running(4), *struck(0, "C", 0.99 * BAR), *struck(BAR, "Eb", 3 * BAR)]
    perform(engine_for(soloists={"folk": model}), script)
    seen = [(plan.place.bar, stretch.changes[0].chord.symbol) for plan, stretch, _ in model.looks]
    assert seen[:3] == [(0, "C"), (1, "Eb"), (2, "Eb")]
    assert not any(stretch.is_foreseen for _, stretch, _ in model.looks)


def test_a_stretch_stops_where_the_meter_changes():
    model, chart = noting(), read_chart("C | F | G | C")
    chart = type(chart)((Meter(4, 4), Meter(3, 4), Meter(4, 4), Meter(4, 4)), chart.changes)
    perform(engine_for(soloists={"folk": model}, clock="internal", chart=chart, bars=4), [], 20)
    ends = [plan.place.position + stretch.length for plan, stretch, _ in model.looks]
    assert ends[:2] == [96, 72]


def test_a_look_ahead_that_is_in_time_gives_the_notes_of_one_done_at_once():
    at_once = perform(engine_for(values=FREE, soloists={"folk": noting()}, **OWN_TIME), [], 60)
    engine, answer = perform_with_thread(noting(), 0.015, [], 60, FREE, **OWN_TIME)
    assert answer == at_once
    assert engine.view.look_aheads >= 6 and engine.view.missed_look_aheads == 0
    setup = Setup(straight=True, seed=1, **OWN_TIME)
    (take,) = render(ControlState({"folk": noting()}, FREE), [setup])
    assert [note.pitch for note in take.to_sheet().notes] == [p for _, p in note_ons(at_once)]


def test_a_late_look_ahead_is_counted_and_changes_no_note_or_time():
    plain = noting(plans_phrases=False)
    without = perform(engine_for(values=FREE, soloists={"folk": plain}, **OWN_TIME), [], 60)
    engine, answer = perform_with_thread(noting(), 0.3, [], 60, FREE, **OWN_TIME)
    assert answer == without and not plain.looks
    assert engine.view.missed_look_aheads >= 6


@pytest.mark.usefixtures("one_try")
def test_a_look_ahead_that_fails_is_mentioned_and_costs_no_note():
    model = noting()
    model.look_ahead = lambda *_: 1 / 0
    engine, answer = perform_with_thread(model, 0.01, [], 60, **OWN_TIME)
    assert answer == perform(engine_for(**OWN_TIME), [], 60)
    assert ["failed to look ahead" in notice for notice in notices(engine)] == [True]


@pytest.mark.usefixtures("imaginary_time")
def test_live_it_looks_ahead_on_another_thread():
    model, threads, worker = noting(), set(), ModelWorker()
    model.look_ahead = lambda plan, *_: threads.add(threading.current_thread()) or plan
    setup = Setup(clock="internal", chart=read_chart("C | F"), tempo=400, bars=2)
    engine = Engine(ControlState({"folk": model}), setup, worker.take)
    Loop(engine, Ports(), [worker]).run(threading.Event())
    assert threads and threading.current_thread() not in threads


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a policy inherited")
def test_a_worker_gives_up_a_real_time_policy_that_it_has_inherited(monkeypatch):
    asked = []
    monkeypatch.setattr(os, "sched_getparam", lambda _: os.sched_param(70))
    monkeypatch.setattr(os, "sched_setscheduler", lambda *arguments: asked.append(arguments[1]))
    ModelWorker().close()
    assert asked == [os.SCHED_OTHER]


def test_no_look_ahead_is_begun_on_a_beat_whose_chord_may_cut_a_held_note_short():
    beats, seconds_a_beat = 200, 0.4  # so an eighth is as long as the earliest notice
    script = daw(unpredictable(beats, 24, seed=0), beats * 24, 60 / seconds_a_beat)
    ports, begun_at = TestPorts(note_by_note(script, 0.0001).messages, beats * seconds_a_beat), []

    def take(request):
        latest_beat = round(ports.now() / seconds_a_beat) * 24
        if isinstance(request, LookAheadRequest) and (engine.view.last_onset or 0) < latest_beat:
            begun_at.append(ports.now())
        return False

    engine = engine_for("folk", soloists={"folk": noting()}, delegate=take)
    run_script(engine, ports)
    from_a_beat = [abs(math.remainder(time, seconds_a_beat)) for time in begun_at]
    assert len(from_a_beat) > 10 and min(from_a_beat) > 0.015
