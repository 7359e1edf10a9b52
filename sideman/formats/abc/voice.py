"""One voice's music code, read line by line into written bars."""

import re
from collections.abc import Callable

from sideman.errors import SidemanError
from sideman.formats.abc.fields import ACCIDENTALS, WHOLE_NOTE, quoted_chords
from sideman.formats.bars import GRAINS, WrittenBar, too_many_bars
from sideman.music.meter import Meter
from sideman.music.pitch import NATURALS
from sideman.music.sheet import MOST_BARS

_LENGTH = r"\d{0,3}/{0,6}\d{0,3}"
_NOTE = rf"(?P<sign>\^\^|__|[_^=])?(?P<letter>[A-Ga-g])(?P<octave>[,']*)(?P<length>{_LENGTH})"
_PASSES = r"[1-9](?:[,-][1-9])*"
_NOTES = re.compile(_NOTE)
_TOKEN = re.compile(
    "|".join(
        f"(?P<{kind}>{pattern})"
        for kind, pattern in {
            "note": _NOTE,
            "field": r"\[[A-Za-z]:[^\]]*\]",
            "bar": rf"(?:\[?:*\|[|:\]]*|::+)(?:{_PASSES})?",
            "quote": r'"[^"]*"',
            "ending": rf"\[{_PASSES}",
            "stop": rf"\[[^\[\]|]+\]{_LENGTH}|\+[A-Ga-g,'^=_\d/]{{0,30}}[A-G][A-Ga-g,'^=_\d/]{{0,30}}\+",
            "rest": rf"[zx]{_LENGTH}",
            "silence": r"[ZX]\d{0,6}",
            "tuplet": r"\([2-9](?::\d?){0,2}",
            "tie": "-",
            "broken": ">{1,3}|<{1,3}",
            "overlay": r"&[^|]*?(?=:*\||$)",
            "ignored": r"[\s()`\\$*.~yH-Wh-w]|![^!\s|]*!|!|\+[^+\s|]*\+|\{[^{}]*\}",
            "unknown": ".",
        }.items()
    )
)
_LONGEST_BAR = 64 * WHOLE_NOTE
_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}


def _scaled(length: int, text: str) -> int:
    """`length` times a multiplier such as `3/2` or `//`."""
    if not text:
        return length
    top, slash, bottom = text.partition("/")
    divisor = int(bottom.lstrip("/") or 2) << bottom.count("/") if slash else 1
    if not divisor or not int(top or 1):
        raise SidemanError(f"a note cannot have the length {text!r}")
    return length * int(top or 1) // divisor


def _passes(text: str) -> frozenset[int]:
    spans = [[int(end) for end in span.split("-")] for span in text.split(",")]
    return frozenset(number for span in spans for number in range(span[0], span[-1] + 1))


