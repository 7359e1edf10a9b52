"""What is fixed about a performance before it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sideman.music.meter import COMMON_TIME, USUAL_TEMPO, Meter
from sideman.music.sheet import LeadSheet
from sideman.realtime.engine.arrangement.plan import SOLO, Role
from sideman.realtime.engine.arrangement.set_list import Tune
from sideman.realtime.engine.midi_map import Binding
from sideman.realtime.engine.parts.trading import MelodyKeys
from sideman.realtime.engine.time.clock import Clock
from sideman.soloist.motifs.motif import Motif

# `rhythm` is bass and drums. `full` adds chords, and a stand-in for a player who trades bars.
Band = Literal["none", "rhythm", "full"]


@dataclass(frozen=True)
class Setup:
    clock: Clock = "auto"
    tempo: float = USUAL_TEMPO  # until a clock gives one
    meters: tuple[Meter, ...] = (COMMON_TIME,)  # the bars, looped, while there is no chart
    chart: LeadSheet | None = None
    set_list: tuple[Tune, ...] = ()  # which the cues go through; the first is `chart`
    straight: bool = False  # no articulation: each note lasts exactly until the next
    latency: float = 0.0  # seconds by which to send notes early; negative is late
    seed: int = 0
    bars: int | None = None  # finish after this many
    loop: bool = False  # those bars are a clip that joins its own start, in place of an ending
    hook: Motif | None = None  # with which the chart's choruses open
    sends_clock: bool = False
    role: Role = SOLO  # unless the chart has an arrangement
    melody_keys: MelodyKeys = field(default_factory=MelodyKeys)
    band: Band = "none"
    learnt: Mapping[str, Binding] = field(default_factory=dict)
