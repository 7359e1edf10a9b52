"""Between the engine's ticks, the song's positions and seconds. Nothing else converts them."""

import math

from sideman.music.events import Place
from sideman.music.meter import Meter
from sideman.music.sheet import LeadSheet
from sideman.realtime.engine.time.clock import SongPosition
from sideman.realtime.engine.time.song import Song
from sideman.realtime.engine.time.transport import Transport

ROUNDING = 1e-6  # ticks; a time that was worked out from a tick may fall this short of it


class Timeline:
    """With `latency`, what is being sent runs that many seconds ahead of what is being heard."""

    def __init__(self, transport: Transport, song: Song, latency: float, bars: int | None) -> None:
        self.transport, self.song = transport, song
        self.latency = latency
        self.end = song.bar_line(bars) if bars else math.inf  # the tick at which to finish
        self._offset = 0  # from the song's position to the engine's tick; it grows at each jump
        self._chart_start = 0  # the song's position at the chart's first bar

    def time_of(self, tick: float) -> float:
        """When `tick` is heard."""
        position, time, period = self.transport.source.reading
        return time + (tick - self._offset - position.ticks) * period

    def heard_tick(self, now: float) -> float:
        position, time, period = self.transport.source.reading
        return position.ticks + self._offset + (now - time) / period

    def send_time(self, tick: float) -> float:
        return self.time_of(tick) - self.latency

    def sent_tick(self, now: float) -> float:
        return self.heard_tick(now + self.latency)

    def reached(self, now: float) -> float:
        """The latest tick that is known to have passed: a DAW's next clock may never come."""
        source, tick = self.transport.source, min(self.heard_tick(now), self.end)
        if source.allows(self.position_of(tick), 0):
            return tick
        return source.reading.position.ticks + self._offset + 1

    def reached_at(self, tick: float) -> float:
        """When `reached` will give this tick; infinity if that waits on more clocks."""
        is_in_reach = tick < self.end and self.transport.source.allows(self.position_of(tick), 0)
        return self.time_of(tick) if is_in_reach else math.inf

    def position_of(self, tick: float) -> SongPosition:
        return SongPosition(tick - self._offset)

    def arrival(self, tick: int) -> float:
        """When the clock for `tick` really came; infinity if it is still awaited."""
        return self.transport.source.arrival(self.position_of(tick))

    def allows(self, tick: int) -> bool:
        """Whether a note at `tick` may be sent when its time comes."""
        lead = max(self.latency, 0)
        return tick < self.end and self.transport.source.allows(self.position_of(tick), lead)

    def place(self, tick: int) -> Place:
        return self.song.place(tick)._replace(tempo=self.transport.tempo)

    def next_multiple(self, now: float, step: int) -> int:
        """The first tick still to be sent that is a whole number of `step`s into its bar."""
        return self.song.round_up(math.floor(self.sent_tick(now) + ROUNDING) + 1, step)

    def next_beat(self, now: float) -> int:
        return self.next_multiple(now, self.song.place(round(self.sent_tick(now))).meter.beat)

    def rejoin(self, earliest: int, is_afresh: bool, lead_in: int) -> tuple[int, int]:
        """The clock has started or jumped. Gives the tick that it is at, and how far it went back.

        `lead_in` is the ticks that come before the chart's first bar, from the top.
        """
        position = round(self.transport.source.reading.position.ticks)
        if position <= 0 or is_afresh:  # from the top, every chart begins with the song
            self._chart_start = lead_in
            self.end += lead_in
        tick = self.song.rejoin(position - self._chart_start, earliest)
        before, self._offset = self._offset, tick - position
        self._end_on_a_bar_line()
        return tick, self._offset - before

    def replace_chart(self, chart: LeadSheet | None, tick: int, now: float) -> None:
        """In mid-song it starts at the next bar line. Otherwise it starts with the song."""
        self.song.replace_chart(chart, tick)
        self._chart_start = self.song.start - self._offset if self.transport.running else 0
        self.transport.replace_chart(chart, SongPosition(self._chart_start), now)
        self._end_on_a_bar_line()

    def set_meter(self, meter: Meter) -> None:
        """For the next stretch that has no chart."""
        self.song.set_meter(meter)
        self.transport.set_meter(meter)

    def _end_on_a_bar_line(self) -> None:
        if self.end < math.inf:
            self.end = self.song.next_bar_line(int(self.end))
