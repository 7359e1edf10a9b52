"""What a melody plays that is not its model's own choice: kept bars, hooks, and parts of answers."""

from collections import deque
from functools import lru_cache
from random import Random

from sideman.music.chord import Chord
from sideman.music.events import REST, Event, Harmony, Step
from sideman.music.key import KeyGuess
from sideman.music.meter import COMMON_TIME
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.finding import LONGEST_SEARCHED, Notes, last_phrase, riff_in
from sideman.soloist.motifs.fitting import Setting
from sideman.soloist.motifs.motif import Motif, MotifNote
from sideman.soloist.motifs.quote import Quote
from sideman.soloist.motifs.reply import Reply, Tactic, TradedTurn, ending_by

_REMEMBERED = 256  # notes
_CALLS_REMEMBERED = 3


@lru_cache(maxsize=512)
def _setting(key: KeyGuess, chord: Chord | None, controls: Controls) -> Setting:
    return Setting.of(chord, key.after(chord).tonic, controls)


class Prompter:
    """A hook comes before an answer. All planning is done by `hear_call`, `answer_in` and `cue`."""

    def __init__(self, seed: int, tonic: int | None = None) -> None:
        """Give the `tonic` of the major key if a whole tune is in one."""
        self._seed = seed
        self._key = KeyGuess() if tonic is None else KeyGuess(tonic, settled=True)
        self._previous: MotifNote | None = None
        self._audible: deque[MotifNote] = deque(maxlen=_REMEMBERED)  # its own notes, unless muted
        self._meter, self._bar_line = COMMON_TIME, 0  # at the last of those
        self._hooks: list[Quote] = []  # in order
        self._call: Notes = ()
        self._riff: Notes | None = None  # in that call
        self._earlier_calls: deque[Notes] = deque(maxlen=_CALLS_REMEMBERED)  # the latest first
        self._reply: Reply | None = None
        self._answered: Reply | None = None  # once the reply to the present call has begun
        self._recent_tactics: deque[Tactic] = deque(maxlen=_CALLS_REMEMBERED)

    # Between notes

    def hear_own(self, onset: int, step: Step, is_muted: bool = False) -> None:
        """The melody's latest event, in place of whatever it had from that onset on."""
        place, harmony, event = step
        self._key = self._key.after(harmony.chord)
        while self._audible and self._audible[-1].onset >= onset:
            self._audible.pop()
        if self._reply and self._reply.turn.start <= onset:
            self._answered = self._reply
        self._hooks = [hook for hook in self._hooks if hook.end > onset]
        if event.pitch != REST:
            self._previous = MotifNote(onset, event.duration, event.pitch, harmony.chord)
            if not is_muted:
                self._audible.append(self._previous)
                self._meter, self._bar_line = place.meter, onset - place.position

    def last_phrase(self, now: int) -> Motif | None:
        """Of those that could be heard."""
        notes = last_phrase(self._audible, now, self._meter, self._bar_line)
        return Motif.of(notes, self._meter, self._bar_line) if notes else None

    def hear_call(self, notes: Notes) -> None:
        """The player's call so far."""
        self._close_exchange()
        notes = notes[-LONGEST_SEARCHED:]
        if notes != self._call:
            self._call, self._reply = notes, None
            self._riff = riff_in(notes, self._earlier_calls)

    def answer_in(self, turn: TradedTurn | None) -> None:
        """Say which traded turn the next event is in, if any."""
        if self._answered and not (turn and turn.start == self._answered.turn.start):
            self._close_exchange()
        if not turn:
            self._reply = None
        elif not self._reply or self._reply.turn != turn:
            rng = Random(f"{self._seed} {turn.start}")
            self._reply = Reply(turn, self._call, self._riff, self._recent_tactics, rng)

    def hook_at(self, tick: int) -> Quote | None:
        return next((hook for hook in reversed(self._hooks) if hook.covers(tick)), None)

    def free_of_hooks(self, tick: int) -> int:
        """The first tick from this one on at which no hook that has begun has a note left."""
        return max([tick, *(hook.notes[-1].end for hook in self._begun_hooks(tick))])

    def cue(self, hook: Quote, now: int) -> None:
        """It takes the place of any that is still waiting."""
        self._hooks = [*self._begun_hooks(now), hook]

    def _begun_hooks(self, tick: int) -> list[Quote]:
        return [hook for hook in self._hooks if hook.notes[0].onset < tick]

    def forget(self) -> None:
        """The tune has begun again, or another has."""
        self._close_exchange()
        self._hooks = []
        self._drop_call()

    def _close_exchange(self) -> None:
        if not self._answered:
            return
        if self._call:
            self._earlier_calls.appendleft(self._call)
        self._recent_tactics.append(self._answered.tactic)
        self._drop_call()

    def _drop_call(self) -> None:
        self._call = ()
        self._riff = self._reply = self._answered = None

    # At a note

    def setting(self, harmony: Harmony, controls: Controls) -> Setting:
        return _setting(self._key, harmony.chord, controls)

    def quote_at(self, tick: int) -> Quote | None:
        quote = self._reply and self._reply.quote
        return self.hook_at(tick) or (quote if quote and quote.covers(tick) else None)

    def has_event_at(self, tick: int) -> bool:
        """If so, the model need not be asked."""
        return bool(self.quote_at(tick) or (self._reply and self._reply.is_closing(tick)))

    def event_at(self, tick: int, harmony: Harmony, controls: Controls) -> Event:
        """Only if it `has_event_at` this tick."""
        setting = self.setting(harmony, controls)
        if quote := self.quote_at(tick):
            event = quote.event_at(tick, harmony, setting)
        else:
            assert self._reply is not None
            event = self._reply.closing(tick, self._previous, harmony, setting)
        return self.before_any_hook(tick, event)

    def shaped(self, tick: int, event: Event, harmony: Harmony, controls: Controls) -> Event:
        """What to play for the model's own event."""
        reply = self._reply
        if reply and reply.quote and tick < reply.quote.start:
            event = ending_by(event, reply.quote.start - tick)
        elif reply:
            setting = self.setting(harmony, controls)
            event = reply.shaped(tick, event, self._previous, harmony, setting)
        return self.before_any_hook(tick, event)

    def before_any_hook(self, tick: int, event: Event) -> Event:
        for hook in self._hooks:
            if hook.start > tick:
                return ending_by(event, hook.start - tick)
        return event
