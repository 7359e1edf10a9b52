"""One voice's music, read symbol by symbol into written bars."""

import re
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.files import NOT_UTF8, not_utf8
from sideman.formats.abc import chord_names
from sideman.formats.abc.chord_names import LONGEST_QUOTE, Words
from sideman.formats.abc.endings import number_endings
from sideman.formats.abc.fields import WHOLE_NOTE
from sideman.formats.abc.pitches import Pitch, Pitches
from sideman.formats.abc.tokens import QUOTED, TIMED_NOTE, TOKEN, bar_line_of, passes_in, scaled
from sideman.formats.bars import GRAINS, WrittenBar, too_many_bars
from sideman.formats.mending import Mends
from sideman.formats.transposing import sounding_chord, sounding_signature
from sideman.music.key import SIGNATURES
from sideman.music.meter import Meter
from sideman.music.sheet import MOST_BARS

_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}  # 5, 7 and 9 depend on the meter
_QUOTED_LENGTH = 20  # of the music, in an error


class Part(NamedTuple):
    label: str
    start: int  # the index of its first bar


class _Tuplet(NamedTuple):
    notes: int
    in_time_of: int
    left: int


class Voice:
    """Keeps the top note of a double stop, and skips grace notes and decorations."""

    def __init__(self, meter: Meter | None, unit: int, pitches: Pitches, solfege: bool) -> None:
        self.meter, self.unit, self.pitches = meter, unit, pitches
        self.bars: list[WrittenBar] = []
        self.parts = [Part("", 0)]
        self.sharps: int | None = None  # of the key that it starts in, as it sounds
        self.labels_used: set[str] = set()  # of the parts in which it has music
        self.has_quotes = False
        self.mends = Mends()
        self._solfege = solfege
        self._bar = WrittenBar(None)
        self._ending_names: dict[int, str] = {}
        self._line = 0
        self._last_pitch: Pitch | None = None
        self._tied_from: Pitch | None = None
        self._last_length = 0
        self._dots = 0  # that the last note took from the next; negative if it gave them
        self._tuplet = _Tuplet(1, 1, 0)

    def read(self, code: str, line: int, start: int = 0) -> re.Match[str] | None:
        """Read on from `start`, and stop at an inline field, which is given back."""
        self._line = line
        for token in TOKEN.finditer(code, start):
            kind = token.lastgroup
            if kind == "note":
                pitch = self.pitches.of(token, self._tied_from)
                self._add(pitch, scaled(self.unit, token["length"]))
            elif kind == "bar":
                self._bar.source = line, code[start : token.start()]
                start = token.end()
                self._bar_line(token[0])
            elif kind == "field":
                return token
            elif kind != "ignored":
                self._other_symbol(token)
        return None

    def set_tempo(self, bpm: float) -> None:
        self._bar.tempos.append((self._bar.length, bpm))

    def start_part(self, label: str) -> None:
        self._close_bar()
        if len(self.parts) > 1 and self.parts[-1].start == len(self.bars):
            self.parts.pop()  # it has no bars
        self.parts.append(Part(label, len(self.bars)))

    def finish(self) -> None:
        self._close_bar()
        if not self._ending_names:
            return
        for label in number_endings(self.bars, self._ending_names):
            self.mends.add("an ending that belongs to no repeat is played once", repr(label))

    def _other_symbol(self, token: re.Match[str]) -> None:
        text = token[0]
        match token.lastgroup:
            case "quote":
                self._quote(text[1:-1])
            case "rest":
                self._add(None, scaled(self.unit, text[1:]))
            case "double_stop":
                self._double_stop(text)
            case "silent_bars":
                self._silent_bars(int(text[1:] or 1))
            case "ending":
                self._close_bar()
                self._bar.endings = passes_in(text[1:])
            case "worded_ending":
                self._worded_ending(text[2:-1])
            case "tuplet":
                self._start_tuplet(text[1:])
            case "tie":
                self._tie()
            case "broken_rhythm" if self._bar.length and not self._dots:
                self._break_rhythm(len(text) if text[0] == ">" else -len(text))
            case "decoration":
                self._mention_jump(text[1:-1])
            case "overlay":
                self._overlay(text[1:])
            case "loose_repeat" | "stray" | "broken_rhythm":
                self._misplaced(text, token.string[token.end() : token.end() + 1])
            case _ if NOT_UTF8.match(text):
                raise not_utf8()
            case _:
                start = token.start()
                raise SidemanError(f"cannot read {token.string[start : start + _QUOTED_LENGTH]!r}")

    def _mend(self, kind: str, text: str) -> None:
        self.mends.add(kind, f"{text.strip()[:_QUOTED_LENGTH]!r} on line {self._line}")

    def _misplaced(self, text: str, next_character: str) -> None:
        """A sign that a space or a line end parted from its bar line, or one with no meaning."""
        at_bar_line = not self._bar.length
        if text == ":" and at_bar_line:
            self._bar.opens_repeat = True
        elif text.startswith(":") and text != ":":
            self._bar_line(":|")
        elif text in ("1", "2") and at_bar_line and self._may_be_ending(text, next_character):
            self._bar.endings = passes_in(text)
        else:
            self._mend("skipped signs that mean nothing where they stand", text)
            return
        self._mend("joined loose signs to their bar lines, as repeats or endings", text)

    def _may_be_ending(self, number: str, next_character: str) -> bool:
        if not self.bars or next_character.isdigit():
            return False
        return (number == "2") == (self.bars[-1].passes > 0)

    def _add(self, pitch: Pitch | None, length: int) -> None:
        if self._tuplet.left:
            length = length * self._tuplet.in_time_of // self._tuplet.notes
            self._tuplet = self._tuplet._replace(left=self._tuplet.left - 1)
        if self._dots:
            length = _dotted(length, -self._dots)
        bar = self._bar
        if not bar.length:
            self._start_bar()
        if pitch:
            bar.notes.append((bar.length, length, pitch.sounding, False))
            self._last_pitch = pitch
        bar.meter = bar.meter or self.meter
        bar.length += length
        self._last_length, self._dots, self._tied_from = length, 0, None

    def _start_bar(self) -> None:
        self._bar.source = self._line, ""
        if self.bars:
            return
        written, shift = self.pitches.sharps, self.pitches.shift
        sharps = sounding_signature(written, shift) if shift % 12 else written
        self.sharps = sharps if sharps in SIGNATURES else None

    def _close_bar(self) -> None:
        if not self._bar.length:
            return
        if len(self.bars) >= MOST_BARS:
            raise too_many_bars()
        bar, self._bar = self._bar, WrittenBar(None)
        # A chord or a tempo just before the bar line belongs to the note after it.
        if bar.chords and bar.chords[-1][0] == bar.length:
            self._bar.chords.append((0, bar.chords.pop()[1]))
        if bar.tempos and bar.tempos[-1][0] == bar.length:
            self._bar.tempos.append((0, bar.tempos.pop()[1]))
        self.bars.append(bar)
        self.labels_used.add(self.parts[-1].label)

    def _bar_line(self, text: str) -> None:
        passes, ends_section, opens_repeat, endings = bar_line_of(text)
        self._close_bar()
        self.pitches.start_bar()
        if self.bars:
            closed = self.bars[-1]
            closed.passes = passes or closed.passes
            closed.ends_section |= ends_section
        self._bar.opens_repeat |= opens_repeat
        self._bar.endings = endings or self._bar.endings

    def _worded_ending(self, words: str) -> None:
        if chord_names.is_chord(words):  # so a double stop was never closed
            self._misplaced("[", "")
            self._quote(words)
        else:
            self._close_bar()
            self._ending_names[len(self.bars)] = words[:LONGEST_QUOTE]

    def _overlay(self, code: str) -> None:
        """Further voices, as far as the bar line. Their chords count if the bar has none."""
        for layer in code.split("&"):
            if self._bar.chords or '"' not in layer:
                continue
            voice = Voice(self.meter, self.unit, self.pitches.copy(), self._solfege)
            voice.mends = self.mends
            voice.read(layer, self._line)
            voice.finish()
            chords = voice.bars[0].chords if voice.bars else []
            self._bar.chords += [each for each in chords if each[0] < self._bar.length]
            self.has_quotes = True

    def _double_stop(self, text: str) -> None:
        inside, _, multiplier = re.sub(r"![^!]*!", "", text[1:]).partition("]")
        for quoted in QUOTED.findall(inside):
            self._quote(quoted)
        inside = QUOTED.sub("", inside)
        notes = list(TIMED_NOTE.finditer(inside))
        if not notes:
            self._misplaced(text, "")
            return
        top, end = max((self.pitches.of(note, self._tied_from), note.end()) for note in notes)
        self._add(top, scaled(scaled(self.unit, notes[0]["length"]), multiplier))
        if inside.startswith("-", end):
            self._tie()

    def _quote(self, text: str) -> None:
        text, bar = text[:LONGEST_QUOTE], self._bar
        self.has_quotes = True
        if bar.chords and bar.chords[-1][0] == bar.length:
            self._mention_jump(text)
            return  # a second chord on one note is an alternative to the first
        if NOT_UTF8.search(text) and re.match(r"\s*[A-H]", text):
            raise not_utf8()
        meaning = chord_names.read_quote(text, self._solfege)
        if meaning is Words.DOUBTFUL:
            self._mend("took quoted text for words, not chords", text)
        elif isinstance(meaning, Words):
            self._mention_jump(text)
        else:
            if shift := self.pitches.shift:
                meaning = sounding_chord(meaning, shift, self.pitches.sharps)
            bar.chords.append((bar.length, meaning))
            if chord_names.names_several(text):
                self._mend("kept the first of the chords in one pair of quotes", text)

    def _mention_jump(self, text: str) -> None:
        if chord_names.is_jump(text[:LONGEST_QUOTE]):
            self._mend("in ABC a jump is only printed, so it is not played out", text)

    def _tie(self) -> None:
        bar = self._bar if self._bar.length or not self.bars else self.bars[-1]
        if bar.notes:
            offset, length, pitch, _ = bar.notes[-1]
            bar.notes[-1] = offset, length, pitch, True
            self._tied_from = self._last_pitch

    def _break_rhythm(self, dots: int) -> None:
        bar, old = self._bar, self._last_length
        new = _dotted(old, dots)
        if bar.notes and bar.notes[-1][0] == bar.length - old:
            offset, _, pitch, tie = bar.notes[-1]
            bar.notes[-1] = offset, new, pitch, tie
        if bar.chords and bar.chords[-1][0] == bar.length:
            bar.chords[-1] = bar.length + new - old, bar.chords[-1][1]
        bar.length += new - old
        self._last_length, self._dots = new, dots

    def _start_tuplet(self, text: str) -> None:
        """`text` is the standard's `p:q:r`: p notes in the time of q, for the next r notes."""
        notes, in_time_of, count = (int(part or 0) for part in [*text.split(":"), "", ""][:3])
        by_meter = 3 if self.meter and self.meter.compound else 2
        in_time_of = in_time_of or _TUPLET_TIMES.get(notes, by_meter)
        self._tuplet = _Tuplet(notes, in_time_of, count or notes)

    def _silent_bars(self, count: int) -> None:
        for number in range(count):
            if number:
                self._close_bar()
            self._add(None, self.meter.ticks * GRAINS if self.meter else WHOLE_NOTE)


def _dotted(length: int, dots: int) -> int:
    """Lengthened by so many dots; or if they are negative, shortened to make room for them."""
    short = length >> abs(dots)  # halved for each dot
    return 2 * length - short if dots > 0 else short
