import numpy as np
import pytest
from scripted import (
    BAR,
    BEAT,
    TestPorts,
    between,
    cc,
    clip,
    engine_for,
    perform,
    run_script,
    sheet_of,
)

from sideman.evaluate.bench.script import daw, faults, unpredictable
from sideman.formats.chart import read_chart
from sideman.music import midi
from sideman.realtime.engine.commands import LearnControl, SetControl
from sideman.realtime.engine.midi_map import Binding
from sideman.soloist.controls import CONTROLS

CHART = read_chart("C | Am | Dm | G")


def jam(messages, style="folk", bars=16, values=None):
    engine = engine_for(style, values or {"swing": 0}, clock="internal", chart=CHART, bars=bars)
    return engine, perform(engine, messages, until=bars * BAR + 1)


@pytest.mark.parametrize(
    "name", [name for name, control in CONTROLS.items() if control.kind == "dial"]
)
def test_a_knobs_ends_and_detent_are_the_controls_ends_and_middle(name):
    control = CONTROLS[name]
    assert [control.from_cc(data) for data in (0, 64, 127)] == [
        control.lowest,
        control.highest / 2,
        control.highest,
    ]
    assert all(control.to_cc(control.from_cc(data)) == data for data in range(2, 128))


def test_mute_ends_the_note_at_once_and_the_line_returns():
    _, answer = jam([cc(4.1, "mute", 127), cc(8.1, "mute", 0)])
    assert not [time for time, _ in answer if 4.1 < time < 8.1]
    assert between(answer, 8.1, 8.1 + BEAT) and not faults(answer)


def test_range_acts_within_a_beat_even_on_a_long_note():
    _, answer = jam([cc(4.1, "high", 55), cc(4.1, "low", 43)], values={"density": 0})
    assert min(between(answer, 0, 4.1)) > 55
    assert between(answer, 4.1, 4.1 + BEAT)
    assert all(43 <= pitch <= 55 for pitch in between(answer, 4.1, 99))


def test_a_change_of_style_leaves_no_gap():
    engine, answer = jam([cc(8.1, "style", 48)], style="jazz")
    assert engine.view.model.style == engine._soloist.melody.soloist.name == "folk"
    assert between(answer, 8.1, 8.1 + 2 * BEAT) and not faults(answer)


@pytest.mark.parametrize("style", ["jazz", "folk", "pop"])
def test_keep_repeats_the_rhythm_and_bends_the_notes_to_each_chord(style):
    script = daw(unpredictable(24, 96, 0), 24 * 96, 120)
    engine = engine_for(style)
    perform(engine, [*script.messages, cc(8 * BAR - 0.05, "keep", 127)])
    sheet = sheet_of(engine)
    rhythms = [
        {note.onset for note in sheet.excerpt(bar, 4).notes if note.onset % 96}
        for bar in (8, 12, 16)
    ]
    assert len(rhythms[0]) > 3 and rhythms[0] == rhythms[1] == rhythms[2]
    assert all(sheet.chord_at(note.onset).has(note.pitch) for note in sheet.notes)


def test_keep_over_the_same_chords_is_note_for_note():
    engine = engine_for("jazz", {"swing": 0}, clock="internal", chart=read_chart("Dm7"), bars=22)
    perform(engine, [cc(8 * BAR - 0.05, "keep", 127)], until=99)
    sheet = sheet_of(engine)
    assert sheet.excerpt(12, 4).notes == sheet.excerpt(16, 4).notes != ()


def test_panic_ends_every_note_and_waits_for_the_next_chord():
    answer = perform(engine_for(), [*clip("C | F").messages, cc(0.7, "panic", 127)])
    assert {
        message[1] for time, message in answer if time == 0.7 and message[0] == midi.NOTE_OFF
    } == set(range(128))
    assert not between(answer, 0.7, BAR) and between(answer, BAR, BAR + 0.01)


def test_midi_learn_takes_the_next_controller_and_only_the_controller_is_kept_in_step():
    engine = engine_for()
    knob = [(1, (0xB0, midi.SUSTAIN, 127)), (1, (0xB0, 7, 5)), (1, (0xB0, 7, 127))]
    perform(engine, [(0, LearnControl("density")), *knob])
    assert (engine.view.learnt, engine.view.values.density) == ({"density": Binding(1, 7)}, 1)
    ports = TestPorts([(2, SetControl("density", 0.5))], until=3)
    run_script(engine, ports)
    assert (ports.feedback, ports.sent) == ([(0xB0, 7, 64)], [])


@pytest.mark.parametrize("other", ["density", "tension", "style"])
@pytest.mark.parametrize(("moves", "pitch"), [(("high", "low"), 80), (("low", "high"), 60)])
def test_an_end_of_the_range_pushes_the_other_and_then_both_stay_put(moves, pitch, other):
    engine, ends = engine_for(), {"high": 60, "low": 80}
    script = [(0, SetControl(end, ends[end])) for end in moves]
    perform(engine, [*script, (1, SetControl(other, "pop" if other == "style" else 0.7))])
    assert (engine.view.values.low, engine.view.values.high) == (pitch, pitch)


def test_it_plays_louder_and_busier_when_the_player_does():
    heard = []
    for velocity, every in ((45, 96), (85, 96), (120, 12)):
        changes = [
            CHART.changes[tick // 96 % 4]._replace(onset=tick) for tick in range(0, 96 * 96, every)
        ]
        messages = [
            (t, (*m[:2], velocity) if m[0] == midi.NOTE_ON else m)
            for t, m in daw(changes, 96 * 96, 120).messages
        ]
        velocities = [
            m[2] for _, m in perform(engine_for("jazz", {}), messages) if m[0] == midi.NOTE_ON
        ]
        heard.append((np.mean(velocities), len(velocities)))
    assert (np.diff(heard, axis=0) > 0).all()


def test_a_knob_takes_the_intensity_off_auto_and_a_button_puts_it_back():
    engine = engine_for()
    assert engine.view.values.intensity is None
    perform(engine, [cc(0, "intensity", 0)])
    assert engine.view.values.intensity == 0
    perform(engine, [cc(1, "auto-intensity", 127)])
    assert engine.view.values.intensity is None


@pytest.mark.parametrize("name", [name for name, control in CONTROLS.items() if control.options])
def test_a_knob_goes_through_a_choices_options_in_order(name):
    engine, seen = engine_for(), []
    for data in range(128):
        engine.receive(cc(0, name, data)[1], 0)
        seen.append(getattr(engine.view.values, name))
    assert tuple(dict.fromkeys(seen)) == CONTROLS[name].options
