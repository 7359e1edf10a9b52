"""Bars and charted chords, on the engine's ticks, which never go back."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.music.chord import Chord
from sideman.music.events import Place
from sideman.music.meter import Meter
from sideman.music.sheet import Change, LeadSheet

_PLACES_KEPT = 128


class Expected(NamedTuple):
    onset: int
    chord: Chord | None  # None is N.C.
    coming: Chord | None
    until: int  # the onset of `coming`


def form_of(sheet: LeadSheet) -> LeadSheet:
    """A sheet's bars and chords without its pickup, ready to be looped."""
    form = sheet.excerpt(sheet.form_start, len(sheet.meters))
    if not form.changes:
        raise SidemanError("the chart has no chords")
    return replace(form, notes=(), pickup_bars=0)


class _Stretch(NamedTuple):
    """A run of bars with no jump and no change of chart. It always begins on a bar line."""

    start: int
    origin: int  # the tick of the first bar, which after a jump may be long before `start`
    bars: LeadSheet  # looped


class Song:
    def __init__(self, meters: tuple[Meter, ...], chart: LeadSheet | None) -> None:
        """`meters` are the bars to count while there is no chart."""
        self.chart = chart
        self._plain_bars = LeadSheet(meters, ())
        self._stretch = self._earlier = _Stretch(0, 0, chart or self._plain_bars)
        self.place = lru_cache(_PLACES_KEPT)(self._find_place)  # it is asked at every message

    @property
    def start(self) -> int:
        """The bar line at the latest jump or change of chart. A new chart's is still to come."""
        return max(self._stretch.start, self._stretch.origin)

    @property
    def origin(self) -> int:
        """The tick at which the first bar began, or would have if there had been no jump."""
        return self._stretch.origin

    @property
    def plain_meter(self) -> Meter:
        return self._plain_bars.meters[0]

    def _find_place(self, tick: int) -> Place:
        """With a chart, bars are counted within the form."""
        _, origin, bars = self._stretch_at(tick)
        laps, into = divmod(tick - origin, bars.length)
        bar = bars.bar_at(into)
        number = bar if bars.changes else laps * len(bars.meters) + bar
        return Place(bars.meters[bar], number, into - bars.bar_lines[bar], tempo=None)

    def bars_before(self, tick: int) -> int:
        _, origin, bars = self._stretch
        laps, into = divmod(tick - origin, bars.length)
        return laps * len(bars.meters) + bars.bar_at(into)

    def bar_line(self, count: int) -> int:
        """The tick at which so many bars are over."""
        _, origin, bars = self._stretch
        laps, left = divmod(count, len(bars.meters))
        return origin + laps * bars.length + bars.bar_lines[left]

    def round_up(self, tick: int, step: int) -> int:
        """The first tick from `tick` on that is a bar line, or whole steps after one."""
        meter, _, position, *_ = self.place(tick)
        return tick + min(-position % step, meter.ticks - position)

    def next_bar_line(self, tick: int) -> int:
        """`tick` itself, if it is one."""
        return self.round_up(tick, self.place(tick).meter.ticks)

    def end_of_two_bars(self, tick: int) -> int:
        """The next bar line that is an even number of bars into the form, or is its top."""
        end = self.next_bar_line(tick + 1)
        return self.next_bar_line(end + 1) if self.place(end).bar % 2 else end

    def rejoin(self, ticks_in: int, earliest: int) -> int:
        """Go on from so many ticks into the song. Gives the engine's tick for that place.

        It is the first from `earliest` on that leaves every bar whole.
        """
        bars = self._stretch.bars
        into = ticks_in % bars.length
        bar = bars.bar_at(into)
        position = into - bars.bar_lines[bar]
        left = self.place(earliest)
        if left.meter == bars.meters[bar] and left.position <= position:
            bar_line = earliest - left.position
        else:
            bar_line = self.next_bar_line(earliest)
        tick = bar_line + position
        self._go_on(_Stretch(bar_line, tick - ticks_in, bars), earliest)
        return tick

    def replace_chart(self, chart: LeadSheet | None, tick: int) -> None:
        """Loop another chart, or none, from the first bar line at or after `tick`."""
        bar_line = self.next_bar_line(tick)
        self.chart = chart
        self._go_on(_Stretch(bar_line, bar_line, chart or self._plain_bars), tick)

    def set_meter(self, meter: Meter) -> None:
        """For the next stretch that has no chart."""
        self._plain_bars = LeadSheet((meter,), ())

    def charted(self, tick: int) -> Expected | None:
        if not (chart := self.chart):
            return None
        into = (tick - self._stretch.origin) % chart.length
        top, changes = tick - into, chart.changes
        index = chart.changes_up_to(into)
        onset, chord = changes[index - 1] if index else (0, None)
        if index < len(changes):
            return Expected(top + onset, chord, changes[index].chord, top + changes[index].onset)
        return Expected(top + onset, chord, chart.chord_at(0), top + chart.length)

    def charted_changes(self, start: int, end: int) -> list[Change]:
        """The chord at `start`, then each change, up to the first that is not before `end`."""
        changes: list[Change] = []
        tick = start
        while charted := self.charted(tick):
            changes.append(Change(tick, charted.chord))
            if tick >= end:
                break
            tick = charted.until
        return changes

    def _stretch_at(self, tick: int) -> _Stretch:
        return self._stretch if tick >= self._stretch.start else self._earlier

    def _go_on(self, stretch: _Stretch, now: int) -> None:
        self._earlier = self._stretch_at(min(now, stretch.start - 1))
        self._stretch = stretch
        self.place.cache_clear()
