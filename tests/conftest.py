import os
import random
import sys
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import made_up_tunes
from hypothesis import settings

from sideman.evaluate.bench.rig import private_jack
from sideman.realtime import loop
from sideman.realtime.companions.worker import Worker
from sideman.soloist.phrasing import PhraseSoloist
from sideman.soloist.soloist import Soloist

# Two workers share the cores, and each has a JACK server of its own.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["SIDEMAN_RIG"] = os.environ.get("PYTEST_XDIST_WORKER", "tests")

# A command that succeeds at once. If it failed, Python would go on to the real browser.
NO_BROWSER = f'"{Path(sys.executable).as_posix()}" -c "" %s' if os.name == "nt" else "true"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test reads or writes the user's takes, settings or cache, or opens their browser."""
    for name in (
        "XDG_DATA_HOME",
        "XDG_CONFIG_HOME",
        "SIDEMAN_CACHE",
        "WIN_PD_OVERRIDE_LOCAL_APPDATA",
    ):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("BROWSER", NO_BROWSER)


@pytest.fixture(autouse=True)
def same_seeds():
    """Where a test gives no seed, Sideman draws the same ones in every run."""
    random.seed(0)


@pytest.fixture(autouse=sys.platform == "win32")
def skip_without_links(monkeypatch):
    """Windows makes symbolic links only in its developer mode, and Wine only pretends to."""
    make_link = Path.symlink_to

    def make_link_or_skip(path, *arguments, **options):
        with suppress(OSError):
            make_link(path, *arguments, **options)
        if not path.is_symlink():
            pytest.skip("cannot make a symbolic link")

    monkeypatch.setattr(Path, "symlink_to", make_link_or_skip)


@pytest.fixture
def one_try(monkeypatch):
    """Every style plays as with `rollouts = 1`, which is several times quicker.

    It is for long tests that are not about the choice among tries.
    """
    monkeypatch.setattr(PhraseSoloist, "look_ahead", Soloist.look_ahead)


class ImaginaryTimer:
    margin = 0.0

    def __init__(self):
        self._now = 0.0

    def now(self):
        return self._now

    def wait(self, until, look_again):
        self._now = max(self._now, min(until, look_again))


@pytest.fixture
def imaginary_time(monkeypatch):
    """No work takes any time, on any thread. On the real clock, a busy machine leaves notes out."""
    submit = Worker.submit

    def submit_and_wait(worker, *arguments):
        submit(worker, *arguments)
        wait([job for job, _ in worker._jobs])

    monkeypatch.setattr(Worker, "submit", submit_and_wait)
    monkeypatch.setattr(loop, "RealTimer", ImaginaryTimer)


@pytest.fixture
def jack():
    if sys.platform != "linux":
        pytest.skip("Sideman uses JACK only on Linux")
    with private_jack() as server:
        if server is None:
            pytest.skip("needs jackd (Debian's jackd2)")
        yield server


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    (path := tmp_path_factory.mktemp("tunes") / "book.abc").write_text(made_up_tunes(), "utf-8")
    return path


@pytest.fixture(scope="session")
def corpora():
    """A folder of the corpora's zips. They are never committed, so most tests do without."""
    if not os.environ.get("SIDEMAN_CORPORA"):
        pytest.skip("set SIDEMAN_CORPORA to a folder of the corpora's zips")
    return Path(os.environ["SIDEMAN_CORPORA"])
