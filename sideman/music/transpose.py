"""Moving a lead sheet to another key.

Names move along the line of fifths, where C is 0, G is 1 and F is -1, so each chord keeps its
relation to the key: the F#m7b5 of G major is the Am7b5 of B flat.
"""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.music.chord import Chord, ChordName
from sideman.music.key import FIFTH, SCALES
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.music.sheet import Change, LeadSheet, Note

FURTHEST = 24  # semitones

_LETTERS = "FCGDAEB"
_PLAIN_NAMES = range(-6, 11)  # from Gb to A#: no Cb, E# or double accidental
_MOST_ACCIDENTALS = 7
_TRITONE = 6
_MINOR = -3
# The sharps that a mode has beyond the major key on its tonic, by the start of its name.
_MODES = {"lyd": 1, "mix": -1, "dor": -2, "phr": -4, "loc": -5}
_MODES |= dict.fromkeys(("m", "-", "min", "aeo", "har", "mel"), _MINOR)
_KEY = re.compile(
    r"\s*([A-Ga-g])( ?#|b(?!lu)|[ -]?flat|[ -]?sharp|)(?=$|[ -]|[Mm]|[A-Za-z]{3})(.*)"
)
_SEMITONES = re.compile(r"\s*[-+]?\d{1,3}\s*")
# What a chord gains as the tonic by opening the tune, or by ending it, beside the share of the
# tune that lies in its scale and the share that it lasts.
_OPENING_BONUS, _CLOSING_BONUS = 0.1, 0.2


class NamedKey(NamedTuple):
    tonic: int  # on the line of fifths
    mode: str  # as written after the tonic, such as "m" or " dorian"

    @property
    def mode_sharps(self) -> int:
        word = self.mode.strip()
        return 0 if word == "M" else _MODES.get(word.lower()[:3], 0)

    @property
    def is_minor(self) -> bool:
        return self.mode_sharps <= _MODES["dor"]

    @property
    def sharps(self) -> int:
        return self.tonic + self.mode_sharps

    def __str__(self) -> str:
        return _name_at(self.tonic) + self.mode


def named_key(text: str) -> NamedKey | None:
    """The key in text such as `Bb`, `F#m` or `E flat dorian`, or None if it is something else."""
    match = _KEY.fullmatch(text.replace("♭", "b").replace("♯", "#").rstrip())
    if not match:
        return None
    letter, accidental, mode = match.groups()
    if mode[:3].isalpha() and mode.lower()[:3] not in (*_MODES, "maj", "ion", "blu", "m"):
        return None
    sign = {"flat": "b", "sharp": "#"}.get(accidental.strip(" -"), accidental.strip())
    return NamedKey(_fifths_of(letter.upper() + sign), mode)


def likely_key(sheet: LeadSheet) -> NamedKey:
    """The key that the sheet names, or else the one whose tonic chord suits its chords best."""
    if key := named_key(sheet.key):
        return key
    lasted: Counter[Chord] = Counter()
    ends = [*(change.onset for change in sheet.changes[1:]), sheet.length]
    for (onset, chord), end in zip(sheet.changes, ends, strict=False):
        if chord:
            lasted[chord] += end - onset
    if not lasted:
        return NamedKey(sheet.sharps or 0, "")
    chords = [change.chord for change in sheet.changes if change.chord]
    opening, closing = _key_on(chords[0]), _key_on(chords[-1])

    def score(key: NamedKey) -> float:
        bonus = _OPENING_BONUS if key == opening else 0.0
        bonus += _CLOSING_BONUS if key == closing else 0.0
        return _fit(key, lasted) + bonus

    candidates = list(dict.fromkeys(_key_on(chord) for chord in lasted))
    as_written = [key for key in candidates if key.sharps == sheet.sharps]
    return max(as_written or candidates, key=score)


