"""Time each feature through the command line, the API and the panel. It prints Markdown.

Each is timed at a usual size, and at ten times that.
"""

import argparse
import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from typing import Any

from timing_inputs import make_inputs
from timing_jobs import Job, jobs

from sideman.evaluate.bench.rig import private_jack, started
from sideman.panel.calls import Calls
from sideman.realtime.takes_folder import takes_folder

_SCALES = (1, 10)
_WAYS = ("Command", "API", "Panel")
_ENOUGH = 4  # seconds, for one figure
_FOLDER_VARIABLES = ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
_LIVE_FLAGS = ("-o", "run/take.mid", "--settings", "run/settings.toml")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="?", default="", help="a pattern for the names of the jobs")
    parser.add_argument("--runs", type=int, default=7, help="the most runs for one figure")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, on a busy Unix machine")
    return parser.parse_args()


@contextlib.contextmanager
def _scratch_folder() -> Iterator[None]:
    """To work in. The user's own takes, hooks and settings must be neither read nor changed."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.update(dict.fromkeys(_FOLDER_VARIABLES, folder))
        if not takes_folder().is_relative_to(folder):
            sys.exit("This would use your own takes. Upgrade platformdirs.")
        yield


def _cpu_time() -> float:
    import resource

    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return process_time() + children.ru_utime + children.ru_stime


def _run_command(command: str) -> float | None:
    """For a command that plays until it is stopped, gives the seconds until it was ready."""
    arguments = ["-m", "sideman", *shlex.split(command)]
    if arguments[2] in ("play", "demo"):
        with started(*arguments, *_LIVE_FLAGS) as player:
            return player.seconds
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command}: {done.stderr}")
    return None


def _call_the_panel(call: dict[str, Any], songbook: str) -> None:
    reply = Calls({"songbook": songbook}, tell_player=lambda _: None).answer(call)
    if isinstance(reply, dict) and "error" in reply:
        sys.exit(f"the panel's {call['do']!r}: {reply['error']}")


def _ways_to_do(job: Job) -> dict[str, Callable[[], object]]:
    ways = (
        job.command and partial(_run_command, job.command),
        job.call,
        job.panel and partial(_call_the_panel, job.panel, job.songbook),
    )
    return {name: way for name, way in zip(_WAYS, ways, strict=True) if way}


def _seconds(work: Callable[[], object], runs: int, clock: Callable[[], float]) -> str:
    times: list[float] = []
    while len(times) < runs and sum(times) < _ENOUGH:
        shutil.rmtree("run", ignore_errors=True)
        Path("run").mkdir()
        start = clock()
        with contextlib.redirect_stdout(io.StringIO()):
            until_ready = work()
        has_own_time = isinstance(until_ready, float) and clock is perf_counter
        times.append(until_ready if has_own_time else clock() - start)
    return f"{median(times):.2g}" if median(times) < 10 else f"{median(times):.0f}"


def main() -> None:
    arguments = _arguments()
    clock = _cpu_time if arguments.cpu else perf_counter
    rows: dict[str, dict[tuple[str, int], str]] = {}
    for scale in _SCALES:
        with _scratch_folder(), private_jack():
            make_inputs(scale)
            for job in jobs(scale):
                if scale not in job.scales or not re.search(arguments.jobs, job.name):
                    continue
                if job.set_up:
                    job.set_up()
                for way, work in _ways_to_do(job).items():
                    seconds = _seconds(work, arguments.runs, clock)
                    rows.setdefault(job.name, {})[way, scale] = seconds
    columns = [(way, scale) for way in _WAYS for scale in _SCALES]
    headings = [way if scale == 1 else f"× {scale}" for way, scale in columns]
    print(f"| Seconds | {' | '.join(headings)} |")
    print("|---" * (len(columns) + 1) + "|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(row.get(column, '') for column in columns)} |")


if __name__ == "__main__":
    main()
