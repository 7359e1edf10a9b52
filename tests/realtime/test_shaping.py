from statistics import mean

import pytest
from planners import noting
from scripted import BAR, BEAT, cc, engine_for, keys, note_ons, perform, running

import sideman
from sideman.formats.chart import read_chart
from sideman.music import midi

CHART = read_chart("C | Am | Dm7 | G7 | C | F | G7 | C")


def told(script=(), until=1000, style="folk", values=None, **setup):
    """The controls of each note, and what was sent."""
    model = noting(style, plans_phrases=False)
    answer = perform(engine_for(style, values or {}, {style: model}, **setup), script, until)
    return [question.controls for question, _ in model.played], answer


def intensities(**setup):
    controls, _ = told(clock="internal", chart=CHART, **setup)
    return [each.intensity for each in controls]


def comped(pitches, bars, every=BAR, velocity=80, start=0):
    times = [start + number * every for number in range(round(bars * BAR / every))]
    return [each for time in times for each in keys(time, pitches, 0.9 * every, velocity)]


def test_three_choruses_build_and_one_stays_at_the_middle():
    three, one = intensities(bars=24), intensities(bars=8)
    assert three == sorted(three) and three[0] < 0.25 and three[-1] > 0.8
    assert set(one) == {0.5}


@pytest.mark.parametrize("setup", [{"bars": 200}, {"until": 70 * BAR}], ids=["long", "open"])
def test_with_no_near_end_and_no_player_it_moves_in_waves_about_the_middle(setup):
    levels = intensities(**setup)
    assert 0.35 < min(levels) < 0.42 and 0.58 < max(levels) < 0.65
    assert mean(levels[-len(levels) // 2 :]) == pytest.approx(0.5, abs=0.05)


def test_a_loop_does_not_build_and_a_set_intensity_stays():
    assert set(intensities(bars=24, loop=True)) == {0.5}
    assert set(intensities(bars=24, values={"intensity": 0.9})) == {0.9}


def test_a_knob_takes_over_from_auto_within_a_beat():
    controls, _ = told([cc(BAR, "intensity", 127)], 1.5 * BAR, clock="internal", chart=CHART)
    assert controls[0].intensity < 0.6 and controls[-1].intensity == 1


def test_it_follows_a_player_who_digs_in():
    chord = (48, 52, 55)
    quiet, hard = comped(chord, 4, velocity=50), comped(chord, 6, BEAT / 2, 120, start=4 * BAR)
    controls, _ = told([*running(10), *quiet, *hard], 10 * BAR)
    levels = [each.intensity for each in controls]
    assert min(levels[: len(levels) // 2]) < 0.4 and levels[-1] > 0.8


def test_it_is_louder_at_a_higher_intensity():
    def loudness(intensity):
        _, answer = told(values={"intensity": intensity}, clock="internal", chart=CHART, bars=4)
        return mean(message[2] for _, message in answer if message[0] == midi.NOTE_ON)

    assert loudness(0.1) + 10 < loudness(0.5) < loudness(0.9) - 10


@pytest.mark.parametrize(("top", "lowest"), [(64, 65), (79, 72)])
def test_the_line_stays_above_the_hands_but_keeps_a_range_and_its_octave(top, lowest):
    controls, answer = told([*running(8), *comped((48, 55, top), 8)], 8 * BAR, "jazz")
    assert min(pitch for _, pitch in note_ons(answer)) >= lowest
    assert {(each.low, each.high) for each in controls} == {(lowest, 89)}


def test_a_range_that_was_asked_for_is_not_moved_by_the_hands():
    script = [*running(4), *comped((48, 55, 64), 4)]
    controls, _ = told(script, 4 * BAR, "jazz", {"low": 52, "high": 80})
    assert {each.low for each in controls} == {52}


def test_a_jazz_ballad_has_fewer_notes_than_the_styles_own_density_gives():
    def notes(**options):
        solos = sideman.takes("Dm7 | G7 | Cmaj7 | Am7", 8, choruses=2, tempo=60, seed=0, **options)
        return sum(len(solo.sheet.notes) for solo in solos)

    assert notes() < 0.85 * notes(density=0.5)
