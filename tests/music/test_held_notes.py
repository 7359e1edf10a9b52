from dataclasses import replace

import pytest

from sideman.formats.chart import read_chart
from sideman.music.chord import QUALITIES, Chord, mask_of
from sideman.music.held_notes import consonant_extensions, held_wrong_notes, wrong_tones
from sideman.music.pitch import semitones
from sideman.music.sheet import Note
from sideman.music.symbols import parse_chord


def mask(names):
    return mask_of(map(semitones, names.split()))


@pytest.mark.parametrize(
    ("symbol", "wrong", "consonant"),
    [
        ("G7", "F#", "A C# E"),
        ("Dm7", "Eb F# C#", "E G B"),
        ("Cmaj7", "Db Eb Bb", "D F# A"),
        ("C", "Db", "D F# A"),
        ("Bm7b5", "C D# A#", "C# E G"),
    ],
)
def test_each_chord_has_its_wrong_notes_and_its_extensions(symbol, wrong, consonant):
    chord = parse_chord(symbol)
    assert wrong_tones(chord) == mask(wrong)
    assert consonant_extensions(chord.tones) == mask(consonant)


@pytest.mark.parametrize("suffix", QUALITIES)
def test_a_wrong_note_is_a_clash_so_it_is_not_held_into_the_chord(suffix):
    chord = Chord(2, QUALITIES[suffix], 2)
    assert all(chord.clashes(pitch) for pitch in range(12) if wrong_tones(chord) >> pitch & 1)


def test_only_a_quarter_note_over_the_wrong_chord_counts():
    passing, held, tied_over = Note(0, 12, 71), Note(12, 24, 71), Note(84, 36, 66)
    anticipating = Note(180, 48, 66)
    sheet = replace(read_chart("C7 | G7 | D"), notes=(passing, held, tied_over, anticipating))
    assert held_wrong_notes(sheet) == [held, tied_over]
