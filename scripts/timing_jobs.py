"""What `timings.py` times: each feature as a command, as an API call and as the panel's call."""

from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple

from timing_inputs import BARS, SET_LIST, SONGBOOK, TAKES, TUNES, make_checkpoint

import sideman
from sideman.songbook import Songbook, add_tunes, read_setlist

_BLUES = "C|F|C|C7|F|F|C|A7|Dm|G7|C|G7"
_TAKE = "take 0.mid"


class Job(NamedTuple):
    """A job writes only into the folder `run`, which is emptied before each time."""

    name: str  # with the usual size
    command: str = ""
    call: Callable[[], object] | None = None
    panel: dict[str, Any] | None = None  # as a page sends it
    songbook: str = "songbook"  # the panel's
    scales: tuple[int, ...] = (1, 10)
    set_up: Callable[[], None] | None = None


def jobs(scale: int) -> list[Job]:
    return [
        Job("`--help`", "--help", scales=(1,)),
        *_soloing(scale),
        *_converting(),
        *_keeping_tunes(),
        *_keeping_takes(),
        *_training(),
        Job(f"`play` to `ready`, a chart of {BARS} bars", "play --chart chart.txt"),
        Job(
            f"`play` to `ready`, a set of {SET_LIST} from {SONGBOOK} tunes",
            "play --setlist set.txt --songbook songbook",
        ),
        Job(f"`demo` to `ready`, a chart of {BARS} bars", "demo --chart chart.txt --no-panel"),
        Job("`doctor --seconds 0`", "doctor --seconds 0", scales=(1,)),
    ]


def _flags(options: dict[str, Any]) -> str:
    return " ".join(
        f"--{name}" if value is True else f"--{name} {quote(str(value))}"
        for name, value in options.items()
    )


def _solo(name: str, chart: str = "chart.txt", output: str = "run/out.mid", **options: Any) -> Job:
    command = f"solo {chart} -o {output} {_flags(options)}"
    return Job(name, command, lambda: sideman.solo(chart, output, **options))


def _overdub(name: str, **options: Any) -> Job:
    command = f"overdub tune.mid -o run/out.mid {_flags(options)}"
    return Job(name, command, lambda: sideman.overdub("tune.mid", "run/out.mid", **options))


def _soloing(scale: int) -> list[Job]:
    return [
        _solo(f"`solo`, jazz, {BARS} bars", style="jazz"),
        _solo(f"`solo`, abc, {BARS} bars", style="abc"),
        _solo(f"`solo --key`, {BARS} bars", key="G mixolydian"),
        _solo(f"`solo --intensity`, {BARS} bars", intensity=0.8),
        _solo(f"`solo --loop`, {BARS} bars", loop=True),
        _solo(f"`solo --hook`, {BARS} bars", hook="hook.abc"),
        Job(
            f"A hook over a chart, {BARS} bars",
            call=lambda: sideman.hook("hook.abc").over("chart.txt"),
        ),
        Job(
            f"`hooks load`, from {BARS} bars",
            "hooks load 1 tune.mid --bars 1-4",
            lambda: sideman.hook("tune.mid", bars=(1, 4)).store(1),
        ),
        _solo(f"`solo` to .wav, {BARS} bars", output="run/out.wav"),
        _solo(
            "`solo --arrangement`, 4 choruses",
            chart="head.abc",
            arrangement=f"head x{scale}, solo x{scale}, trade 4 x{scale}, head x{scale}",
        ),
        Job(
            "`solo --takes`, 10 of 12 bars",
            f"solo '{_BLUES}' --takes {10 * scale} -o run/out.mid",
            lambda: [each.midi for each in sideman.takes(_BLUES, 10 * scale)],
        ),
        Job(
            f"`continue`, {BARS} bars by 8",
            f"continue tune.abc --bars {8 * scale}",
            lambda: sideman.continue_tune("tune.abc", bars=8 * scale),
        ),
        _overdub(f"`overdub`, {BARS} bars"),
        _overdub(f"`overdub --band`, {BARS} bars", band=True),
        _overdub(f"`overdub --clock player`, {BARS} bars", clock="player"),
        Job(f"`chords`, {BARS} bars", "chords tune.mid", lambda: sideman.chords("tune.mid")),
    ]


