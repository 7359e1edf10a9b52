"""Tunebooks and tunes: headers, parts and voices."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.files import MEGABYTE
from sideman.formats.abc import fields
from sideman.formats.abc.voice import Voice
from sideman.formats.bars import GRAINS, WrittenBar, assemble, too_many_bars
from sideman.formats.notation import SIGNATURES
from sideman.formats.repeats import unfold
from sideman.music.meter import QUARTER
from sideman.music.sheet import MOST_BARS, LeadSheet

_FIELD = re.compile(r"\s*([A-Za-z+]):(?![|:])(.*)")
_COMMENT = re.compile(r'((?:"[^"]*"|\\%|[^%])*+)%.*')

_LONGEST_FIELD = 500

TuneText = list[tuple[int, str]]  # lines, each with its number in the file


class _Part(NamedTuple):
    label: str
    start: int  # index of its first bar


def split_tunebook(text: str) -> Iterator[TuneText]:
    """Each tune, after the meter and note length of the file's header.

    A tune starts at `X:`, which a file of one tune may leave out.
    """
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    starts = [index for index, (_, line) in enumerate(lines) if line.startswith("X:")]
    if not starts:
        yield lines
        return
    shared = [row for row in lines[: starts[0]] if row[1].startswith(("M:", "L:"))]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield shared + lines[start:end]


def read_tune(lines: TuneText, repeats: bool = True) -> LeadSheet:
    """The first voice of a tune, with its parts and repeats played out, or else each only once."""
    if sum(len(line) + 1 for _, line in lines) > MEGABYTE:
        raise SidemanError("a tune may be at most 1 MB")
    tune = _Tune()
    after_blank = False
    for number, line in lines:
        after_blank |= not line and tune.in_body
        code = match[1] if "%" in line and (match := _COMMENT.fullmatch(line)) else line
        try:
            if field := _FIELD.fullmatch(code):
                tune.field(field[1], field[2].strip())
            # A blank line ends a tune, but people also leave them between its lines of music.
            elif tune.in_body and ("|" in code or not after_blank):
                tune.voice.read(code, number)
        except SidemanError as error:
            raise SidemanError(f"line {number}: {error}") from None
    if not tune.in_body:
        raise SidemanError("no K: line, which must come before an ABC tune's music")
    sheet = assemble(tune.played_bars(repeats), tune.title, tune.tempo)
    return replace(sheet, sharps=tune.sharps if tune.sharps in SIGNATURES else None)


class _Tune:
    def __init__(self) -> None:
        self.title = ""
        self.tempo: float | None = None
        self.sharps = 0  # of the first key
        self.in_body = False
        self.voice = Voice(self.field)
        self._order = ""
        self._parts = [_Part("", 0)]
        self._first_voice: str | None = None

    def field(self, name: str, value: str) -> None:
        voice, value = self.voice, value[:_LONGEST_FIELD]
        if name == "V":
            label = value.split()[0] if value else ""
            self._first_voice = self._first_voice or label
            voice.muted = self.in_body and label != self._first_voice
        elif name == "T":
            self.title = self.title or value.replace("\\%", "%")
        elif name == "Q":
            self.tempo = self.tempo or fields.parse_tempo(value)
        elif name in "PY" and not self.in_body:  # Y: is the Nottingham collection's P:
            self._order = fields.parse_part_order(value)
        elif name == "P":
            voice.close_bar()
            voice.muted = False
            self._parts.append(_Part(value[:1], len(voice.bars)))
        elif voice.muted:
            return
        elif name == "M":
            voice.meter = fields.parse_meter(value)
        elif name == "L":
            voice.unit = fields.parse_unit(value)
        elif name == "K":
            voice.signature = fields.parse_key(value, voice.signature)
            short_bars = voice.meter is not None and voice.meter.ticks < 3 * QUARTER
            voice.unit = voice.unit or fields.WHOLE_NOTE // (16 if short_bars else 8)
            self.sharps = self.sharps if self.in_body else sum(voice.signature.values())
            self.in_body = True

    def played_bars(self, repeats: bool) -> list[WrittenBar]:
        self.voice.close_bar()
        bars = self.voice.bars
        ends = [*(part.start for part in self._parts[1:]), len(bars)]
        written = [
            (label, bars[start:end]) for (label, start), end in zip(self._parts, ends, strict=True)
        ]
        by_label = {label: part for label, part in reversed(written) if part}
        if repeats and self._order and set(self._order) <= set(by_label):
            written = [written[0], *((label, by_label[label]) for label in self._order)]
        played: list[WrittenBar] = []
        for _, part in written:
            _check_lengths(part)
        for _, part in written:
            played += unfold(part, repeats)
            if len(played) > MOST_BARS:
                raise too_many_bars()
        return played


def _check_lengths(part: list[WrittenBar]) -> None:
    """No bar may be too long, and one may be short only at the edge of a section, or as half of a pair."""
    for index, bar in enumerate(part):
        spare = bar.meter.ticks - round(bar.length / GRAINS) if bar.meter else 0
        if spare > 0:
            if index in (0, len(part) - 1):
                continue
            before, after = part[index - 1], part[index + 1]
            closes = any(each.passes or each.ends_section for each in (before, bar))
            opens = any(each.opens_repeat or each.endings for each in (bar, after))
            if (
                closes
                or opens
                or spare in (round(each.length / GRAINS) for each in (before, after))
            ):
                continue
        if spare:
            line, text = bar.source
            raise SidemanError(
                f"{f'line {line}: ' if line else ''}bar {text.strip()[:60] or index + 1!r} is too "
                f"{'short' if spare > 0 else 'long'} for {bar.meter}"
            )
