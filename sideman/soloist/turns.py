"""Taking turns with a written tune, offline."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from sideman.formats.notation import tonic_of
from sideman.music.events import REST, Event, Harmony, harmony_in, place_in, steps_of
from sideman.music.sheet import Change, LeadSheet, Note, changes_of
from sideman.soloist.controls import Controls
from sideman.soloist.soloist import Soloist


def trading(sheet: LeadSheet, bars: int) -> Callable[[int], bool]:
    """Whether a bar is the soloist's, when the tune goes first and keeps its pickup."""
    return lambda bar: max(bar - sheet.pickup_bars, 0) // bars % 2 == 1


def take_turns(
    soloist: Soloist,
    tune: LeadSheet,
    is_ours: Callable[[int], bool],
    controls: Controls,
    seed: int,
    harmonises: bool = False,
) -> LeadSheet:
    """The tune with the soloist's melody in the chosen bars.

    With `harmonises`, those bars have its own chords too, if it is of a family that writes them.
    """
    state = soloist.begin(seed, tonic_of(tune))
    notes, chords = list[Note](), list[Change]()
    harmonises &= soloist.writes_chords
    for ours, run in groupby(range(len(tune.meters)), is_ours):
        bars = list(run)
        tick, end = tune.bar_lines[bars[0]], tune.bar_lines[bars[-1] + 1]
        if not ours:
            given = tune.notes_in(tick, end)
            state = soloist.hear(state, list(steps_of(replace(tune, notes=given), tick, end)))
            notes += given
            chords += tune.changes_in(tick, end)
            continue
        state = state._replace(may_rest=False)
        chords += tune.changes_in(tick, end) * (not harmonises)
        while tick < end:
            plan, harmony = (
                soloist.prepare(state, place_in(tune, tick, tune.tempo)),
                harmony_in(tune, tick),
            )
            if harmonises:
                harmony = Harmony(soloist.harmonise(plan, controls))
                chords.append(Change(tick, harmony.chord))
            pitch, duration = soloist.choose(plan, harmony, controls)
            duration = min(duration, end - tick)
            state = soloist.commit(plan, harmony, Event(pitch, duration))
            notes += [Note(tick, duration, pitch)] * (pitch != REST)
            tick += duration
    return replace(tune, notes=tuple(notes), changes=changes_of(chords))
