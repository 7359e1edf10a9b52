"""The two-sample test, on made-up players whose differences are known."""

import random
from dataclasses import replace
from itertools import accumulate

import pytest

from sideman.evaluate.solos import solos_by_ear, solos_over_charts
from sideman.evaluate.two_sample.passages import pairs_of, tunes_to_compare
from sideman.evaluate.two_sample.report import in_words
from sideman.evaluate.two_sample.traits import describe, traits_of
from sideman.evaluate.two_sample.verdict import tell_apart
from sideman.formats.chart import read_chart
from sideman.music.meter import WHOLE
from sideman.music.sheet import Note
from sideman.soloist.families import load_soloist

CHART = read_chart("Dm7 | G7 | Cmaj7 | A7 |" * 4)
STEPS = (-4, -2, -2, -1, 1, 2, 2, 4)


def passage(seed, steps=STEPS, lengths=(12, 12, 24), title=None):
    rng = random.Random(seed)
    durations = rng.choices(lengths, k=80)
    onsets = accumulate(durations, initial=0)
    pitches = accumulate(rng.choices(steps, k=80), initial=70)
    notes = tuple(map(Note, onsets, durations, pitches))
    return replace(CHART, notes=notes, title=title or f"tune {seed}").excerpt(0, 16)


def test_two_samples_of_one_player_cannot_be_told_apart():
    verdict = tell_apart([(passage(seed), passage(1000 + seed)) for seed in range(100)])
    low, high = verdict.interval
    assert low < 0.5 < high
    assert verdict.pairs == 100
    assert not verdict.tells


def test_a_player_who_leaps_a_tritone_is_spotted_and_the_leap_is_named():
    leaping = (*STEPS, 6, -1, -1, -2, -2)
    verdict = tell_apart([(passage(seed), passage(1000 + seed, leaping)) for seed in range(60)])
    assert verdict.accuracy > 0.9
    plainest = verdict.tells[0]
    assert plainest.what == "moves: up a tritone"
    assert (plainest.people, plainest.sideman) == (0, pytest.approx(1 / len(leaping), abs=0.02))


def test_copies_of_a_passage_under_versions_of_one_title_do_not_give_it_away():
    pairs = [
        (passage(seed, title=title), passage(1000 + seed))
        for seed in range(30)
        for title in (f"Reel {seed}", f"The Reel {seed} (2)", f"reel {seed}")
    ]
    verdict = tell_apart(pairs)
    assert verdict.titles == 30
    assert verdict.accuracy < 0.7


def test_too_few_pairs_give_no_figure_and_the_report_says_why():
    verdict = tell_apart([(passage(seed), passage(seed + 1)) for seed in range(20)])
    assert verdict.accuracy is None
    assert "Too few to judge: 20 pairs" in "".join(in_words({"chart": True, **verdict._asdict()}))
    assert tell_apart([]).pairs == 0


def test_a_silent_soloist_is_spotted_every_time():
    assert tell_apart([(passage(seed), CHART) for seed in range(60)]).accuracy == 1


def test_every_trait_of_any_line_has_words():
    for seed in range(5):
        wild = passage(seed, range(-15, 16), range(1, 40))
        gappy = replace(wild, notes=tuple(random.Random(seed).sample(wild.notes, 15)))
        for sheet in (wild, replace(gappy, notes=tuple(sorted(gappy.notes)))):
            traits = traits_of(sheet)
            assert len({describe(trait) for trait in traits}) == len(traits)


def test_passages_skip_the_introduction_and_interludes():
    bars = [*range(6, 22), *range(30, 50)]
    notes = tuple(Note(bar * WHOLE, WHOLE, 30 + bar) for bar in bars)
    tunes = tunes_to_compare([replace(read_chart("C | F |" * 25), notes=notes)])
    pairs = pairs_of(tunes, tunes)
    assert [person.notes[0].pitch - 30 for person, _ in pairs] == [6, 30]


@pytest.mark.parametrize("play", [solos_over_charts, solos_by_ear])
def test_solos_lie_over_the_same_bars_and_chords_as_the_tune(play):
    (solo,) = play(load_soloist("jazz", "cpu"), [CHART])
    assert solo.changes == CHART.changes
    assert solo.meters == CHART.meters
    assert len(solo.notes) > 30
