import json
import os
import subprocess
import sys

import mido
import pytest
from helpers import refusal, run

import sideman
from sideman.formats.sheets import read_sheet


def test_demo_plays_its_bars_and_saves_the_take(tmp_path):
    result = run("demo", "--bars", 2, "--tempo", 240, "--no-panel", "-o", tmp_path / "take.mid")
    assert "ready: jazz on CPUExecutionProvider" in result.stdout and "bar 2" in result.stdout
    take = mido.MidiFile(tmp_path / "take.mid")
    assert [track.name for track in take.tracks[1:]] == ["melody", "chords"]
    assert take.length == pytest.approx(2)


def test_playing_imports_nothing_from_training(tmp_path):
    program = f"""
import sys, sideman
sideman.solo("C | F", {str(tmp_path / "a.musicxml")!r})
sideman.solo("C | F", style="abc").midi
sideman.demo(bars=1, tempo=400, panel=False)
print({{"torch", "transformers", "tokenizers", "music21", "onnx", "scipy", "matplotlib"}} & set(sys.modules))
"""
    assert subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    ).stdout.endswith("set()\n")


@pytest.mark.parametrize("suffix", ["mid", "abc", "musicxml"])
def test_solo_writes_the_same_notes_in_every_format(suffix, tmp_path):
    options = (
        "--choruses",
        3,
        "--seed",
        5,
        "--feel",
        "straight",
        "--style",
        "pop",
        "--range",
        "C4-C5",
    )
    assert (
        run("solo", "Dm7 G7 | Cmaj7", "-o", tmp_path / f"solo.{suffix}", *options).returncode == 0
    )
    expected = sideman.solo("Dm7 G7 | Cmaj7", choruses=3, seed=5, style="pop", range="60-72").sheet
    assert read_sheet(tmp_path / f"solo.{suffix}") == expected


def test_each_of_several_takes_is_named_by_its_seed(tmp_path):
    assert not run("solo", "C | F", "--takes", 2, "--seed", 4, "-o", tmp_path / "a.mid").returncode
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.mid")} == {
        f"a-seed{seed}.mid": sideman.solo("C | F", seed=seed).midi for seed in (4, 5)
    }


def test_demo_trades_bars_with_its_stand_in(tmp_path):
    options = "--trade", 1, "--style", "abc", "--bars", 2, "--tempo", 200, "--no-panel"
    assert "your turn" in run("demo", *options, "-o", tmp_path / "take.mid").stdout
    call, answer = (read_sheet(tmp_path / "take.mid", track=name) for name in ("player", "melody"))
    assert call.notes[-1].onset < call.bar_lines[1] <= answer.notes[0].onset


def test_solo_draws_a_piano_roll(tmp_path):
    sideman.solo("Title: $1 & $2\nC | F", tmp_path / "roll.png")
    assert (tmp_path / "roll.png").read_bytes().startswith(b"\x89PNG")


def test_chords_gives_what_the_follower_knew_and_when(tmp_path):
    sideman.solo("Dm7 G7 | Cmaj7/E", tmp_path / "solo.mid")
    assert json.loads(
        run("chords", tmp_path / "solo.mid", "--track", "chords", "--json").stdout
    ) == [
        {"beat": 0, "symbol": "Dm7", "root": 2, "pitch_classes": [0, 2, 5, 9]},
        {"beat": 2, "symbol": "G7", "root": 7, "pitch_classes": [2, 5, 7, 11]},
        {"beat": 4, "symbol": "Cmaj7/E", "root": 0, "pitch_classes": [0, 4, 7, 11]},
    ]


def test_convert_picks_a_tune_and_never_writes_over_its_input(tmp_path):
    text = 'X:1\nM:4/4\nL:1/4\nK:C\n"C"C4|\nX:2\nT:Two\nM:3/4\nL:1/4\nK:G\n"G"G2"D7"A|'
    (book := tmp_path / "book.abc").write_text(text)
    assert run("convert", book, tmp_path / "two.txt", "--tune", 2).returncode == 0
    assert (tmp_path / "two.txt").read_text() == "Title: Two\n| 3/4 G / D7 |\n"
    assert "is the input" in refusal(run("convert", book, book))
    assert "is the input" in refusal(run("solo", book, "-o", book))
    assert book.read_text() == text


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["solo", "C | Hm7"], "bar 2: unknown chord 'Hm7'"),
        (["solo", "missing.txt"], "missing.txt: No such file"),
        (["solo", "C", "--choruses", "0"], "the limits are 1 and 10,000"),
        (["solo", "C", "--tempo", "0"], "not between 20 and 400"),
        (["solo", "C", "--tension", "nan"], "tension must be from 0 to 1"),
        (["solo", "C", "--range", "C6-C4"], "ends below where it starts"),
        (["solo", "C", "--style", "polka"], "choose from jazz, folk, pop"),
        (["solo", "C", "--meter", "4/5"], "unknown meter"),
        (["solo", "C", "--takes", "0"], "1 to 1,000 takes"),
        (["demo", "--bars", "0"], "at least 1"),
        (["play", "--clock", "sundial"], "unknown clock"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_file(arguments, complaint, tmp_path):
    assert complaint in refusal(run(*arguments, "-o", "out.mid", cwd=tmp_path))
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(
    sys.platform != "linux" or os.access("/dev/snd/seq", os.F_OK), reason="this machine has MIDI"
)
def test_with_no_midi_system_play_says_what_to_do(monkeypatch):
    monkeypatch.setenv("JACK_DEFAULT_SERVER", "sideman-absent")
    line = refusal(run("play"))
    assert "jackd2" in line and "sideman demo" in line
