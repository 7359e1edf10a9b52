"""For `solo --hook`: opening choruses with a hook, first as it is and then in variations."""

import math

from sideman.realtime.engine.agenda import NEVER
from sideman.realtime.engine.arrangement.plan import SOLO
from sideman.realtime.engine.parts.hook_bank import HookBank
from sideman.realtime.engine.parts.part import Stage
from sideman.soloist.motifs.motif import Motif

_FEWEST_BARS_APART = 8  # so a shorter form has it only every few choruses


class Theme:
    """It needs a chart that is played straight through."""

    def __init__(self, stage: Stage, bank: HookBank, hook: Motif) -> None:
        self._timeline, self._arranger = stage.timeline, stage.arranger
        self._bank, self._hook = bank, hook
        self._chorus = 0  # the next that may open with it
        self._has_been_played = False

    def due(self) -> float:
        """A beat before the chorus, so that the line before it can breathe."""
        if not self._timeline.transport.running:
            return NEVER
        top = self._arranger.top_of(self._chorus)
        return self._timeline.send_time(top - self._timeline.song.place(top).meter.beat)

    def open_chorus(self, now: float) -> None:
        chart, top = self._timeline.song.chart, self._arranger.top_of(self._chorus)
        assert chart is not None
        if self._arranger.section_at(top).role != SOLO or top >= self._timeline.end:
            self._chorus += 1
            return
        self._bank.play(self._hook, top, self._has_been_played, now)
        self._has_been_played = True
        self._chorus += math.ceil(max(_FEWEST_BARS_APART, 2 * self._hook.bars) / len(chart.meters))
