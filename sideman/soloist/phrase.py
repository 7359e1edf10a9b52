"""For `keep`: the last few bars, played round and round and fitted to each chord."""

from collections.abc import Sequence
from typing import NamedTuple

from sideman.music.events import REST, Event, Harmony, Step
from sideman.music.meter import QUARTER
from sideman.soloist.motifs.fitting import Setting
from sideman.soloist.motifs.motif import Motif, notes_of
from sideman.soloist.motifs.quote import Quote

_SHORT_BARS, _LONG_BARS = 2, 4
_FEWEST_EVENTS = 4  # after a breath, for a short phrase to be worth keeping


class KeptPhrase(NamedTuple):
    quote: Quote  # where it was first played

    def event_at(self, tick: int, harmony: Harmony, setting: Setting) -> Event:
        return self.quote.event_at(self._first_time(tick), harmony, setting)

    def rehearse(self, tick: int, harmony: Harmony, setting: Setting) -> None:
        self.quote.rehearse(self._first_time(tick), harmony, setting)

    def _first_time(self, tick: int) -> int:
        start, end = self.quote.start, self.quote.end
        return start + (tick - start) % (end - start)


def kept_phrase(steps: Sequence[tuple[int, Step]], end: int) -> KeptPhrase | None:
    """The last two bars if a phrase began in them and has some notes; otherwise the last four."""
    if not steps:
        return None
    last_onset, (place, _, _) = steps[-1]
    bar = place.meter.ticks
    recent = [step.event for onset, step in steps if onset >= end - _SHORT_BARS * bar]
    has_breath = any(
        pitch == REST and duration >= QUARTER for pitch, duration in recent[:-_FEWEST_EVENTS]
    )
    start = end - (_SHORT_BARS if has_breath else _LONG_BARS) * bar
    notes = [
        note.ending_by(end)
        for note in notes_of(row for row in steps if row[0] + row[1].event.duration > start)
        if note.onset < end
    ]
    if steps[0][0] > start or not notes:
        return None
    first = notes[0]
    if first.onset < start:
        notes[0] = first._replace(onset=start, duration=first.end - start)
    motif = Motif.of(notes, place.meter, bar_line=last_onset - place.position)
    onset = notes[0].onset
    return KeptPhrase(Quote(motif, onset, before=onset - start, after=end - notes[-1].end))
