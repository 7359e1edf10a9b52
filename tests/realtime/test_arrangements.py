from dataclasses import replace

import pytest
from helpers import refusal, run
from scripted import (
    BAR,
    BEAT,
    CONTINUE,
    START,
    STOP,
    TICK,
    between,
    cc,
    clocks,
    engine_for,
    keys,
    left_on,
    note_ons,
    notices,
    perform,
    position,
    running,
    struck,
    take_of,
)

import sideman
from sideman import SidemanError
from sideman.formats.chart import read_chart
from sideman.formats.sheets import read_sheet
from sideman.music import midi
from sideman.music.sheet import Note
from sideman.music.symbols import parse_chord
from sideman.realtime.companions.status_line import describe
from sideman.realtime.engine.arrangement.plan import parse_arrangement
from sideman.realtime.engine.arrangement.set_list import Tune
from sideman.realtime.engine.commands import LearnControl, Play, SetControl

TUNE = (
    'X:1\nT:Round\nM:4/4\nL:1/8\nK:C\n{}"C"E2 G^F (3GAB c2|"F"^C8-|"G7"^C6 z/D/E/F/|"C"G4 z{}|]\n'
)
# Its notes are outside the chords, so that under `STRICT` none can be taken for the soloist's.
HEAD = tuple(
    Note(96 * bar + 24 * beat, 24, 61 + 2 * (beat % 2)) for bar in range(4) for beat in range(4)
)
FORM = read_chart("C | F | G7 | C")
CHORUS = 4 * BAR


def tune(arrangement="", notes=HEAD):
    return replace(FORM, notes=notes, arrangement=arrangement)


def roles(answer, bars):
    """A letter for each bar: head, solo, or nothing."""
    letters = ""
    for bar in range(bars):
        pitches = between(answer, bar * BAR, (bar + 1) * BAR)
        letters += "." if not pitches else "H" if set(pitches[1:] or pitches) <= {61, 63} else "s"
    return " ".join(letters[at : at + 4] for at in range(0, bars, 4))


def played(script, arrangement="", bars=20, **setup):
    engine = engine_for(**{"clock": "internal", "chart": tune(arrangement), **setup})
    answer = perform(engine, script, until=bars * BAR - 0.001)
    return engine, answer, roles(answer, bars)


@pytest.mark.parametrize(
    ("text", "choruses"),
    [
        ("head, solo x3, trade 4, head", "head solo solo solo trade 4 head"),
        (" Head;SOLO X2 ,tacet,", "head solo solo tacet"),
        (
            "2x solo, trade 8s (x2), trade, trade free.",
            "solo solo trade 8 trade 8 trade 4 trade free",
        ),
        ("solo×2, trade2", "solo solo trade 2"),
    ],
)
def test_an_arrangement_is_read_as_people_type_it(text, choruses):
    assert " ".join(map(str, parse_arrangement(text))) == choruses


@pytest.mark.parametrize(
    "text", ["intro", "solo 2", "head solo", "solo x0", "trade 33", "solo x1001"]
)
def test_an_arrangement_that_is_unclear_is_refused(text):
    with pytest.raises(SidemanError):
        parse_arrangement(text)


@pytest.mark.parametrize("style", ["jazz", "folk", "pop", "abc"])
@pytest.mark.parametrize(("pickup", "last_rest"), [("", "4"), ("CD|", "2")])
def test_solo_plays_the_head_as_written_round_its_solos(style, pickup, last_rest, tmp_path):
    (source := tmp_path / "tune.abc").write_text(TUNE.format(pickup, last_rest))
    written, lead_in = read_sheet(source), 96 if pickup else 0
    made = sideman.solo(
        source,
        tmp_path / "out.mid",
        arrangement="head, solo x2, head",
        feel="straight",
        style=style,
        seed=1,
    )
    for sheet in (made.sheet, read_sheet(tmp_path / "out.mid")):
        assert sheet.length == lead_in + 16 * 96
        count = len(written.notes)
        assert sheet.notes[:count] == written.notes
        assert sheet.notes[-count:] == tuple(
            note._replace(onset=note.onset + 12 * 96) for note in written.notes
        )
        assert len(sheet.notes) > 2 * count + 8


def test_the_head_swings_with_the_style(tmp_path):
    (source := tmp_path / "tune.abc").write_text(TUNE.format("", "4"))
    engine = engine_for(
        "jazz",
        {},
        straight=False,
        clock="internal",
        chart=replace(read_sheet(source), arrangement="head"),
    )
    second_eighth = note_ons(perform(engine, [], until=BAR))[2]
    assert second_eighth[1] == 66 and 1.55 * BEAT < second_eighth[0] < 1.75 * BEAT


