"""The chord at any tick, from what is played, what is remembered and what is charted."""

from sideman.follower.expectation import PUSH, Expectation, alike, stands
from sideman.follower.held_keys import HeldKeys
from sideman.follower.voicings import read_voicing
from sideman.music.chord import Chord
from sideman.music.chord_grid import ChordGrid
from sideman.music.events import Harmony
from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH, WHOLE
from sideman.music.sheet import Change, LeadSheet
from sideman.realtime.engine.harmony.form import Form
from sideman.realtime.engine.time.song import Expected, Song

_LONG_AGO = -(1 << 30)
_NOTHING = Change(_LONG_AGO, None)
_CHORD_KEYS = 3
# Ticks after its beat by which a change has come, from a punctual player and from one who lays back.
_PUNCTUAL, _LAID_BACK = EIGHTH, QUARTER + SIXTEENTH
_LATENESS_KEPT = 16 * WHOLE  # ticks for which one late change shows that the player lays back
_MOST_RESTS = 3  # N.C.s in a row that are looked back through


class Changes:
    """An expected chord stands until the player contradicts it, and then what they play wins."""

    def __init__(self, song: Song, held_keys: HeldKeys) -> None:
        self.heard: Chord | None = None
        self._song, self._held_keys = song, held_keys
        self._heard_at = _LONG_AGO
        # The last two chords played, each at the onset of the charted one that it stood for.
        self._played = self._played_before = _NOTHING
        self._has_departed = False  # with the latest chord
        self._late_at = _LONG_AGO  # when a change last came just after a strong beat
        self._guessed_at = _LONG_AGO  # the beat of the present chord, while that is only a guess
        self._form = Form()
        self._unlearnt: list[tuple[int, Chord, int]] = []
        self._ahead: list[Change] = []
        self._learnt_grid: ChordGrid | None = None
        self._grid_length = 0  # in ticks, of the form that it was drawn from

    @property
    def grid(self) -> ChordGrid | None:
        """The chart's or the learnt form's. A bar's number, modulo its length, is the index."""
        return self._song.chart.chord_grid if self._song.chart else self._learnt_grid

    @property
    def is_held(self) -> bool:
        """Whether the player still has a chord down."""
        return len(self._held_keys.chord) >= _CHORD_KEYS

    def expectation(self, tick: int) -> Expectation | None:
        """What the chart, or else the learnt form, says about keys that are struck at `tick`."""
        charted = self._song.charted(tick)
        expected = charted or self._remembered(tick)
        if not expected or not expected.chord:
            return None
        onset, _, coming, until = expected
        return Expectation(expected.chord, tick - onset, coming, until - tick, bool(charted))

    def hear(self, chord: Chord, tick: int, is_guess: bool = False) -> None:
        """The player struck a chord, or went on with one. A guess rests on single notes."""
        if charted := self._song.charted(tick):
            self._hear_against(charted, chord, tick)
        else:
            self._hear_for_the_form(chord, tick, is_guess)
        self.heard, self._heard_at = chord, tick

    def learn(self) -> None:
        """Tell the form memory what was heard. This can wait until the note is out."""
        if self._unlearnt:
            for heard in self._unlearnt:
                self._form.hear(*heard)
            self._ahead, self._unlearnt = self._form.ahead(), []
            if self._form.length != self._grid_length:
                self._draw_grid()

    def jump(self, tick: int, back: int) -> None:
        self.learn()
        self._form.jump(tick, back, self._song.place(tick).meter.ticks)
        self._ahead = self._form.ahead()
        self._draw_grid()  # the bars may have new numbers
        self._heard_at = self._guessed_at = _LONG_AGO
        self._played = self._played_before = _NOTHING

    def is_foreseen(self, tick: int) -> bool:
        if self._song.chart:
            has_let_go = not self.is_held and tick > self._heard_at + WHOLE
            return not self._has_departed or has_let_go
        if not self._ahead:
            return False
        lays_back = tick < self._late_at + _LATENESS_KEPT
        return tick < self._ahead[0].onset + (_LAID_BACK if lays_back else _PUNCTUAL)

    def at(self, tick: int, waited: bool = False) -> Harmony:
        """`waited` says that any chord meant for this tick would have come by now."""
        if charted := self._song.charted(tick):
            return self._with_chart(charted, tick)
        if self.is_foreseen(tick):
            return self._with_form(tick, waited)
        return Harmony(self.heard)

    def expected(self, start: int, end: int) -> list[Change]:
        """The chord at `start` and, if they are foreseen, the changes up to the first from `end` on.

        Through an N.C. the chord before it goes on.
        """
        harmony = self.at(start)
        changes = [Change(start, harmony.chord)]
        if not harmony.ticks_left:
            return changes
        if self._song.chart:
            _, *later = self._song.charted_changes(start, end)
        else:
            _, *later = self._form.changes_in(start, end + self._form.length)
        for onset, chord in later:
            changes.append(Change(onset, chord or changes[-1].chord))
            if onset >= end:
                break
        return changes

    def _draw_grid(self) -> None:
        """Of the learnt form. While its bars stay the same, so does the grid itself."""
        song, form = self._song, self._form
        self._grid_length = form.length
        if not form.length or not form.latest:
            self._learnt_grid = None
            return
        meter = song.place(form.latest.onset).meter
        count = max(form.length // meter.ticks, 1)
        top = song.bar_line(song.bars_before(form.latest.onset) // count * count)
        changes = form.changes_in(top, top + form.length)
        from_the_top = tuple(Change(onset - top, chord) for onset, chord in changes)
        grid = LeadSheet((meter,) * count, from_the_top).chord_grid
        if not self._learnt_grid or grid.bars != self._learnt_grid.bars:
            self._learnt_grid = grid

    def _hear_for_the_form(self, chord: Chord, tick: int, is_guess: bool) -> None:
        beat, bar = self._beat_meant(tick), self._song.place(tick).meter.ticks
        guessed_at = self._guessed_at
        if self.heard and self.heard.root == chord.root and tick < guessed_at + bar:
            beat = guessed_at  # the bass gave the root there, and only now is the rest played
        elif not alike(chord, self.heard):
            guessed_at = beat
            if tick - beat >= EIGHTH:
                self._late_at = tick
        self._guessed_at = guessed_at if is_guess else _LONG_AGO
        self._unlearnt.append((beat, chord, bar))

    def _hear_against(self, charted: Expected, chord: Chord, tick: int) -> None:
        is_early = charted.onset < tick and charted.until - tick <= PUSH
        in_force = self._played.chord if self._played.onset == charted.onset else None
        is_new = not alike(chord, charted.chord) and not alike(chord, in_force)
        is_pushed = is_early and (is_new or chord == charted.coming)
        onset = charted.until if is_pushed else charted.onset
        if onset != self._played.onset:
            self._played_before = self._played
        self._played = Change(onset, chord)
        self._has_departed = not alike(chord, charted.coming if is_pushed else charted.chord)

    def _with_chart(self, charted: Expected, tick: int) -> Harmony:
        chord = charted.chord or self._before(charted)
        played = self._played_for(charted, tick)
        if played and played != chord:
            if not alike(played, chord):
                return Harmony(played)
            chord = played  # only its colours differ, so the chart goes on
        return Harmony(chord, charted.coming, charted.until - tick)

    def _played_for(self, charted: Expected, tick: int) -> Chord | None:
        """What the player has put in a charted chord's place, if anything."""
        latest, earlier = self._played, self._played_before
        if latest.onset == charted.onset:
            return latest.chord
        if latest.onset < charted.onset:
            return self._held_over(charted, tick)
        if self._has_departed and tick >= self._heard_at:
            return latest.chord
        # The chart's next chord has been played early, and waits for its beat.
        return earlier.chord if earlier.onset == charted.onset else None

    def _held_over(self, charted: Expected, tick: int) -> Chord | None:
        """An earlier chord that is still down, against the chart and too long to be only late."""
        is_overdue = self._has_departed or tick >= charted.onset + _LAID_BACK
        if not self.heard or not is_overdue or not self.is_held:
            return None
        held = read_voicing(tuple(sorted(self._held_keys.chord)))
        return None if charted.chord and stands(charted.chord, held, self.heard) else self.heard

    def _with_form(self, tick: int, waited: bool) -> Harmony:
        heard = self.heard
        (onset, chord), *later = self._ahead
        if tick < onset:
            return Harmony(heard, chord, onset - tick)
        if (waited or self._heard_at >= onset) and heard != chord:
            return Harmony(heard)
        if later and later[0].onset > tick:
            return Harmony(chord, later[0].chord, later[0].onset - tick)
        return Harmony(chord)

    def _remembered(self, tick: int) -> Expected | None:
        present = self._form.latest
        if not present or not self.is_foreseen(tick):
            return None
        for coming in self._ahead:
            if tick < coming.onset:
                return Expected(present.onset, present.chord, coming.chord, coming.onset)
            present = coming
        return None

    def _beat_meant(self, tick: int) -> int:
        """A chord an eighth before a beat is meant for it, unless it is an eighth after a strong one."""
        meter, _, position, *_ = self._song.place(tick)
        into = position % meter.beat
        if not into or into < meter.beat - EIGHTH:
            return tick - into
        is_after_strong_beat = meter.ticks == WHOLE and position % (WHOLE // 2) == EIGHTH
        return tick - into if is_after_strong_beat else tick - into + meter.beat

    def _before(self, gap: Expected) -> Chord | None:
        """Through an N.C. the line goes on over the chord before it."""
        for _ in range(_MOST_RESTS):
            gap = self._song.charted(gap.onset - 1) or gap
            if gap.chord:
                break
        return gap.chord