def transposed(sheet: LeadSheet, by: int | str) -> LeadSheet:
    """Moved by semitones, such as `-2` or `"+3"`, or the shorter way to a key, such as `"Bb"`."""
    source = likely_key(sheet)
    if isinstance(by, int) or _SEMITONES.fullmatch(by):
        semitones = int(by)
        if abs(semitones) > FURTHEST:
            raise SidemanError(f"cannot transpose by more than {FURTHEST} semitones")
        return _moved(sheet, semitones, _plainest_move(source, semitones))
    target = named_key(by)
    if target is None:
        raise SidemanError(f"unknown transposition {by!r}: write it like +2, -3, Bb or F#m")
    if target.mode.strip() and target.is_minor != source.is_minor:
        raise SidemanError(f"the tune is in {source}, so it cannot be moved to {target}")
    fifths = target.tonic - source.tonic
    semitones = (fifths * FIFTH + _TRITONE) % 12 - _TRITONE
    if abs(source.sharps + fifths) > _MOST_ACCIDENTALS:  # such as D# major
        fifths = _plainest_move(source, semitones)
    moved = _moved(sheet, semitones, fifths)
    if named_key(sheet.key):
        return moved
    guess = f"took the tune to be in {source}; name its key if that is wrong"
    return replace(moved, remarks=(*moved.remarks, guess))


def _key_on(chord: Chord) -> NamedKey:
    is_minor = chord.third == 3
    return NamedKey(_fifths_of(chord.name.root), "m" if is_minor else "")


def _fit(key: NamedKey, lasted: Counter[Chord]) -> float:
    """The share of the chords' tones that is in the key, plus the share of time on its tonic."""
    scale = SCALES[key.sharps * FIFTH % 12]
    total = 0.0
    for chord, ticks in lasted.items():
        total += ticks * (chord.tones & scale).bit_count() / chord.tones.bit_count()
        if _key_on(chord) == key:
            total += ticks
    return total / lasted.total()


def _plainest_move(source: NamedKey, semitones: int) -> int:
    """The move in fifths that leaves the fewest accidentals; of F# and Gb, the flats."""
    if semitones % 12 == 0:
        return 0
    sharps = (source.sharps + semitones * FIFTH + _TRITONE) % 12 - _TRITONE
    return sharps - source.sharps


def _moved(sheet: LeadSheet, semitones: int, fifths: int) -> LeadSheet:
    if not semitones and not fifths:
        return sheet
    notes = tuple(Note(onset, length, pitch + semitones) for onset, length, pitch in sheet.notes)
    if any(not LOWEST <= note.pitch <= HIGHEST for note in notes):
        raise SidemanError(f"moved by {semitones:+} semitones, the melody leaves the keyboard")
    changes = tuple(
        Change(onset, chord and transposed_chord(chord, semitones, fifths))
        for onset, chord in sheet.changes
    )
    key = named_key(sheet.key)
    sharps = None if sheet.sharps is None else sheet.sharps + fifths
    return replace(
        sheet,
        notes=notes,
        changes=changes,
        key=str(key._replace(tonic=key.tonic + fifths)) if key else sheet.key,
        sharps=sharps if sharps is not None and abs(sharps) <= _MOST_ACCIDENTALS else None,
    )


def transposed_chord(chord: Chord, semitones: int, fifths: int) -> Chord:
    """`fifths` is the same move on the line of fifths, and decides the spelling."""
    name = chord.name
    root = _plain(_fifths_of(name.root) + fifths)
    bass = _plain(root + _fifths_of(name.bass) - _fifths_of(name.root))
    moved = Chord((chord.root + semitones) % 12, chord.shape, (chord.bass + semitones) % 12)
    return moved.named(ChordName(_name_at(root), name.suffix, _name_at(bass)))


def _plain(fifths: int) -> int:
    """The same pitch, under a name that a player reads at sight."""
    while fifths not in _PLAIN_NAMES:
        fifths += 12 if fifths < 0 else -12
    return fifths


def _fifths_of(name: str) -> int:
    sharps = name.count("#") - name[1:].count("b")
    return _LETTERS.index(name[0]) - 1 + len(_LETTERS) * sharps


def _name_at(fifths: int) -> str:
    sharps, index = divmod(fifths + 1, len(_LETTERS))
    accidentals = "#" * sharps if sharps > 0 else "b" * -sharps
    return _LETTERS[index] + accidentals