def test_the_command_takes_an_arrangement_from_a_flag_or_the_chart(tmp_path):
    (chart := tmp_path / "chart.txt").write_text("Arrangement: solo x2, tacet, solo\nC | G7\n")
    assert "8 bars" in run("solo", chart, "-o", tmp_path / "a.mid").stdout
    assert "2 bars" in run("solo", chart, "--arrangement", "solo", "-o", tmp_path / "a.mid").stdout
    assert "6 bars" in run("solo", chart, "--choruses", "3", "-o", tmp_path / "a.mid").stdout
    assert "no melody" in refusal(
        run("solo", chart, "--arrangement", "head", "-o", tmp_path / "a.mid")
    )


@pytest.mark.parametrize("style", ["jazz", "folk", "pop", "abc"])
def test_a_last_chorus_of_solo_ends_on_one_long_note_at_rest(style):
    for seed in range(5):
        last = sideman.solo(
            "Dm7 | G7 | F Cmaj7", arrangement="solo x2", style=style, seed=seed
        ).sheet.notes[-1]
        assert (last.onset, last.duration) == (5 * 96 + 48, 48) and last.pitch % 12 in (0, 4, 7)


def test_live_it_plays_each_chorus_and_then_stops_with_the_band():
    engine, answer, heard = played([], "head, trade 2, tacet, solo", band="rhythm")
    assert heard == "HHHH ..ss .... ssss ...."
    assert between(answer, 15 * BAR, 99, channel=2) == [36] and not left_on(answer)
    assert not engine.view.running


@pytest.mark.parametrize(
    ("chart", "bars", "home"),
    [
        ("F7 | Bb7 | Gm7 C7", 7, "F"),
        ("Dm7 | G7 | C | A7", 7, "C"),
        ("Am | E7", 5, "Am"),
        ("C | G", 4, "G"),
    ],
)
def test_after_a_turnaround_the_last_note_is_at_home(chart, bars, home):
    engine = engine_for(clock="internal", chart=replace(read_chart(chart), arrangement="solo x2"))
    time, pitch = note_ons(perform(engine, [], until=30))[-1]
    assert time == pytest.approx((bars - 1) * BAR) and parse_chord(home).has(pitch)
    assert take_of(engine).to_sheet().length == max(bars, 2 * len(read_chart(chart).meters)) * 96


def test_play_starts_the_arrangement_again_but_a_last_flourish_does_not():
    script = [*struck(CHORUS + 0.2, "C"), (3 * CHORUS, Play())]
    assert played(script, "head")[2] == "HHHH .... .... HHHH ...."


@pytest.mark.parametrize("jump", [[START], [STOP, position(0, 0)[1], CONTINUE]])
def test_each_time_round_a_daws_loop_is_the_next_chorus(jump):
    jumps = [(lap * CHORUS - 0.002, message) for lap in range(1, 5) for message in jump]
    script = [(0, START), *clocks(0, 20 * 96), *jumps]
    assert played(script, "head, solo, head", clock="auto")[2] == "HHHH ssss HHHH .... ...."


def test_a_daw_that_starts_in_mid_song_finds_its_chorus_and_from_the_top_begins_again():
    middle = [position(0, 4 * 96), (0, CONTINUE), *clocks(0, 8 * 96), (2 * CHORUS - 0.002, STOP)]
    again = [(3 * CHORUS - 0.1, START), *clocks(3 * CHORUS, 8 * 96)]
    assert (
        played([*middle, *again], "head, solo, head", clock="auto")[2] == "ssss HHHH .... HHHH ssss"
    )


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        ({1.5: "lay-out", 5.9: "solo"}, "ss.. ..ss ssss ssss ssss"),
        ({0.5: "head"}, "ssss HHHH ssss ssss ssss"),
        ({2.5: "trade-2", 12.5: "solo"}, "ssss ..ss ..ss .sss ssss"),
        ({0.5: "trade-4"}, "ssss .... ssss .... ssss"),
        ({5.5: "last-chorus"}, "ssss ssss HHHH .... ...."),
        ({5.5: "end"}, "ssss sss. .... .... ...."),
        ({1.2: "last-chorus", 2.5: "lay-out"}, "sss. HHHH .... .... ...."),
        ({0.5: "head", 1.5: "lay-out"}, "ss.. HHHH ssss ssss ssss"),
        ({0.5: "last-chorus", 5.5: "last-chorus"}, "ssss HHHH .... .... ...."),
        ({0.5: "last-chorus", 5.5: "solo"}, "ssss HHss .... .... ...."),
        ({5.5: "end", 6.5: "end"}, "ssss sss. .... .... ...."),
        ({4.05: "last-chorus"}, "ssss HHHH .... .... ...."),
        ({0.5: "head", 5.5: "lay-out"}, "ssss HH.. .... .... ...."),
    ],
)
def test_a_cue_is_taken_at_the_next_bar_phrase_or_top(cues, expected):
    _, _, heard = played([cc(bar * BAR, name) for bar, name in cues.items()])
    assert heard == expected


