from dataclasses import replace

import pytest
from planners import noting, places_of
from scripted import BAR, cc, clip, engine_for, perform, running

from sideman.formats.chart import read_chart

CHART = "C | Am Dm | F | G"


def places(script=(), until=60, arrangement="", **setup):
    model = noting(plans_phrases=False)
    if "chart" in setup:
        setup["chart"] = replace(read_chart(setup["chart"]), arrangement=arrangement)
    perform(engine_for(soloists={"folk": model}, **setup), script, until)
    return places_of(model)


def bars_left(told):
    return list(dict.fromkeys(place.bars_left for place in told))


def test_a_solo_of_fixed_length_counts_down_to_its_end_over_the_charts_grid():
    told = places(chart=CHART, clock="internal", bars=8)
    assert bars_left(told)[:7] == [7, 6, 5, 4, 3, 2, 1]
    (grid,) = {place.grid for place in told}
    assert grid.bars == read_chart(CHART).chord_grid.bars


def test_each_solo_of_an_arrangement_has_its_own_end():
    told = places(chart=CHART, clock="internal", arrangement="solo x2, tacet, solo")
    assert bars_left(told) == [7, 6, 5, 4, 3, 2, 1, 0]
    assert all((place.bar + place.bars_left) % 4 == 3 for place in told)


def test_the_end_is_known_from_the_cue_for_the_last_chorus():
    told = places([cc(1.5 * BAR, "last-chorus")], chart=CHART, clock="internal")
    assert bars_left(told)[0] is None and bars_left(told)[-5:] == [5, 4, 3, 2, 1]


@pytest.mark.parametrize("setup", [{"clock": "internal", "loop": True}, {"clock": "midi"}])
def test_neither_a_loop_nor_a_recording_has_a_known_end(setup):
    assert bars_left(places(running(8), chart=CHART, bars=8, **setup)) == [None]


def test_with_no_chart_the_grid_comes_once_the_form_is_learnt():
    told = places(clip(CHART, 4).messages, until=16 * BAR)
    assert {place.grid for place in told if place.bar < 4} == {None}
    (grid,) = {place.grid for place in told if place.bar >= 8}
    assert grid.bars == read_chart(CHART).chord_grid.bars
