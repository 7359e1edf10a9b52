"""The command line. Each command imports its part only when it runs, so that start-up is quick."""

import atexit
import gc
import io
import os
import sys

import typer

from sideman.cli import (
    bench,
    chords,
    continue_tune,
    convert,
    data,
    evaluate,
    hooks,
    overdub,
    play,
    ports,
    solo,
    songbook,
    study,
    train,
)
from sideman.errors import SidemanError

# Python looks for garbage every 700 objects, and so walks all that is being imported many times.
_COLLECTION_THRESHOLDS = (100_000, 1, 1)

app = typer.Typer(
    help="You play the chords; Sideman plays the melody, live, in time with your DAW.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _group in (play, ports, solo, overdub, continue_tune, chords, convert, train, evaluate, bench):
    app.add_typer(_group.app)
app.add_typer(songbook.app, name="songbook")
app.add_typer(hooks.app, name="hooks")
app.add_typer(data.app, name="data")
app.add_typer(study.app, name="study")


def main() -> None:
    # Playing multiplies only tiny matrices, and a pool of BLAS threads costs start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    atexit.register(gc.freeze)  # or the last collection walks every object, to no purpose
    if isinstance(sys.stdout, io.TextIOWrapper):  # a title may be in any script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="sideman")
    except SidemanError as error:
        sys.exit(f"sideman: {error}")
    except OSError as error:
        sys.exit(
            f"sideman: {error.filename}: {error.strerror}"
            if error.filename
            else f"sideman: {error}"
        )
