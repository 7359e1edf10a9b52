"""Keeping a slow model's notes on time: it answers early, and its answer is fitted to the real chord."""

from collections import deque

from sideman.music.events import REST, Event, Harmony
from sideman.music.meter import EIGHTH
from sideman.realtime.engine.agenda import NEVER, NOW
from sideman.realtime.engine.arrangement.last_notes import last_pitch
from sideman.realtime.engine.parts.part import Stage
from sideman.realtime.engine.parts.questions import Questions
from sideman.soloist.answers import Request
from sideman.soloist.controls import Controls
from sideman.soloist.melody import Melody
from sideman.soloist.motifs.fitting import fitted_pitch
from sideman.soloist.soloist import Plan


class Drafts:
    """A draft is the answer for the chord that was expected. A quick model needs none."""

    def __init__(self, stage: Stage, melody: Melody, questions: Questions) -> None:
        self._stage, self._melody, self._questions = stage, melody, questions
        self._asked: deque[Request] = deque(maxlen=2)  # the latest first; it may still be out
        self._closed: Plan | None = None  # for which it is too late to ask again

    def due(self, values: Controls) -> float:
        melody = self._melody
        if self._questions.is_waiting or melody.plan is self._closed:
            return NEVER
        return NOW if self._request(values) else NEVER

    def ask(self, values: Controls, seconds_left: float) -> None:
        """Unless the answer would be too late, and the note can do without it."""
        melody, changes = self._melody, self._stage.listener.changes
        is_too_late = seconds_left < melody.soloist.thinking
        may_be_fitted = self._draft() or not changes.is_foreseen(melody.tick)
        if is_too_late and may_be_fitted and self.fitted(changes.at(melody.tick), values):
            self._closed = melody.plan
        elif request := self._request(values):
            self._asked.appendleft(request)
            self._questions.ask(request)

    def fitted(self, harmony: Harmony, values: Controls) -> Event | None:
        """An event for the melody's plan, with no call to the model. None if the model must answer."""
        chord = harmony.chord
        if not self._melody.soloist.thinking or not chord:
            return None
        if not (draft := self._draft()):
            return self._stopgap(harmony, values)
        (pitch, duration), old_chord = draft.events[0], draft.harmonies[0].chord
        if pitch != REST:
            pitch = fitted_pitch(pitch, old_chord, chord, values)
        return Event(pitch, duration)

    def _stopgap(self, harmony: Harmony, values: Controls) -> Event | None:
        """A new chord has called for a note at once. A tone of it is held while the model thinks."""
        melody, chord = self._melody, harmony.chord
        latest = melody.latest
        assert chord is not None and melody.plan is not None
        if latest and latest.harmony.chord:
            is_new = latest.harmony.chord.tones != chord.tones
        else:
            is_new = not self._stage.listener.changes.is_foreseen(melody.tick)
        if not is_new:
            return None
        previous = latest.event.pitch if latest and latest.event.pitch != REST else None
        beat = melody.plan.place.meter.beat
        end = self._stage.timeline.song.round_up(melody.tick + EIGHTH, beat)
        return Event(last_pitch([chord], previous, values) or REST, end - melody.tick)

    def _request(self, values: Controls) -> Request | None:
        melody = self._melody
        if not melody.plan:
            return None
        return melody.request(melody.plan, [self._stage.listener.changes.at(melody.tick)], values)

    def _draft(self) -> Request | None:
        plan = self._melody.plan
        return next((each for each in self._asked if each.plan is plan and each.events), None)
