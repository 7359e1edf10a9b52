#!/usr/bin/env python3
"""Run Sideman from a checkout with nothing but Python. It sets itself up in `.venv`.

python run.py demo      (or any other `sideman` command)
python run.py test      (further arguments go to pytest)
python run.py setup     (only install what the tests need)
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TRAINING = ("train", "export", "evaluate", "study", "bench")
TESTED_TORCH = "torch==2.13.0"


def base_python() -> str:
    """3.12 or 3.11 if there is one, since python-rtmidi has no wheels for later versions."""
    if (3, 11) <= sys.version_info < (3, 13):
        return sys.executable
    for path in filter(None, map(shutil.which, ("python3.12", "python3.11"))):
        if not subprocess.run([path, "-V"], capture_output=True).returncode:
            return path
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Sideman needs Python 3.11 or later; 3.12 is the easiest.")
    return sys.executable


def set_up(extra: str) -> None:
    """Install Sideman with an extra, unless that is done and the dependencies are unchanged."""
    stamp, wanted = VENV / f"installed-{extra or 'player'}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Setting up in {VENV}; this happens once.", file=sys.stderr)
    if not PYTHON.exists() and subprocess.run([base_python(), "-m", "venv", VENV]).returncode:
        shutil.rmtree(VENV, ignore_errors=True)
        sys.exit(
            "Python could not make an environment. On Debian or Ubuntu: apt install python3-venv"
        )
    packages = [["-e", f"{ROOT}[{extra}]" if extra else str(ROOT)]]
    for arguments in [[TESTED_TORCH]] * bool(extra) + packages:
        if subprocess.run([PYTHON, "-m", "pip", "install", "-q", *arguments]).returncode:
            sys.exit(
                "The install failed. If it was building python-rtmidi, delete .venv and use Python "
                "3.12, or install a C++ compiler (Debian: g++ pkg-config libasound2-dev "
                "libjack-jackd2-dev python3-dev; macOS: xcode-select --install)."
            )
    stamp.write_bytes(wanted)


def main() -> None:
    job, *rest = sys.argv[1:] or ["--help"]
    set_up("dev" if job in ("test", "setup") else "train" if job in TRAINING else "")
    if job == "setup":
        return
    if job == "test":
        os.chdir(ROOT)
    command = [str(PYTHON), "-m", *(["pytest"] if job == "test" else ["sideman", job]), *rest]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for Sideman, which ends its notes
    sys.exit(subprocess.run(command).returncode)


if __name__ == "__main__":
    main()
