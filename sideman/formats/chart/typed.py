"""A typed chart or a ChordPro song, from its lines to a lead sheet."""

import re
from dataclasses import replace
from functools import partial

from sideman.errors import SidemanError
from sideman.formats.bars import assemble
from sideman.formats.chart.checks import played_out
from sideman.formats.chart.chordpro import chordpro_items, is_chordpro, songs_in, title_of
from sideman.formats.chart.context import settled
from sideman.formats.chart.headers import Header, fret_in, meter_in, tempo_in
from sideman.formats.chart.labels import Label
from sideman.formats.chart.lines import Item, Music, items_in
from sideman.formats.chart.measures import Measures
from sideman.formats.chart.naming import Naming
from sideman.formats.chart.sections import Sections
from sideman.formats.chart.source import ChartError, Remarks, Span, lines_of
from sideman.formats.titles import UnreadTune
from sideman.music.meter import Meter
from sideman.music.scale import scale_named
from sideman.music.sheet import LeadSheet
from sideman.music.transpose import likely_key, named_key, transposed

LONGEST_CHART = 1 << 20  # characters
MOST_LINES = 25_000
MOST_WORDS = 200_000  # with each bar line, slash or other sign as one

_STANDARD_TUNINGS = ("", "standard", "eadgbe", "estandard", "gcea")


def typed_tunes(text: str, meter: Meter) -> list[UnreadTune]:
    if text.lstrip().startswith(("<!", "<html", "<HTML")):
        raise SidemanError("this page holds no iReal Pro link")
    if text.startswith("{\\rtf"):
        raise SidemanError("this is rich text: save it as plain text")
    if len(text) > LONGEST_CHART or len(re.findall(r"\w+|\S", text)) > MOST_WORDS:
        raise SidemanError(f"a chart may have at most 1 MB, and {MOST_WORDS:,} words and signs")
    lines = list(lines_of(text))
    if len(lines) > MOST_LINES:
        raise SidemanError(f"a chart may have at most {MOST_LINES:,} lines")
    songs = songs_in(lines) or [lines]
    return [UnreadTune(title_of(song), partial(_read, song, meter)) for song in songs]


def _read(lines: list[Span], meter: Meter) -> LeadSheet:
    remarks = Remarks()
    if is_chordpro(lines):
        items = settled(chordpro_items(lines, remarks), remarks, has_lyrics=True)
    else:
        items = settled(items_in(lines, remarks), remarks)
    blank_lines = {line.line for line in lines if not line.text}
    reader = _Reader(items, meter, remarks)
    for item in items:
        if isinstance(item, Music):
            reader.measures.read(item)
        elif isinstance(item, Label):
            has_more = item.span.text != lines[item.span.line - lines[0].line].text
            reader.sections.begin(item, not has_more and item.span.line + 1 in blank_lines)
        elif isinstance(item, Header):
            reader.header(item)
    return reader.sheet()


