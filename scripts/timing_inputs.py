"""The files that `timings.py` gives to each job. They are random, so nothing is tuned to them."""

import random
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import sideman
from sideman.formats.abc.writer import write_abc
from sideman.realtime.takes_folder import takes_folder

# The usual sizes.
BARS, TUNES, SONGBOOK, SET_LIST, TAKES = 32, 20, 100, 15, 20
_CHORDS = ("G", "C", "D7", "Em", "Am7", "Bm", "A7", "F", "G7", "C D")
_HOOK = 'X:1\nM:4/4\nL:1/8\nK:G\n"G"GABd e2dB | "C"c2AG E4 |]\n'
_IREAL_CHORDS = ("G", "C^7", "D7", "E-", "A-7", "B-")


def make_inputs(scale: int) -> None:
    """In the working folder, and in the folder of takes."""
    bars = BARS * scale
    Path("chart.txt").write_text(_chart(bars))
    Path("chart.cho").write_text(_chordpro(bars))
    Path("playlist.html").write_text(_playlist(SONGBOOK * scale))
    Path("hook.abc").write_text(_HOOK)
    tune = sideman.solo("chart.txt", style="folk")
    for suffix in ("abc", "mid", "musicxml", "mxl"):
        tune.save(f"tune.{suffix}")

    takes = sideman.takes(_chart(BARS), TUNES * scale, style="folk")
    tunes = [write_abc(replace(take.sheet, title=f"Tune {n}")) for n, take in enumerate(takes)]
    Path("book.abc").write_text("\n".join(tunes))
    Path("head.abc").write_text(tunes[0])
    _make_songbook(tunes, scale)
    takes_folder().mkdir(parents=True)
    for number in range(TAKES * scale):
        shutil.copy("tune.mid", takes_folder() / f"take {number}.mid")


def make_checkpoint() -> None:
    """This is apart from the other inputs, since it takes seconds to import PyTorch."""
    from sideman.export.bundling import starting_point

    starting_point("folk").save(Path("start.safetensors"))


def _chart(bars: int) -> str:
    return " | ".join(random.choices(_CHORDS, k=bars))


def _chordpro(bars: int) -> str:
    chords = [chord.split()[0] for chord in random.choices(_CHORDS, k=bars)]
    return "{title: Song}\n" + "\n".join(f"[{chord}]A line of the song" for chord in chords)


def _playlist(tunes: int) -> str:
    """A page that iReal Pro shares, in its older format, which is not scrambled."""

    def tune(number: int) -> str:
        music = "   |".join(random.choices(_IREAL_CHORDS, k=BARS))
        return f"Standard {number}=Nobody=Medium Swing=G=n=[T44{music}   Z"

    link = "irealbook://" + quote("=".join([*map(tune, range(tunes)), "Playlist"]))
    return f'<a href="{link}">Playlist</a>'


def _make_songbook(abc_tunes: list[str], scale: int) -> None:
    """Some of its tunes have a melody, and the rest are charts."""
    book = Path("songbook")
    book.mkdir()
    for number, tune in enumerate(abc_tunes):
        (book / f"Tune {number}.abc").write_text(tune)
    for number in range(len(abc_tunes), SONGBOOK * scale):
        (book / f"Tune {number}.txt").write_text(f"Title: Tune {number}\n{_chart(BARS)}")
    chosen = random.sample(range(SONGBOOK * scale), SET_LIST * scale)
    lines = [f"{place}. Tune {number} (Bb)" for place, number in enumerate(chosen, 1)]
    Path("set.txt").write_text("\n".join(["# Friday", "Set 1", *lines]))
