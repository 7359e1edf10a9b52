"""Bars as they are written, and how they are laid end to end as a lead sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from sideman.errors import SidemanError
from sideman.music.chord import Chord
from sideman.music.meter import QUARTER, Meter
from sideman.music.sheet import MOST_BARS, LeadSheet, Note, changes_of

Sign = Literal["segno", "coda", "fine", "da capo", "dal segno"]
GRAINS = 3360  # to the tick: fine enough that tuplets add up exactly


@dataclass(slots=True)
class WrittenBar:
    """Offsets and lengths are in grains."""

    meter: Meter | None  # None is free meter
    length: int = 0
    notes: list[tuple[int, int, int, bool]] = field(default_factory=list)  # +pitch, tied onward
    chords: list[tuple[int, Chord | None]] = field(default_factory=list)
    opens_repeat: bool = False
    passes: int = 0  # how often the section is played, if this bar closes a repeat
    endings: frozenset[int] = frozenset()  # the passes for an ending that starts here
    ends_section: bool = False  # a double bar line follows
    source: tuple[int, str] = (0, "")  # its line and its text, for an error to quote
    signs: frozenset[Sign] = frozenset()


def too_many_bars() -> SidemanError:
    return SidemanError(f"more than {MOST_BARS:,} bars with the repeats played out")


def assemble(bars: Sequence[WrittenBar], title: str, tempo: float | None) -> LeadSheet:
    """Lay bars end to end, joining the two halves of a bar that a repeat sign splits."""
    if not bars:
        raise SidemanError("no bars of music found")
    first = bars[0]
    lead_in = max(first.meter.ticks * GRAINS - first.length, 0) if first.meter else 0
    lead_in = lead_in if len(bars) > 1 else 0
    meters: list[Meter] = []
    notes: list[Note] = []
    chords: list[tuple[int, Chord | None]] = []
    at, bar_line, tied = lead_in, 0, False
    for bar, following in zip(bars, [*bars[1:], None], strict=True):
        chords += [(_ticks(at + offset), chord) for offset, chord in bar.chords]
        for offset, length, pitch, tie in bar.notes:
            onset, end = _ticks(at + offset), _ticks(at + offset + length)
            if tied and notes and notes[-1].pitch == pitch and notes[-1].end == onset:
                onset = notes.pop().onset
            if end > onset:
                notes.append(Note(onset, end - onset, pitch))
            tied = tie
        at += bar.length
        filled = _ticks(at) - bar_line
        room = bar.meter.ticks - filled if bar.meter else 0
        if following and room > 0 and _ticks(following.length) <= room:
            continue
        if filled:
            at, filled = at + -filled % 3 * GRAINS, filled + -filled % 3  # to a whole 32nd note
            regular = room == 0 or (room > 0 and not following)
            meters.append(bar.meter if bar.meter and regular else Meter.lasting(filled))
            bar_line += filled
    meters = meters or [Meter.lasting(QUARTER)]
    return LeadSheet(
        tuple(meters), changes_of(chords), tuple(notes), title, tempo, int(lead_in > 0)
    )


def _ticks(grains: int) -> int:
    return (grains + GRAINS // 2) // GRAINS
