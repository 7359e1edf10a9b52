"""`sideman play` in another process, on a private JACK server.

A busy machine may hold up any of the three processes, so these tests wait for what they expect.
"""

import os
import signal
import subprocess
import sys
from bisect import bisect
from contextlib import closing
from itertools import accumulate, dropwhile

import numpy as np
import pytest
from helpers import needs, refusal, run
from scripted import struck
from studios import JackStudio
from waiting import PATIENCE, wait_for

from sideman.evaluate.bench import script
from sideman.evaluate.bench.rig import exchange, peer, playing, started
from sideman.formats.midi.reader import read_midi
from sideman.formats.midi.tracks import read_recording
from sideman.music import midi
from sideman.music.meter import EIGHTH, QUARTER, tick_seconds
from sideman.music.symbols import parse_chord
from sideman.realtime.companions.recorder import takes_folder
from sideman.realtime.engine.midi_map import Binding
from sideman.realtime.midi.backend import port_names
from sideman.realtime.midi.ports import Ports
from sideman.realtime.settings import load_settings

STRICT = ("--tension", "0", "--feel", "straight", "--no-panel", "--seed", "1")
STEADY = (*STRICT, "--clock", "internal")
EARLY = -0.02  # seconds: over a clock before its beat, which is as far as Sideman runs ahead
pytestmark = pytest.mark.usefixtures("jack")


def has_printed(player, words, times=1):
    return wait_for(lambda: sum(words in line for line in player.lines) >= times)


def has_played_and_stopped(player):
    since_it_began = dropwhile(lambda line: "BPM" not in line, player.lines)
    return any("waiting for a count-in" in line for line in since_it_began)


def listen_until(ports, answer, condition):
    """Adds what comes to `answer`, each message with its time, until that passes the test."""

    def has_come():
        answer.extend((arrival.time, arrival.message) for arrival in ports.receive())
        return condition(answer)

    wait_for(has_come)
    return answer


def pitches_in(answer):
    return [pitch for _, pitch in script.onsets(answer)]


def is_sound(answer):
    return not script.faults(answer)


def note_ons_of(take, track_name):
    (track,) = read_recording(take.read_bytes()).named(track_name)
    return [each for each in track.playing if midi.kind_of(each.message) == midi.NOTE_ON]


@pytest.mark.parametrize("style", ["jazz", "folk"])
def test_every_note_on_an_unforeseen_change_belongs_to_the_new_chord(style, tmp_path):
    """The take says which notes began as a chord came, however late this process hears them."""
    take, changes = tmp_path / "take.mid", script.unpredictable(32, QUARTER, seed=0)
    clip = script.daw(changes, 32 * QUARTER, 180, lambda: EARLY)
    options = "--style", style, "--density", "0.9", "-o", str(take)  # a note on most beats
    with playing(*STRICT, *options) as player, peer() as ports:
        answer = exchange(ports, clip.messages)
        wait_for(lambda: has_played_and_stopped(player))
        listen_until(ports, answer, is_sound)
        player.process.terminate()
        player.process.wait(PATIENCE)
        notes, keys = note_ons_of(take, "melody"), note_ons_of(take, "keys")
        listen_until(ports, answer, lambda heard: len(pitches_in(heard)) >= len(notes))
    assert pitches_in(answer) == [note.message[1] for note in notes]
    key_counts = accumulate(len(chord.voicing()) for _, chord in changes)
    chords_down = [keys[count - 1].tick for count in key_counts]

    def fits_a_chord(note):
        """There is just one, unless a hold-up has brought the next at about the same time."""
        first = bisect(chords_down, note.tick - 1) - 1
        end = bisect(chords_down, note.tick + EIGHTH)
        return any(chord.has(note.message[1]) for _, chord in changes[first:end])

    fits = [fits_a_chord(note) for note in notes if note.tick and not note.tick % QUARTER]
    assert len(fits) >= 10 and all(fits)
    assert any("BPM (midi) | bar 5." in line and "late" in line for line in player.lines)


def is_connected_to_a_clock(port):
    return b"mclk" in subprocess.run(["jack_lsp", "-c", port], capture_output=True).stdout


