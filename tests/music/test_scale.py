import pytest

from sideman.errors import SidemanError
from sideman.formats.chart import read_chart
from sideman.music.chord import classes_of
from sideman.music.scale import MODES, Scale, parse_scale, scale_to_keep_to
from sideman.music.transpose import transposed


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("f#m", "F# minor"),
        ("F # minor", "F# minor"),
        ("Bb Major", "Bb major"),
        ("bb", "Bb major"),
        ("Bblues", "B blues"),
        ("F♯ DORIAN", "F# dorian"),
        ("Edor", "E dorian"),
        ("Am pentatonic", "A minor pentatonic"),
        ("a pentatonic minor scale", "A minor pentatonic"),
        ("E flat harm min", "Eb harmonic minor"),
        ("C aeolian", "C minor"),
    ],
)
def test_a_key_is_understood_however_it_is_spelt(typed, meant):
    assert str(parse_scale(typed)) == meant


@pytest.mark.parametrize("typed", ["", "dorian", "H moll", "C7", "D dorain", "A pentatonic"])
def test_anything_else_is_refused_with_the_choices(typed):
    with pytest.raises(SidemanError, match=r"unknown key .* minor pentatonic, blues"):
        parse_scale(typed)


def test_every_scale_reads_back_from_its_name():
    scales = [Scale(tonic, mode) for tonic in range(12) for mode in MODES]
    assert [parse_scale(str(scale)) for scale in scales] == scales
    assert classes_of(parse_scale("F# dorian").tones) == [1, 3, 4, 6, 8, 9, 11]


@pytest.mark.parametrize(
    ("chart", "kept"),
    [
        ("Key: D dorian\nDm7 | Bb7", "D dorian"),
        ("Key of A minor pentatonic\nAm", "A minor pentatonic"),
        ("Key:\nE blues\nE7 | A7", "E blues"),
        ("Key: E minor\nE5 | G5", "E minor"),
        ("Key: C ionian\nC | A7", "C major"),
        ("Key: D dorian\nCapo: 2\nDm7", "E dorian"),
        ("Key: C major\nC | A7", "None"),
        ("Key: C\nDm7 | G7 | C", "None"),
        ("Key: Em\nEm | G", "None"),
    ],
)
def test_a_charts_key_is_kept_to_only_if_it_is_an_instruction(chart, kept):
    assert str(scale_to_keep_to(read_chart(chart))) == kept


def test_a_misspelt_mode_in_a_chart_is_remarked_on():
    assert "D dorain" in read_chart("Key: D dorain\nDm7").remarks[0]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("by", "tonic"), [(3, 5), ("B", 11)])
def test_transposing_a_tune_moves_its_scale(mode, by, tonic):
    sheet = read_chart(f"Key: D {mode}\nD5")
    assert scale_to_keep_to(transposed(sheet, by)) == Scale(tonic, mode)
