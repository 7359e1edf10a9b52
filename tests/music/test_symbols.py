import pytest
from hypothesis import given
from hypothesis import strategies as st

from sideman import SidemanError
from sideman.music.chord import Chord
from sideman.music.pitch import parse_range
from sideman.music.symbols import parse_chord


@pytest.mark.parametrize(
    ("spellings", "tones"),
    [
        ("C Cmaj CM Cmajor", [0, 4, 7]),
        ("Cm C- Cmin Cmi", [0, 3, 7]),
        ("Dm7 D-7 Dmin7 Dmi7 D−7 DMIN7", [0, 2, 5, 9]),
        ("Cmaj7 CM7 Cma7 CΔ7 C^7 CΔ C∆7 CMaj7 CMA7", [0, 4, 7, 11]),
        ("Bø7 Bø Bm7b5 Bm7(b5) B-7♭5 Bm7-5 Bh7", [2, 5, 9, 11]),
        ("C° Cdim Co", [0, 3, 6]),
        ("C°7 Cdim7 Co7", [0, 3, 6, 9]),
        ("C+ Caug C(#5)", [0, 4, 8]),
        ("C+7 C7+ C7#5 Caug7 C7+5", [0, 4, 8, 10]),
        ("C7alt Calt", [0, 1, 3, 4, 8, 10]),
        ("Csus Csus4 C4", [0, 5, 7]),
        ("C7sus C7sus4 Csus7", [0, 5, 7, 10]),
        ("Csus2", [0, 2, 7]),
        ("Cadd9 C(add9) Cadd2 C2 C(9)", [0, 2, 4, 7]),
        ("Cmadd9 Cm(add9)", [0, 2, 3, 7]),
        ("C6/9 C69 C6add9", [0, 2, 4, 7, 9]),
        ("CmMaj7 Cm(maj7) C-Δ7 CmM7 Cminmaj7", [0, 3, 7, 11]),
        ("C13", [0, 2, 4, 7, 9, 10]),
        ("C7(b9,#11) C7b9#11", [0, 1, 4, 6, 7, 10]),
        ("B♭7 Bb7 A♯7", [2, 5, 8, 10]),
        ("C5 C(no3)", [0, 7]),
    ],
)
def test_every_spelling_gives_the_same_notes(spellings, tones):
    assert {text: parse_chord(text).pitch_classes for text in spellings.split()} == dict.fromkeys(
        spellings.split(), tones
    )


def test_a_slash_gives_the_bass_and_leaves_the_chord():
    assert parse_chord("D/F#") == parse_chord("D")._replace(bass=6)
    assert parse_chord("C6/9/E") == parse_chord("C69")._replace(bass=4)


@pytest.mark.parametrize("text", ["N.C.", "NC", "n.c."])
def test_no_chord_is_none(text):
    assert parse_chord(text) is None


@pytest.mark.parametrize("text", ["", "H7", "Cxyz", "Cmaj8", "C7(b9", "C/", "Cadd", "7", "Cmm"])
def test_an_unknown_chord_is_quoted(text):
    with pytest.raises(SidemanError, match="unknown chord") as error:
        parse_chord(text)
    assert repr(text) in str(error.value)


def test_every_possible_chord_reads_back_from_its_symbol():
    for shape in range(1, 4096, 2):
        chord = Chord(shape % 12, shape, shape % 7)
        assert parse_chord(chord.symbol) == chord


@given(st.text("CD#bmaj7913+-/()sud ", max_size=12))
def test_any_text_is_a_chord_or_a_clear_error(text):
    try:
        chord = parse_chord(text)
    except SidemanError as error:
        assert "unknown chord" in str(error)
    else:
        assert chord.has(chord.root)


def test_ranges_are_names_or_numbers():
    assert parse_range("C4-C6") == parse_range("60-84") == parse_range("c4:84") == (60, 84)
    assert parse_range("B♭3 - F#5") == (58, 78)
