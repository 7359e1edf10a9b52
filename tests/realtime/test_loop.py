import errno
import gc
import math
import os
import threading

import pytest
from scripted import TestPorts, engine_for, notices, run_script
from threadpoolctl import threadpool_info, threadpool_limits

from sideman.evaluate.bench.script import daw, faults, note_by_note, unpredictable
from sideman.formats.chart import read_chart
from sideman.formats.midi.reader import read_midi
from sideman.music import midi
from sideman.realtime.companions.collector import Collector
from sideman.realtime.companions.companion import Companion
from sideman.realtime.companions.recorder import Recorder
from sideman.realtime.loop import Loop
from sideman.realtime.midi.ports import Ports
from sideman.realtime.on_stage import on_stage

pytestmark = pytest.mark.usefixtures("imaginary_time")


class Kept(Ports):
    def __init__(self):
        super().__init__()
        self.sent = []

    def send(self, messages, side="output"):
        self.sent += [(0, message) for message in messages]


def short_jam(bars=2, style="folk"):
    return engine_for(style, clock="internal", chart=read_chart("C | F"), tempo=400, bars=bars)


def test_an_exception_anywhere_still_ends_the_note_and_saves_the_take(tmp_path):
    class Saboteur(Companion):
        def sent(self, outgoing, now):
            raise RuntimeError

    engine, ports = short_jam(), Kept()
    with pytest.raises(RuntimeError):
        Loop(engine, ports, [Saboteur(), Recorder(engine.view, tmp_path / "take.mid")]).run(
            threading.Event()
        )
    assert len(ports.sent) == 2 and not faults(ports.sent)
    assert len(read_midi((tmp_path / "take.mid").read_bytes()).notes) == 1


def test_a_take_is_never_saved_over_another(tmp_path):
    (first := tmp_path / "take.mid").write_bytes(b"an earlier take")
    engine = short_jam(1)
    Loop(engine, Kept(), [recorder := Recorder(engine.view, first)]).run(threading.Event())
    assert (first.read_bytes(), recorder.path.name) == (b"an earlier take", "take-2.mid")


def test_a_full_disk_is_mentioned_once_and_the_music_goes_on(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    engine, ports = short_jam(3), Kept()
    Loop(engine, ports, [Recorder(engine.view, tmp_path / "take.mid")]).run(threading.Event())
    assert engine.view.bars_played == 3 and not faults(ports.sent)
    assert len(notices(engine)) == 1 and "No space left" in notices(engine)[0]
    assert not list(tmp_path.iterdir())


class SlowToRead(TestPorts):
    """Time passes after each look at the input, as it does while the engine finds its deadline."""

    def receive(self):
        arrivals = list(super().receive())
        yield from arrivals
        if arrivals:
            self._now += 0.0002


def test_a_chord_is_not_named_while_its_next_key_is_waiting_to_be_read():
    script = note_by_note(daw(unpredictable(40, 24, seed=0), 40 * 24, 120), gap=0.0001)
    engine, named = engine_for(), set()

    class Reader(Companion):
        def heard(self, message, now):
            named.add(engine.view.heard_chord)

    run_script(engine, SlowToRead(script.messages, until=20), [Reader()])
    assert len(named) > 20 and named - {None} <= {chord for _, chord in script.changes}


def test_garbage_is_collected_before_python_would_but_not_just_after_a_key():
    collector = Collector()
    gc.collect()
    assert collector.due() == math.inf
    kept = [set() for _ in range(400)]
    collector.heard((midi.NOTE_ON, 60, 80), now=5)
    assert 5 < collector.due() < 5.05
    thresholds = gc.get_threshold()
    collector.step(now=5.05, free_until=6)
    assert gc.get_count()[0] < len(kept) / 4 and gc.get_threshold() == thresholds


def test_on_stage_a_matrix_product_waits_for_no_other_thread(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2, user_api="blas"):
        before = threads()
        with on_stage(threading.Event(), threading.Event()):
            assert threads() <= {1}
        assert threads() == before
