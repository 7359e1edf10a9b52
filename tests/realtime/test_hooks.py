import re
from dataclasses import replace
from pathlib import Path

import mido
import pytest
from helpers import refusal, run
from riffs import RIFFS, is_recognisable, riff
from scripted import (
    BAR,
    START,
    STOP,
    TestPorts,
    cc,
    clip,
    clocks,
    engine_for,
    left_on,
    note_ons,
    notices,
    perform,
    run_script,
    take_of,
    trading,
)

import sideman
from sideman import SidemanError
from sideman.formats.chart import read_chart
from sideman.music.meter import COMMON_TIME
from sideman.realtime.companions.hook_saver import HookSaver
from sideman.realtime.engine.commands import ReplaceChart, SetControl, SetHook
from sideman.realtime.hook_files import hooks_folder, read_slot, slot_file, write_slot
from sideman.soloist.motifs.finding import last_phrase
from sideman.soloist.motifs.motif import MotifNote


def hook_of(notes, chart="C7"):
    return sideman.hook(replace(read_chart(chart), notes=tuple(notes)))


HOOK, OTHER = hook_of(RIFFS[4]), hook_of(RIFFS[2])
LOADED = (0, SetHook(1, HOOK.motif))


def jam(script, chart="C7", style="jazz", bars=8, density=0.5, **setup):
    setup |= {"clock": "internal", "chart": read_chart(chart)}
    engine = engine_for(style, {"swing": 0, "low": 55, "high": 88, "density": density}, **setup)
    answer = perform(engine, script, until=bars * BAR)
    assert not left_on(answer + [(0, each.message) for each in engine.close(bars * BAR)])
    return engine, take_of(engine).to_sheet()


def begins_with(sheet, bar, notes):
    return list(sheet.excerpt(bar, 4).notes[: len(notes)]) == list(notes)


@pytest.mark.parametrize("style", ["jazz", "folk", "pop", "abc"])
def test_a_stored_phrase_comes_back_note_for_note_over_the_same_chord(style):
    script = [cc(4.2 * BAR, "store-hook"), cc(5.99 * BAR, "play-hook")]
    engine, sheet = jam(script, style=style, bars=12, density=0.9)
    notes = engine.view.hooks[1].notes
    line = [(note.onset, note.pitch) for note in notes]

    def is_played_from(bar):
        played = [(note.onset - 96 * bar, note.pitch) for note in sheet.notes]
        return [each for each in played if line[0][0] <= each[0] <= line[-1][0]] == line

    assert len(notes) >= 3 and any(map(is_played_from, range(5))) and is_played_from(6)
    assert notices(engine) == [f"hook 1 has {len(notes)} notes"]


def test_a_hook_is_moved_to_chords_that_nobody_foresaw():
    engine, script = engine_for("pop", {"swing": 0}), clip("Ebm | B | F#7 | Dmaj7")
    presses = [cc((bar - 0.2) * BAR, "play-hook") for bar in (1, 2, 3)]
    perform(engine, [LOADED, *script.messages, *presses], prefetch=True)
    sheet = take_of(engine).to_sheet()
    for bar in (1, 2, 3):
        notes = sheet.excerpt(bar, 1).notes
        assert is_recognisable(RIFFS[4], notes[:5])
        assert not sheet.chord_at(96 * bar).clashes(notes[4].pitch)


def test_a_hook_that_is_asked_for_during_another_follows_it():
    long = hook_of(riff("0:48:72 48:48:70 96:24:67 120:24:64"), "C7 | C7")
    script = [LOADED, (0, SetHook(2, long.motif)), (0.1, SetControl("hook", 2))]
    script += [cc(0.6 * BAR, "play-hook"), (1.1 * BAR, SetControl("hook", 1))]
    _, sheet = jam([*script, cc(1.2 * BAR, "play-hook")])
    assert begins_with(sheet, 1, long.sheet.notes) and begins_with(sheet, 3, HOOK.sheet.notes)


def test_five_presses_of_vary_give_five_different_lines_and_leave_the_hook_alone():
    presses = [cc((bar - 0.2) * BAR, "vary-hook") for bar in range(1, 16, 3)]
    engine, sheet = jam([LOADED, *presses], bars=16)
    starts = [sheet.excerpt(bar, 2).notes for bar in range(1, 16, 3)]
    assert len(set(starts)) == 5 and engine.view.hooks == {1: HOOK.motif}
    assert all({65, 69, 72} <= {note.pitch for note in notes} for notes in starts)


def test_a_hook_outlasts_a_change_of_style_and_of_meter():
    script = [LOADED, (0.5 * BAR, ReplaceChart(read_chart("Meter: 6/8\nC7")))]
    _, sheet = jam([*script, cc(1.3 * BAR, "play-hook"), (1.9 * BAR, SetControl("style", "folk"))])
    notes = sheet.excerpt(2, 2).notes[:5]
    assert [(note.onset, note.pitch) for note in notes] == [
        (0, 65),
        (24, 69),
        (36, 72),
        (60, 76),
        (72, 74),
    ]


