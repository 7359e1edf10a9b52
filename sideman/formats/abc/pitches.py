"""From a written note to the pitch that sounds: signature, accidentals and transposition."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sideman.errors import SidemanError
from sideman.formats.abc.fields import ACCIDENTALS, Signature
from sideman.music.pitch import NATURALS

NOTE = r"(?P<sign>\^\^|__|[_^=])?(?P<letter>[A-Ga-g])(?P<octave>[,']*)"

_MIDDLE_C = 60
_NOTE = re.compile(NOTE)
_CLEF = re.compile(
    r"(?:\bclef\s*=\s*[A-Za-z]+|\b(?:treble|bass|baritone|alto|tenor|mezzo|soprano|perc))"
    r"\d?(?P<octave>[+-](?:8|15))?"
)
_CLEF_OCTAVES = {None: 0, "+8": 1, "-8": -1, "+15": 2, "-15": -2}
_NUMBER = r"\s*=\s*([+-]?\d{1,3})"
_OCTAVE, _TRANSPOSE = re.compile(rf"\boctave{_NUMBER}"), re.compile(rf"\btranspose{_NUMBER}")
_INTERVAL = re.compile(r"\b(?:sound|shift)\s*=\s*(\S+)")  # two notes: the written and the sounding
_MIDI_TRANSPOSE = re.compile(r"MIDI[ =]+(?P<relative>r?)transpose\s+(?P<semitones>[+-]?\d{1,3})")
_PROPAGATE = re.compile(r"propagate-accidentals\s+(not|octave|pitch)")


@dataclass(slots=True, order=True)  # one is made for each note, and a named tuple is slower
class Pitch:
    sounding: int
    natural: int  # as written, with no accidental


@dataclass(slots=True)
class Pitches:
    """One voice's settings. The transpositions add up as they do in abc2midi."""

    signature: Signature = field(default_factory=dict)
    tune_shift: int = 0  # semitones, from the tune's header or `%%MIDI transpose`
    voice_shift: int = 0  # semitones, from a `V:`, or from a `K:` in the music
    octaves: int = 0
    is_percussion: bool = False
    _octaves_are_the_clefs: bool = False
    _accidentals_reach: str = "pitch"  # every octave; or their own `octave`; or `not` at all
    _accidentals: dict[int, int] = field(default_factory=dict)  # so far in this bar

    @property
    def shift(self) -> int:
        return self.tune_shift + self.voice_shift + 12 * self.octaves

    @property
    def sharps(self) -> int:
        return sum(self.signature.values())

    def copy(self) -> "Pitches":
        return replace(self, _accidentals={})

    def start_bar(self) -> None:
        self._accidentals.clear()

    def of(self, note: re.Match[str], tied_from: Pitch | None) -> Pitch:
        """A tie carries an accidental over the bar line."""
        sign, letter, marks = note.group("sign", "letter", "octave")
        natural = _natural(letter, marks)
        place = natural if self._accidentals_reach == "octave" else natural % 12
        if sign:
            alter = ACCIDENTALS[sign]
            if self._accidentals_reach != "not":
                self._accidentals[place] = alter
        elif tied_from and tied_from.natural == natural:
            return tied_from
        elif place in self._accidentals:
            alter = self._accidentals[place]
        else:
            alter = self.signature.get(letter.upper(), 0)
        sounding = natural + alter + self.shift
        if not 0 <= sounding <= 127:
            raise SidemanError(f"{note[0][:20]!r} is outside the range of MIDI")
        return Pitch(sounding, natural)

    def apply_settings(self, text: str, whole_tune: bool = False) -> None:
        """Take the clef, `octave=` and `transpose=` from a `K:` or `V:` field."""
        text = re.sub(r'"[^"]*"', "", text)
        if clef := _CLEF.search(text):
            self.is_percussion = "perc" in clef[0]
            if clef["octave"] or self._octaves_are_the_clefs:
                self.octaves, self._octaves_are_the_clefs = _CLEF_OCTAVES[clef["octave"]], True
        self._apply_octave(text)
        shift = _transposition(text)
        if shift is not None and whole_tune:
            self.tune_shift = shift
        elif shift is not None:
            self.voice_shift = shift

    def apply_directive(self, text: str) -> None:
        """Take what bears on pitch from an `I:` field or a `%%` line."""
        if transpose := _MIDI_TRANSPOSE.match(text):
            base = self.tune_shift if transpose["relative"] else 0
            self.tune_shift = base + int(transpose["semitones"])
        elif propagate := _PROPAGATE.match(text):
            self._accidentals_reach = propagate[1]
        elif re.match(r"MIDI[ =]+nobarlines", text):
            self._accidentals_reach = "not"
        elif re.match(r"MIDI[ =]+channel\s+10\b", text):
            self.is_percussion = True
        elif text.startswith("octave"):
            self._apply_octave(re.sub(r"^octave\s+(?=[+\d-])", "octave=", text))

    def _apply_octave(self, text: str) -> None:
        if octave := _OCTAVE.search(text):
            self.octaves, self._octaves_are_the_clefs = int(octave[1]), False


@lru_cache(maxsize=256)
def _natural(letter: str, marks: str) -> int:
    octave = marks.count("'") - marks.count(",")
    if letter.islower():
        octave += 1
    return _MIDDLE_C + NATURALS[letter.upper()] + 12 * octave


def _transposition(text: str) -> int | None:
    if transpose := _TRANSPOSE.search(text):
        return int(transpose[1])
    if interval := _INTERVAL.search(text):
        notes = _NOTE.findall(interval[1])
        pitches = [
            _natural(letter, marks) + ACCIDENTALS.get(sign, 0) for sign, letter, marks in notes
        ]
        if len(pitches) != 2:
            raise SidemanError(f"{interval[0]!r} needs two notes: the written and the sounding")
        return pitches[1] - pitches[0]
    return None