def _taking_in(file: str, keep: bool) -> dict[str, Any]:
    """The panel's call when a file is dropped on it."""
    data = b64encode(Path(file).read_bytes()).decode()
    return {"do": "take in", "name": file, "data": data, "keep": keep}


def _convert(source: str, suffix: str) -> Job:
    """The panel reads the same file, and gives it back as text."""
    return Job(
        f"`convert`, {BARS} bars, {Path(source).suffix} to {suffix}",
        f"convert {source} run/out{suffix}",
        lambda: sideman.convert(source, f"run/out{suffix}"),
        _taking_in(source, keep=False) if suffix in (".txt", ".abc") else None,
    )


def _converting() -> list[Job]:
    return [
        _convert("chart.txt", ".mid"),
        _convert("chart.cho", ".txt"),
        _convert("tune.abc", ".musicxml"),
        _convert("tune.abc", ".wav"),
        _convert("tune.mid", ".abc"),
        _convert("tune.musicxml", ".mid"),
        _convert("tune.mxl", ".abc"),
    ]


def _add(name: str, file: str) -> Job:
    return Job(
        name,
        f"songbook add {file} --songbook run",
        lambda: add_tunes(Songbook("run"), file),
        _taking_in(file, keep=True),
        songbook="run",
    )


def _keeping_tunes() -> list[Job]:
    chart, abc, set_list = (Path(name).read_text() for name in ("chart.txt", "tune.abc", "set.txt"))
    return [
        Job(
            f"`songbook list`, {SONGBOOK} tunes",
            "songbook list --songbook songbook",
            lambda: Songbook("songbook").entries,
            {"do": "library"},
        ),
        Job(
            f"`songbook show`, one of {SONGBOOK} tunes",
            "songbook show 'Tune 7' --songbook songbook",
            lambda: Songbook("songbook").find("Tune 7"),
            {"do": "open", "kind": "tune", "name": "Tune 7"},
        ),
        Job(
            f"`songbook setlist`, {SET_LIST} of {SONGBOOK} tunes",
            "songbook setlist set.txt --songbook songbook",
            lambda: read_setlist("set.txt", Songbook("songbook")),
            {"do": "stage", "kind": "setlist", "text": set_list},
        ),
        _add(f"`songbook add`, a tunebook of {TUNES}", "book.abc"),
        _add(f"`songbook add`, an iReal Pro playlist of {SONGBOOK}", "playlist.html"),
        Job(
            f"Saving a tune among {SONGBOOK}",
            "songbook add 'C | F' --title Saved --force --songbook songbook",
            panel={"do": "save", "kind": "tune", "text": "Title: Saved\nC | F", "replace": True},
        ),
        Job(f"Staging a chart, {BARS} bars", panel={"do": "stage", "kind": "tune", "text": chart}),
        Job(f"Transposing ABC, {BARS} bars", panel={"do": "transpose", "text": abc, "by": 2}),
    ]


def _keeping_takes() -> list[Job]:
    download = {"do": "download", "name": _TAKE, "style": "jazz"}
    return [
        Job(f"Listing takes, {TAKES} of {BARS} bars", panel={"do": "takes", "pages": 1}),
        Job(f"Hearing a take, {BARS} bars", panel={"do": "hear", "name": _TAKE}),
        Job(f"A take as MusicXML, {BARS} bars", panel=download | {"suffix": ".musicxml"}),
        Job(f"A take as .wav, {BARS} bars", panel=download | {"suffix": ".wav"}),
    ]


def _training() -> list[Job]:
    return [
        Job(f"`data inspect`, {TUNES} tunes", "data inspect book.abc"),
        Job(
            f"`train --from folk`, {TUNES} tunes",
            "train --data book.abc --from folk -o run",
            lambda: sideman.train("run", data=["book.abc"], start="folk"),
        ),
        Job("`export`", "export start.safetensors -o run", scales=(1,), set_up=make_checkpoint),
        Job(f"`evaluate`, {TUNES} tunes", "evaluate folk --data book.abc --split validation"),
    ]
