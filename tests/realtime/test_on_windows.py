"""Whole performances as a Windows user has them. Elsewhere, RtMidi itself is a stand-in."""

import json
import subprocess
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from helpers import run
from studios import WinMMStandIn
from studios.winmm_driver import WinMMDriver
from waiting import wait_for

import sideman
from sideman.evaluate.bench import script
from sideman.evaluate.bench.rig import started
from sideman.formats.midi.reader import read_midi
from sideman.music import midi
from sideman.music.sheet import Change
from sideman.music.symbols import parse_chord
from sideman.realtime import terminal
from sideman.realtime.companions.recorder import takes_folder

Studio = WinMMDriver if sys.platform == "win32" else WinMMStandIn
LOADING_NUMPY = """
import os, threading, time
from sideman.panel.process import take_standard_input
threading.Thread(target=take_standard_input().readline).start()
time.sleep(0.1)
import numpy
os._exit(len(os.read(0, 1)))  # standard input is at its end, so this does not wait either
"""


def play_a_bar(daw, synth, symbol):
    """Gives the pitches that came back."""
    heard_before, start = len(synth.received()), time.perf_counter()
    for seconds, message in script.daw([Change(0, parse_chord(symbol))], 96, 200).messages:
        time.sleep(max(start + seconds - time.perf_counter(), 0))
        daw.send(message)
    answer = synth.received()[heard_before:]
    return [message[1] for message in answer if midi.kind_of(message) == midi.NOTE_ON]


def test_it_plays_on_as_devices_are_unplugged(tmp_path, monkeypatch):
    printed, stop = [], threading.Event()
    # Reading pytest's capture empties it, and would lose a line that was written just then.
    monkeypatch.setattr(terminal, "_write", lambda _, text: printed.append(text))

    def has_printed(words):
        return wait_for(lambda: words in "".join(printed))

    with Studio() as studio, ThreadPoolExecutor(1) as thread:
        others = [studio.plug(direction, "Launchpad") for direction in ("input", "output")]
        daw, synth = studio.plug("input", "To Sideman"), studio.plug("output", "From Sideman")
        options = {"style": "folk", "clock": "midi", "tension": 0, "seed": 1, "panel": False}
        ports = {"input": "To Sideman", "output": "From Sideman"}
        take = thread.submit(
            sideman.play, take=tmp_path / "take.mid", stop=stop, **ports, **options
        )
        try:
            assert has_printed("ready")
            for other in others:
                other.unplug()
            first = play_a_bar(daw, synth, "C")
            daw.unplug()
            assert has_printed("To Sideman has gone")
            daw = studio.plug("input", "To Sideman")
            assert has_printed("To Sideman is back")
            second = play_a_bar(daw, synth, "F#")
        finally:
            stop.set()
        assert read_midi(take.result().read_bytes()).notes
    assert first and all(map(parse_chord("C").has, first))
    assert second and parse_chord("F#").has(second[-1])
    assert "".join(printed).count("has gone") == 1
    assert not script.faults([(0, message) for message in synth.received()])


def test_doctor_reports_on_the_machine_even_with_no_ports_to_open():
    done = run("doctor", "--input", "no such port")
    assert done.returncode == 1 and "deadlines were late by" in done.stdout
    assert len(done.stderr.splitlines()) == 1


def test_the_demo_plays_and_its_panel_gives_the_take_as_musicxml():
    def call(**request):
        with opener.open(f"{address}call", json.dumps(request).encode(), timeout=60) as reply:
            return reply.read()

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    options = "--tempo", "240", "--style", "folk", "--seed", "1"
    with started("-m", "sideman", "demo", *options) as demo:
        address = demo.lines[0].removeprefix("panel: ").strip()
        with opener.open(address) as page:
            assert b"Sideman" in page.read()
        (take,) = wait_for(
            lambda: [each for each in takes_folder().glob("*.mid") if each.stat().st_size]
        )
        score = call(do="download", name=take.name, suffix=".musicxml", style="folk")
    assert b"<score-partwise" in score


def test_the_panel_can_load_numpy_while_it_waits_for_the_player():
    with subprocess.Popen([sys.executable, "-c", LOADING_NUMPY], stdin=subprocess.PIPE) as panel:
        assert panel.wait(60) == 0
