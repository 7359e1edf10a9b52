"""A made-up player with a closing lick and a blue note, and a style that is given their signature."""

import json
import random
import shutil
from dataclasses import replace
from itertools import pairwise

from sideman.formats.chart import read_chart
from sideman.music.sheet import Note
from sideman.soloist.bundle import SHIPPED

BLUES_SCALE = (0, 3, 5, 6, 7, 10, 12)
LICK = ((6, 6), (5, 6), (3, 6), (5, 6), (0, 24))  # each a degree and a duration


def blues_take(seed, chords="Em7 | Em7 | A7 | Em7 |", lick_roots=(64, 64), scale=BLUES_SCALE):
    """Each two bars have a random bar of eighths, and then the lick on the next of `lick_roots`."""
    rng, notes = random.Random(seed), []
    for phrase in range(8):
        tick = phrase * 192
        notes += [Note(tick + 12 * n, 12, 64 + rng.choice(scale)) for n in range(8)]
        tick += 96
        for degree, duration in LICK if lick_roots else ():
            notes.append(Note(tick, duration, lick_roots[phrase % 2] + degree))
            tick += duration
    return replace(read_chart(chords * 4), notes=tuple(notes))


def licks_in(sheet):
    """The first note of each."""
    wanted = [(new - old, ticks) for (old, ticks), (new, _) in pairwise(LICK)]
    moves = [(new.pitch - old.pitch, new.onset - old.onset) for old, new in pairwise(sheet.notes)]
    return [note for n, note in enumerate(sheet.notes) if moves[n : n + len(wanted)] == wanted]


def style_with(parent, folder, controls=(), **fields):
    """A copy of a shipped style, with some of its manifest replaced."""
    path = shutil.copytree(SHIPPED / parent, folder) / "manifest.json"
    manifest = json.loads(path.read_text(encoding="utf-8"))
    manifest["controls"].update(controls)
    manifest |= {name: record.model_dump() for name, record in fields.items()}
    path.write_text(json.dumps(manifest))
    return folder
