"""Chord charts as plain text: `Dm7 G7 | Cmaj7 | % |`."""

import math
import re

from sideman.errors import SidemanError
from sideman.formats.bars import GRAINS, WrittenBar, assemble, too_many_bars
from sideman.formats.repeats import unfold
from sideman.music.chord import Chord
from sideman.music.meter import COMMON_TIME, Meter, checked_tempo
from sideman.music.sheet import MOST_BARS, LeadSheet
from sideman.music.symbols import parse_chord

_SIGNS = str.maketrans({"‖": "||", "𝄁": "||", "𝄆": "|:", "𝄇": ":|", "│": "|", "｜": "|", "𝄎": "%"})
_HEADER = re.compile(
    r"(title|tempo|bpm|meter|time(?: signature)?|key|composer|style)\s*[:=](?!\|)(.*)", re.I
)
_SECTION = r"(?:intro|verse|pre-?chorus|chorus|bridge|outro|coda|solos?|head|tag|ending|interlude)"
_LABEL = re.compile(
    rf"\[[^\W\d][^\[\]|]*\]|[^\W\d][\w '’-]{{0,30}}:(?![|:])|\(?{_SECTION}\b ?\d?\)?", re.I
)
_BAR_LINE = re.compile(r"(\[?:?\|[|\]]*(?::\|*(?=:)|:)?|::)")
_TIMES = re.compile(r"\s*\(?(?:[x×]\s?(\d{1,6})|(\d{1,6})[x×])\)?(?!\S)")
_ENDING = re.compile(r"\s*[\[(]?([1-9](?:\.?,\s?[1-9])*)(?:[.)\]]+|(?=\s))")
_METER = re.compile(r"\s*[\[(]?(\d{1,3}/\d\d?)[\])]?(?!\S)")
_WORD = re.compile(r"N\. ?C\.?|(?:\([^()\s]*(?:, [^()\s]*)*\)|[^\s,]| (?=\([#b♯♭]\d))+")
_HOLDS = ("/", ".", "-", "–")


def read_chart(text: str, meter: Meter = COMMON_TIME) -> LeadSheet:
    """`meter` holds until the chart names another."""
    lines = [(at, line.strip()) for at, line in enumerate(text.translate(_SIGNS).splitlines(), 1)]
    lines = [(at, line) for at, line in lines if line and not line.startswith("#")]
    chart = _Chart(meter, barred=any("|" in line for _, line in lines))
    for number, line in lines:
        try:
            chart.read(line, is_last=number == lines[-1][0])
        except SidemanError as error:
            raise SidemanError(f"line {number}, bar {len(chart.bars) + 1}: {error}") from None
    sheet = assemble(unfold(chart.bars), chart.title, chart.tempo)
    if not sheet.changes:
        raise SidemanError("no chords found")
    return sheet


def _is_chord(word: str) -> bool:
    try:
        parse_chord(word.rstrip("/,") or "C")
    except SidemanError:
        return False
    return True


def _is_prose(line: str) -> bool:
    """Whether a line holds a word, as against only chords and slips of the finger in them."""
    word = r"[^\W\dA-H]\S*|[A-H][a-z'’]*[aeiouy][a-z'’]*\W?"
    slip = r"[A-H][#b]?(m|maj|min|dim|aug|sus|add|alt)[a-z]?|[a-h][#b]?m?\d*"
    return "|" not in line and any(
        re.fullmatch(word, each) and not re.fullmatch(slip, each) and not _is_chord(each)
        for each in line[:200].split()
    )


