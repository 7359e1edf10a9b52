"""Solos of the Weimar Jazz Database, written down on the grid as a transcriber would."""

import csv
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby, zip_longest
from pathlib import PurePosixPath
from statistics import median
from typing import NamedTuple

import numpy as np

from sideman.corpus.tunes import Skipped, Tune, read_or_skip
from sideman.errors import SidemanError
from sideman.files import decode
from sideman.music.chord import Chord
from sideman.music.meter import EIGHTH, QUARTER, Meter
from sideman.music.played_note import PlayedNote
from sideman.music.quantise import even_grid, quantise
from sideman.music.sheet import LeadSheet, Note, changes_of
from sideman.music.symbols import parse_chord

Row = dict[str, str]  # of a CSV file, by column
BeatName = tuple[str, str]  # a row's bar and beat

# Ways to divide a beat, plainest first, each as {tick: where in the beat players put it}.
# Eighths are written straight, however they were swung; the soloist's feel swings them again.
_SWUNG_EIGHTHS = {0: 0.0, EIGHTH: 0.6}
_GRIDS = [[_SWUNG_EIGHTHS], *([even_grid(QUARTER, parts)] for parts in (3, 4, 6, 8, 12))]
_SLACK_BEATS, _SLACK_SECONDS = 0.105, 0.06  # a note may move by the larger of these
_REGULAR_BEATS = {3, 4, 5, 6}  # in a bar
_TAKE_NUMBER = re.compile(r"(-\d|II)$")
_CHORD = re.compile(
    r"(?P<root>[A-G][#b]?)(?P<sus>sus)?(?P<quality>[-+o]?j?[67]?|m7b5)"
    r"(?P<tensions>(?:9|1[13])[\d#b]*)?(?P<bass>/.*)?"
)
_TENSION = re.compile(r"(?P<degree>9|1[13])(?P<sign>[#b]?)")


class SoloFiles(NamedTuple):
    name: str  # such as ArtPepper_Anthropology_FINAL
    notes: bytes
    beat_track: bytes


def read_weimar(files: dict[str, bytes]) -> Iterator[Tune | Skipped]:
    for solo in solos_in(files):
        yield read_or_skip(solo.name, partial(_sheet_of, solo))


def solos_in(files: dict[str, bytes]) -> Iterator[SoloFiles]:
    for path, notes in files.items():
        if "mcsv_melody/" in path:
            track = path.replace("mcsv_melody/", "mcsv_beat/").replace(".csv", "_beattrack.csv")
            yield SoloFiles(PurePosixPath(path).stem, notes, files.get(track, b""))


def _sheet_of(solo: SoloFiles) -> LeadSheet:
    sheet, _ = transcribe(solo)
    return sheet


def transcribe(solo: SoloFiles) -> tuple[LeadSheet, list[PlayedNote]]:
    beats = _read_rows(solo.beat_track)
    if not beats:
        raise SidemanError("no beat track")
    meters = _meters(beats)
    first_tick = (int(beats[0]["beat"]) - 1) * QUARTER
    beat_ticks = {_beat_name(row): first_tick + index * QUARTER for index, row in enumerate(beats)}
    beat_seconds = median(float(beat["duration"]) for beat in beats)
    notes_by_onset = _quantised(_read_rows(solo.notes), beat_ticks, beat_seconds)
    played = _played_notes(notes_by_onset, [float(beat["onset"]) for beat in beats], first_tick)
    chords = [_chord(beat["chord"]) for beat in beats]
    sheet = LeadSheet(
        meters=meters,
        changes=changes_of(zip(beat_ticks.values(), chords, strict=True)),
        notes=tuple(each.note for each in played),
        title=_TAKE_NUMBER.sub("", solo.name.split("_")[1]),
        tempo=60 / beat_seconds,
        pickup_bars=1 - int(beats[0]["bar"]),  # the form starts at bar 1
    )
    return sheet, played


def _read_rows(data: bytes) -> list[Row]:
    return list(csv.DictReader(decode(data).splitlines()))


def _beat_name(row: Row) -> BeatName:
    return row["bar"], row["beat"]


def _meters(beats: list[Row]) -> tuple[Meter, ...]:
    first_beats = [next(bar) for _, bar in groupby(beats, key=lambda beat: beat["bar"])]
    meters = tuple(Meter.parse(beat["signature"].strip("'\"")) for beat in first_beats)
    if any(meter.top not in _REGULAR_BEATS for meter in meters):
        raise SidemanError("no regular meter")
    return meters


def _quantised(
    notes: list[Row], beat_ticks: dict[BeatName, int], beat_seconds: float
) -> dict[int, Row]:
    """The notes by their written onsets. Each beat takes the plainest grid that fits its notes."""
    slack = max(_SLACK_BEATS, _SLACK_SECONDS / beat_seconds)
    by_onset = {}
    for beat, group in groupby(notes, key=_beat_name):
        rows = list(group)
        fractions = [(int(row["tatum"]) - 1) / int(row["division"]) for row in rows]
        for tick, row in zip(quantise(fractions, _GRIDS, slack), rows, strict=True):
            by_onset[beat_ticks[beat] + tick] = row
    return by_onset


def _played_notes(
    by_onset: dict[int, Row], beat_times: list[float], first_tick: int
) -> list[PlayedNote]:
    onsets = sorted(by_onset)
    rows = [by_onset[onset] for onset in onsets]
    start_times = [float(row["onset"]) for row in rows]
    stop_times = [float(row["onset"]) + float(row["duration"]) for row in rows]
    starts = _ticks_at(start_times, beat_times, first_tick)
    stops = _ticks_at(stop_times, beat_times, first_tick)
    played = []
    for row, onset, next_onset, start, stop in zip_longest(rows, onsets, onsets[1:], starts, stops):
        end = _written_end(onset, onset + stop - start, next_onset)
        note = Note(onset, end - onset, round(float(row["pitch"])))
        loudness = float(row.get("loud_median") or "nan")
        played.append(PlayedNote(note, start, stop, loudness))
    return played


def _ticks_at(times: list[float], beat_times: list[float], first_tick: int) -> list[float]:
    """From seconds to ticks. The last beat is taken to be as long as the one before it."""
    end_time = 2 * beat_times[-1] - beat_times[-2]
    ticks = first_tick + QUARTER * np.arange(len(beat_times) + 1)
    found: list[float] = np.interp(times, [*beat_times, end_time], ticks).tolist()
    return found


def _written_end(onset: int, played_end: float, next_onset: int | None) -> int:
    """A note ends on the nearest eighth, or lasts until the next if the rest would be shorter."""
    first_eighth_after = onset // EIGHTH + 1
    end = max(round(played_end / EIGHTH), first_eighth_after) * EIGHTH
    if next_onset is None:
        return end
    # Up to a sixteenth of silence is the player's articulation, and no part of a rest.
    rest = next_onset - max(end, played_end + EIGHTH / 2)
    return end if rest >= EIGHTH else next_onset


@cache
def _chord(text: str) -> Chord | None:
    """The database puts each sign after its degree, as in `C79b` and `C7911#`."""
    match = _CHORD.fullmatch(text)
    if not match:
        return parse_chord(text or "NC")
    root, sus, quality, tensions, bass = match.groups(default="")
    added = "".join(f"add{sign}{degree}" for degree, sign in _TENSION.findall(tensions))
    return parse_chord(root + quality + sus + added + bass)
