"""A feel that is fitted to made-up takes, and heard again in what a style with it plays."""

import random
from collections import defaultdict
from dataclasses import replace
from statistics import median

import pytest
from midi_files import take_of
from owners import style_with

import sideman
from sideman.corpus.own_feel import fit_own_feel
from sideman.corpus.recorded import read_take
from sideman.corpus.tunes import Tune
from sideman.formats.chart import read_chart
from sideman.formats.midi.reader import read_performance
from sideman.music.feel import Feel, decibels_of
from sideman.music.played_note import PlayedNote
from sideman.music.sheet import Note

INHERITED = Feel(offbeats=[(100, 0.6)], gates=(0.7, 0.7, 0.7, 0.7))
PUSHED = (0, 36, 72)  # ticks into the bar


def take(step, swing=0.5, gate=0.9, accented=PUSHED, lag=0.0, scatter=0.2):
    rng = random.Random(0)
    keys = []
    for tick in range(0, 96 * 12, step):
        is_second = tick % (2 * step) == step
        start = tick + lag + rng.gauss(0, scatter) + ((2 * swing - 1) * step if is_second else 0)
        length = 2 * step * (1 - swing if is_second else swing)
        velocity = 110 if tick % 96 in accented else 65
        keys.append((start, length * gate, rng.randint(60, 72), velocity))
    return Tune("take", *read_take(take_of(keys), None))


@pytest.mark.parametrize("lag", [0, 1])
def test_swung_eighths_are_measured_from_the_players_own_beat(lag):
    feel, controls = fit_own_feel([take(12, swing=0.66, lag=lag)], INHERITED)
    assert controls["swing16"] == 0
    assert feel.offbeat(100, controls["swing"]) == pytest.approx(0.66, abs=0.01)


def test_swung_sixteenths_leave_the_eighths_even():
    _, controls = fit_own_feel([take(6, swing=0.6)], INHERITED)
    assert controls == {"swing": 0, "swing16": pytest.approx(0.4, abs=0.05)}


def test_a_straight_player_turns_the_swing_down_but_the_control_still_works():
    feel, controls = fit_own_feel([take(12)], INHERITED)
    assert controls == {"swing": 0, "swing16": 0}
    assert feel.offbeats == INHERITED.offbeats


def test_what_the_takes_do_not_show_is_inherited():
    feel, controls = fit_own_feel([take(24, gate=0.95, accented=())], INHERITED)
    assert not controls
    assert feel.gates == (0.7, 0.7, pytest.approx(0.95, abs=0.01), 0.7)
    assert (feel.accents, feel.place_accents) == (INHERITED.accents, {})


@pytest.mark.parametrize("swing", [0.625, 0.66])
def test_a_swinging_players_quick_runs_say_nothing_of_their_long_notes(swing):
    run = [Note(tick, 3, 60 + tick % 7) for tick in range(0, 96 * 3, 3)]
    played = [PlayedNote(note, note.onset, note.end - 0.5, 0) for note in run]
    runs = Tune("runs", replace(read_chart("C | C | C"), notes=tuple(run)), played)
    feel, controls = fit_own_feel([take(12, swing=swing, scatter=0), runs], INHERITED)
    assert controls["swing"] and feel.gates[-1] == INHERITED.gates[-1]


def test_a_style_with_the_feel_plays_as_short_and_accents_the_same_places(tmp_path):
    feel, controls = fit_own_feel([take(12, gate=0.35), take(6, gate=0.35)], INHERITED)
    style = style_with("jazz", tmp_path / "style", controls, feel=feel)
    solo = sideman.solo("Dm7 | G7 | C | C", model=style, choruses=6, seed=1, intensity=0.5)
    _, played = read_performance(solo.midi)
    loudness, gates = defaultdict(list), []
    for note, each in zip(solo.sheet.notes, played, strict=True):
        loudness[note.onset % 96 in PUSHED].append(each.loudness)
        if note.duration == 12:
            gates.append((each.stop - each.start) / 12)
    assert median(gates) == pytest.approx(0.35, abs=0.03)
    assert median(loudness[True]) == pytest.approx(decibels_of(110), abs=1.5)
    assert median(loudness[False]) == pytest.approx(decibels_of(65), abs=1.5)
