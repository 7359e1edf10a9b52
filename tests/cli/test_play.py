import os
import subprocess
import sys

import mido
import pytest
from helpers import refusal, run

from sideman.formats.sheets import read_sheet


def test_demo_plays_its_bars_and_saves_the_take(tmp_path):
    options = "--bars", 2, "--tempo", 120, "--seed", 1, "--no-panel"
    result = run("demo", *options, "-o", tmp_path / "take.mid")
    assert "ready: jazz on CPUExecutionProvider" in result.stdout and "bar 2" in result.stdout
    take = mido.MidiFile(tmp_path / "take.mid")
    assert [track.name for track in take.tracks[1:]] == ["melody", "chords"]
    assert take.length == pytest.approx(4)


def test_demo_trades_bars_with_its_stand_in(tmp_path):
    options = "--trade", 1, "--style", "abc", "--bars", 2, "--tempo", 100, "--seed", 1, "--no-panel"
    assert "your turn" in run("demo", *options, "-o", tmp_path / "take.mid").stdout
    call, answer = (read_sheet(tmp_path / "take.mid", track=name) for name in ("player", "melody"))
    assert call.notes[-1].onset < call.bar_lines[1] <= answer.notes[0].onset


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


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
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