@needs("jack_midi_clock")
def test_it_takes_its_clock_from_jack_midi_clock(tmp_path):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    take = tmp_path / "take.mid"
    with (
        playing(*STRICT, "--clock", "midi", "--style", "folk", "-o", str(take)),
        peer() as ports,
        closing(Ports()) as listener,
    ):
        (target,) = [name for name in port_names("output") if "Sideman In" in name]
        clock = subprocess.Popen(["jack_midi_clock", "-b", "150", "-B", target], **quiet)
        try:
            wait_for(lambda: is_connected_to_a_clock(target))
            listener.open("input", "mclk")
            assert not exchange(ports, struck(0, "Eb")[:4], tail=0.4)
            subprocess.run("jack_transport", input=b"play\nquit\n", **quiet)
            sent = listen_until(listener, [], lambda sent: len(clocks_in(sent)) > 8 * QUARTER)
            answer = listen_until(ports, [], lambda heard: len(pitches_in(heard)) > 8)
            subprocess.run("jack_transport", input=b"stop\nquit\n", **quiet)
            listen_until(listener, sent, lambda sent: [midi.STOP] in [each for _, each in sent])
            listen_until(ports, answer, is_sound)
        finally:
            clock.terminate()
            clock.wait()
    assert all(map(parse_chord("Eb").has, pitches_in(answer)))
    # With no sound card, JACK's time runs slow on a busy machine. Otherwise these are all 150.
    tempos = 60 / np.diff(clocks_in(sent)[::QUARTER])
    assert tempos.min() - 1 < read_midi(take.read_bytes()).tempo < tempos.max() + 1


def clocks_in(answer):
    return [at for at, message in answer if message[0] == midi.CLOCK]


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_the_sounding_note_by_name(ending):
    with playing(*STEADY, "--tempo", "20") as player, peer() as ports:
        answer = listen_until(ports, exchange(ports, struck(0, "C", 0.05)), ends_in_a_note)
        player.process.send_signal(signal.Signals[ending])
        assert player.process.wait(PATIENCE) == 0
        listen_until(ports, answer, is_sound)
    assert player.lines[-1].startswith("take saved")


def test_ctrl_z_leaves_no_note_on_and_going_on_brings_no_burst():
    tempo, pause = 60, 2
    options = "--chart", "C | F", "--tempo", str(tempo), "--style", "folk"
    with playing(*STEADY, *options) as player, peer() as ports:
        before = listen_until(ports, [], ends_in_a_note)
        player.process.send_signal(signal.SIGTSTP)
        _, status = os.waitpid(player.process.pid, os.WUNTRACED)
        before += exchange(ports, [], tail=pause)
        player.process.send_signal(signal.SIGCONT)
        after = listen_until(ports, [], lambda heard: len(pitches_in(heard)) > 1)
    assert os.WIFSTOPPED(status) and not ends_in_a_note(before)
    clocks, notes = clocks_in(after), [at for at, _ in script.onsets(after)]
    soon = min(clocks + notes) + 0.1
    assert sum(at < soon for at in clocks) < pause / tick_seconds(tempo) / 3
    assert sum(at < soon for at in notes) <= 1


def ends_in_a_note(answer):
    kinds = [midi.kind_of(message) for _, message in answer]
    return [kind for kind in kinds if kind in (midi.NOTE_ON, midi.NOTE_OFF)][-1:] == [midi.NOTE_ON]


def test_a_take_is_saved_unasked_and_survives_a_kill():
    def saved():
        takes = [path.read_bytes() for path in takes_folder().glob("*.mid")]
        return [read_midi(take) for take in takes if take]

    with (
        started("-m", "sideman", "play", *STEADY, "--tempo", "240", "--style", "folk") as player,
        peer() as ports,
    ):
        answer = exchange(ports, [*struck(0, "C", 0.9), *struck(1, "F")[:4]])
        wait_for(lambda: any(len(sheet.meters) > 3 for sheet in saved()))
        (early,) = saved()
        listen_until(ports, answer, lambda heard: len(pitches_in(heard)) >= len(early.notes))
        player.process.kill()
    assert not has_played_and_stopped(player)
    (sheet,) = saved()
    three_bars = [note.pitch for note in sheet.notes if note.onset < sheet.bar_lines[3]]
    assert three_bars and three_bars == pitches_in(answer)[: len(three_bars)]
    assert (sheet.tempo, [chord.symbol for _, chord in sheet.changes]) == (240, ["C", "F"])