def test_a_cue_holds_until_the_next_and_the_last_chorus_is_still_the_arrangements():
    script = [cc(4.5 * BAR, "lay-out"), cc(13 * BAR, "last-chorus")]
    assert played(script, "head, solo, head", bars=24)[2] == "HHHH s... .... .... HHHH ...."


@pytest.mark.parametrize(
    "pedal",
    [
        [(midi.CONTROL, midi.SUSTAIN, value) for value in (20, 66, 60, 70, 127, 127, 60, 127, 0)],
        [(midi.CONTROL, 67, 127)],
        [(midi.CONTROL | 3, 0, 0), (midi.CONTROL | 3, 32, 0), (midi.PROGRAM | 3, 5)],
    ],
    ids=["sustain", "footswitch", "program change"],
)
def test_the_last_chorus_can_be_called_with_a_foot(pedal):
    presses = [(time, message) for time in (0.5, 9.5 * BAR) for message in pedal]
    script = [(0, LearnControl("last-chorus")), *presses]
    assert played(script, "head, solo x9, head")[2] == "HHHH ssss ssss HHHH ...."


def test_a_cue_before_the_start_is_for_the_first_bar():
    assert played([cc(-1, "trade-2"), *running(8)], clock="auto", bars=8)[2] == "..ss ..ss"


def test_a_head_that_is_tied_over_from_its_pickup_sounds_from_the_first_bar_line():
    tied = replace(
        read_chart("N.C. | C | F"), notes=(Note(84, 60, 61),), pickup_bars=1, arrangement="head"
    )
    assert note_ons(perform(engine_for(chart=tied), running(2))) == [(0, 61)]


def test_the_status_line_says_what_is_coming():
    engine, lines = engine_for(clock="internal", chart=tune("head, trade 2, head")), []

    def look(now):
        lines.append(describe(engine.view.status(now)).split(" | ")[3:-1])

    looks = [(bar * BAR, look) for bar in (1.5, 4.5, 6.5, 9.5, 12.1)]
    perform(engine, [*looks, cc(6.2 * BAR, "lay-out"), cc(6.7 * BAR, "last-chorus")])
    assert [" | ".join(fields) for fields in lines[:4]] == [
        "1/3 head | in 3: trade 2",
        "2/3 trade 2 | your turn | in 4: head, last chorus",
        "trade 2 | in 1: tacet",
        "head | in 3: end",
    ]


def test_a_head_that_the_player_plays_is_kept_for_the_way_out():
    line = [
        each for note in HEAD for each in keys(note.onset * TICK + 0.012, [note.pitch + 12], 0.45)
    ]
    left_hand = [
        each
        for bar, symbol in enumerate(["C", "F", "G7", "C"])
        for each in struck(bar * BAR, symbol)
    ]
    engine = engine_for(chart=tune("head, solo, head", notes=()))
    answer = perform(engine, [*running(13), *line, *left_hand])
    assert not between(answer, 0, CHORUS) and between(answer, CHORUS, 2 * CHORUS)
    out = [
        note._replace(onset=note.onset - 8 * 96, pitch=note.pitch - 12)
        for note in take_of(engine).to_sheet().notes
        if note.onset >= 8 * 96
    ]
    assert tuple(out) == HEAD


def test_a_cue_that_cannot_be_taken_says_why_and_changes_nothing():
    engine = engine_for()
    script = [cc(0, "end"), *struck(1, "C", 4), cc(2, "head"), cc(2, "next")]
    answer = perform(engine, script)
    assert answer == perform(engine_for(), struck(1, "C", 4)) and len(notices(engine)) == 3


def test_next_and_previous_go_through_a_set_with_each_tunes_tempo_and_style():
    second = replace(read_chart("F# | B"), tempo=60, title="Slow")
    tunes = (Tune(tune()), Tune(second, "pop"))
    engine = engine_for(clock="internal", chart=tune(), set_list=tunes)
    answer = perform(engine, [cc(1.2 * BAR, "next"), cc(2.5 * BAR, "next")], until=4 * BAR)
    assert (engine.view.tempo, engine.view.model.style, engine.view.set_index) == (60, "pop", 1)
    assert all(map(parse_chord("F#").has, between(answer, 2 * BAR, 4 * BAR)))
    assert between(answer, 2 * BAR, 2 * BAR + 0.001)
    assert notices(engine) == ["this is the last tune of the set"]
    perform(engine, [(9, SetControl("previous", 1))])
    assert engine.view.tune == tune()


@pytest.mark.usefixtures("imaginary_time")
def test_a_set_list_is_played_from_the_songbook_in_its_keys(tmp_path):
    (setlist := tmp_path / "gig.txt").write_text("Amazing Grace\nLow Tide\n")
    take = sideman.demo(
        setlist=setlist, transpose=2, tempo=400, bars=2, panel=False, take=tmp_path / "a.mid"
    )
    sheet = read_sheet(take)
    assert (sheet.title, sheet.changes[0].chord.symbol) == ("Amazing Grace", "A")
    assert [note.pitch for note in sheet.notes[:2]] == [64, 69]
