from itertools import pairwise

import numpy as np
import pytest

from sideman.encoding.intent import (
    CHARACTER_WIDTH,
    INTENT_WIDTHS,
    PASSAGE_BARS,
    CharacterBank,
    setting_of,
)
from sideman.music.chord_grid import ChordGrid
from sideman.music.events import Place
from sideman.music.meter import COMMON_TIME, WHOLE, Meter
from sideman.music.pitch import LOWEST
from sideman.music.symbols import parse_chord
from sideman.soloist.controls import Controls
from sideman.soloist.planner import BarPlan, Planner, intent_of

WALTZ = Meter(3, 4)
CONTROLS = Controls(low=55, high=85)


def bank():
    """A character's first number is its pace, and its second is the length of its bar."""
    paces = np.tile(np.linspace(-1, 1, 80, dtype=np.float32), 2)
    meters = [COMMON_TIME] * 80 + [WALTZ] * 80
    characters = np.zeros((len(paces), CHARACTER_WIDTH), np.float32)
    characters[:, 0], characters[:, 1] = paces, [meter.ticks for meter in meters]
    settings = np.array([setting_of(Place(meter, 0, 0, 120)) for meter in meters])
    return CharacterBank(characters, settings, paces)


def grid_of(bars, symbol="C"):
    return ChordGrid([(parse_chord(symbol),) * 2] * bars)


def places(numbers, grid=None, meter=COMMON_TIME):
    return [Place(meter, number, 0, 120, grid) for number in numbers]


def choruses(bars, count, symbol="C", meter=COMMON_TIME):
    """As they are counted with a chart."""
    return places([*range(bars)] * count, grid_of(bars, symbol), meter)


def plans_over(bars, playings=None, seed=0):
    """The plan in each bar."""
    planner, plan, bar_line, plans = Planner(bank(), playings), BarPlan(seed), 0, []
    for place in bars:
        plans.append(plan := planner.advance(plan, place, bar_line))
        bar_line += place.meter.ticks
    return plans


def changes_of_passage(plans):
    pairs = enumerate(pairwise(plans), 1)
    return [bar for bar, (old, new) in pairs if new.passage is not old.passage]


def intent(plan, **controls):
    """The character, and the pitch that it centres on."""
    row = intent_of(plan.passage, CONTROLS._replace(**controls))
    character, _, (centre,), _ = np.split(row, np.cumsum(INTENT_WIDTHS)[:-1])
    return character, centre + LOWEST


def pace(plan, **controls):
    return intent(plan, **controls)[0][0]


@pytest.mark.parametrize(
    ("bars", "expected"),
    [
        (choruses(12, 3), [12, 24]),
        (choruses(32, 2), [16, 32, 48]),
        (choruses(20, 2), [16, 20, 36]),
        (choruses(1, 40), [16, 32]),
        (choruses(4, 10), [16, 32]),
        (choruses(6, 7), [16, 18, 34, 36]),
        (places(range(50)), [16, 32, 48]),
    ],
    ids=["blues", "32 bars", "20 bars", "one chord", "a vamp", "a six-bar vamp", "no form"],
)
def test_an_improviser_has_a_new_passage_for_each_chorus_and_each_16_bars_of_one(bars, expected):
    assert changes_of_passage(plans_over(bars)) == expected


def test_each_chorus_has_a_character_of_its_own_which_the_seed_fixes():
    def paces(seed):
        return [pace(plan) for plan in plans_over(choruses(12, 10), seed=seed)[::12]]

    assert len(set(paces(0))) > 5
    assert paces(0) == paces(0) != paces(1)


def test_an_improviser_may_recall_all_that_it_has_played():
    assert {plan.heeds_from for plan in plans_over(choruses(12, 4))} == {0}


def test_a_tune_keeps_its_passages_for_its_playings_and_is_then_forgotten():
    plans = plans_over(choruses(32, 4), playings=3)
    first, second, third, fourth = (plans[top : top + 32] for top in range(0, 128, 32))
    for again in (second, third):
        assert [plan.passage for plan in again] == [plan.passage for plan in first]
    assert not {plan.passage for plan in fourth} & {plan.passage for plan in first}
    assert {plan.heeds_from for plan in first} == {0}
    assert {plan.heeds_from for plan in fourth} == {96 * WHOLE}


