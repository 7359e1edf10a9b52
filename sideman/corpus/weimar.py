"""Solos of the Weimar Jazz Database, written down on the grid as a transcriber would."""

import csv
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby
from statistics import median
from typing import NamedTuple

import numpy as np

from sideman.corpus.tunes import Skipped, Tune, attempt
from sideman.errors import SidemanError
from sideman.files import decode
from sideman.music.chord import Chord
from sideman.music.meter import EIGHTH, QUARTER, Meter
from sideman.music.quantise import even_grid, quantise
from sideman.music.sheet import LeadSheet, Note, changes_of
from sideman.music.symbols import parse_chord

Row = dict[str, str]

# Ways to divide a beat, plainest first, each as {tick: where in the beat players put it}.
# Eighths are written straight, however they were swung; the soloist's feel swings them again.
_GRIDS = [[{0: 0.0, EIGHTH: 0.6}], *([even_grid(QUARTER, parts)] for parts in (3, 4, 6, 8, 12))]
_SLACK_BEATS, _SLACK_SECONDS = 0.105, 0.06  # a note may move by the larger of these


class Performed(NamedTuple):
    """A written note and how it was really played. Times are ticks on the beat track."""

    note: Note
    start: float
    stop: float
    loudness: float  # dB


def read_weimar(files: dict[str, bytes]) -> Iterator[Tune | Skipped]:
    for name, solo, beats in pair_files(files):
        yield attempt(name, partial(_sheet, name, solo, beats))


def pair_files(files: dict[str, bytes]) -> Iterator[tuple[str, bytes, bytes]]:
    """Each solo's name, notes and beat track."""
    for path, solo in files.items():
        if "mcsv_melody/" in path:
            track = path.replace("mcsv_melody/", "mcsv_beat/").replace(".csv", "_beattrack.csv")
            yield path.rpartition("/")[2].removesuffix(".csv"), solo, files.get(track, b"")


def _sheet(name: str, solo: bytes, beats: bytes) -> LeadSheet:
    return transcribe(name, solo, beats)[0]


def transcribe(name: str, solo: bytes, track: bytes) -> tuple[LeadSheet, list[Performed]]:
    beats, rows = (list(csv.DictReader(decode(data).splitlines())) for data in (track, solo))
    if not beats:
        raise SidemanError("no beat track")
    bars = [next(group) for _, group in groupby(beats, key=lambda beat: beat["bar"])]
    meters = tuple(Meter.parse(bar["signature"].strip("'\"")) for bar in bars)
    if not {meter.top for meter in meters} <= {3, 4, 5, 6}:
        raise SidemanError("no regular meter")
    first = int(beats[0]["beat"]) - 1
    ticks = {(row["bar"], row["beat"]): (first + at) * QUARTER for at, row in enumerate(beats)}
    beat_seconds = median(float(beat["duration"]) for beat in beats)
    slack = max(_SLACK_BEATS, _SLACK_SECONDS / beat_seconds)
    placed: dict[int, Row] = {}
    for beat, group in groupby(rows, key=lambda row: (row["bar"], row["beat"])):
        inside = list(group)
        places = [(int(row["tatum"]) - 1) / int(row["division"]) for row in inside]
        for tick, row in zip(quantise(places, _GRIDS, slack), inside, strict=True):
            placed[ticks[beat] + tick] = row
    performed = _perform(placed, [float(beat["onset"]) for beat in beats], first * QUARTER)
    changes = changes_of(zip(ticks.values(), (_chord(row["chord"]) for row in beats), strict=True))
    title = re.sub(r"(-\d|II)$", "", name.split("_")[1])
    notes = tuple(each.note for each in performed)
    pickup_bars = 1 - int(bars[0]["bar"])
    return LeadSheet(meters, changes, notes, title, 60 / beat_seconds, pickup_bars), performed


def _perform(placed: dict[int, Row], beat_times: list[float], first: int) -> list[Performed]:
    """A note lasts until the next, unless an eighth or more of silence follows it."""
    onsets = sorted(placed)
    times = np.array([[float(placed[at][key]) for at in onsets] for key in ("onset", "duration")])
    grid = first + QUARTER * np.arange(len(beat_times) + 1)
    seconds = [*beat_times, 2 * beat_times[-1] - beat_times[-2]]
    starts, stops = np.interp(times.cumsum(axis=0), seconds, grid).tolist()
    performed = []
    for onset, following, start, stop in zip(onsets, [*onsets[1:], 0], starts, stops, strict=True):
        end = max(round((onset + stop - start) / EIGHTH), onset // EIGHTH + 1) * EIGHTH
        if following and following - max(end, onset + stop - start + EIGHTH / 2) < EIGHTH:
            end = following
        row = placed[onset]
        note = Note(onset, end - onset, round(float(row["pitch"])))
        performed.append(Performed(note, start, stop, float(row.get("loud_median") or "nan")))
    return performed


@cache
def _chord(text: str) -> Chord | None:
    """The database puts each sign after its degree, as in `C79b` and `C7911#`."""
    match = re.fullmatch(r"([A-G][#b]?)(sus)?([-+o]?j?[67]?|m7b5)((?:9|1[13])[\d#b]*)?(/.*)?", text)
    if not match:
        return parse_chord(text or "NC")
    root, sus, quality, tensions, bass = match.groups(default="")
    added = "".join(f"add{sign}{step}" for step, sign in re.findall(r"(9|1[13])([#b]?)", tensions))
    return parse_chord(root + quality + sus + added + bass)
