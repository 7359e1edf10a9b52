import random
from itertools import pairwise

import pytest
from scripted import (
    BAR,
    CONTINUE,
    START,
    STOP,
    TICK,
    between,
    clip,
    clocks,
    engine_for,
    keys,
    left_on,
    note_ons,
    perform,
    running,
    sheet_of,
    take_of,
    trading,
)
from stored_bundles import unpacked

import sideman
from sideman.evaluate.bench.script import faults, onsets
from sideman.formats.chart import read_chart
from sideman.formats.midi.take import PLAYER_CHANNEL
from sideman.music import midi
from sideman.music.events import REST
from sideman.realtime.engine.commands import LetGoOfKeys
from sideman.soloist.families import load_soloist

CHART = "C | G | C | G"


def played(notes, channel=0, start=0.0):
    """As by hand: a little late, and a little short."""
    return [
        (start + tick * TICK + 0.008, (status | channel, note.pitch, 90))
        for note in notes
        for status, tick in ((midi.NOTE_ON, note.onset), (midi.NOTE_OFF, note.end - 1.5))
    ]


def call(seed, style="folk"):
    return sideman.solo("C | G", style=style, seed=seed, range="62-84").sheet.notes


def answered(notes, style="folk", seed=1, turns=trading(2)):  # noqa: B008
    engine = engine_for(
        style,
        {"swing": 0},
        clock="internal",
        chart=read_chart(CHART),
        bars=8,
        **turns,
        seed=seed,
    )
    return engine, perform(engine, played(notes), until=8 * BAR + 1)


@pytest.mark.parametrize("turns", [trading(2, channel=2), trading(2, split=60)])
def test_it_lays_out_in_the_players_bars_and_answers_from_the_bar_line(turns):
    engine, script = engine_for("jazz", **turns), clip(CHART, 3)
    answer = perform(engine, [*script.messages, *played(call(0), 1), *played(call(1), 1, 4 * BAR)])
    assert all(round(time / TICK) % 384 >= 192 for time, _ in onsets(answer))
    assert {192, 576, 960} <= {round(time / TICK) for time, _ in onsets(answer)}
    take = sheet_of(engine)
    assert all((note.end - 1) % 384 >= 192 for note in take.notes) and not faults(answer)
    assert [chord.symbol for _, chord in take.changes] == [
        "C",
        "G",
    ] * 6  # the call is not heard as chords
    calls = sheet_of(engine, "player")
    assert [note.pitch for note in calls.notes] == [note.pitch for note in call(0) + call(1)]
    assert calls.changes == take.changes


def test_the_call_is_taken_in_on_the_grid_before_the_answer(tmp_path):
    notes = call(3)
    soloists = {"live": load_soloist(unpacked("live", tmp_path))}  # whose memory is a plain list
    setup = {"clock": "internal", "chart": read_chart(CHART), **trading(2)}
    engine = engine_for("live", soloists=soloists, **setup)
    perform(engine, played(notes), until=2 * BAR - 0.005)
    memory = engine._soloist.melody.plan.state.history.features.memory
    remembered = memory.played[: memory.size]
    assert [(each.pitch, each.duration) for each in remembered if each.pitch != REST] == [
        (n.pitch, n.duration) for n in notes
    ]


@pytest.mark.parametrize("style", ["jazz", "folk", "pop", "abc"])
def test_answers_share_more_with_their_own_call_than_with_another(style):
    def figures(notes):
        steps = [(new.pitch - old.pitch, new.onset - old.onset) for old, new in pairwise(notes)]
        return {
            (part, first[part], second[part])
            for first, second in pairwise(steps)
            for part in (0, 1)
        }

    calls = [call(seed, style) for seed in range(40)]
    engines = (answered(notes, style, seed + 100)[0] for seed, notes in enumerate(calls))
    answers = [sheet_of(engine).excerpt(2, 2).notes for engine in engines]
    shared = [[len(figures(answer) & figures(notes)) for notes in calls] for answer in answers]
    own = sum(row[at] for at, row in enumerate(shared))
    assert own > 1.15 * (sum(map(sum, shared)) - own) / 39
    assert sum(answer == notes for answer, notes in zip(answers, calls, strict=True)) < 10


def test_free_trading_answers_when_the_player_stops_and_yields_when_they_start():
    engine = engine_for(clock="internal", chart=read_chart(CHART), **trading("free"))
    answer = perform(
        engine, played(call(0), start=BAR) + played(call(1), start=4.5 * BAR), until=30
    )
    times = [time / BAR for time, _ in onsets(answer)]
    assert times[0] == pytest.approx(3.5) and not [time for time in times if 4.51 < time < 6.9]
    assert 8 < times[-1] < 10 and not faults(answer)


def with_stand_in(turns, messages=()):
    chart = read_chart(CHART)
    engine = engine_for(clock="internal", chart=chart, bars=16, **turns, band="full")
    answer = perform(engine, messages, until=16 * BAR + 1)
    assert not left_on(answer)
    calls, answers = note_ons(answer, PLAYER_CHANNEL), note_ons(answer)
    return ({int(time / BAR + 0.001) for time, _ in each} for each in (calls, answers))


def test_the_demos_stand_in_calls_until_someone_joins_in():
    calls, answers = with_stand_in(trading(2), played(call(0), start=8 * BAR))
    assert {0, 1, 4, 5} <= calls <= {0, 1, 4, 5, 8}
    assert answers == {2, 3, 6, 7, 10, 11, 14, 15}


