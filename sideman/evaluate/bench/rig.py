"""A private JACK server, a player in another process, and a peer that talks to it over real ports."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.evaluate.bench.script import Timed
from sideman.realtime.midi.backend import VIRTUAL
from sideman.realtime.midi.ports import Ports

FRAMES, RATE = 128, 48000
# Milliseconds. JACK waits ten times as long for a client that is held up, and then drops messages.
_CLIENT_TIMEOUT = 100
_POLL = 0.0001  # seconds
_START_POLL, _LONGEST_START = 0.05, 10  # seconds


@contextmanager
def _ended(process: "subprocess.Popen[str]") -> Iterator["subprocess.Popen[str]"]:
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def private_jack() -> Iterator["subprocess.Popen[str] | None"]:
    """A server with no sound card, for this process and its children; None without jackd."""
    if not shutil.which("jackd"):
        yield None
        return
    # One name is used again and again: JACK has room for only eight that were not closed properly.
    name, before = f"sideman-{os.environ.get('SIDEMAN_RIG', 'rig')}", os.environ.copy()
    os.environ.update(
        JACK_DEFAULT_SERVER=name, JACK_NO_START_SERVER="1", JACK_NO_AUDIO_RESERVATION="1"
    )
    # Without -S, bursts of messages are lost or doubled.
    command = ["jackd", "-n", name, "-R", "-S", "-t", str(_CLIENT_TIMEOUT)]
    command += ["-d", "dummy", "-r", str(RATE), "-p", str(FRAMES)]
    quiet = subprocess.DEVNULL
    try:
        with _ended(subprocess.Popen(command, stdout=quiet, stderr=quiet, text=True)) as server:
            _wait_until_running(server)
            yield server
    finally:
        os.environ.clear()
        os.environ.update(before)


def _wait_until_running(server: "subprocess.Popen[str]") -> None:
    """`jack_wait --wait` would look only once a second."""
    end = time.perf_counter() + _LONGEST_START
    while server.poll() is None and time.perf_counter() < end:
        time.sleep(_START_POLL)
        check = subprocess.run(["jack_wait", "--check"], capture_output=True, text=True)
        if check.stdout.splitlines()[-1:] == ["running"]:
            return
    raise SidemanError("the private JACK server did not start")


class Started(NamedTuple):
    process: "subprocess.Popen[str]"
    seconds: float  # until it said `ready`
    lines: list[str]  # all that it has printed so far


@contextmanager
def started(*arguments: str) -> Iterator[Started]:
    """Run Python with these arguments until it says `ready`; end it afterwards."""
    begun, lines = time.perf_counter(), []
    command = [sys.executable, *arguments]
    with _ended(
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    ) as process:
        assert process.stdout is not None
        for line in process.stdout:
            lines.append(line)
            if line.startswith("ready"):
                break
        else:
            raise SidemanError("".join(lines).strip().removeprefix("sideman: "))
        seconds = time.perf_counter() - begun
        reader = threading.Thread(target=lines.extend, args=[process.stdout], daemon=True)
        reader.start()
        yield Started(process, seconds, lines)
    reader.join(1)


@contextmanager
def playing(*options: str) -> Iterator[Started]:
    """`sideman play`, kept away from the user's own takes and settings."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = [
            "-o",
            str(Path(folder, "take.mid")),
            "--settings",
            str(Path(folder, "settings.toml")),
        ]
        with started("-m", "sideman", "play", *scratch, *options) as player:
            yield player


@contextmanager
def peer() -> Iterator[Ports]:
    """Ports joined to the player's, as a DAW's would be."""
    with ExitStack() as stack:
        ports = stack.enter_context(closing(Ports()))
        ports.open("input", VIRTUAL["output"])
        ports.open("output", VIRTUAL["input"])
        time.sleep(0.05)
        yield ports


def exchange(ports: Ports, messages: Sequence[Timed], tail: float = 0.15) -> list[Timed]:
    """Send each message at its time, and give what comes back, on the same clock."""
    start, sent, answer = time.perf_counter() + 0.02, 0, list[Timed]()
    end = tail + (messages[-1][0] if messages else 0)
    while (now := time.perf_counter() - start) < end:
        first = sent
        while sent < len(messages) and messages[sent][0] <= now:
            sent += 1
        ports.send([message for _, message in messages[first:sent]])
        answer += [(now, message) for message, _, _ in ports.receive()]
        if sent == len(messages) or messages[sent][0] - now > 2 * _POLL:
            time.sleep(_POLL)
    return answer
