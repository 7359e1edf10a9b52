"""What companions may know of the engine. Nothing here changes it."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sideman.formats.midi.take import Take
from sideman.music.chord import Chord
from sideman.music.events import Harmony, Place
from sideman.music.meter import Meter
from sideman.music.sheet import LeadSheet
from sideman.realtime.engine.agenda import NEVER
from sideman.realtime.engine.conductor import Conductor
from sideman.realtime.engine.midi_map import Binding, MidiMap
from sideman.realtime.engine.parts.doubts import next_doubt
from sideman.realtime.engine.parts.hook_bank import HookBank
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.parts.scheduler import NoteScheduler
from sideman.realtime.engine.performance import Performance
from sideman.realtime.engine.setup import Setup
from sideman.realtime.engine.state import State
from sideman.realtime.engine.status import Status, beats_to_turn, outlook_at
from sideman.realtime.engine.take_writer import TakeWriter
from sideman.realtime.engine.time.timeline import ROUNDING
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.motif import Motif

_EXPECTANT, _LONGEST_WAIT = 0.0015, 0.04  # seconds before a note is due, and after


class Model(NamedTuple):
    style: str  # its name among the styles
    sound: str  # jazz, folk or pop
    provider: str
    is_slow: bool  # whether an answer takes long enough to be heard


class NextNote(NamedTuple):
    tick: int
    plan: object  # the same for as long as the note's past is


class EngineView:
    def __init__(
        self,
        setup: Setup,
        stage: Stage,
        performance: Performance,
        conductor: Conductor,
        soloist: NoteScheduler,
        midi_map: MidiMap,
        take: TakeWriter,
        hooks: HookBank,
    ) -> None:
        self.setup = setup
        self._stage = stage
        self._timeline, self._listener = stage.timeline, stage.listener
        self._controls, self._notices = stage.controls, stage.notices
        self._performance, self._soloist = performance, soloist
        self._conductor, self._arranger = conductor, stage.arranger
        self._midi_map, self._take, self._hooks = midi_map, take, hooks

    # The performance

    @property
    def state(self) -> State:
        return self._performance.state

    def status(self, now: float) -> Status:
        timeline, transport = self._timeline, self._timeline.transport
        tick = self.tick_at(now)
        meter, bar, position, *_ = timeline.song.place(tick)
        chord, coming, _ = self.harmony_at(tick) if self.running else self._harmony_while_stopped()
        arranger, song, cue = self._arranger, timeline.song, self._conductor.last_cue
        its_turn = arranger.turn(tick).start <= tick
        role, next_role, next_tick = outlook_at(arranger, tick)
        return Status(
            state=self.state.value,
            clock=transport.source.name if transport.running else "stopped",
            confidence=round(transport.source.confidence, 2),
            tempo=round(transport.tempo, 1),
            bar=bar + 1,
            beat=position // meter.beat + 1,
            beats=math.ceil(meter.ticks / meter.beat),
            chord=chord.symbol if chord else "",
            coming=coming.symbol if coming else "",
            lateness=round(self._soloist.lateness * 1000, 1),
            soloing=self.state.is_sounding and its_turn and not self.values.mute,
            chorus=max(arranger.chorus_at(tick), 0) + 1 if self.chart else 0,
            choruses=0 if arranger.has_cues else len(arranger.plan),
            role=role,
            next_role=next_role,
            bars_to_next=song.bars_before(next_tick) - song.bars_before(tick) if next_tick else 0,
            beats_to_turn=beats_to_turn(arranger, tick, meter.beat),
            cue=cue.name if cue and self.running and tick < cue.tick else "",
        )

    def _harmony_while_stopped(self) -> Harmony:
        """The chord that the player is holding, and the one that the chart starts with."""
        changes = self._listener.changes
        first = self.chart.chord_at(0) if self.chart else None
        return Harmony(changes.heard if changes.is_held else None, first)

    @property
    def notice_count(self) -> int:
        return self._notices.count

    def notices_since(self, count: int) -> list[str]:
        return self._notices.since(count)

    # Time

    @property
    def running(self) -> bool:
        return self._timeline.transport.running

    @property
    def tempo(self) -> float:
        return self._timeline.transport.tempo

    def tick_at(self, now: float) -> int:
        """The tick that is being heard; while stopped, the one that was reached."""
        tick = self._timeline.reached(now) if self.running else self._performance.reached
        return max(math.floor(tick + ROUNDING), 0)

    def time_of(self, tick: int) -> float:
        """When `tick` will be heard, as far as is known; infinity while it may not be played."""
        return self._timeline.time_of(tick) if self._timeline.allows(tick) else NEVER

    def send_time(self, tick: int) -> float:
        return self._timeline.send_time(tick)

    def place(self, tick: int) -> Place:
        return self._timeline.song.place(tick)

    def bars_before(self, tick: int) -> int:
        return self._timeline.song.bars_before(tick)

    def round_up(self, tick: int, step: int) -> int:
        return self._timeline.song.round_up(tick, step)

    @property
    def meter(self) -> Meter:
        """For a chart that names none."""
        return self._timeline.song.plain_meter

    # The tune

    @property
    def tune(self) -> LeadSheet | None:
        """As it was given, with its melody and header. `chart` is only its form."""
        return self._conductor.tune

    @property
    def arrangement(self) -> list[str]:
        """A name for each planned chorus."""
        return [str(role) for role in self._arranger.plan]

    @property
    def set_titles(self) -> list[str]:
        return [tune.sheet.title for tune in self._conductor.set_list.tunes]

    @property
    def set_index(self) -> int:
        return self._conductor.set_list.index

    # Harmony

    @property
    def chart(self) -> LeadSheet | None:
        return self._timeline.song.chart

    @property
    def heard_chord(self) -> Chord | None:
        return self._listener.changes.heard

    def chord_so_far(self) -> Chord | None:
        """Of keys that may be a whole chord, while the engine waits in case another comes."""
        return self._listener.preview()

    def harmony_at(self, tick: int) -> Harmony:
        start, changes = self._timeline.song.start, self._listener.changes
        if self.chart and tick < start:  # a new chart is about to begin
            return Harmony(None, changes.at(start).chord, start - tick)
        return changes.at(tick)

    def is_foreseen(self, tick: int) -> bool:
        return self._listener.changes.is_foreseen(tick)

    # The soloist's next note

    @property
    def next_note(self) -> NextNote | None:
        """None while there is no plan, or the model is busy."""
        melody = self._soloist.melody
        is_free = self._soloist.is_improvising and not self._soloist.questions.is_waiting
        if not (melody.plan and self.state.is_sounding and is_free):
            return None
        return NextNote(melody.tick, melody.plan)

    @property
    def plan_may_change_until(self) -> float:
        """The time until which a look-ahead may give the next note another plan."""
        return self._soloist.look_ahead.may_replace_plan_until

    def next_doubt(self, now: float) -> int | None:
        """The next tick at which a change of chord is likely, and may call for a note."""
        soloist, since = self._soloist, now - self._listener.grace.seconds
        return next_doubt(self._stage, soloist.melody, soloist.note_time, since)

    def expects_input_from(self, now: float) -> float:
        """From when a clock or a chord would be wanted at once, since a note is due."""
        if not self.state.is_sounding:
            return NEVER
        due = self._soloist.note_time
        longest_wait = _LONGEST_WAIT + max(self._timeline.latency, 0)
        return due - _EXPECTANT if now < due + longest_wait else NEVER

    @property
    def last_onset(self) -> int | None:
        latest = self._soloist.melody.latest
        return latest.onset if latest else None

    @property
    def lateness(self) -> float:
        """Of the last note, in seconds."""
        return self._soloist.lateness

    @property
    def skipped_notes(self) -> int:
        return self._soloist.skipped

    @property
    def look_aheads(self) -> int:
        return self._soloist.look_ahead.begun

    @property
    def missed_look_aheads(self) -> int:
        """Those that came back too late to be used."""
        return self._soloist.look_ahead.missed

    # Controls

    @property
    def values(self) -> Controls:
        return self._controls.values

    @property
    def intensity(self) -> float | None:
        """As the soloist has it now, so a number even under `auto`."""
        return self._soloist.values.intensity

    @property
    def touched(self) -> Mapping[str, float]:
        return self._controls.touched

    @property
    def styles(self) -> list[str]:
        return list(self._controls.soloists)

    @property
    def model(self) -> Model:
        style, soloist = self._controls.style, self._controls.soloist
        return Model(style, soloist.manifest.style, soloist.provider, soloist.thinking > 0)

    @property
    def bindings(self) -> Mapping[str, Binding]:
        return self._midi_map.bindings

    @property
    def learnt(self) -> Mapping[str, Binding]:
        return self._midi_map.learnt

    @property
    def learning(self) -> str | None:
        return self._midi_map.learning

    @property
    def hooks(self) -> Mapping[int, Motif]:
        """Those slots that are not empty. A change gives another mapping."""
        return self._hooks.slots

    # The take

    @property
    def bars_played(self) -> int:
        return self._take.bars

    def copy_takes(self, first: int = 0) -> Sequence[Take]:
        """There is more than one only after hours of playing."""
        return [take.copy() for take in self._take.takes[first:]]
