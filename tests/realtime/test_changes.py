import random

import pytest
from scripted import (
    BAR,
    TICK,
    between,
    clip,
    clocks,
    engine_for,
    perform,
    position,
    struck,
)

from sideman.evaluate.bench.script import (
    daw,
    faults,
    is_added_third,
    note_by_note,
    on_changes,
    onsets,
    unpredictable,
)
from sideman.formats.chart import read_chart
from sideman.music import midi
from sideman.music.chord import QUALITIES
from sideman.music.sheet import Change
from sideman.music.symbols import parse_chord

LOOP = "C | Ab7 | Dm | F# | Bm7 | Eb | A7 | Gm"


def hands(seed=0, earliest=-0.010, latest=0.025):
    draw = random.Random(seed)
    return lambda: draw.uniform(earliest, latest)


def results(script, **setup):
    return list(on_changes(script, perform(engine_for(**setup), script.messages)))


@pytest.mark.parametrize("style", ["jazz", "folk", "pop"])
@pytest.mark.parametrize("every", [24, 48, 96])
def test_a_clips_unforeseen_chord_gets_a_fitting_note_with_no_wait(style, every):
    changes = results(daw(unpredictable(60, every, seed=every), 60 * every, 120), style=style)
    assert len(changes) > 12
    assert all(fits and abs(late) < 1e-6 for _, late, fits in changes)


@pytest.mark.parametrize("gap", [0.0001, 0.00096])
def test_a_chord_of_any_shape_that_comes_a_key_at_a_time_gets_one_of_its_own_tones(gap):
    changes = unpredictable(240, 24, seed=0, qualities=list(QUALITIES))
    script = note_by_note(daw(changes, 240 * 24, 200), gap)
    answer = perform(engine_for("jazz"), script.messages)
    notes = list(on_changes(script, answer))
    assert len(notes) > 60
    for number, lateness, fits in notes:
        time = changes[number].onset * script.period + lateness
        (pitch,) = between(answer, time, time + TICK)
        assert fits or is_added_third(changes[number].chord, pitch)


def test_a_clip_that_repeats_by_chance_is_not_taken_for_a_loop():
    draw, pool = random.Random(0), [parse_chord(each) for each in ("C", "F#", "Ebm", "A")]
    script = daw(
        [Change(96 * bar, draw.choice(pool)) for bar in range(300)], 300 * 96, 120, lambda: 0.002
    )
    assert all(fits for *_, fits in results(script))


@pytest.mark.parametrize("seed", range(4))
def test_notes_wait_for_hands_and_never_longer_than_the_grace_time(seed):
    changes = results(daw(unpredictable(100, 48, seed), 4800, 120, hands(seed)))
    assert sum(fits for *_, fits in changes) >= 0.97 * len(changes) > 70
    assert max(late for _, late, _ in changes) <= 0.0301


def test_the_grace_time_is_learnt_from_the_player():
    learnt = []
    for lateness in (float, hands(0, 0, 0.008), hands()):
        perform(engine := engine_for(), daw(unpredictable(20, 96, 0), 1920, 120, lateness).messages)
        learnt.append(engine._listener.grace.seconds)
    assert (
        learnt[0] == pytest.approx(0.0035) and learnt[0] < learnt[1] < 0.018 and learnt[2] == 0.03
    )


def test_only_beats_where_a_change_is_likely_are_held_up():
    script = daw(unpredictable(30, 96, 0), 2880, 120, hands())
    inner = [
        time
        for time, _ in onsets(perform(engine_for(), script.messages))
        if time > 5 * BAR and 0.4 < time % BAR < 1.9
    ]
    assert max(abs((time + 0.02) % (2 * TICK) - 0.02) for time in inner) < 1e-6