def test_the_stand_in_trades_freely_too():
    calls, answers = with_stand_in(trading("free"))
    assert len(calls) > 4 and len(answers) > 4 and not calls & answers


def freely(script, chart=CHART, turns=trading("free")):  # noqa: B008
    engine = engine_for(chart=chart and read_chart(chart), **turns)
    return engine, perform(engine, script)


HELD = (1.0, (midi.NOTE_ON, 72, 90))
PAUSED = [
    (0, START),
    *clocks(0, 96),
    (BAR - 0.001, STOP),
    (2 * BAR - 0.1, CONTINUE),
    *clocks(2 * BAR, 960),
]


@pytest.mark.parametrize(
    "turns", [trading("free"), trading("free", split=60), trading("free", channel=1)]
)
@pytest.mark.parametrize(
    "ending",
    [
        [*PAUSED, (1.5 * BAR, (midi.NOTE_OFF, 72, 0))],
        [*running(12), (1.5, (midi.CONTROL, midi.ALL_NOTES_OFF, 0))],
        [*running(12), (1.5, LetGoOfKeys("input"))],
        running(12),
    ],
    ids=["over a stop", "all notes off", "port gone", "note-off lost"],
)
def test_however_a_melody_key_ends_the_next_call_is_answered(ending, turns):
    notes = [note for note in call(0) if note.pitch != 72]
    _, answer = freely([HELD, *ending, *played(notes, start=5 * BAR)], turns=turns)
    assert between(answer, 7 * BAR, 8 * BAR)


def comping(seed, voicings):
    """Twice a bar, with keys up to 25 ms apart and in any order."""
    draw, script = random.Random(seed), []
    for half in range(24):
        pitches = draw.sample(voicing := voicings[half // 2 % 2], len(voicing))
        script += keys(half * BAR / 2 + 0.01, pitches, 0.4, spread=draw.uniform(0, 0.025))
    return script


@pytest.mark.parametrize(
    "voicings",
    [
        [(48, 52, 55), (47, 50, 55)],
        [(60, 64, 67), (59, 62, 67)],
        [(36, 48, 64, 67, 72), (43, 55, 62, 67, 71)],
        [(52, 59), (53, 59)],
    ],
)
def test_comping_through_an_answer_does_not_cut_it_off(voicings):
    line = played([note._replace(pitch=note.pitch + 12) for note in call(0)])
    _, alone = freely([*running(8), *line])
    accompaniment = [each for each in comping(0, voicings) if 2.4 * BAR < each[0] < 7 * BAR]
    _, comped = freely([*running(8), *line, *accompaniment])
    assert (
        len(between(comped, 2.5 * BAR, 5 * BAR))
        >= 0.7 * len(between(alone, 2.5 * BAR, 5 * BAR))
        > 3
    )


def test_a_rootless_voicing_across_middle_c_is_heard_whole():
    voicings = [(53, 57, 60, 64), (53, 57, 59, 64), (52, 55, 59, 62)]
    script = [
        each
        for bar, pitches in enumerate(voicings)
        for each in keys(bar * BAR, pitches, 1.8, spread=0.004)
    ]
    turns, _ = freely([*running(3), *script], chart=None, turns=trading(2))
    perform(plain := engine_for(), [*running(3), *script])
    assert take_of(turns).to_sheet().changes == take_of(plain).to_sheet().changes
    assert len(take_of(plain).to_sheet().changes) == 3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("octave", [0, 12])
def test_a_line_over_left_hand_chords_is_told_from_them(seed, octave):
    notes = [note._replace(pitch=note.pitch + octave) for note in call(seed)]
    left_hand = [each for each in comping(seed, [(48, 52, 55), (43, 47, 50)]) if each[0] < 2 * BAR]
    engine, _ = freely([*running(4), *left_hand, *played(notes)], chart=None, turns=trading(2))
    assert [chord.symbol for _, chord in take_of(engine).to_sheet().changes] == ["C", "G"]
    assert [note.pitch for note in sheet_of(engine, "player").notes] == [
        note.pitch for note in notes
    ]


def test_a_broken_chord_that_is_held_is_a_chord_and_no_call():
    broken = keys(BAR, [60, 63, 66, 69], 1.5, spread=0.2)
    engine, answer = freely([*running(6), *broken])
    assert not note_ons(answer)
    assert "dim" in take_of(engine).to_sheet().chord_at(96 + 48).symbol


def test_a_split_overrules_how_the_keys_are_played():
    engine, answer = freely(
        [*running(4), *keys(0.5, [66, 70, 73], 1)], turns=trading("free", split=60)
    )
    assert note_ons(answer) and take_of(engine).to_sheet().chord_at(48).symbol == "C"


def test_broken_chords_under_the_pedal_are_chords_and_no_call():
    script = []
    for bar, (bass, tones) in enumerate(
        [(36, (60, 64, 67)), (45, (60, 64, 69)), (41, (60, 65, 69))]
    ):
        pedal = [
            (bar * BAR + delay, (midi.CONTROL, midi.SUSTAIN, value))
            for delay, value in ((0.03, 0), (0.12, 127))
        ]
        script += [*pedal, *keys(bar * BAR, [bass], 1.95)]
        for eighth in range(8):
            script += keys(bar * BAR + eighth / 4, [tones[(0, 1, 2, 1)[eighth % 4]]], 0.22)
    engine, answer = freely([*running(5), *script], chart=None)
    sheet = take_of(engine).to_sheet()
    assert [sheet.chord_at(96 * bar + 72).root for bar in range(3)] == [0, 9, 5]
    assert not note_ons(answer)
