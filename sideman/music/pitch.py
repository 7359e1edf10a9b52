"""Pitch names. Pitches are MIDI numbers, with middle C (60) called C4."""

import re

from sideman.errors import SidemanError

LOWEST, HIGHEST = 21, 108  # the piano's keys
NATURALS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
CLASS_NAMES = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


def semitones(name: str) -> int:
    """Semitones above C of a letter with sharps or flats: Cb is -1."""
    return NATURALS[name[0].upper()] + name.count("#") - name[1:].count("b")


def pitch_name(pitch: int) -> str:
    return f"{CLASS_NAMES[pitch % 12]}{pitch // 12 - 1}"


def parse_range(text: str) -> tuple[int, int]:
    """The ends of a range written `C4-C6` or `60-84`."""
    end = r"\s*([A-Ga-g][#b]?\d|\d{1,3})\s*"
    match = re.fullmatch(rf"{end}(?:[-:,]|\.\.){end}", text.replace("♯", "#").replace("♭", "b"))
    if not match:
        raise SidemanError(f"unknown range {text!r}: write it like C4-C6 or 60-84")
    low, high = (
        int(name) if name.isdigit() else semitones(name[:-1]) + 12 * (int(name[-1]) + 1)
        for name in match.groups()
    )
    return low, high
