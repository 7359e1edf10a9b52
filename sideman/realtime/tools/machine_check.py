"""What this machine is, how well it keeps time, and how long a note takes through its ports."""

import platform
import statistics
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from importlib import metadata
from pathlib import Path

from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.styles import SHIPPED_STYLES
from sideman.realtime.midi.ports import Ports
from sideman.realtime.scheduling import real_time
from sideman.realtime.timer import RealTimer
from sideman.realtime.tools.probe import PROBE, is_probe
from sideman.soloist.devices import Gpu

_PACKAGES = (
    "sideman",
    "onnxruntime",
    "onnxruntime-gpu",
    "onnxruntime-ep-webgpu",
    "python-rtmidi",
    "supriya-midi",
    "aalink",
)
_DEADLINES = 100
_DEADLINE_INTERVAL = 0.005  # seconds
_TRIPS = 20
_TRIP_INTERVAL = 0.007  # seconds; not a multiple of a usual audio period, so every phase is met
_LONGEST_TRIP = 2.0  # seconds; a busy machine may hold a note up, and that is no loss
_POLL = 0.0001  # seconds
_AUDIBLY_LATE = 0.005  # seconds


def describe_software() -> list[str]:
    """It names no user, computer or folder, since it is meant to be pasted in public."""
    versions = [f"{name} {version}" for name in _PACKAGES if (version := _version(name))]
    return [
        f"software: {', '.join(versions)}",
        f"system: {platform.platform()}, {platform.machine()}, Python {platform.python_version()}",
    ]


def measure_timing() -> list[str]:
    """Meet a run of deadlines as the loop does."""
    timer, lateness = RealTimer(), []
    with real_time() as scheduling:
        for _ in range(_DEADLINES):
            deadline = timer.now() + _DEADLINE_INTERVAL
            while (now := timer.now()) < deadline:
                timer.wait(deadline - timer.margin, look_again=deadline)
            lateness.append(now - deadline)
    lines = [
        f"scheduling: {scheduling}",
        f"timing: {_DEADLINES} deadlines were late by {_spread(lateness)}; "
        f"it wakes {_milliseconds(timer.margin)} early",
    ]
    if max(lateness) > _AUDIBLY_LATE:
        lines.append("  That may be heard. Close other programs, and turn power saving off.")
    return lines


def try_gpus() -> list[str]:
    """For each way to reach a GPU, how fast it plays a bar, or why it cannot."""
    try:
        from sideman.soloist.gpus import GPU_NAMES
    except SidemanError as error:  # the rest of the report is still of use
        return [f"gpu: {_without_folders(str(error))}"]
    lines = []
    for gpu, name in GPU_NAMES.items():
        try:
            lines.append(f"gpu: {name} {_try_gpu(gpu)}")
        except SidemanError as error:
            lines.append(f"gpu: {name} cannot be used ({_without_folders(str(error))})")
    return lines


def _try_gpu(gpu: Gpu) -> str:
    from sideman.soloist.families import load_on_gpu, load_soloist, rehearsal_time
    from sideman.soloist.gpus import find_adapter

    adapter, style = find_adapter(gpu), SHIPPED_STYLES[0]
    on_cpu = load_soloist(style, "cpu")
    on_gpu = load_on_gpu(gpu, style, on_cpu)
    return (
        f"works, on {adapter.name}: a bar of {style} took {_milliseconds(rehearsal_time(on_gpu))}, "
        f"and {_milliseconds(rehearsal_time(on_cpu))} on the CPU"
    )


def _without_folders(text: str) -> str:
    return text.replace(sys.prefix, "...").replace(str(Path.home()), "...")


def measure_loop(ports: Ports) -> str:
    """Listen to our own output, as a DAW would, and time some notes on their way."""
    output = ports.sides["output"].name
    unmeasured = f"loop: not measured, since {output!r} does not lead back to an input of its name"
    with closing(Ports()) as listener:
        try:
            listener.open("input", output)
        except SidemanError:
            return unmeasured
        trips = []
        for _ in range(_TRIPS):
            time.sleep(_TRIP_INTERVAL)
            trip = _time_a_trip(ports, listener)
            if trip is None:
                break
            trips.append(trip)
    if not trips:
        return unmeasured
    loss = "" if len(trips) == _TRIPS else ", and then one was lost"
    return f"loop: {len(trips)} notes through {output!r} took {_spread(trips)}{loss}"


def _time_a_trip(ports: Ports, listener: Ports) -> float | None:
    start = time.perf_counter()
    ports.send(PROBE)
    while time.perf_counter() < start + _LONGEST_TRIP:
        for arrival in listener.receive():
            if is_probe(arrival.message) and midi.kind_of(arrival.message) == midi.NOTE_ON:
                return time.perf_counter() - start
        time.sleep(_POLL)
    return None


def _spread(seconds: Sequence[float]) -> str:
    median, worst = statistics.median(seconds), max(seconds)
    return f"{_milliseconds(median)} at the median and {_milliseconds(worst)} at worst"


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.2f} ms"


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
