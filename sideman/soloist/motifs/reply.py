"""The plan of an answer in trading: what it quotes from the call, and where it comes to rest."""

from collections.abc import Collection
from random import Random
from typing import NamedTuple

from sideman.music.events import LONGEST, REST, Event, Harmony
from sideman.music.meter import EIGHTH, SIXTEENTH, Meter
from sideman.soloist.motifs import variations
from sideman.soloist.motifs.finding import Notes, phrases_in
from sideman.soloist.motifs.fitting import Setting, resting_pitch
from sideman.soloist.motifs.motif import Motif, MotifNote
from sideman.soloist.motifs.quote import Quote
from sideman.soloist.motifs.variations import Variation, half_bar, rounded_up

_LONGEST_RIFF = 2  # bars; it also takes no more than half of a turn
_FEWEST_QUOTED = 3  # notes
_TAIL_NOTES = 4  # of a call with no riff
_SHORT_TURN = 2  # bars
_LONGEST_LAST_NOTE = 2  # beats
_FEWEST_BEATS_FOR_ROOM = 6  # in a turn; a shorter one leaves only an eighth


class TradedTurn(NamedTuple):
    start: int
    end: int
    meter: Meter
    bar_line: int  # the latest, at its start
    hands_over: bool = True  # False if the soloist plays straight on


class Tactic(NamedTuple):
    """A way to answer."""

    weight: int
    variation: Variation | None = None
    quotes: bool = True
    states_it_first: bool = False  # the variation follows the riff itself, if both fit
    comes_last: bool = False  # the soloist's own notes lead up to the quote


_FOR_A_RIFF = (
    Tactic(2),
    Tactic(2, comes_last=True),
    Tactic(4, variations.moved),
    Tactic(2, variations.displaced),
    Tactic(1, variations.newly_ended),
    Tactic(2, variations.sequenced),
    Tactic(1, variations.fragmented, states_it_first=True),
    Tactic(1, variations.ornamented, states_it_first=True),
    Tactic(1, variations.inverted),
    Tactic(2, quotes=False),
)
_FOR_A_LINE = (Tactic(1), Tactic(1, variations.moved), Tactic(3, quotes=False))