def test_a_hook_that_is_asked_for_in_the_players_turn_opens_the_answer():
    _, sheet = jam([LOADED, cc(0.3 * BAR, "play-hook")], **trading(2))
    assert sheet.notes[0].onset == 192 and begins_with(sheet, 2, HOOK.sheet.notes)


def test_a_hook_interrupts_keep_which_then_goes_on():
    _, sheet = jam([LOADED, cc(3.98 * BAR, "keep"), cc(7.7 * BAR, "play-hook")], bars=21)
    assert begins_with(sheet, 8, HOOK.sheet.notes)
    assert sheet.excerpt(12, 4).notes == sheet.excerpt(16, 4).notes != ()


def test_a_waiting_hook_is_called_off_when_the_song_starts_again():
    engine = engine_for("jazz", {"swing": 0}, chart=read_chart("C7"))
    first = [(0, START), *clocks(0, 60), cc(0.5 * BAR, "play-hook"), (0.63 * BAR, STOP)]
    answer = perform(engine, [LOADED, *first, (2 * BAR, START), *clocks(2 * BAR, 192)])
    assert note_ons(answer) and not is_recognisable(RIFFS[4], take_of(engine).to_sheet().notes)


def test_what_is_stored_is_what_was_heard_before_a_mute():
    muted, _ = jam([cc(3 * BAR, "mute"), cc(7 * BAR, "store-hook")])
    heard = [note.pitch for note in take_of(muted).to_sheet().notes]
    stored = [note.pitch for note in muted.view.hooks[1].notes]
    assert stored == heard[-len(stored) :]


def test_a_phrase_can_be_stored_after_the_song_has_stopped():
    engine = engine_for()
    perform(engine, [*clip("C | F").messages, cc(3 * BAR, "store-hook"), cc(4 * BAR, "play-hook")])
    assert engine.view.hooks[1].notes[-1].pitch == take_of(engine).to_sheet().notes[-1].pitch
    assert notices(engine)[-1] == "hook 1 can be played only while Sideman is playing"


@pytest.mark.parametrize(
    ("script", "notice"),
    [
        ([cc(BAR, "play-hook")], "hook 1 is empty: store a phrase in it first"),
        (
            [cc(BAR, "hook", 127), cc(BAR, "vary-hook")],
            "hook 8 is empty: store a phrase in it first",
        ),
        (
            [LOADED, cc(0.5 * BAR, "lay-out"), cc(2 * BAR, "play-hook")],
            "a hook can be played only in a solo, or in an answer",
        ),
    ],
)
def test_a_button_that_can_do_nothing_says_why(script, notice):
    assert notices(jam(script, bars=3)[0]) == [notice]


def test_storing_before_any_note_leaves_the_slot_as_it_was():
    engine = engine_for()
    perform(engine, [LOADED, cc(1, "store-hook")])
    assert engine.view.hooks == {1: HOOK.motif} and "no phrase" in notices(engine)[0]


def test_a_phrase_that_has_only_just_begun_is_not_the_one_that_is_meant():
    chord = read_chart("C").chord_at(0)
    first = [MotifNote(12 * index, 12, 60 + index, chord) for index in range(6)]
    second = [MotifNote(96 + 12 * index, 12, 60 + index, chord) for index in range(10)]
    assert last_phrase(first + second[:3], 125, COMMON_TIME, 0) == first
    up_to_the_third = [*second[:4], second[4]._replace(duration=24)]
    assert last_phrase(first + second, 205, COMMON_TIME, 0) == up_to_the_third
    assert last_phrase(first + second, 260, COMMON_TIME, 0) == second


def with_saver(script, until):
    engine = engine_for(clock="internal", chart=read_chart("C | F G7"))
    saver = HookSaver(engine.view)

    def wait_for_the_disk(_):
        saver._thread.submit(int).result()

    waits = [(0, wait_for_the_disk), (until - 0.3, wait_for_the_disk)]
    run_script(engine, TestPorts([*waits, *script], until), [saver])
    saver.close()
    return engine


def earlier_hooks():
    return [sideman.hook(path) for path in sorted(hooks_folder().glob("earlier/*.mid"))]


def test_hooks_survive_a_restart_and_one_that_is_replaced_is_kept():
    HOOK.store(1)
    OTHER.store(2)
    stored = with_saver([cc(3 * BAR, "store-hook")], until=3 * BAR + 0.01).view.hooks[1]
    assert with_saver([], until=1).view.hooks == {1: stored, 2: OTHER.motif}
    assert stored != HOOK.motif and earlier_hooks() == [HOOK]


