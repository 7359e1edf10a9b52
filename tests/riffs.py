"""Riffs to call with, hands to play them, and a measure of whether one can be heard in an answer.

The measure shares nothing with the way in which Sideman finds or fits a motif.
"""

import random
from itertools import pairwise

from scripted import BAR, TICK, engine_for, keys, perform, take_of, trading

from sideman.formats.chart import read_chart
from sideman.music import midi
from sideman.music.sheet import Note

RUN = 5  # notes in a row that must match, or all of a shorter riff


def riff(text):
    """From words of the form onset:duration:pitch."""
    return [Note(*map(int, word.split(":"))) for word in text.split()]


RIFFS = [
    riff("0:12:72 12:12:75 24:12:77 36:24:75 60:12:72"),
    riff("12:12:67 24:12:69 36:12:72 48:12:69 60:24:72"),
    riff("0:36:76 36:12:74 48:12:72 60:12:74 72:24:67"),
    riff("0:6:74 6:6:76 12:12:79 36:12:76 48:12:74 60:12:72"),
    riff("0:12:65 12:12:69 24:12:72 36:12:76 48:24:74"),
    riff("0:24:77 36:12:77 48:12:74 60:24:72"),
    riff("24:8:69 32:8:71 40:8:72 48:24:76 72:12:69"),
    riff("0:12:79 12:12:72 24:24:74 60:12:71 72:12:72 84:12:67"),
]


def is_recognisable(figure, notes):
    """Whether some notes in a row have the rhythm and the ups and downs of some in the figure.

    Each interval must also be within two semitones of the figure's.
    """
    length = min(RUN, len(figure)) - 1

    def runs(line):
        moves = [(new.onset - old.onset, new.pitch - old.pitch) for old, new in pairwise(line)]
        return [moves[start : start + length] for start in range(len(moves) - length + 1)]

    def are_alike(move, other):
        (gap, interval), (other_gap, other_interval) = move, other
        goes_the_same_way = interval * other_interval > 0 or interval == other_interval
        return gap == other_gap and goes_the_same_way and abs(interval - other_interval) <= 2

    return any(all(map(are_alike, run, other)) for run in runs(figure) for other in runs(notes))


def by_hand(notes, draw, lag=0.0, scatter=0.0, offbeat=12):
    """`lag` and `scatter` are in seconds. `offbeat` is the tick of a beat's second eighth."""
    onsets = {note.onset for note in notes}

    def time_of(tick):
        is_swung = tick % 24 == 12 and tick - 6 not in onsets
        return (tick + offbeat - 12 if is_swung else tick) * TICK + lag

    script = []
    for note in notes:
        down = max(time_of(note.onset) + draw.gauss(0, scatter), 0)
        up = max(time_of(note.end) - draw.uniform(0.02, 0.05), down + 0.04)
        script += [(down, (midi.NOTE_ON, note.pitch, 90)), (up, (midi.NOTE_OFF, note.pitch, 0))]
    return script


def left_hand(sheet, bars):
    """Each bar's first chord, in close position under middle C."""
    script = []
    for bar in range(bars):
        chord = sheet.chord_at(bar * 96 % sheet.length)
        script += keys(bar * BAR + 0.005, chord.voicing()[1:], 1.7, spread=0.004)
    return script


def exchange(figure, chart, style, seed, turn=2, turns=6, comps=False, values=(), **hands):
    """Trade, with the figure in each of the player's bars. Gives the take, and each answer's notes.

    A `turn` of "free" leaves four bars for each answer to a call of two.
    """
    sheet, draw = read_chart(chart), random.Random(seed)
    calling, period = (2, 6) if turn == "free" else (turn, 2 * turn)
    bars = turns * period
    notes = [
        note._replace(onset=note.onset + 96 * bar)
        for bar in range(bars)
        if bar % period < calling
        for note in figure
    ]
    script = by_hand(notes, draw, **hands) + (left_hand(sheet, bars) if comps else [])
    setup = {"clock": "internal", "chart": sheet, "seed": seed}
    engine = engine_for(style, {"swing": 0, **dict(values)}, **setup, **trading(turn))
    perform(engine, script, until=(bars + 1) * BAR)
    take = take_of(engine).to_sheet()
    starts = range(0, bars, period)
    return take, [take.notes_in(96 * (bar + calling), 96 * (bar + period)) for bar in starts]
