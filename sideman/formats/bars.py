"""Bars as they are written, and how their repeats and pickups become a lead sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sideman.errors import SidemanError
from sideman.music.chord import Chord
from sideman.music.meter import QUARTER, Meter
from sideman.music.sheet import MOST_BARS, LeadSheet, Note, changes_of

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


def too_many_bars() -> SidemanError:
    return SidemanError(f"more than {MOST_BARS:,} bars with the repeats played out")


def unfold(bars: Sequence[WrittenBar]) -> list[WrittenBar]:
    """The bars in playing order."""
    played: list[WrittenBar] = []
    for body, endings in _sections(bars):
        named = [number for ending in endings for number in ending[0].endings]
        passes = max([1, *named, *(run[-1].passes for run in (body, *endings) if run)])
        for number in range(1, passes + 1):
            played += body
            played += next((ending for ending in endings if number in ending[0].endings), ())
            if len(played) > MOST_BARS:
                raise too_many_bars()
    return played


def _sections(
    bars: Sequence[WrittenBar],
) -> Iterator[tuple[list[WrittenBar], list[list[WrittenBar]]]]:
    """Each stretch that is repeated as one, with its endings.

    With no opening sign, the first repeat goes back to the start, and a later one to the last
    repeat sign, ending or double bar.
    """
    body: list[WrittenBar] = []
    endings: list[list[WrittenBar]] = []
    for bar, following in zip(bars, [*bars[1:], None], strict=False):
        if bar.endings:
            endings.append([])
        (endings[-1] if endings else body).append(bar)
        coming = following.endings if following else frozenset()
        goes_on = coming and not any(coming & ending[0].endings for ending in endings)
        if len(endings) > 1 and (bar.passes or coming) and not goes_on:
            # A last ending with no double bar ran into the next section: it is as long as the first.
            size = len(endings[0])
            yield body, [*endings[:-1], endings[-1][:size]]
            body, endings = endings[-1][size:], []
        anchored = body and not endings and (body[0].opens_repeat or body[0] is bars[0])
        closed = bar.passes or (bar.ends_section and not anchored)
        if following is None or following.opens_repeat or (closed and not coming):
            yield body, endings
            body, endings = [], []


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
            regular = room == 0 or (room > 0 and not following)
            meters.append(bar.meter if bar.meter and regular else Meter.lasting(filled))
            bar_line += filled
    meters = meters or [Meter.lasting(QUARTER)]
    return LeadSheet(
        tuple(meters), changes_of(chords), tuple(notes), title, tempo, int(lead_in > 0)
    )


def _ticks(grains: int) -> int:
    return (grains + GRAINS // 2) // GRAINS