def test_a_damaged_clip_costs_only_its_own_slot_and_is_left_alone():
    OTHER.store(2)
    slot_file(1).write_bytes(b"not MIDI")
    engine = with_saver([], until=1)
    assert engine.view.hooks == {2: OTHER.motif} and "hook-1.mid" in notices(engine)[0]
    assert slot_file(1).read_bytes() == b"not MIDI"


def test_a_hook_that_cannot_be_saved_is_still_played():
    hooks_folder().parent.mkdir(parents=True)
    hooks_folder().touch()
    engine = with_saver([cc(2 * BAR, "store-hook")], until=3 * BAR)
    assert engine.view.hooks and notices(engine)[-1].startswith("hook 1 was not saved")


def test_a_disk_that_fails_in_mid_save_leaves_the_old_hook_in_its_slot(monkeypatch):
    HOOK.store(1)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(SidemanError, match="No space"):
        OTHER.store(1)
    assert sideman.hook(1) == HOOK


def test_emptying_a_slot_keeps_its_clip_and_storing_the_same_hook_again_adds_none():
    HOOK.store(3)
    HOOK.store(3)
    write_slot(3, None)
    assert read_slot(3) is None and earlier_hooks() == [HOOK]


def test_a_solo_opens_its_choruses_with_a_hook_and_then_with_variations(tmp_path):
    HOOK.store(1)
    HOOK.save(tmp_path / "hook.mid")
    options = {"chart": "C7 | F7 | C7 | G7", "choruses": 6, "seed": 0, "range": "55-88"}
    sheet = sideman.solo(hook=1, **options).sheet
    assert begins_with(sheet, 0, HOOK.sheet.notes)
    later = [sheet.excerpt(bar, 2).notes for bar in (8, 16)]
    assert all({65, 69, 72} <= {note.pitch for note in notes} for notes in later)
    assert len({sheet.excerpt(0, 2).notes, *later}) == 3
    assert sideman.solo(hook=tmp_path / "hook.mid", **options).sheet == sheet


def test_in_an_arrangement_a_solos_hook_waits_for_the_first_solo_chorus():
    HOOK.store(1)
    solo = sideman.solo("C7 | F7", hook="1", arrangement="tacet, solo x2", range="55-88")
    assert solo.sheet.notes[0].onset == 192 and begins_with(solo.sheet, 2, HOOK.sheet.notes)


def test_the_api_takes_a_solos_last_phrase_through_other_chords(tmp_path):
    solo = sideman.solo("Dm7 | G7 | Cmaj7 | Cmaj7", seed=1)
    hook = sideman.hook(solo)
    assert hook.sheet.notes[-1].pitch == solo.sheet.notes[-1].pitch
    hook.save(tmp_path / "clip.mid")
    assert sideman.hook(tmp_path / "clip.mid") == hook
    assert hook.varied(seed=1) == hook.varied(seed=1) != hook
    moved = HOOK.over("Ab | Db7 | F#m | B7", tension=0)
    assert [note.onset % 96 for note in moved.notes] == [0, 12, 24, 36, 48] * 4
    assert all(moved.chord_at(note.onset).has(note.pitch) for note in moved.notes)


@pytest.mark.parametrize(
    ("job", "complaint"),
    [
        (lambda: sideman.hook(4), "hook 4 is empty"),
        (lambda: sideman.solo("C", hook=4), "hook 4 is empty"),
        (lambda: HOOK.store(9), "from 1 to 8, not 9"),
        (lambda: HOOK.varied("backwards"), "unknown variation"),
        (lambda: sideman.hook(read_chart("C")), "no melody"),
        (lambda: sideman.hook(HOOK.sheet, bars=(1, 2)), "no bars 1 to 2"),
        (lambda: sideman.hook(HOOK.over("C |" * 17)), "16 bars at most"),
    ],
)
def test_a_mistake_in_the_api_is_named(job, complaint):
    with pytest.raises(SidemanError, match=complaint):
        job()


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/hooks.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert read_slot(1) and {path.stem for path in tmp_path.glob("*.mid")} == {"sequence", "moved"}


def test_the_command_loads_a_daws_clip_and_will_not_save_over_it(tmp_path):
    track = mido.MidiTrack()
    for pitch in (67, 70, 72):
        track.append(mido.Message("note_on", note=pitch, time=10))
        track.append(mido.Message("note_off", note=pitch, time=230))
    mido.MidiFile(tracks=[track]).save(path := tmp_path / "riff.mid")
    assert run("hooks", "load", 2, path).stdout == "hook 2 has 3 notes\n"
    assert run("hooks", "list").stdout.splitlines()[:2] == ["1  empty", "2  G4 Bb4 C5"]
    assert "--force" in refusal(run("hooks", "save", 2, path))
