import random

import numpy as np
import pytest
from scripted import (
    BAR,
    CONTINUE,
    START,
    STOP,
    STRICT,
    TICK,
    clip,
    clocks,
    engine_for,
    perform,
    position,
    sheet_of,
    struck,
)

from sideman.evaluate.bench.script import faults, onsets
from sideman.formats.chart import read_chart
from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.symbols import parse_chord

CHART = read_chart("C | F# | Eb | A")


def times(answer):
    return [time for time, _ in onsets(answer)]


def fits(answer, start, end, symbol):
    notes = [pitch for time, pitch in onsets(answer) if start - 0.004 <= time < end - 0.004]
    return notes and all(map(parse_chord(symbol).has, notes))


@pytest.mark.parametrize("tempo", [50, 120, 300])
def test_it_locks_from_cold_and_plays_on_the_grid(tempo):
    script = clip("C | F | G | C", 2, tempo)
    answer = perform(engine_for(), script.messages)
    assert times(answer)[0] == 0
    beats = np.array([time for time, _ in onsets(answer)]) * tempo / 60
    sixteenths, triplets = (abs(beats - np.round(beats * parts) / parts) for parts in (4, 3))
    assert np.percentile(np.minimum(sixteenths, triplets), 80) * 60 / tempo < 0.004
    assert not faults(answer)


def test_start_only_arms_and_the_first_clock_is_the_bar_line():
    answer = perform(engine_for(chart=CHART), [(0, START), *clocks(1.3, 96), (1.3 + BAR, STOP)])
    assert times(answer)[0] == 1.3


def test_stop_ends_the_note_at_once_and_later_chords_and_clocks_wake_nothing():
    messages = [(0, START), *clocks(0, 400), *struck(0, "C"), (2.1, STOP), *struck(3, "F")]
    answer = perform(engine_for(), messages)
    assert answer[-1][0] <= 2.1
    assert not faults(answer)


def test_continue_goes_on_from_where_it_stopped_whatever_clocks_come_between():
    messages = [
        (0, START),
        *clocks(0, 96),
        (BAR - 0.001, STOP),
        *clocks(BAR, 48),
        (4.9, CONTINUE),
        *clocks(5, 96),
        (6.99, STOP),
    ]
    assert fits(perform(engine_for(chart=CHART), messages), 5, 7, "F#")


def test_a_start_in_mid_song_finds_its_place_in_the_chart():
    messages = [
        position(0, 6 * 96 + 48),
        *clocks(0.1, 10),
        (0.9, CONTINUE),
        *clocks(1, 144),
        (3.99, STOP),
    ]
    answer = perform(engine_for(chart=CHART), messages)
    assert fits(answer, 1, 2, "Eb") and fits(answer, 2, 4, "A")