class _Chart:
    def __init__(self, meter: Meter, barred: bool) -> None:
        self.bars: list[WrittenBar] = []
        self.title = ""
        self.tempo: float | None = None
        self._meter, self._barred = meter, barred
        self._opens = False  # for the next bar
        self._endings: frozenset[int] = frozenset()

    def read(self, line: str, is_last: bool) -> None:
        if header := _HEADER.fullmatch(line):
            self._header(header[1].lower(), header[2].strip())
            return
        label = _LABEL.match(line)
        if not (self.bars or self.title or is_last) and _is_prose(
            line[label.end() if label else 0 :]
        ):
            self.title = line
            return
        if self._barred and not is_last and re.fullmatch("[A-D]", line):
            raise SidemanError(f"is {line!r} a section or a chord? Write [{line}] or | {line} |")
        if label:
            line = line[label.end() :]
            self._bar_line("||")
        pieces = _BAR_LINE.split(line)
        for index, piece in enumerate(pieces):
            if index % 2:
                self._bar_line(piece)
            elif piece.strip():
                self._cell(piece)
            elif pieces[index - 1 : index + 2 : 2] == ["|", "|"]:
                self._add([])  # an empty bar holds the chord

    def _header(self, name: str, value: str) -> None:
        if name == "title":
            self.title = value
        elif name in ("tempo", "bpm") and (number := re.search(r"\d+([.,]\d+)?(?![\d/])", value)):
            self.tempo = checked_tempo(float(number[0].replace(",", ".")))
        elif name.startswith(("meter", "time")):
            self._meter = Meter.parse(value)

    def _bar_line(self, signs: str) -> None:
        if self.bars and signs.startswith(":"):
            self.bars[-1].passes = 2
        if self.bars and ("||" in signs or "]" in signs):
            self.bars[-1].ends_section = True
        self._opens |= signs.endswith(":")

    def _cell(self, text: str) -> None:
        if times := _TIMES.match(text):
            if not self.bars or not self.bars[-1].passes:
                raise SidemanError(f"{times[0].strip()!r} must follow a repeat sign, :|")
            self.bars[-1].passes, text = int(times[1] or times[2]), text[times.end() :]
        if ending := _ENDING.match(text):
            self._endings = frozenset(map(int, re.findall(r"\d", ending[1])))
            text = text[ending.end() :]
        if meter := _METER.match(text):
            self._meter, text = Meter.parse(meter[1]), text[meter.end() :]
        words = [
            part
            for word in _WORD.findall(text)
            for part in [word.rstrip("/"), *"/" * (len(word) - len(word.rstrip("/")))]
            if part
        ]
        size = len(words) or 1
        if not self._barred:  # each chord is a bar, or each word a beat
            size = self._meter.ticks // self._meter.beat if set(words) & set(_HOLDS) else 1
        for start in range(0, len(words), size):
            self._add(words[start : start + size])

    def _add(self, words: list[str]) -> None:
        if words in (["%"], ["%%"]):
            if len(self.bars) < len(words[0]):
                raise SidemanError(f"{words[0]!r} has no bar before it to repeat")
            contents = [(bar.length, bar.meter, bar.chords) for bar in self.bars[-len(words[0]) :]]
        else:
            contents = [(self._meter.ticks * GRAINS, self._meter, self._chords(words))]
        for length, meter, chords in contents:
            if len(self.bars) >= MOST_BARS:
                raise too_many_bars()
            self.bars.append(
                WrittenBar(meter, length, [], chords, self._opens, endings=self._endings)
            )
            self._opens, self._endings = False, frozenset()

    def _chords(self, words: list[str]) -> list[tuple[int, Chord | None]]:
        meter, count = self._meter, len(words)
        chords = [
            (at, parse_chord(word[1:-1] if word[0] + word[-1] == "()" else word))
            for at, word in enumerate(words)
            if word not in _HOLDS
        ]
        beats = meter.ticks // meter.beat
        if (beats, count, len(chords)) == (3, 2, 2):  # two beats, then one
            chords[1], count = (2, chords[1][1]), 3
        if count and (
            meter.ticks % count or (count % beats and beats % count and meter.top % count)
        ):
            raise SidemanError(
                f"{' '.join(words)[:60]!r} does not divide a bar of {meter}: "
                f"give each of its {beats} beats a chord or a /"
            )
        return [(at * meter.ticks // count * GRAINS, chord) for at, chord in chords]


def write_chart(sheet: LeadSheet) -> str:
    """The chords alone, four bars to a line."""
    symbols = {onset: chord.symbol if chord else "N.C." for onset, chord in sheet.changes}
    cells = []
    for number, (start, meter) in enumerate(zip(sheet.bar_lines, sheet.meters, strict=False)):
        offsets = [offset for offset in range(1, meter.ticks) if start + offset in symbols]
        step = math.gcd(meter.ticks, *offsets)
        step = step if step % meter.beat == 0 else math.gcd(step, meter.beat)
        chord = sheet.chord_at(start)
        words = [chord.symbol if chord else "N.C."]
        words += [symbols.get(start + offset, "/") for offset in range(step, meter.ticks, step)]
        changed = meter != (sheet.meters[number - 1] if number else COMMON_TIME)
        cells.append(" ".join([str(meter)] * changed + words))
    head = [f"Title: {' '.join(sheet.title.split())}"] * bool(sheet.title)
    head += [f"Tempo: {sheet.tempo:g}"] if sheet.tempo else []
    rows = [f"| {' | '.join(cells[at : at + 4])} |" for at in range(0, len(cells), 4)]
    return "\n".join([*head, *rows, ""])
