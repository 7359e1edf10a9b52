"""The engine: timestamped messages and commands in, messages and a next deadline out.

It has no threads, sleeps or ports, so a test can play it an hour of music in seconds.
"""

from functools import partial
from typing import assert_never

from sideman.follower.held_keys import HeldKeys, KeyRole
from sideman.formats.midi.take import PLAYER
from sideman.music import midi
from sideman.realtime.engine import commands
from sideman.realtime.engine.agenda import NEVER, NOW, Appointment, Task, next_appointment
from sideman.realtime.engine.arrangement.arranger import Arranger
from sideman.realtime.engine.arrangement.ending import Length
from sideman.realtime.engine.arrangement.manners import Manners
from sideman.realtime.engine.arrangement.set_list import SetList
from sideman.realtime.engine.conductor import Conductor
from sideman.realtime.engine.control_input import ControlInput
from sideman.realtime.engine.controls import ControlState
from sideman.realtime.engine.ender import Ender
from sideman.realtime.engine.harmony.chord_wait import ChordWait
from sideman.realtime.engine.harmony.listener import Listener
from sideman.realtime.engine.loopback import LoopbackFilter
from sideman.realtime.engine.midi_map import MidiMap
from sideman.realtime.engine.notices import Notices
from sideman.realtime.engine.outbox import Outbox, Outgoing, Route
from sideman.realtime.engine.parts.demo_player import STAND_IN
from sideman.realtime.engine.parts.ensemble import Ensemble
from sideman.realtime.engine.parts.hook_bank import HookBank
from sideman.realtime.engine.parts.ledger import NoteLedger
from sideman.realtime.engine.parts.line_up import accompanists, previewed_band
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.parts.questions import Delegate
from sideman.realtime.engine.parts.scheduler import NoteScheduler
from sideman.realtime.engine.parts.theme import Theme
from sideman.realtime.engine.parts.trading import Trader
from sideman.realtime.engine.performance import Performance
from sideman.realtime.engine.player_input import PlayerInput
from sideman.realtime.engine.setup import Setup
from sideman.realtime.engine.state import State
from sideman.realtime.engine.take_writer import TakeWriter
from sideman.realtime.engine.time.clock_output import ClockOutput
from sideman.realtime.engine.time.player.clock import PlayerClock
from sideman.realtime.engine.time.song import Song, form_of
from sideman.realtime.engine.time.timeline import Timeline
from sideman.realtime.engine.time.transport import Transport
from sideman.realtime.engine.view import EngineView
from sideman.soloist.controls import control_named

INPUT = "input"  # the port that a message is from, unless another is named
_QUIET_BEFORE, _QUIET_AFTER = 0.002, 0.035  # seconds
_ECHO_NOTICE = "Sideman hears its own output, and is ignoring it; see `sideman doctor`"


def _player_clock(setup: Setup, song: Song) -> PlayerClock | None:
    """Under `auto` the player starts a band, but it then keeps its own steady time."""
    if setup.clock not in ("player", "auto"):
        return None
    is_steady = setup.clock == "auto" and setup.band != "none"
    return PlayerClock(setup.tempo, setup.meters[0], song.chart, setup.latency, is_steady)


def _length_of(setup: Setup) -> Length:
    """Under any other clock the bars are a recording's, whose end must come as it would live."""
    if setup.clock != "internal" or not setup.bars:
        return Length.OPEN
    return Length.LOOPED if setup.loop else Length.FIXED