@pytest.mark.parametrize(
    "jump", [[START], [position(0, 0)[1], CONTINUE], [STOP, position(0, 0)[1], CONTINUE]]
)
def test_a_jump_while_running_goes_back_and_keeps_the_tempo(jump):
    engine = engine_for(chart=CHART, tempo=70)
    messages = [
        (0, START),
        *clocks(0, 384),
        *((2 * BAR - 0.002, each) for each in jump),
        (4 * BAR - 0.002, STOP),
    ]
    answer = perform(engine, messages)
    assert fits(answer, 2 * BAR, 3 * BAR, "C") and fits(answer, 3 * BAR, 4 * BAR, "F#")
    take = sheet_of(engine)
    assert [(at // 96, chord.symbol) for at, chord in take.changes] == [
        (0, "C"),
        (1, "F#"),
        (2, "C"),
        (3, "F#"),
    ]
    assert (take.tempo, take.length, faults(answer)) == (120, 384, 0)


def test_a_stray_continue_changes_nothing():
    script = clip("C | F | G | C")
    assert perform(engine_for(), [*script.messages, (3.3, CONTINUE)]) == perform(
        engine_for(), script.messages
    )


def test_a_chord_just_before_start_is_the_first_chord_and_starts_no_clock_of_its_own():
    answer = perform(
        engine_for(), [*struck(0.995, "Eb", 2), (1, START), *clocks(1, 96), (2.99, STOP)]
    )
    assert times(answer)[0] == 1
    assert fits(answer, 1, 3, "Eb")


def test_with_no_clock_it_keeps_its_own_from_the_first_chord():
    busy = STRICT | {"density": 1}  # since a note on a bar line waits for a chord
    engine = engine_for("folk", busy, tempo=90, meters=(Meter(3, 4),))
    answer = perform(engine, struck(5, "Am", 30), until=20)
    assert 5 <= times(answer)[0] < 5.015 and times(answer)[-1] > 17
    assert fits(answer, 5, 20, "Am")
    assert np.median([abs((time - 5 + 0.08) % (1 / 6) - 0.08) for time in times(answer)]) < 1e-6
    assert sheet_of(engine).meters[0] == Meter(3, 4)


def test_told_to_follow_midi_it_waits_for_start():
    assert not perform(engine_for(clock="midi"), [*clocks(0, 200), *struck(1, "C")])


def test_a_clock_with_no_start_gives_the_tempo_and_the_first_chord_the_bar_line():
    engine = engine_for(tempo=70)
    answer = perform(engine, [*clocks(0, 500), *struck(1, "C", 9)], until=10)
    assert (round(engine.view.tempo), engine.view.status(10).clock) == (120, "midi")
    assert np.median([abs((time + 0.06) % 0.125 - 0.06) for time in times(answer)]) < 0.002


@pytest.mark.parametrize(
    "tempos", [[120] * 192 + [180] * 576, [160] * 192 + [80] * 576, np.linspace(90, 170, 768)]
)
def test_it_follows_jumps_and_ramps_of_tempo(tempos):
    ticks = np.cumsum([0, *(2.5 / tempo for tempo in tempos)])
    messages = [
        (0, START),
        *((time, (midi.CLOCK,)) for time in ticks[:-1]),
        (ticks[-1] - 0.001, STOP),
    ]
    errors = [
        np.abs(ticks[::2] - time).min()
        for time in times(perform(engine_for(chart=CHART), messages))
    ]
    assert len(errors) > 25 and max(errors) < 0.003


def test_jitter_in_the_clock_is_smoothed_out():
    draw = random.Random(0)
    jittered = [
        (time + draw.uniform(-0.004, 0.004), message) for time, message in clocks(0.5, 1536)
    ]
    answer = perform(engine_for(chart=CHART), [(0, START), *jittered, (32.49, STOP)])
    errors = [(time + 0.02) % (2 * TICK) - 0.02 for time in times(answer) if time > 2]
    assert np.std(errors) < 0.0012  # the clock's own is 0.0023


def test_a_hiccup_and_its_burst_of_clocks_do_not_shake_the_tempo():
    held_up = [(3.1 if 3 < time < 3.1 else time, message) for time, message in clocks(0, 384)]
    answer = perform(engine_for(chart=CHART), [(0, START), *held_up, (7.99, STOP)])
    assert (
        max(abs((time + 0.02) % (2 * TICK) - 0.02) for time in times(answer) if time > 3.2) < 0.004
    )


def test_it_plays_through_a_lost_clock_and_takes_it_up_again_in_place():
    engine = engine_for(chart=CHART)
    gapped = [timed for timed in clocks(0, 384) if not 2.2 < timed[0] < 4.7]
    answer = perform(engine, [(0, START), *gapped], until=7.9)
    assert fits(answer, 2.6, 4, "F#") and fits(answer, 4, 6, "Eb") and fits(answer, 6, 7.9, "A")
    assert (engine.view.status(7.9).clock, engine.view.tick_at(7.9)) == ("midi", 379)


def test_it_falls_silent_when_the_clock_and_the_player_have_both_gone():
    answer = perform(engine_for(), [(0, START), *clocks(0, 96), *struck(0, "C")], until=30)
    assert 4 < answer[-1][0] < 10
    assert not faults(answer)


@pytest.mark.parametrize("latency", [-0.04, 0.04])
@pytest.mark.usefixtures("one_try")
def test_latency_moves_every_note_either_way(latency):
    """With a first note that is late, there would be time to look ahead to other notes."""
    messages = [(0, START), *clocks(0, 384), (7.9, STOP)]
    plain, moved = (
        times(perform(engine_for(chart=CHART, latency=each), messages)) for each in (0, latency)
    )
    assert moved[2:20] == pytest.approx([time - latency for time in plain[2:20]], abs=1e-6)


def test_when_it_leads_it_sends_the_clock():
    engine = engine_for(clock="internal", chart=CHART, sends_clock=True, bars=2)
    sent = [timed for timed in perform(engine, [], until=9, echo=0.003) if timed[1][0] >= 0xF0]
    assert (sent[0][1], sent[-1][1]) == (START, STOP)
    assert [time for time, _ in sent[1:-1]] == pytest.approx([tick * TICK for tick in range(192)])