class _Reader:
    def __init__(self, items: list[Item], meter: Meter, remarks: Remarks) -> None:
        naming = Naming([item.tokens for item in items if isinstance(item, Music)], remarks)
        self.measures = Measures(meter, naming, remarks)
        self.sections = Sections(self.measures, remarks)
        self._remarks = remarks
        self._fields: dict[str, Span] = {}  # those that hold for the whole tune
        self._bars_before: dict[str, int] = {}  # when each field was last given
        self._tempo: float | None = None

    def header(self, header: Header) -> None:
        try:
            self._header(*header)
        except ChartError:
            raise
        except SidemanError as error:
            raise header.value.error(error) from None
        self._bars_before[header.field] = len(self.measures.bars)

    def _header(self, field: str, value: Span) -> None:
        earlier = self._fields.get(field)
        if field == "meter":
            self.measures.meter = meter_in(value.text)
            self._fields[field] = value
        elif field == "tempo":
            self._set_tempo(value)
        elif field == "tuning":
            if "".join(filter(str.isalpha, value.text.lower())) not in _STANDARD_TUNINGS:
                self._remarks.add("took the chords as they are written, whatever the tuning", value)
        elif earlier is None or not earlier.text:
            self._fields[field] = value
        elif field == "title" and self.measures.bars:
            raise SidemanError(f"{value.quoted} is a second title; keep one tune in a chart")
        elif field in ("capo", "transpose"):
            if field == "transpose" or fret_in(value.text) != fret_in(earlier.text):
                raise SidemanError(f"a chart can have only one {field} line")
        elif field not in ("credit", "feel") and value.text != earlier.text:
            self._remarks.add(f"kept the first {field}, and not {value.quoted}", value)

    def _set_tempo(self, value: Span) -> None:
        tempo = tempo_in(value.text)
        if tempo is None:
            self._remarks.add(f"found no number in the tempo {value.quoted}", value)
            return
        self.measures.coming.tempos = [(0, tempo)]
        self._tempo = self._tempo or tempo

    def sheet(self) -> LeadSheet:
        self.sections.finish()
        self._check_nothing_waits()
        if form := self._fields.get("form"):
            self.sections.arrange(form)
        for bar in self.measures.bars:
            bar.repeats_after_jump = self.measures.repeats_after_jump
        bars = played_out(self.measures.bars, self.measures.origins, self._remarks)
        sheet = assemble(bars, self._text("title"), self._tempo)
        if not sheet.changes:
            raise SidemanError("no chords found")
        sheet = replace(
            sheet,
            style=self._text("style"),
            key=self._text("key"),
            arrangement=self._text("arrangement"),
        )
        if sheet.key and not scale_named(sheet.key):
            key = self._fields["key"]
            self._remarks.add(f"found no scale to keep to in the key {key.quoted}", key)
        sheet = self._as_it_sounds(sheet)
        return replace(sheet, remarks=(*self._remarks.all(), *sheet.remarks))

    def _text(self, field: str) -> str:
        return self._fields[field].text if field in self._fields else ""

    def _check_nothing_waits(self) -> None:
        """A sign or a field that speaks of the bars after it needs some."""
        bars, coming = self.measures.bars, self.measures.coming
        if not bars:
            raise SidemanError("no bars of music found")
        if self._bars_before.get("meter") == len(bars) and self.measures.meter != bars[-1].meter:
            raise self._fields["meter"].error("the meter must come before the bars that it is for")
        if coming.endings:
            raise self.measures.origins[-1].error("the ending after this has no bars", len(bars))
        for field in ("capo", "transpose"):
            if 0 < self._bars_before.get(field, 0) < len(bars) and self._is_first_late(field):
                raise self._fields[field].error(f"the {field} line must come before the first bar")

    def _is_first_late(self, field: str) -> bool:
        return self._fields[field].line > self.measures.origins[0].line

    def _as_it_sounds(self, sheet: LeadSheet) -> LeadSheet:
        for field, move in (("capo", self._with_capo), ("transpose", self._transposed)):
            if value := self._fields.get(field):
                try:
                    sheet = move(sheet, value)
                except SidemanError as error:
                    raise value.error(error) from None
        return sheet

    def _with_capo(self, sheet: LeadSheet, value: Span) -> LeadSheet:
        fret = fret_in(value.text)
        if not fret:
            return sheet
        self._remarks.add(f"moved the chords up to where they sound with capo {fret}", value)
        # Some charts give the key of the shapes, and some the key that sounds.
        sounding = transposed(replace(sheet, key=""), fret)
        named = named_key(sheet.key)
        if named and (named.sharps - likely_key(sounding).sharps) % 12 == 0:
            return replace(sounding, key=sheet.key)
        return transposed(sheet, fret)

    def _transposed(self, sheet: LeadSheet, value: Span) -> LeadSheet:
        moved = transposed(sheet, value.text or 0)
        if moved is not sheet:
            self._remarks.add(f"transposed the chords ({value.text})", value)
        return moved
