from collections import Counter

import numpy as np
import pytest

from sideman.soloist.randomness import spread_rng_states
from sideman.soloist.tries import Tries

LENGTH = 96


def lane_chosen(ticks, verdicts, seed=0, trust=1, push=0):
    """`ticks` and `verdicts` have a row for each lane."""
    ticks, verdicts = np.array(ticks).T, np.array(verdicts, np.float32).T
    rng_states = spread_rng_states(seed, ticks.shape[1])
    tries = Tries(rng_states, ticks, np.zeros((*ticks.shape, 2), np.int64), verdicts, LENGTH)
    return rng_states.tolist().index(tries.chosen(trust, push))


def test_a_try_is_chosen_in_proportion_to_the_odds_that_a_person_played_it():
    ticks, verdicts = [[0, 96]] * 3, [[0, np.log(odds)] for odds in (1, 3, 6)]
    counts = Counter(lane_chosen(ticks, verdicts, seed) for seed in range(1000))
    assert [counts[lane] / 1000 for lane in range(3)] == pytest.approx([0.1, 0.3, 0.6], abs=0.04)


def test_the_same_tries_give_the_same_choice():
    ticks, verdicts = [[0, 96]] * 16, [[0, 0]] * 16
    assert len({lane_chosen(ticks, verdicts, seed=5) for _ in range(5)}) == 1


def test_only_the_verdicts_on_events_inside_the_stretch_count():
    ticks = [[0, 48, 96, 96]] * 2
    assert lane_chosen(ticks, [[2, -4, -4, 2], [-4, -4, 0, -4]], trust=20) == 1


def test_a_try_gains_nothing_by_having_more_events_that_are_rated_as_usual():
    ticks, verdicts = [[0, 24, 48, 72, 96], [0, 96, 96, 96, 96]], [[1] * 5, [1, 1, 0, 0, 0]]
    busier = sum(lane_chosen(ticks, verdicts, seed) == 0 for seed in range(1000))
    assert busier / 1000 == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(("push", "lane"), [(20, 0), (-20, 1)])
def test_a_push_favours_the_busier_try_or_the_sparser(push, lane):
    ticks = [[0, 24, 48, 72, 96], [0, 96, 96, 96, 96]]
    assert {lane_chosen(ticks, [[0] * 5] * 2, seed, push=push) for seed in range(20)} == {lane}
