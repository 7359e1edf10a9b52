from dataclasses import replace

import pytest
from players import beats_at, comping, taps
from scripted import BAR, between, cc, engine_for, keys, left_on, note_ons, perform, running, struck

from sideman.formats.chart import read_chart
from sideman.music import midi
from sideman.music.symbols import parse_chord

CHANGES = ("C", "Am", "F", "G")


def chords(count, every=BAR, held=0.9, start=0.0):
    return [
        each
        for number in range(count)
        for each in struck(start + number * every, CHANGES[number % 4], held * every)
    ]


def last_sound(answer):
    return max(time for time, message in answer if message[0] < midi.CONTROL)


@pytest.mark.parametrize(
    "setup", [{}, {"chart": read_chart("C | F")}, {"band": "rhythm"}, {"clock": "internal"}]
)
def test_one_stray_chord_gets_a_few_bars_at_most(setup):
    answer = perform(engine_for(**setup), struck(1, "C", 0.2), until=60)
    assert note_ons(answer) and last_sound(answer) < 1 + 6 * BAR and not left_on(answer)


@pytest.mark.parametrize("daw", [[], running(30)], ids=["alone", "with a DAW"])
def test_when_the_player_stops_it_finishes_its_phrase_and_returns_with_them(daw):
    answer = perform(engine_for(), [*daw, *chords(8), *chords(4, start=20 * BAR)])
    before = [each for each in answer if each[0] < 20 * BAR]
    assert 9 * BAR < last_sound(before) < 13 * BAR and not left_on(before)
    assert parse_chord("G").has(note_ons(before)[-1][1])
    assert between(answer, 20 * BAR, 20.2 * BAR)


def test_a_short_rest_is_played_through():
    answer = perform(engine_for(), [*chords(4), *chords(4, start=5 * BAR)])
    assert all(between(answer, bar * BAR, (bar + 1) * BAR) for bar in range(9))


def test_a_chart_is_played_to_a_daw_with_nobody_there():
    answer = perform(engine_for(chart=read_chart("C | F")), [*running(24), *chords(2)])
    assert between(answer, 23 * BAR, 24 * BAR)


@pytest.mark.parametrize("style", ["jazz", "folk", "pop"])
@pytest.mark.parametrize("chart", [None, read_chart("C | Am | F | G")])
def test_a_held_last_chord_gets_one_long_note_that_ends_with_it(style, chart):
    beats = beats_at([150] * 36)
    bar, end = 1.6, beats[-1]
    script = [*taps(beats[:4]), *comping(beats[4:]), *struck(end, "C", 5 * bar)]
    engine = engine_for(style, {}, chart=chart)
    answer = perform(engine, script, until=end + 20)
    time, pitch = note_ons(answer)[-1]
    assert time < end + 3 * bar and parse_chord("C").has(pitch)
    assert last_sound(answer) == pytest.approx(end + 5 * bar, abs=0.01)
    assert not engine.view.running and not left_on(answer)


@pytest.mark.parametrize("bars", [2, 4, 8])
def test_slow_pads_are_not_cut_off(bars):
    answer = perform(engine_for(), chords(5, every=bars * BAR, held=0.99))
    assert all(
        len(between(answer, bar * BAR, (bar + 2) * BAR)) > 2 for bar in range(0, 5 * bars - 1, 2)
    )


def test_a_chord_held_to_a_daw_is_no_fermata():
    answer = perform(engine_for(), [*running(24), *chords(4), *struck(4 * BAR, "C", 20 * BAR)])
    assert len(between(answer, 22 * BAR, 24 * BAR)) > 2


def test_a_chord_that_the_chart_holds_is_no_fermata():
    chart = read_chart("C | Am | F | G | C | % | % | % | % | %")
    answer = perform(engine_for(chart=chart), [*chords(4), *struck(4 * BAR, "C", 6 * BAR)])
    assert len(between(answer, 8 * BAR, 10 * BAR)) > 2


def test_after_a_fermata_it_goes_on_with_the_player():
    script = [*chords(4), *struck(4 * BAR, "C", 4 * BAR - 0.05), *chords(4, start=8 * BAR)]
    answer = perform(engine_for(), script)
    assert all(between(answer, bar * BAR, (bar + 1) * BAR) for bar in (9, 10, 11))


def test_a_player_who_is_trading_may_be_silent_for_the_whole_answer():
    chart = replace(read_chart("C | Am | F | G"), arrangement="trade 8 x8")
    answer = perform(engine_for(chart=chart), chords(8), until=30 * BAR)
    assert between(answer, 15 * BAR, 16 * BAR) and last_sound(answer) < 22 * BAR


def test_taps_that_no_chord_follows_do_not_leave_the_clock_running():
    perform(engine := engine_for(), taps(beats_at([150] * 3)), until=20)
    assert not engine.view.running


FORM = replace(read_chart("C | Am | F | G"), arrangement="solo x2")


def test_nothing_played_over_the_last_chord_starts_the_tune_again():
    flourish = [
        each for number in range(10) for each in keys(10.5 * BAR + number / 8, [72 + number], 0.1)
    ]
    script = [*chords(8), *struck(8 * BAR, "C", 3 * BAR), *flourish, *struck(11.9 * BAR, "C", 0.2)]
    assert last_sound(perform(engine_for(chart=FORM), script, until=20 * BAR)) <= 8 * BAR + 0.01


def test_a_count_in_starts_the_tune_again_at_once():
    beats = beats_at([120] * 20, start=8.5 * BAR)
    answer = perform(engine_for(chart=FORM), [*chords(8), *taps(beats[:4]), *comping(beats[4:])])
    assert not between(answer, 8 * BAR, beats[4] - 0.01) and between(answer, beats[4], beats[8])


@pytest.mark.parametrize("band", ["none", "rhythm"])
def test_a_player_who_lays_out_in_mid_tune_finds_the_place_kept(band):
    engine = engine_for(chart=replace(FORM, arrangement="solo x9"), band=band)
    back = [each for each in chords(20) if each[0] >= 15 * BAR]
    answer = perform(engine, [*chords(8), *back], until=19.5 * BAR)
    status = engine.view.status(19.5 * BAR)
    assert (status.chorus, status.bar) == (5, 4) and between(answer, 15 * BAR, 16 * BAR)
    assert bool(between(answer, 14 * BAR, 15 * BAR)) == (band == "rhythm")


@pytest.mark.parametrize("band", ["none", "rhythm"])
def test_after_a_panic_a_count_in_starts_from_the_top(band):
    beats = beats_at([120] * 12, start=3 * BAR)
    engine = engine_for(chart=replace(FORM, arrangement="solo x9"), band=band)
    script = [*chords(2), cc(2.5 * BAR, "panic"), *taps(beats[:4]), *comping(beats[4:])]
    answer = perform(engine, script, until=beats[9])
    status = engine.view.status(beats[9])
    assert (status.chorus, status.bar) == (1, 2) and not between(answer, 2.6 * BAR, beats[4] - 0.01)
