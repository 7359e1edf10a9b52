"""A key, mode or scale that a player has named, such as F# dorian."""

import re
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.music.chord import mask_of, rotate
from sideman.music.key import FIFTH, SCALES, keys_holding, tonic_with
from sideman.music.pitch import CLASS_NAMES
from sideman.music.sheet import LeadSheet
from sideman.music.transpose import named_key

MODES = {
    name: mask_of(steps)
    for name, steps in {
        "major": (0, 2, 4, 5, 7, 9, 11),
        "minor": (0, 2, 3, 5, 7, 8, 10),
        "dorian": (0, 2, 3, 5, 7, 9, 10),
        "phrygian": (0, 1, 3, 5, 7, 8, 10),
        "lydian": (0, 2, 4, 6, 7, 9, 11),
        "mixolydian": (0, 2, 4, 5, 7, 9, 10),
        "locrian": (0, 1, 3, 5, 6, 8, 10),
        "harmonic minor": (0, 2, 3, 5, 7, 8, 11),
        "melodic minor": (0, 2, 3, 5, 7, 9, 11),
        "major pentatonic": (0, 2, 4, 7, 9),
        "minor pentatonic": (0, 3, 5, 7, 10),
        "blues": (0, 3, 5, 6, 7, 10),
    }.items()
}
SPELLINGS = {name: name for name in MODES} | {
    "ionian": "major",
    "aeolian": "minor",
    "natural minor": "minor",
    "harmonic": "harmonic minor",
    "melodic": "melodic minor",
    "minor blues": "blues",
}
_WORDS = {word for spelling in SPELLINGS for word in spelling.split()}
_SHORTEST_WORD = 3  # letters, as in `dor` and `min`
_SIGNS = {"": "major", "M": "major", "m": "minor", "-": "minor"}  # as in chord symbols
_FILLERS = ("scale", "mode")
_PLAIN_MODES = (["major"], ["minor"])


class Scale(NamedTuple):
    tonic: int  # pitch class
    mode: str  # one of MODES

    @property
    def tones(self) -> int:
        return rotate(MODES[self.mode], self.tonic)

    def __str__(self) -> str:
        return f"{CLASS_NAMES[self.tonic]} {self.mode}"


def scale_named(text: str) -> Scale | None:
    """The scale in text such as `Bb`, `f#m` or `A minor pentatonic`, or None if there is none."""
    key = named_key(text)
    if not key or not (mode := mode_named(key.mode)):
        return None
    return Scale(key.tonic * FIFTH % 12, mode)


def parse_scale(text: str) -> Scale:
    if scale := scale_named(text):
        return scale
    raise SidemanError(
        f"unknown key {text!r}: write auto, or a note such as F# and then {', '.join(MODES)}"
    )


def mode_named(text: str) -> str | None:
    words = _words_of(text)
    spellings = (" ".join(words), " ".join(reversed(words)))
    return next((SPELLINGS[each] for each in spellings if each in SPELLINGS), None)


def scale_to_keep_to(sheet: LeadSheet) -> Scale | None:
    """The scale of a tune's `Key:` line, if that line is an instruction and not just a fact.

    `F` and `Em` only say what key a tune is in, as a key signature does. So do `F major` and
    `E minor` above chords that leave that key.
    """
    key, scale = named_key(sheet.key), scale_named(sheet.key)
    if not key or not scale or key.mode.strip() in _SIGNS:
        return None
    leaves_the_key = any(chord.tones & ~scale.tones for _, chord in sheet.changes if chord)
    return None if leaves_the_key and _words_of(key.mode) in _PLAIN_MODES else scale


def home_tones(sheet: LeadSheet) -> int:
    """The mask of the key that a tune names, or else of its chords, if they are all in one key."""
    if key := named_key(sheet.key):
        return SCALES[tonic_with(key.sharps)]
    if sheet.sharps:  # none at all may only mean that nobody set the signature
        return SCALES[tonic_with(sheet.sharps)]
    chords = [chord for _, chord in sheet.changes if chord]
    tones = mask_of(tone for chord in chords for tone in chord.pitch_classes)
    return tones if keys_holding(tones) else 0


def _words_of(mode: str) -> list[str]:
    """With each sign and abbreviation written out."""
    if mode.strip() in _SIGNS:
        return [_SIGNS[mode.strip()]]
    words = [word for word in re.split(r"[\s_.-]+", mode) if word and word.lower() not in _FILLERS]
    return [_SIGNS.get(word) or _in_full(word.lower()) for word in words]


def _in_full(word: str) -> str:
    if len(word) < _SHORTEST_WORD:
        return word
    return next((each for each in _WORDS if each.startswith(word)), word)
