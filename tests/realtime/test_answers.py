"""Trading as conversation."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest
from helpers import soloist
from riffs import RIFFS, by_hand, exchange, is_recognisable, riff
from scripted import BAR, engine_for, notices, perform, take_of, trading

import sideman
from sideman.evaluate.study.abc_samples import constrained
from sideman.formats.chart import read_chart
from sideman.music.events import steps_of
from sideman.music.key import tonic_of
from sideman.music.scale import parse_scale
from sideman.music.sheet import Note
from sideman.soloist.motifs.finding import riff_in
from sideman.soloist.motifs.motif import MotifNote
from sideman.soloist.passage import SheetPassage, improvise

CHANGES = "C7 | F7 | C7 | A7 | Dm7 | G7 | C7 A7 | Dm7 G7"
ONE_TO_A_BAR = "Dm7 | G7 | Cmaj7 | A7"


def heard_in(answers, figure):
    return sum(is_recognisable(figure, answer) for answer in answers)


@pytest.mark.parametrize(
    ("style", "how"),
    [
        ("jazz", {"offbeat": 16, "scatter": 0.012}),
        ("folk", {"lag": -0.035, "scatter": 0.012}),
        ("pop", {"lag": 0.045, "scatter": 0.012}),
        ("folk", {"comps": True}),
        ("pop", {"turn": "free"}),
        ("abc", {}),
    ],
    ids=["swung", "early", "late", "with a left hand", "free", "GPT-2"],
)
def test_a_riff_comes_back_in_half_of_the_answers_and_other_riffs_do_not(style, how):
    own = others = 0
    for seed, figure in enumerate(RIFFS[:3]):
        _, answers = exchange(figure, CHANGES, style, seed, turns=5, **how)
        own += heard_in(answers, figure)
        others += heard_in(answers, RIFFS[seed + 3])
    assert own >= 8 and others <= 2  # of 15


def test_over_one_chord_it_does_not_answer_the_same_riff_in_the_same_way():
    _, answers = exchange(RIFFS[0], "Cm7", "folk", seed=0, turns=12)
    lines = [tuple((note.onset % 192, note.pitch) for note in answer) for answer in answers]
    call = tuple((note.onset, note.pitch) for note in RIFFS[0])
    assert all(line != following for line, following in pairwise(lines)) and len(set(lines)) >= 10
    assert sum(line[: len(call)] == call for line in lines) <= 6


def test_the_same_seed_and_calls_give_the_same_answers():
    first, again, other = (exchange(RIFFS[1], CHANGES, "pop", seed, turns=3) for seed in (1, 1, 2))
    assert first[1] == again[1] != other[1]


@pytest.mark.parametrize("meter", ["4/4", "3/4", "6/8", "7/8"])
@pytest.mark.parametrize("bars", [1, 2, 4])
def test_an_answer_starts_on_time_and_rests_on_a_chord_tone_before_the_players_turn(meter, bars):
    chart = " | ".join([ONE_TO_A_BAR] * 4)
    options = {"meter": meter, "style": "jazz", "seed": bars, "swing": 0}
    sheet = sideman.solo(chart, arrangement=f"trade {bars}, tacet", **options).sheet
    for bar in range(bars, 16, 2 * bars):
        start, end = sheet.bar_lines[bar], sheet.bar_lines[bar + bars]
        first, *_, last = sheet.notes_in(start, end) * 2
        assert first.onset == start and sheet.bar_at(last.onset) == bar + bars - 1
        assert last.end <= end - 12 and sheet.chord_at(last.onset).has(last.pitch)


def test_answers_keep_to_the_key_the_range_and_tension_0():
    values = {"key": "D dorian", "low": 50, "high": 65}
    take, _ = exchange(RIFFS[0], CHANGES, "jazz", 0, values=values)
    scale = parse_scale("D dorian").tones
    assert all(scale >> note.pitch % 12 & 1 and 50 <= note.pitch <= 65 for note in take.notes)
    take, _ = exchange(RIFFS[0], CHANGES, "jazz", 0, values={"tension": 0})
    assert all(take.chord_at(note.onset).has(note.pitch) for note in take.notes)


@pytest.mark.parametrize("seed", range(6))
def test_any_call_in_any_meter_is_answered_without_a_fault(seed):
    draw = random.Random(seed)
    meter, turn = draw.choice(("3/4", "6/8", "5/8", "2/2")), draw.choice((1, 2, "free"))
    notes, tick = [], 0
    while tick < 12 * 96:
        figure = [(draw.choice((4, 6, 12, 30)), draw.randrange(55, 109)) for _ in range(4)]
        for length, pitch in figure * draw.randrange(1, 4):
            notes.append(Note(tick, length, pitch))
            tick += length
        tick += draw.choice((0, 5, 100, 200))
    chart = read_chart(f"Meter: {meter}\n{ONE_TO_A_BAR}")
    engine = engine_for(values={}, clock="internal", chart=chart, **trading(turn, split=55))
    perform(engine, by_hand(notes, draw, scatter=0.03), until=18 * BAR)
    assert take_of(engine).notes > 5 and not notices(engine)


def line(text):
    return [MotifNote(*note, None) for note in riff(text)]


def test_a_riff_is_what_a_call_repeats_and_a_wandering_line_has_none():
    pitches = (60, 62, 65, 64, 69, 67, 59, 60, 72, 70, 69, 67, 63, 71)
    wandering = [MotifNote(12 * index, 12, pitch, None) for index, pitch in enumerate(pitches)]
    assert riff_in(wandering, []) is None
    assert riff_in(wandering, [wandering]) == wandering
    figure = line("0:12:60 12:12:64 24:12:67 36:24:65")
    a_step_up = line("96:12:62 108:12:65 120:12:69 132:24:67")
    assert riff_in(figure + a_step_up, []) == figure


def riff_tune(figure):
    chart = read_chart(" | ".join([CHANGES] * 3))
    notes = [note._replace(onset=note.onset + 96 * bar) for bar in range(24) for note in figure]
    return replace(chart, notes=tuple(notes))


@pytest.mark.parametrize("style", ["jazz", "abc"])
def test_trading_with_a_written_tune_takes_up_its_riff_and_leaves_room(style):
    own = 0
    for seed, figure in enumerate(RIFFS[:2]):
        traded = sideman.continue_tune(riff_tune(figure), trade=2, style=style, seed=seed)
        answers = [traded.excerpt(bar, 2).notes for bar in range(2, 24, 4)]
        assert all(answer[-1].end <= 168 for answer in answers)
        own += heard_in(answers, figure)
    assert own >= 6  # of 12


def test_the_abc_study_still_gets_the_models_own_bars():
    model, tune = soloist("abc"), riff_tune(RIFFS[0]).excerpt(0, 4)
    call = list(steps_of(replace(tune, notes=tune.notes_in(0, 192)), 0, 192))
    state = model.hear(model.begin(1, tonic_of(tune)), call)._replace(may_rest=False)
    passage = SheetPassage(tune, 192, 384)
    improvise(model, [passage], [state], model.defaults)
    sample = constrained(model, tune, model.defaults, 1, harmonises=False)
    assert list(sample.notes_in(192, 384)) == passage.notes