class Engine:
    """Call `receive` for each message, and `advance` whenever `deadline` has come."""

    def __init__(
        self, controls: ControlState, setup: Setup, delegate: Delegate | None = None
    ) -> None:
        """`delegate` may take look-aheads, and a slow model's work, to another thread."""
        self._setup, self._outbox, self._loopback = setup, Outbox(), LoopbackFilter()
        song = Song(setup.meters, setup.chart and form_of(setup.chart))
        self._transport = Transport(
            setup.clock, setup.tempo, song.place(0).meter, _player_clock(setup, song)
        )
        self._timeline = timeline = Timeline(self._transport, song, setup.latency, setup.bars)
        held_keys, arranger = HeldKeys(), Arranger(timeline, setup.role, _length_of(setup))
        self._listener = listener = Listener(timeline, held_keys, controls)
        self._take = take = TakeWriter(timeline, listener, held_keys, setup.bars)
        self._ledger, self._notices = NoteLedger(self._outbox, take), Notices()
        chord_wait = ChordWait(timeline, listener)
        self._stage = stage = Stage(
            timeline,
            held_keys,
            listener,
            chord_wait,
            arranger,
            controls,
            self._ledger,
            self._notices,
        )

        trader, manners = (
            Trader(stage),
            Manners(timeline, held_keys, arranger, setup.band != "none"),
        )
        self._soloist = soloist = NoteScheduler(
            stage, trader, take, setup.seed, setup.straight, delegate
        )
        self._ensemble = ensemble = Ensemble(stage, soloist, accompanists(stage, trader, setup))
        self._clock_output = ClockOutput(timeline, self._outbox, setup.sends_clock)
        self._performance = performance = Performance(
            stage, ensemble, take, self._clock_output, manners, setup.clock == "internal"
        )
        self._conductor = conductor = Conductor(
            stage, performance, ensemble, setup.chart, SetList(setup.set_list)
        )

        ender = Ender(stage, performance, ensemble, manners)

        self._midi_map = MidiMap(controls, setup.learnt)
        self._input = PlayerInput(
            stage,
            setup.melody_keys,
            performance,
            ender,
            conductor.head_keeper,
            soloist,
            trader,
            take,
        )
        self._hooks = hooks = HookBank(stage, soloist.melody, setup.seed)
        self._control_input = ControlInput(
            stage,
            self._midi_map,
            performance,
            conductor,
            ensemble,
            self._input,
            hooks,
            self._outbox,
        )
        self.view = EngineView(
            setup, stage, performance, conductor, soloist, self._midi_map, take, hooks
        )

        self._now = NOW  # the latest time that it has been told
        self._appointment: Appointment | None = None  # worked out when it is asked for
        self._urgent_tasks = [
            Task(self._input.sorter.due, self._input.sort_waiting_keys),
            Task(self._performance.chord_due, self._performance.name_chord),
            Task(self._clock_due, self._performance.check_clock),
            *conductor.tasks(),
            Task(self._clock_output.due, self._clock_output.send),
            Task(self._finish_due, self._performance.finish),
        ]
        if setup.hook:
            theme = Theme(stage, hooks, setup.hook)
            self._urgent_tasks.append(Task(theme.due, theme.open_chorus))
        self._quiet_tasks = [
            Task(ender.due, ender.take_next_step),
            Task(self._timing_due, self._performance.digest_timing),
            Task(listener.digest_due, listener.digest),
            Task(take.due, take.catch_up),
        ]
        if song.chart and setup.clock == "internal":
            self._performance.play(NOW)

    @property
    def finished(self) -> bool:
        return self._performance.state is State.FINISHED

    @property
    def deadline(self) -> float:
        """When `advance` next has something to do."""
        if self._outbox.waiting:
            return NOW
        if not self._appointment:
            self._appointment = next_appointment(self._agenda(), self._now)
        return self._appointment.time

    def receive(self, message: midi.Message, now: float, port: str = INPUT) -> bool:
        """Take in any message. True if it was a player's key or pedal."""
        kind = midi.kind_of(message)
        if kind >= midi.SYSTEM:
            self._begin_work(now)
            self._performance.follow_clock(self._transport.receive(kind, message, now), now)
            return False
        if kind not in (midi.NOTE_ON, midi.NOTE_OFF, midi.CONTROL, midi.PROGRAM):
            return False
        self._begin_work(now)
        if kind == midi.PROGRAM:
            self._control_input.receive(message, now)
            return False
        if self._loopback.is_echo(kind, message, now):
            if self._loopback.is_proven:
                self._notices.add(_ECHO_NOTICE)
            return False
        if kind == midi.CONTROL and self._control_input.receive(message, now):
            return False
        self._input.hear(message, now, port)
        return True

    def advance(self, now: float) -> list[Outgoing]:
        """Do the one thing that is most urgent, and give the messages to send at once."""
        if not self._outbox.waiting:
            appointment = self._appointment
            if not appointment or now >= appointment.rival_time:
                appointment = next_appointment(self._agenda(), now)
            self._begin_work(now)
            if appointment.task and appointment.time <= now:
                appointment.task.run(now)
        return self._flush(now)

    def command(self, command: commands.Command, now: float) -> list[Outgoing]:
        """Obey, and give the messages to send at once."""
        self._begin_work(now)
        self._obey(command, now)
        return self._flush(now)

    def close(self, now: float) -> list[Outgoing]:
        """End whatever sounds, and complete the take."""
        self._begin_work(now)
        self._performance.finish(now)
        return self._flush(now)

    def _agenda(self) -> list[Task]:
        """The most urgent first."""
        if self._performance.state.is_sounding:
            return [*self._urgent_tasks, *self._ensemble.tasks, *self._quiet_tasks]
        return [] if self.finished else [*self._urgent_tasks, *self._quiet_tasks]

    def _begin_work(self, now: float) -> None:
        self._now, self._appointment = max(now, self._now), None
        self._performance.note_progress(now)

    def _flush(self, now: float) -> list[Outgoing]:
        sent = self._outbox.take_all()
        for message, route, part in sent:
            if route is not Route.PANEL:
                self._loopback.sent(message, now)
            if part == PLAYER:
                self._begin_work(now)
                self._input.hear(message, now, STAND_IN, KeyRole.LINE)
        return sent

    def _clock_due(self) -> float:
        return self._transport.source.deadline

    def _timing_due(self) -> float:
        """Not just before a note or the naming of a chord, nor while a note waits for its chord."""
        due = self._transport.digest_due
        if due == NEVER or not self._performance.state.is_sounding:
            return due
        due = max(due, self._now)
        for urgent in sorted((self._soloist.note_time, self._performance.chord_due())):
            if urgent - _QUIET_BEFORE < due < urgent + _QUIET_AFTER:
                due = urgent + _QUIET_AFTER
        return due

    def _finish_due(self) -> float:
        if self._timeline.end == NEVER or not self._transport.running:
            return NEVER
        return self._timeline.send_time(self._timeline.end)

    def _obey(self, command: commands.Command, now: float) -> None:
        performance, soloist = self._performance, self._soloist
        match command:
            case commands.Prefetch(tick, harmonies):
                self._ensemble.guarded(soloist, partial(soloist.prefetch, tick, harmonies), now)
            case commands.Answered(request):
                self._ensemble.guarded(soloist, partial(soloist.questions.take_back, request), now)
            case commands.LookedAhead(request):
                self._ensemble.guarded(soloist, partial(soloist.look_ahead.take_back, request), now)
            case commands.UpdateTake():
                self._take.catch_up(now)
            case commands.SetControl(name, value):
                self._control_input.set(name, value, now)
            case commands.SetHook(slot, hook):
                self._hooks.put(slot, hook)
            case commands.ForgetController(name):
                self._midi_map.forget(name)
            case commands.LearnControl(name):
                self._midi_map.learning = control_named(name).name if name else None
            case commands.PlayKeys(messages, port):
                for message in messages:
                    self._input.hear(message, now, port)
            case commands.LetGoOfKeys(port):
                self._input.let_go(port, now)
            case commands.ReplaceChart(chart):
                self._conductor.replace_chart(chart, now)
            case commands.LoadSet(tunes, index):
                self._conductor.load_set(SetList(tunes, index), now)
            case commands.SetMeter(meter):
                self._timeline.set_meter(meter)
                if not self._timeline.song.chart:
                    self._conductor.replace_chart(None, now)
            case commands.Play():
                performance.play(now)
            case commands.Stop():
                if self._transport.keeps_own_time:
                    performance.end_tune(now)
            case commands.SetTempo(tempo):
                self._transport.set_tempo(tempo, now)
                self._take.catch_up(now)
            case commands.ReadLink(position, tempo):
                performance.follow_clock(self._transport.read_link(position, tempo, now), now)
            case commands.PreviewBand(on):
                self._ensemble.set_previewed(
                    previewed_band(self._stage, self._setup) if on else [], now
                )
            case commands.EndNotes():
                self._ledger.end_all(self._timeline.sent_tick(now))
            case commands.SilenceOutput():
                self._ensemble.silence(self._outbox, now)
            case commands.Notify(notice, once):
                self._notices.add(notice, once)
            case _:
                assert_never(command)