def test_a_tune_is_varied_more_each_time_but_never_in_the_first_bar_of_a_line():
    varied = {1: [], 2: []}
    for seed in range(10):
        for bar, plan in enumerate(plans_over(choruses(16, 3), playings=3, seed=seed)):
            if plan.heeds_from:
                assert plan.heeds_from == bar // 16 * 16 * WHOLE
                varied[bar // 16].append(bar)
    assert all(bar % 4 for bars in varied.values() for bar in bars)
    shares = [len(bars) / (10 * 12) for bars in varied.values()]
    assert shares == pytest.approx([0.3, 0.6], abs=0.12)


@pytest.mark.parametrize("form", [4, 32])
@pytest.mark.parametrize("pickup_bars", [1, 2])
def test_a_pickup_is_part_of_the_first_playing(form, pickup_bars):
    bars = choruses(form, 64 // form)
    pickup = places(range(-pickup_bars, 0), bars[0].grid)
    plain, after_pickup = plans_over(bars, 2), plans_over(pickup + bars, 2)[pickup_bars:]
    assert [plan.playing for plan in after_pickup] == [plan.playing for plan in plain]
    assert changes_of_passage(after_pickup) == changes_of_passage(plain)


def test_a_jump_back_begins_a_chorus_and_a_jump_forward_does_not():
    grid = grid_of(32)
    plans = plans_over(places([0, 1, 20, 21, 4, 5], grid), playings=3)
    assert [plan.playing for plan in plans] == [0, 0, 0, 0, 1, 1]
    assert changes_of_passage(plans) == [2, 4]


def test_it_can_come_in_anywhere_in_the_form():
    plans = plans_over(choruses(64, 2)[50:70])
    assert changes_of_passage(plans) == [64 - 50]


@pytest.mark.parametrize("playings", [None, 3])
@pytest.mark.parametrize("next_form", [4, 16, 32])
def test_another_chart_gets_a_new_tune_that_recalls_nothing_of_the_last(playings, next_form):
    plans = plans_over(choruses(16, 1) + choruses(next_form, 4, "F")[:16], playings)
    assert changes_of_passage(plans) == [16]
    assert {(plan.playing, plan.heeds_from) for plan in plans[16:]} == {(0, 16 * WHOLE)}


def test_the_same_chart_given_again_is_the_same_tune():
    plans = plans_over(choruses(16, 1) + choruses(16, 1), playings=2)
    assert (plans[16].playing, plans[16].heeds_from) == (1, 0)


def test_a_passage_in_a_new_meter_has_a_character_from_that_meter():
    plans = plans_over(places(range(16)) + places(range(16, 32), meter=WALTZ))
    bar_lengths = [intent(plan)[0][1] for plan in plans[::PASSAGE_BARS]]
    assert bar_lengths == pytest.approx([COMMON_TIME.ticks, WALTZ.ticks], abs=0.01)


def test_once_a_form_is_learnt_choruses_begin_at_its_top_and_the_melody_is_still_recalled():
    learnt = places(range(26, 30), grid_of(4)) + places(range(30, 61), grid_of(12, "F"))
    plans = plans_over(places(range(26)) + learnt)
    assert [bar for bar in changes_of_passage(plans) if bar > 30] == [36, 48, 60]
    assert {plan.heeds_from for plan in plans} == {0}


def test_intensity_raises_the_pace_and_the_register_together():
    def means(intensity):
        plans = [plans_over(choruses(12, 1), seed=seed)[0] for seed in range(10)]
        found = [intent(plan, intensity=intensity) for plan in plans]
        return np.mean([(character[0], centre) for character, centre in found], axis=0)

    low, usual, high = map(means, (0.1, 0.5, 0.9))
    assert (low < usual).all() and (usual < high).all()
    assert usual.tolist() == means(None).tolist()
    assert usual[1] == (CONTROLS.low + CONTROLS.high) / 2


def test_chance_never_undoes_a_build():
    for seed in range(40):
        first, _, last = plans_over(choruses(12, 3), seed=seed)[::12]
        assert pace(first, intensity=0.3) < pace(last, intensity=0.7)


def test_a_control_that_moves_in_mid_passage_makes_the_same_character_busier():
    (plan,) = plans_over(places([0]))
    before = pace(plan)
    assert pace(plan, density=0.2) < before < pace(plan, density=0.8)
    assert pace(plan, intensity=0.2) < before < pace(plan, intensity=0.8)


@pytest.mark.parametrize("intensity", [0, 1])
def test_the_register_stays_within_a_narrow_range(intensity):
    (plan,) = plans_over(places([0]))
    assert 60 <= intent(plan, low=60, high=64, intensity=intensity)[1] <= 64
