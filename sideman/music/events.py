"""A melody as models see it: notes and rests end to end, each with its place and harmony."""

from collections.abc import Iterator
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.chord_grid import ChordGrid
from sideman.music.meter import WHOLE, Meter
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.music.sheet import LeadSheet

REST = HIGHEST + 1  # so that `pitch - LOWEST` indexes the 88 keys, then the rest
REST_TOKEN = REST - LOWEST
PITCH_TOKENS = REST_TOKEN + 1
LONGEST = WHOLE * 3 // 2  # ticks; the longest event


class Event(NamedTuple):
    """A note or a rest."""

    pitch: int  # a MIDI number or REST
    duration: int  # ticks, from 1 to LONGEST


class Place(NamedTuple):
    """What is known of an event's onset well before it comes."""

    meter: Meter
    bar: int  # 0 is the first bar of the form
    position: int  # ticks into the bar
    tempo: float | None
    grid: ChordGrid | None = None  # the form's chords, if they are known
    bars_left: int | None = None  # in the solo, after this one, if its end is known


class Harmony(NamedTuple):
    """What may be known only as the onset comes."""

    chord: Chord | None
    coming: Chord | None = None  # the next chord, if it is known
    ticks_left: int = 0  # until the next chord


class Step(NamedTuple):
    """An event as it was played: where, and over what."""

    place: Place
    harmony: Harmony
    event: Event


def place_in(sheet: LeadSheet, tick: int, tempo: float | None) -> Place:
    bar = sheet.bar_at(tick)
    position = tick - sheet.bar_lines[bar]
    bars_left = len(sheet.meters) - 1 - bar
    number = bar - sheet.pickup_bars
    return Place(sheet.meters[bar], number, position, tempo, sheet.chord_grid, bars_left)


def harmony_in(sheet: LeadSheet, tick: int) -> Harmony:
    index = sheet.changes_up_to(tick)
    chord = sheet.changes[index - 1].chord if index else None
    if index == len(sheet.changes):
        return Harmony(chord)
    coming = sheet.changes[index]
    return Harmony(chord, coming.chord, coming.onset - tick)


def steps_of(
    sheet: LeadSheet, start: int = 0, end: int = 0, whole_rests: bool = False
) -> Iterator[Step]:
    """The sheet's melody, event by event, with rests back to `start` and on to `end`.

    A note longer than LONGEST is cut there. A longer silence loses whole bars from its start, so
    that a model never learns to sit out an introduction, and one rest never follows another.
    `whole_rests` keeps those bars, for a text that must have the sheet's length.
    """

    def step(tick: int, event: Event) -> Step:
        return Step(place_in(sheet, tick, sheet.tempo), harmony_in(sheet, tick), event)

    def rest(tick: int, until: int) -> Iterator[Step]:
        while until - tick > LONGEST and not whole_rests:
            tick += min(sheet.meters[sheet.bar_at(tick)].ticks, LONGEST)
        if tick < until:
            yield step(tick, Event(REST, until - tick))

    tick = start
    for note in sheet.notes:
        if LOWEST <= note.pitch <= HIGHEST:
            yield from rest(tick, note.onset)
            duration = min(note.duration, LONGEST)
            yield step(note.onset, Event(note.pitch, duration))
            tick = note.onset + duration
    yield from rest(tick, end)
