"""Bars as they are written, and how they are laid end to end as a lead sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from sideman.errors import SidemanError
from sideman.music.chord import Chord
from sideman.music.meter import QUARTER, Meter
from sideman.music.sheet import MOST_BARS, LeadSheet, Note, changes_of

# "segno" and "coda" mark a bar's start, and the rest take effect at its end. A "coda" before the
# jump is taken for "to coda". "al fine" and "al coda" say how far the bar's own jump goes.
Sign = Literal["segno", "coda", "to coda", "fine", "da capo", "dal segno", "al fine", "al coda"]
GRAINS = 3360  # to the tick: fine enough that tuplets add up exactly
_HALF_TICK = GRAINS // 2
_THIRTY_SECOND = QUARTER // 8  # the unit of the finest meter, in ticks


@dataclass(slots=True)
class WrittenBar:
    """Offsets and lengths are in grains."""

    meter: Meter | None  # None is free meter
    length: int = 0
    # Each is an offset, a length, a pitch, and whether it is tied to the next.
    notes: list[tuple[int, int, int, bool]] = field(default_factory=list)
    chords: list[tuple[int, Chord | None]] = field(default_factory=list)
    opens_repeat: bool = False
    passes: int = 0  # how often the section is played, if this bar closes a repeat
    endings: frozenset[int] = frozenset()  # the passes for an ending that starts here
    ends_section: bool = False  # a double bar line follows
    source: tuple[int, str] = (0, "")  # its line and its text, for an error to quote
    signs: frozenset[Sign] = frozenset()
    al_ending: int = 0  # 2, if this bar says "D.C. al 2nd ending"
    goes_to: int | None = None  # the bar that its D.S. or "to coda" leads to, if a file names it
    repeats_after_jump: bool = False  # the repeat that it closes is taken after a jump too
    tempos: list[tuple[int, float]] = field(default_factory=list)  # offset, quarter notes a minute


def too_many_bars() -> SidemanError:
    return SidemanError(f"more than {MOST_BARS:,} bars with the repeats played out")


def assemble(bars: Sequence[WrittenBar], title: str, tempo: float | None) -> LeadSheet:
    """Lay bars end to end. `tempo` holds until a bar gives another."""
    if not bars:
        raise SidemanError("no bars of music found")
    lead_in = _lead_in(bars)
    starts, meters = _laid_out(bars, lead_in)
    chords: list[tuple[int, Chord | None]] = []
    tempos = [] if tempo is None else [(0, tempo)]
    for start, bar in zip(starts, bars, strict=True):
        for offset, chord in bar.chords:
            chords.append((_ticks(start + offset), chord))
        for offset, bpm in bar.tempos:
            tempos.append((_ticks(start + offset), bpm))
    sheet = LeadSheet(
        tuple(meters or [Meter.lasting(QUARTER)]),
        changes_of(chords),
        _tied_notes(starts, bars),
        title,
        pickup_bars=1 if lead_in else 0,
    )
    return sheet.with_tempos(tempos)


def _lead_in(bars: Sequence[WrittenBar]) -> int:
    """The grains of silence that make a pickup into a whole bar."""
    first = bars[0]
    if len(bars) == 1 or first.meter is None:
        return 0
    return max(first.meter.ticks * GRAINS - first.length, 0)


def _laid_out(bars: Sequence[WrittenBar], lead_in: int) -> tuple[list[int], list[Meter]]:
    """The grain at which each written bar starts, and the meter of each bar that results.

    The two halves of a bar that a repeat sign splits are joined.
    """
    starts: list[int] = []
    meters: list[Meter] = []
    at, bar_line = lead_in, 0
    for bar, following in zip(bars, [*bars[1:], None], strict=True):
        starts.append(at)
        at += bar.length
        filled = _ticks(at) - bar_line
        room = bar.meter.ticks - filled if bar.meter else 0
        next_one_fits = following and room > 0 and _ticks(following.length) <= room
        if next_one_fits or not filled:
            continue
        padding = -filled % _THIRTY_SECOND
        at += padding * GRAINS
        filled += padding
        is_regular = room == 0 or (room > 0 and not following)
        meters.append(bar.meter if bar.meter and is_regular else Meter.lasting(filled))
        bar_line += filled
    return starts, meters


def _tied_notes(starts: list[int], bars: Sequence[WrittenBar]) -> tuple[Note, ...]:
    notes: list[Note] = []
    is_tied = False
    for start, bar in zip(starts, bars, strict=True):
        origin = start + _HALF_TICK  # it rounds as `_ticks` does, without two calls for each note
        for offset, length, pitch, ties_onward in bar.notes:
            onset, end = (origin + offset) // GRAINS, (origin + offset + length) // GRAINS
            if is_tied and notes and notes[-1].pitch == pitch and notes[-1].end == onset:
                onset = notes.pop().onset
            if end > onset:
                notes.append(Note(onset, end - onset, pitch))
            is_tied = ties_onward
    return tuple(notes)


def _ticks(grains: int) -> int:
    return (grains + _HALF_TICK) // GRAINS
