"""One tune: its header, and the fields that direct its music to voices and parts."""

from dataclasses import replace

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, NOT_UTF8, not_utf8
from sideman.formats.abc import fields
from sideman.formats.abc.chord_names import uses_solfege
from sideman.formats.abc.parts import borrow_marks, played_bars
from sideman.formats.abc.pitches import Pitches
from sideman.formats.abc.text import plain_text
from sideman.formats.abc.tokens import QUOTED, TOKEN, as_typed, without, words_in
from sideman.formats.abc.tunebook import LONGEST_FIELD, Line, TuneText, lines_of
from sideman.formats.abc.voice import Part, Voice
from sideman.formats.bars import assemble
from sideman.formats.mending import Mends
from sideman.music.meter import Meter
from sideman.music.sheet import LeadSheet

LARGEST = MEGABYTE
MOST_LINES = 100_000
MOST_VOICES = 32


def sheet_of(lines: TuneText, repeats: bool) -> LeadSheet:
    if len(lines) > MOST_LINES or sum(len(line) + 1 for _, line in lines) > LARGEST:
        raise SidemanError(
            f"a tune may be at most {LARGEST // MEGABYTE} MB and {MOST_LINES:,} lines"
        )
    rows = [
        row if row.field else Line(row.number, "", as_typed(row.text)) for row in lines_of(lines)
    ]
    quotes = {text for row in rows if not row.field for text in QUOTED.findall(row.text)}
    tune = _Tune(uses_solfege(quotes))
    for row in rows:
        tune.read(row)
    return tune.sheet(repeats)


class _Header:
    """What the lines before the music set for every voice."""

    def __init__(self) -> None:
        self.meter: Meter | None = None
        self.unit = 0  # grains; 0 until a field or the meter fixes it
        self.pitches = Pitches()
        self.tempo = ""  # read later, since it may depend on the unit
        self.order = ""  # of the parts
        self.voices: dict[str, str] = {}  # each one's settings, by its label