def test_named_ports_are_found_again_after_being_unplugged():
    def is_answered(symbol):
        for _, message in struck(0, symbol)[:4]:
            keys.send(message)
        return wait_for(
            lambda: any(
                message[0] == midi.NOTE_ON and parse_chord(symbol).has(message[1])
                for message in synth.received()
            )
        )

    with JackStudio() as studio:
        keys, synth = studio.plug("input", "Keystation 49"), studio.plug("output", "Minilogue")
        with playing(*STEADY, "--input", "keystation", "--output", "logue") as player:
            assert is_answered("C")
            keys.unplug()
            synth.unplug()
            assert has_printed(player, "has gone", times=2)
            keys, synth = studio.plug("input", "Keystation #2"), studio.plug("output", "Minilogue")
            assert has_printed(player, "is back", times=2)
            assert is_answered("F#")


def test_two_sidemen_each_answer_their_own_port():
    with (
        playing(*STEADY, "--style", "folk") as first,
        playing(*STEADY, "--style", "folk", "--name", "Horn") as second,
        peer() as to_first,
        closing(Ports()) as to_second,
    ):
        to_second.open("input", "Horn Out")
        to_second.open("output", "Horn In")
        assert wait_for(lambda: script.onsets(exchange(to_second, struck(0, "C", 0.2))))
        assert not exchange(to_first, [], tail=0.05)
    assert "'Sideman In'" in first.lines[0] and "'Sideman Horn In'" in second.lines[0]


def test_an_unknown_name_is_refused_with_a_list_of_the_ports():
    with JackStudio() as studio:
        studio.plug("input", "Bus 1")
        said = refusal(run("play", "--input", "piano"))
    assert "'piano' is not among the ports: 'Bus 1:midi'" in said


def test_a_killed_server_is_a_message_and_a_saved_take(jack, tmp_path):
    take = tmp_path / "take.mid"
    with playing(*STEADY, "--chart", "C | F", "--tempo", "300", "-o", str(take)) as player:
        has_printed(player, "bar 2")
        jack.kill()
        assert player.process.wait(PATIENCE) == 1
    assert any("the JACK server has stopped" in line for line in player.lines)
    assert read_midi(take.read_bytes()).notes


def test_doctor_says_what_it_hears_and_what_to_change():
    clip = script.daw(script.unpredictable(2, QUARTER, seed=0), 2 * QUARTER, 240)
    with subprocess.Popen(
        [sys.executable, "-m", "sideman", "doctor", "--seconds", "4"],
        stdout=subprocess.PIPE,
        text=True,
    ) as doctor:
        next(line for line in doctor.stdout if line.startswith("listening"))
        with peer() as ports:
            while doctor.poll() is None:
                ports.send([message for _, message in exchange(ports, clip.messages, tail=0)])
        said = doctor.stdout.read()
    assert "BPM" in said and "output comes back" in said
    assert " ".join(chord.symbol for _, chord in clip.changes) in said


def test_doctor_measures_the_machine_and_a_loop_through_the_ports():
    alone = run("doctor", "--name", "Horn", "--seconds", "0.1").stdout
    assert "100 deadlines were late by" in alone and "scheduling: " in alone
    assert "loop: 20 notes through 'Sideman Horn Out' took" in alone
    assert "clock: none" in alone and "turn on Track" in alone and "echo: none" in alone


def test_panic_ends_every_note_on_every_channel():
    every_note = {(midi.NOTE_OFF | channel, pitch) for channel in range(16) for pitch in range(128)}
    with closing(Ports()) as synth:
        synth.open("input", None)
        assert run("panic", "Sideman In").returncode == 0
        listen_until(synth, [], lambda heard: {tuple(each[:2]) for _, each in heard} >= every_note)


def test_a_learnt_controller_is_saved_and_then_obeyed(tmp_path):
    settings = "--settings", str(tmp_path / "mine.toml")
    with started("-m", "sideman", "learn", "mute", *settings) as learner, closing(Ports()) as pedal:
        pedal.open("output", "Sideman In")
        pedal.send([(0xB0, 67, 127)])
        assert learner.process.wait(PATIENCE) == 0
    assert load_settings(tmp_path / "mine.toml").bindings == {"mute": Binding(1, 67)}
    with playing(*STEADY, *settings), peer() as ports:
        muted = exchange(ports, [(0, (0xB0, 67, 127)), *struck(0.05, "C")[:4]], tail=0.65)
        assert not script.onsets(muted)
        ports.send([(0xB0, 67, 0)])
        listen_until(ports, [], script.onsets)