class Voice:
    """Keeps the top note of a double stop, and skips grace notes and decorations."""

    def __init__(self, on_field: Callable[[str, str], None]) -> None:
        self.meter: Meter | None = None
        self.unit = 0  # grains; 0 until a field or the meter fixes it
        self.signature: dict[str, int] = {}
        self.muted = False  # while another voice is being written
        self.bars: list[WrittenBar] = []
        self._on_field = on_field
        self._bar = WrittenBar(None)
        self._accidentals: dict[str, int] = {}
        self._held: tuple[int, int] | None = None  # a tied note's natural and sounding pitch
        self._last_natural = 0
        self._last_length = 0
        self._broken = 0  # the dots that the last note took from the next; negative if it gave
        self._tuplet = (1, 1, 0)  # so many notes in the time of so many, and notes left

    def read(self, line: str, number: int) -> None:
        start = 0
        for token in _TOKEN.finditer(line):
            kind, text = token.lastgroup, token[0]
            if kind == "bar":
                self._bar.source, start = (number, line[start : token.start()]), token.end()
            if kind == "field":
                self._on_field(text[1], text[3:-1].strip())
            elif self.muted:
                continue
            elif kind == "note":
                self._add(self._pitch(token), _scaled(self.unit, token["length"]))
            elif kind == "bar":
                self._bar_line(text)
            elif kind == "quote":
                self._quote(text[1:-1])
            elif kind == "rest":
                self._add(None, _scaled(self.unit, text[1:]))
            elif kind == "stop":
                self._double_stop(text)
            elif kind == "silence":
                self._silent_bars(int(text[1:] or 1))
            elif kind == "ending":
                self.close_bar()
                self._bar.endings = _passes(text[1:])
            elif kind == "tuplet":
                self._start_tuplet(text[1:])
            elif kind == "tie":
                self._tie()
            elif kind == "broken":
                self._break_rhythm(len(text) if text[0] == ">" else -len(text))
            elif kind == "unknown":
                raise SidemanError(f"cannot read {line[token.start() :][:20]!r}")

    def close_bar(self) -> None:
        if not self._bar.length:
            return
        if len(self.bars) >= MOST_BARS:
            raise too_many_bars()
        bar, self._bar = self._bar, WrittenBar(None)
        # A chord written just before the bar line belongs to the note after it.
        if bar.chords and bar.chords[-1][0] == bar.length:
            self._bar.chords.append((0, bar.chords.pop()[1]))
        self.bars.append(bar)

    def _pitch(self, note: re.Match[str]) -> tuple[int, int]:
        """The note's natural pitch and its sounding pitch."""
        sign, letter, octave = note.group("sign", "letter", "octave")
        name = letter.upper()
        natural = 60 + NATURALS[name] + 12 * (letter != name)
        if octave:
            natural += 12 * (octave.count("'") - octave.count(","))
        if not 2 <= natural <= 125:
            raise SidemanError(f"{note[0][:20]!r} is outside the range of MIDI")
        if sign:
            self._accidentals[name] = ACCIDENTALS[sign]
        elif self._held and self._held[0] == natural:
            return self._held
        return natural, natural + self._accidentals.get(name, self.signature.get(name, 0))

    def _add(self, pitch: tuple[int, int] | None, length: int) -> None:
        notes, time, left = self._tuplet
        if left:
            length = length * time // notes
            self._tuplet = notes, time, left - 1
        if self._broken:
            length = self._dotted(length, -self._broken)
        bar = self._bar
        if pitch:
            self._last_natural = pitch[0]
            bar.notes.append((bar.length, length, pitch[1], False))
        bar.meter = bar.meter or self.meter
        bar.length += length
        if bar.length > _LONGEST_BAR:
            raise SidemanError("a bar is longer than 64 whole notes")
        self._last_length, self._broken, self._held = length, 0, None

    def _double_stop(self, text: str) -> None:
        inside, _, multiplier = re.sub(r"![^!]*!", "", text[1:]).partition("]")
        for name in re.findall(r'"([^"]*)"', inside):
            self._quote(name)
        inside = re.sub(r'"[^"]*"', "", inside)
        notes = list(_NOTES.finditer(inside))
        if not notes:
            raise SidemanError(f"cannot read {text[:20]!r}")
        pitch, end = max((self._pitch(note), note.end()) for note in notes)
        self._add(pitch, _scaled(_scaled(self.unit, notes[0]["length"]), multiplier))
        if inside.startswith("-", end):
            self._tie()

    def _quote(self, text: str) -> None:
        bar = self._bar
        # A second chord on one note is an alternative to the first.
        if not bar.chords or bar.chords[-1][0] != bar.length:
            bar.chords += [(bar.length, chord) for chord in quoted_chords(text[:200])]

    def _tie(self) -> None:
        bar = self._bar if self._bar.length or not self.bars else self.bars[-1]
        if bar.notes:
            offset, length, pitch, _ = bar.notes[-1]
            bar.notes[-1] = offset, length, pitch, True
            self._held = self._last_natural, pitch

    @staticmethod
    def _dotted(length: int, dots: int) -> int:
        short = length >> abs(dots)
        return 2 * length - short if dots > 0 else short

    def _break_rhythm(self, dots: int) -> None:
        bar, old = self._bar, self._last_length
        if not bar.length:
            raise SidemanError("'>' or '<' needs a note before it in the bar")
        new = self._dotted(old, dots)
        if bar.notes and bar.notes[-1][0] == bar.length - old:
            offset, _, pitch, tie = bar.notes[-1]
            bar.notes[-1] = offset, new, pitch, tie
        if bar.chords and bar.chords[-1][0] == bar.length:
            bar.chords[-1] = bar.length + new - old, bar.chords[-1][1]
        bar.length += new - old
        self._last_length, self._broken = new, dots

    def _start_tuplet(self, text: str) -> None:
        notes, time, count = (int(part or 0) for part in [*text.split(":"), "", ""][:3])
        usual = _TUPLET_TIMES.get(notes, 3 if self.meter and self.meter.compound else 2)
        self._tuplet = notes, time or usual, count or notes

    def _silent_bars(self, count: int) -> None:
        for number in range(count):
            if number:
                self.close_bar()
            self._add(None, self.meter.ticks * GRAINS if self.meter else WHOLE_NOTE)

    def _bar_line(self, text: str) -> None:
        signs = text.rstrip("0123456789,-")
        self.close_bar()
        self._accidentals = {}
        if "|" not in signs:
            signs = ":|:"
        if self.bars:
            if closing := len(signs) - len(signs.lstrip(":")):
                self.bars[-1].passes = closing + 1
            self.bars[-1].ends_section |= len(signs.strip(":")) > 1
        self._bar.opens_repeat |= ":" in signs.lstrip(":")
        if numbers := text.removeprefix(signs) if "|" in text else text.lstrip(":"):
            self._bar.endings = _passes(numbers)