class _Tune:
    def __init__(self, solfege: bool) -> None:
        self._solfege = solfege
        self._title = ""
        self._header = _Header()
        self._mends = Mends()
        self._voices: dict[str, Voice] = {}  # empty until the header ends
        self._label = ""  # of the voice being written
        self._part = ""  # the label of the latest
        self._faults: dict[str, SidemanError] = {}  # what stopped each later voice
        self._after_blank = False

    @property
    def _voice(self) -> Voice:
        return self._voices[self._label]

    @property
    def _first_label(self) -> str:
        return next(iter(self._voices))

    def read(self, line: Line) -> None:
        try:
            if line.field:
                self._field(line.field, line.text, line.number)
            elif self._voices:
                self._music(line)
            elif "|" in line.text and not words_in(line.text):
                self._mends.add("skipped music that comes before the key", f"line {line.number}")
        except SidemanError as error:
            raise SidemanError(f"line {line.number}: {error}") from None

    def _music(self, line: Line) -> None:
        self._after_blank |= not line.text
        words = words_in(line.text)
        code = without(line.text, words) if words else line.text
        # A blank line ends a tune, but people also leave them between its lines of music.
        if "|" not in code and self._after_blank:
            if code.strip() and not words:
                self._mends.add("skipped what follows the tune's end", f"line {line.number}")
            return
        if words:
            where = f"{words[0][0]!r} on line {line.number}"
            if "|" not in code:
                self._mends.add("skipped lines of words", where)
                return
            self._mends.add("skipped words among the notes", where)
        start: int | None = 0
        while start is not None:
            start = self._music_up_to_field(code, line.number, start)

    def _music_up_to_field(self, code: str, number: int, start: int) -> int | None:
        """Gives the place after the next inline field, if there is one."""
        field = None
        if self._label not in self._faults:
            try:
                field = self._voice.read(code, number, start)
            except SidemanError as error:
                self._stop_voice(error, number)
        if self._label in self._faults:
            field = next((each for each in TOKEN.finditer(code, start) if each["field"]), None)
        if field is None:
            return None
        self._field(field[0][1], field[0][3:-1].strip()[:LONGEST_FIELD], number)
        return field.end()

    def _stop_voice(self, error: SidemanError, number: int) -> None:
        """A fault in a later voice matters only if that voice turns out to be needed."""
        if self._label == self._first_label:
            raise error
        self._faults.setdefault(self._label, SidemanError(f"line {number}: {error}"))

    def _field(self, name: str, value: str, number: int) -> None:
        if name == "T" and not self._title:
            if NOT_UTF8.search(value):
                raise not_utf8()
            self._title = plain_text(value)
        elif name == "s" and '"' in value:
            self._mends.add("skipped the chords on symbol lines", f"line {number}")
        elif not self._voices:
            self._header_field(name, value)
        elif name == "V":
            self._change_voice(value)
        elif name == "P":
            self._start_part(value[:1])
        else:
            try:
                self._voice_field(name, value)
            except SidemanError as error:
                self._stop_voice(error, number)

    def _header_field(self, name: str, value: str) -> None:
        header = self._header
        match name:
            case "M":
                header.meter = fields.parse_meter(value)
            case "L":
                header.unit = fields.parse_unit(value)
            case "Q":
                header.tempo = header.tempo or value
            case "P" | "Y":  # Y: is the Nottingham collection's P:
                header.order = fields.parse_part_order(value)
            case "I":
                header.pitches.apply_directive(value)
            case "V":
                label, settings = _voice_label(value)
                header.voices[label] = settings
            case "K":
                self._set_key(header.pitches, value, whole_tune=True)
                header.unit = header.unit or fields.default_unit(header.meter)
                for label in header.voices or [""]:
                    self._add_voice(label)
                self._label = self._first_label
                self._voice_field("Q", header.tempo)

    def _voice_field(self, name: str, value: str) -> None:
        voice = self._voice
        match name:
            case "M":
                voice.meter = fields.parse_meter(value)
            case "L":
                voice.unit = fields.parse_unit(value)
            case "K":
                self._set_key(voice.pitches, value, whole_tune=False)
            case "I":
                voice.pitches.apply_directive(value)
            case "Q" if bpm := fields.parse_tempo(value, voice.unit):
                voice.set_tempo(bpm)

    def _set_key(self, pitches: Pitches, value: str, whole_tune: bool) -> None:
        key = fields.parse_key(value)
        if key.signature is not None:
            pitches.signature = key.signature
        if key.skipped:
            self._mends.add("skipped words after a key", repr(key.skipped))
        pitches.apply_settings(value, whole_tune)

    def _add_voice(self, label: str) -> None:
        if len(self._voices) >= MOST_VOICES:
            raise SidemanError(f"a tune may have at most {MOST_VOICES} voices")
        header = self._header
        voice = Voice(header.meter, header.unit, header.pitches.copy(), self._solfege)
        voice.pitches.apply_settings(header.voices.get(label, ""))
        voice.parts = [Part(self._part, 0)]
        self._voices[label] = voice

    def _change_voice(self, value: str) -> None:
        label, settings = _voice_label(value)
        if "" in self._voices and label:
            self._name_first_voice(label)
        if label not in self._voices:
            self._add_voice(label)
        self._label = label
        self._voice.pitches.apply_settings(settings)

    def _name_first_voice(self, label: str) -> None:
        """Music before any `V:` is the first voice's, which the first `V:` goes on with."""
        unnamed = self._voices.pop("")
        if unnamed.bars and label == "2":
            label = "1"
        elif not unnamed.bars:  # then fields between `K:` and `V:` are for every voice
            self._header.meter, self._header.unit = unnamed.meter, unnamed.unit
            self._header.pitches = unnamed.pitches.copy()
        self._voices = {label: unnamed, **self._voices}

    def _start_part(self, label: str) -> None:
        first = self._voices[self._first_label]
        if self._voice is not first and label in first.labels_used - self._voice.labels_used:
            # This voice is written out whole after the first, and goes through the parts again.
            self._voice.start_part(label)
            return
        self._part, self._label = label, self._first_label
        for voice in self._voices.values():
            voice.start_part(label)

    def sheet(self, repeats: bool) -> LeadSheet:
        if not self._voices:
            raise SidemanError("no K: line, which must come before an ABC tune's music")
        for voice in self._voices.values():
            voice.finish()
        melody = self._melody()
        self._gather_chords(melody)
        bars = played_bars(melody, self._header.order, repeats, self._mends)
        tempo = fields.parse_tempo(self._header.tempo, self._header.unit)
        return replace(
            assemble(bars, self._title, tempo),
            sharps=melody.sharps,
            remarks=self._mends.remarks() + melody.mends.remarks(),
        )

    def _melody(self) -> Voice:
        def has_melody(label: str) -> bool:
            voice = self._voices[label]
            has_notes = label in self._faults or any(bar.notes for bar in voice.bars)
            return has_notes and not voice.pitches.is_percussion

        written = [label for label, voice in self._voices.items() if voice.bars]
        fallback = written[0] if written else self._first_label
        label = next(filter(has_melody, self._voices), fallback)
        if label in self._faults:
            raise self._faults[label]
        if len(written) > 1:
            self._mends.add(f"the melody is voice {label!r}")
        if self._solfege:
            self._mends.add("read the chord names as Do, Re, Mi")
        return self._voices[label]

    def _gather_chords(self, melody: Voice) -> None:
        has_own = any(bar.chords for bar in melody.bars)
        for label, voice in self._voices.items():
            if label in self._faults and voice.has_quotes:
                if not has_own:
                    raise self._faults[label]
                self._mends.add(f"left out voice {label!r}", str(self._faults[label]))
            elif voice is not melody and borrow_marks(melody, voice):
                self._mends.add(f"took chords from voice {label!r}")


def _voice_label(value: str) -> tuple[str, str]:
    """A `V:` field's first word, and the settings after it."""
    label, *settings = value.split(maxsplit=1) or [""]
    return label, "".join(settings)
