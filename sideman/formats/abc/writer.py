"""Lead sheets as ABC."""

from fractions import Fraction
from itertools import groupby

from sideman.formats.abc.fields import ACCIDENTALS
from sideman.formats.notation import (
    SIGNATURES,
    Glyph,
    Spelling,
    altered_by,
    bars_of,
    lead_in,
    signature_of,
    spell,
)
from sideman.music.meter import EIGHTH, Meter
from sideman.music.sheet import LeadSheet

_KEYS = dict(
    zip(SIGNATURES, ("Db", "Ab", "Eb", "Bb", "F", "C", "G", "D", "A", "E", "B", "F#"), strict=True)
)
SIGNS = {alter: sign for sign, alter in ACCIDENTALS.items()}


def write_abc(sheet: LeadSheet) -> str:
    sharps, title = signature_of(sheet), " ".join(sheet.title.split()).replace("%", "\\%")
    tempo = [f"Q:1/4={round(sheet.tempo)}"] if sheet.tempo else []
    head = [
        "%abc-2.1",
        "X:1",
        f"T:{title}",
        f"M:{sheet.meters[0]}",
        "L:1/8",
        *tempo,
        f"K:{_KEYS[sharps]}",
    ]
    bars = []
    for number, (meter, glyphs) in enumerate(zip(sheet.meters, bars_of(sheet), strict=True)):
        field = f"[M:{meter}]" if number and meter != sheet.meters[number - 1] else ""
        bars.append(field + _bar(glyphs, sharps, meter, 0 if number else lead_in(sheet)))
    rows = [" | ".join(bars[at : at + 4]) + " |" for at in range(0, len(bars), 4)]
    return "\n".join([*head, *rows]) + "]\n"


def note_text(spelling: Spelling) -> str:
    letter, _, octave = spelling
    return letter.lower() + "'" * (octave - 5) if octave > 4 else letter + "," * (4 - octave)


def length_text(ticks: int, in_triplet: bool) -> str:
    length = Fraction(ticks, EIGHTH) * (Fraction(3, 2) if in_triplet else 1)
    return str(length).removeprefix("1") if length.numerator == 1 else str(length)


def _bar(glyphs: list[Glyph], sharps: int, meter: Meter, position: int) -> str:
    signature, altered, text = altered_by(sharps), set(), ""
    # abc2midi warns of a tuplet whose notes differ in length.
    for (triplet, _), run in groupby(glyphs, key=lambda glyph: (glyph.triplet, glyph.ticks)):
        group = list(run)
        for number, (ticks, pitch, tied, change, _) in enumerate(group):
            text += " " * (position % meter.beat == 0)  # a space breaks the beam
            if triplet is not None and not number:
                text += "(3" if len(group) == 3 else f"(3:2:{len(group)}"
            if change:
                text += f'"{change.chord.symbol if change.chord else "N.C."}"'
            if pitch is None:
                text += "z"
            else:
                letter, alter, _ = spelling = spell(pitch, sharps)
                # Programs differ on whether an accidental reaches other octaves, so restate it.
                if alter != signature[letter] or letter in altered:
                    text += SIGNS[alter]
                    altered.add(letter)
                text += note_text(spelling)
            text += length_text(ticks, triplet is not None) + "-" * tied
            position += ticks
    return text.strip()