def test_a_held_note_that_a_late_chord_spoils_gives_way_by_the_next_eighth():
    script = daw(unpredictable(60, 96, 1), 60 * 96, 120, lambda: 0.1)
    answer = perform(engine_for(values={"tension": 0, "density": 0}), script.messages)
    checked = 0
    for onset, chord in script.changes:
        last = [message for time, message in answer if time <= onset * TICK + 0.26][-1:]
        if last and last[0][0] == midi.NOTE_ON:
            assert chord.has(last[0][1])
            checked += 1
    assert checked > 40


def test_from_the_fourth_chord_of_a_second_pass_every_note_fits_with_no_wait():
    changes = [each for each in results(clip(LOOP, 4, lateness=hands(1, 0.005))) if each[0] >= 11]
    assert len(changes) > 15
    assert all(fits and abs(late) < 1e-6 for _, late, fits in changes)


def test_a_form_of_64_bars_is_remembered():
    form = unpredictable(64, 96, 5)
    script = daw(
        [form[n % 64]._replace(onset=96 * n) for n in range(128)], 128 * 96, 120, lambda: 0.02
    )
    assert all(fits and abs(late) < 1e-6 for number, late, fits in results(script) if number >= 67)


def test_a_cycle_jump_gives_the_form_at_once():
    script = clip(LOOP, 2, lateness=lambda: 0.02)
    jump = 8 * BAR - 0.001
    messages = [*script.messages, (jump, (midi.STOP,)), position(jump, 0), (jump, (midi.CONTINUE,))]
    second = [each for each in on_changes(script, perform(engine_for(), messages)) if each[0] >= 8]
    assert second[0][0] == 8
    assert all(fits and abs(late) < 1e-6 for _, late, fits in second)


def test_when_the_player_leaves_the_loop_one_note_at_most_is_wrong():
    script = clip(
        " | ".join([LOOP] * 3 + ["C | Ab7 | E | Bb | Db | Em | B7 | Fm"] * 3), lateness=lambda: 0.02
    )
    changes = results(script)
    assert [number for number, _, fits in changes if not fits] in ([], [26])
    assert all(abs(late) < 1e-6 for number, late, _ in changes if number >= 40)


def test_the_coming_chord_is_known_from_the_loop():
    perform(engine := engine_for(), clip(LOOP, 2).messages, until=12.5 * BAR)
    harmony = engine.view.harmony_at(12 * 96 + 48)
    assert (harmony.chord.symbol, harmony.coming.symbol, harmony.ticks_left) == ("Bm7", "Eb", 48)


def test_a_push_is_heard_when_it_is_played_and_learnt_as_the_next_beats():
    form = read_chart(LOOP).changes
    draw = random.Random(2)
    changes = [
        Change(max(96 * n - 12 * draw.randrange(2), 0), form[n % 8].chord) for n in range(24)
    ]
    script, engine = daw(changes, 24 * 96, 120), engine_for()
    answer = perform(engine, script.messages, until=22.5 * BAR)
    assert all(fits for *_, fits in on_changes(script, answer))
    assert engine.view.harmony_at(22 * 96 + 48).coming == form[7].chord


def test_what_is_played_overrules_the_chart_and_the_chart_returns():
    messages = [(0, (midi.START,)), *clocks(0, 384), *struck(BAR, "F#", 1.9), (7.99, (midi.STOP,))]
    answer = perform(engine_for(chart=read_chart("C | F | G | Am")), messages)
    for bar, symbol in enumerate(["C", "F#", "G", "Am"]):
        notes = [
            pitch for time, pitch in onsets(answer) if bar * BAR <= time + 1e-6 < (bar + 1) * BAR
        ]
        assert notes and all(map(parse_chord(symbol).has, notes))
    assert not faults(answer)


def test_a_clip_is_known_for_one_from_its_first_bars():
    script = daw(unpredictable(8, 96, 0), 8 * 96, 120)
    late = [
        time
        for time, _ in onsets(perform(engine_for(), script.messages))
        if 0.0015 < time % (2 * TICK) < 0.04
    ]
    assert len(late) <= 1
