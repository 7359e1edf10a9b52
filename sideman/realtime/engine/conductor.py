"""Seeing a tune through: its cues, the player's head, and the change to the next."""

import math
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.music.meter import checked_tempo
from sideman.music.sheet import LeadSheet
from sideman.realtime.engine.agenda import NEVER, NOW, Task
from sideman.realtime.engine.arrangement.cues import ROLES, Cues
from sideman.realtime.engine.arrangement.head import head_of
from sideman.realtime.engine.arrangement.head_keeper import HeadKeeper
from sideman.realtime.engine.arrangement.plan import parse_arrangement
from sideman.realtime.engine.arrangement.set_list import SetList
from sideman.realtime.engine.parts.ensemble import Ensemble
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.performance import Performance
from sideman.realtime.engine.time.song import form_of

_STEPS = {"next": 1, "previous": -1}


class GivenCue(NamedTuple):
    name: str
    tick: int  # from which it acts


class Conductor:
    def __init__(
        self,
        stage: Stage,
        performance: Performance,
        ensemble: Ensemble,
        tune: LeadSheet | None,
        set_list: SetList,
    ) -> None:
        self.tune, self.set_list = tune, set_list
        self.last_cue: GivenCue | None = None
        self.head_keeper = HeadKeeper(stage.timeline, stage.arranger)
        self._stage, self._performance = stage, performance
        self._ensemble = ensemble
        self._timeline, self._arranger = stage.timeline, stage.arranger
        self._opening_cue: str | None = None  # that was given before the start
        self._next_tempo: float | None = None  # from the next tune's first bar
        stage.controls.follow_tune(tune)
        self._cues = Cues(stage.arranger, stage.timeline.song)
        self._arranger.begin_tune(
            parse_arrangement(tune.arrangement if tune else ""), head_of(tune)
        )

    def tasks(self) -> list[Task]:
        """Each must come ahead of the first note of a chorus."""
        return [
            Task(self._opening_due, self._open_tune),
            Task(self.head_keeper.due, self._keep_head),
        ]

    def replace_chart(self, chart: LeadSheet | None, now: float) -> None:
        form, plan = chart and form_of(chart), parse_arrangement(chart.arrangement if chart else "")
        self.tune, self.last_cue, self._next_tempo = chart, None, None
        self.head_keeper.forget()
        self._stage.controls.follow_tune(chart)
        self._performance.replace_chart(form, now)
        self._arranger.begin_tune(plan, head_of(chart))

    def load_set(self, set_list: SetList, now: float) -> None:
        """A player who keeps the time counts the new tune in. Any other clock runs on into it."""
        tune, transport = set_list.tune, self._timeline.transport
        tempo = checked_tempo(tune.sheet.tempo) if tune and tune.sheet.tempo else None
        if transport.follows_player and transport.running:
            self._performance.end_tune(now)
        self.replace_chart(tune.sheet if tune else None, now)
        self.set_list = set_list
        self._next_tempo = tempo
        if tune and tune.style:
            self._stage.controls.set("style", tune.style)

    def take_cue(self, name: str, now: float) -> None:
        if name in _STEPS:
            self.load_set(self.set_list.moved(_STEPS[name]), now)
            return
        if not self._timeline.transport.running:
            if name not in ROLES:
                raise SidemanError(f"the cue {name!r} is for while a tune is playing")
            self._opening_cue = name
            return
        earliest = self._timeline.next_multiple(now, 1)
        tick = self._cues.take(name, earliest)
        self.last_cue = GivenCue(name, tick)
        self._performance.resume(now)
        pickup = self._arranger.head.pickup if self._arranger.head else 0
        is_head = self._arranger.turn(tick).start == tick - pickup
        self._ensemble.follow_turns(max(tick - pickup if is_head else tick, earliest), now)

    def _opening_due(self) -> float:
        timeline = self._timeline
        if not timeline.transport.running:
            return NOW if self._next_tempo else NEVER
        if self._opening_cue:
            return NOW
        return timeline.time_of(timeline.song.start) if self._next_tempo else NEVER

    def _open_tune(self, now: float) -> None:
        timeline = self._timeline
        if self._opening_cue and timeline.transport.running:
            name, self._opening_cue = self._opening_cue, None
            start = math.floor(self._performance.reached)
            self._ensemble.follow_turns(self._cues.take(name, start), now)
        elif self._next_tempo:
            timeline.transport.set_tempo(self._next_tempo, now)
            self._next_tempo = None

    def _keep_head(self, now: float) -> None:
        self._ensemble.follow_turns(self.head_keeper.keep(), now)
