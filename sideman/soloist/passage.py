"""Generating a melody over chords that are known beforehand, with no clock."""

from collections.abc import Sequence
from typing import Protocol

from sideman.music.events import REST, Event, Harmony, Place, harmony_in, place_in
from sideman.music.sheet import Change, LeadSheet, Note
from sideman.soloist.bundle import Sampling
from sideman.soloist.controls import Controls
from sideman.soloist.resolving import resolved
from sideman.soloist.soloist import Question, Soloist, State


class Passage(Protocol):
    """A stretch of music that is being filled with a melody, one event after another."""

    @property
    def is_done(self) -> bool: ...

    @property
    def place(self) -> Place:
        """Where the next event starts."""

    @property
    def harmony(self) -> Harmony:
        """The chords there."""

    def add(self, event: Event, harmony: Harmony) -> Event:
        """Take the next event and the harmony it was chosen for. Give as much of it as fitted."""


class SheetPassage:
    """The passage between two ticks of a lead sheet. Its last event is cut off at the end."""

    def __init__(self, sheet: LeadSheet, start: int, end: int) -> None:
        self.notes: list[Note] = []
        self.chords: list[Change] = []  # the one under each event
        self._sheet = sheet
        self._tick = start
        self._end = end

    @property
    def is_done(self) -> bool:
        return self._tick >= self._end

    @property
    def place(self) -> Place:
        return place_in(self._sheet, self._tick, self._sheet.tempo)

    @property
    def harmony(self) -> Harmony:
        return harmony_in(self._sheet, self._tick)

    def add(self, event: Event, harmony: Harmony | None = None) -> Event:
        duration = min(event.duration, self._end - self._tick)
        if event.pitch != REST:
            self.notes.append(Note(self._tick, duration, event.pitch))
        if harmony:
            self.chords.append(Change(self._tick, harmony.chord))
        self._tick += duration
        return Event(event.pitch, duration)


def improvise(
    soloist: Soloist,
    passages: Sequence[Passage],
    states: Sequence[State],
    controls: Controls,
    harmonises: bool = False,
) -> list[State]:
    """Fill the passages side by side, each from its own state, and give the states after them.

    With `harmonises`, the soloist plays over chords of its own in place of the passages'.
    """
    states = list(states)
    is_steered = soloist.manifest.sampling != Sampling()  # a paper's bare network is left as it is
    while lanes := [lane for lane, passage in enumerate(passages) if not passage.is_done]:
        questions = []
        for lane in lanes:
            passage = passages[lane]
            plan = soloist.prepare(states[lane], passage.place)
            harmony = Harmony(soloist.harmonise(plan, controls)) if harmonises else passage.harmony
            questions.append(Question(plan, harmony, controls))
        events = soloist.choose_all(questions)
        for lane, (plan, harmony, _), event in zip(lanes, questions, events, strict=True):
            played = passages[lane].add(
                resolved(event, harmony, controls) if is_steered else event, harmony
            )
            states[lane] = soloist.commit(plan, harmony, played)
    return states
