"""The parts that are playing. A fault in one costs it a note, and the others play on."""

import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sideman.music import midi
from sideman.realtime.engine.agenda import NOW, Task
from sideman.realtime.engine.outbox import Outbox, Route
from sideman.realtime.engine.parts.part import Part, Stage
from sideman.realtime.engine.parts.scheduler import NoteScheduler
from sideman.soloist.answers import ModelFailure

_RETRY = 0.05  # seconds after a failure


class Ensemble:
    def __init__(self, stage: Stage, soloist: NoteScheduler, others: list[Part]) -> None:
        self.soloist = soloist
        self.parts: list[Part] = []
        self.tasks: list[Task] = []
        self._stage = stage
        self._retry_at: dict[Part, float] = {}
        self._set_parts([soloist, *others])

    def set_previewed(self, previewed: list[Part], now: float) -> None:
        """In place of any parts that only the panel hears."""
        timeline, kept = self._stage.timeline, []
        for part in self.parts:
            if part.voice.route is Route.PANEL:
                self._stage.ledger.end_part(part.voice, timeline.sent_tick(now))
            else:
                kept.append(part)
        for part in previewed:
            part.come_in(timeline.next_beat(now), now)
        self._set_parts(kept + previewed)

    def silence(self, outbox: Outbox, now: float) -> None:
        """End every note that the synth could be holding, whether or not it is in the ledger."""
        self._stage.ledger.end_all(self._stage.timeline.sent_tick(now))
        for part in self.parts:
            if part.voice.route is Route.OUTPUT:
                for message in midi.silence(part.voice.channel):
                    outbox.send(message)

    def come_in(self, tick: int, now: float) -> None:
        for part in self.parts:
            part.come_in(tick, now)

    def follow_turns(self, tick: int, now: float) -> None:
        for part in self.parts:
            part.follow_turns(tick, now)

    def lay_out(self, tick: float) -> None:
        self._stage.ledger.end_all(tick)
        self.soloist.lay_out(round(tick))

    def stops_waiting_at(self) -> float:
        return min([part.stops_waiting_at() for part in self.parts])

    def hear_chord(self, tick: int, now: float) -> None:
        for part in self.parts:
            part.hear_chord(tick, now)

    def guarded(self, part: Part, work: Callable[[float], None], now: float) -> None:
        try:
            work(now)
        except ModelFailure as failure:
            culprit = "the GPU" if self._stage.controls.fall_back_to_cpu() else "the model"
            self._recover(part, f"{culprit} failed and a note was skipped ({failure})", now)
        except Exception as error:  # on stage, no fault is worth stopping the music for
            self._recover(part, _own_fault(part, error), now)

    def _recover(self, part: Part, notice: str, now: float) -> None:
        self._stage.notices.add(notice)
        self._retry_at[part] = now + _RETRY
        self._set_parts(self.parts)
        if part is self.soloist:
            self.soloist.start_afresh()
        part.come_in(self._stage.timeline.next_beat(now + _RETRY), now)

    def _set_parts(self, parts: list[Part]) -> None:
        """The soloist's note goes first, since it ends the one before it by itself."""
        self.parts = parts
        soloist, *others = parts
        tasks = [(part, task) for part in others for task in part.note_tasks()]
        tasks += [(part, task) for part in parts for task in part.planning_tasks()]
        self.tasks = [
            *(self._guarded_task(soloist, task) for task in soloist.note_tasks()),
            Task(self._note_end_due, self._end_due_notes),
            *(self._guarded_task(part, task) for part, task in tasks),
        ]

    def _note_end_due(self) -> float:
        return self._stage.timeline.send_time(self._stage.ledger.next_end)

    def _end_due_notes(self, now: float) -> None:
        ledger = self._stage.ledger
        ledger.end_due(max(self._stage.timeline.sent_tick(now), ledger.next_end))

    def _guarded_task(self, part: Part, task: Task) -> Task:
        run = partial(self.guarded, part, task.run)
        retry_at = self._retry_at.get(part, NOW)
        if retry_at == NOW:
            return Task(task.due, run)
        return Task(lambda: max(task.due(), retry_at), run)


def _own_fault(part: Part, error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"a fault in Sideman itself made the {part.voice.name} skip a note; please report it "
        f"({type(error).__name__}: {error}, in {Path(frame.filename).name} line {frame.lineno})"
    )