class Reply:
    """The model plays whatever is not quoted, until it is time to land on a last note."""

    def __init__(
        self,
        turn: TradedTurn,
        call: Notes,
        riff: Notes | None,
        recent_tactics: Collection[Tactic],
        rng: Random,
    ) -> None:
        self.turn = turn
        self._closing_bar = max(turn.end - turn.meter.ticks, (turn.start + turn.end) // 2)
        self._landing, self._silence = _landing_in(turn, self._closing_bar, rng)
        self._landed_at: int | None = None  # the onset of the last note, once there is one
        fresh = [tactic for tactic in _FOR_A_RIFF if tactic not in recent_tactics]
        tactics = fresh if riff else _FOR_A_LINE
        (self.tactic,) = rng.choices(tactics, [tactic.weight for tactic in tactics])
        notes = riff or _tail_of(call)
        has_a_quote = self.tactic.quotes and len(notes) >= _FEWEST_QUOTED
        self.quote = self._quote_of(notes, rng) if has_a_quote else None

    def is_closing(self, tick: int) -> bool:
        """Whether the next event is `closing`'s, and not the model's."""
        return self._has_landed(tick) or tick >= self._landing

    def closing(
        self, tick: int, previous: MotifNote | None, harmony: Harmony, setting: Setting
    ) -> Event:
        """The last note, unless the line is holding a good one already. After that, silence."""
        if self._has_landed(tick) or not previous:
            return self._silence_from(tick)
        self._landed_at = tick
        is_over = previous.duration >= self.turn.meter.beat or previous.end < tick
        if is_over and self._could_be_last(previous):
            return self._silence_from(tick)
        pitch = resting_pitch(previous.pitch, setting)
        length = min(self._silence - tick, _LONGEST_LAST_NOTE * self.turn.meter.beat)
        if pitch is None or length < SIXTEENTH:
            return self._silence_from(tick)
        is_spoilt_later = harmony.coming and not harmony.coming.has(pitch)
        return Event(pitch, min(length, harmony.ticks_left) if is_spoilt_later else length)

    def shaped(
        self,
        tick: int,
        event: Event,
        previous: MotifNote | None,
        harmony: Harmony,
        setting: Setting,
    ) -> Event:
        """What to play for an event of the model's. A phrase that ends near the landing is the last."""
        if not self.turn.hands_over:
            return event
        if event.pitch != REST:
            note = MotifNote(tick, event.duration, event.pitch, harmony.chord)
            is_held_over = note.end > self._landing + EIGHTH and self._could_be_last(note)
            return ending_by(event, (self._silence if is_held_over else self._landing) - tick)
        if previous and self._could_be_last(previous):
            self._landed_at = tick
            return self._silence_from(tick)
        if tick > self._closing_bar:
            return self.closing(tick, previous, harmony, setting)
        lead_up = self._landing - self.turn.meter.beat  # so that the last note is not alone
        return ending_by(event, (lead_up if tick < lead_up else self._landing) - tick)

    def _has_landed(self, tick: int) -> bool:
        return self._landed_at is not None and tick > self._landed_at

    def _could_be_last(self, note: MotifNote) -> bool:
        return note.onset >= self._closing_bar and (not note.chord or note.chord.has(note.pitch))

    def _silence_from(self, tick: int) -> Event:
        return Event(REST, min(self.turn.end - tick, LONGEST))

    def _quote_of(self, notes: Notes, rng: Random) -> Quote | None:
        turn, tactic, meter = self.turn, self.tactic, self.turn.meter
        longest = min((turn.end - turn.start) // 2, _LONGEST_RIFF * meter.ticks)
        riff = Motif.of(notes, meter, turn.bar_line).opening(max(longest, meter.ticks))
        motif = tactic.variation(riff, rng) if tactic.variation else riff
        onset, both = self._onset_for(riff), variations.followed_by(riff, motif)
        if tactic.states_it_first and onset + both.notes[-1].onset - both.start < self._landing:
            motif = both
        onset += (motif.start - riff.start) % meter.ticks
        room = self._landing - onset
        if sum(note.onset - motif.start < room for note in motif.notes) < _FEWEST_QUOTED:
            return None
        motif, wait = _ending_on_an_eighth(motif).opening(room), onset - turn.start
        if wait > meter.beat + EIGHTH:
            return Quote(motif, onset, before=EIGHTH)
        # An answer begins on time, and the model could not reach the quote in so short a wait.
        return Quote(variations.led_into(motif, wait, rng) if wait else motif, turn.start)

    def _onset_for(self, motif: Motif) -> int:
        """Where it was in the bar, or in the half bar, or else in the beat."""
        turn, meter = self.turn, self.turn.meter
        latest = self._landing - (motif.end - motif.start)
        wait = motif.start - (turn.start - turn.bar_line)
        for period in (half_bar(meter), meter.beat):
            onset = turn.start + wait % period
            if onset <= latest:
                return latest - (latest - onset) % period if self.tactic.comes_last else onset
        return turn.start + wait % meter.beat


def ending_by(event: Event, room: int) -> Event:
    """Cut to fit so many ticks; or stretched to, if too little would be left for a note."""
    fills_it = room - event.duration < SIXTEENTH
    return Event(event.pitch, room) if fills_it else event


def _ending_on_an_eighth(motif: Motif) -> Motif:
    """So that the model does not go on from the middle of a triplet."""
    *earlier, last = motif.notes
    duration = rounded_up(last.end, EIGHTH) - last.onset
    return motif.with_notes([*earlier, last._replace(duration=duration)])


def _landing_in(turn: TradedTurn, earliest: int, rng: Random) -> tuple[int, int]:
    """The tick by which the last note begins, and the one by which it ends."""
    if not turn.hands_over:
        return turn.end, turn.end
    meter, length = turn.meter, turn.end - turn.start
    has_room = length >= _FEWEST_BEATS_FOR_ROOM * meter.beat
    silence = turn.end - (meter.beat if has_room else min(EIGHTH, length // 2))
    last_bar = turn.end - meter.ticks
    beats = [tick for tick in range(last_bar, silence - EIGHTH + 1, meter.beat) if tick >= earliest]
    strong = [tick for tick in beats if not (tick - last_bar) % half_bar(meter)]
    is_short = length <= _SHORT_TURN * meter.ticks  # so it needs all the time that it can get
    options = beats[-1:] if is_short else strong or beats
    return rng.choice(options) if options else silence, silence


def _tail_of(call: Notes) -> Notes:
    """A line with no riff is answered from where it left off."""
    return phrases_in(call)[-1][-_TAIL_NOTES:] if call else ()
