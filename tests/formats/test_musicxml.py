import io
import zipfile

import pytest

from sideman import SidemanError
from sideman.corpus.dataset import load_dataset
from sideman.formats.musicxml.reader import read_musicxml

FORWARD = '<barline location="left"><repeat direction="forward"/></barline>'
BACK = '<barline location="right"><ending number="1" type="stop"/><repeat direction="backward"/></barline>'


def whole(step):
    return (
        f"<note><pitch><step>{step}</step><octave>4</octave></pitch><duration>4</duration></note>"
    )


def words(text):
    return f"<direction><direction-type><words>{text}</words></direction-type></direction>"


def score(*bars, attributes=""):
    first = f"<attributes><divisions>1</divisions><time><beats>4</beats><beat-type>4</beat-type></time>{attributes}</attributes>"
    body = "".join(
        f'<measure number="{n + 1}">{first * (not n)}{bar}</measure>' for n, bar in enumerate(bars)
    )
    head = '<part-list><score-part id="P"><part-name/></score-part></part-list>'
    return f'<score-partwise>{head}<part id="P">{body}</part></score-partwise>'.encode()


def pitches(data):
    return [note.pitch for note in read_musicxml(data).notes]


def test_repeats_and_endings_are_played_out():
    first, second = (
        f'<barline location="left"><ending number="{n}" type="start"/></barline>' for n in (1, 2)
    )
    last = '<barline location="right"><ending number="2" type="discontinue"/></barline>'
    data = score(
        FORWARD + whole("C"), first + whole("D") + BACK, second + whole("E") + last, whole("F")
    )
    assert pitches(data) == [60, 62, 60, 64, 65]


def test_da_capo_plays_to_fine():
    assert pitches(
        score(whole("C"), whole("D") + words("Fine"), whole("E") + words("D.C. al Fine"))
    ) == [60, 62, 64, 60, 62]


def test_a_transposing_instruments_notes_and_chords_are_given_as_they_sound():
    clarinet = "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>"
    flat_nine = "<degree><degree-value>9</degree-value><degree-alter>-1</degree-alter><degree-type>add</degree-type></degree>"
    chord = (
        f"<harmony><root><root-step>D</root-step></root><kind>dominant</kind>{flat_nine}</harmony>"
    )
    sheet = read_musicxml(score(chord + whole("D"), attributes=clarinet))
    assert (sheet.notes[0].pitch, sheet.changes[0].chord.symbol) == (60, "C7b9")


def test_a_file_that_unpacks_too_far_is_refused():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("score.xml", b" " * 30_000_000)
    with pytest.raises(SidemanError, match="unpacks to more than 20 MB"):
        read_musicxml(packed.getvalue())


@pytest.mark.parametrize("data", [b"", b"<html/>", b"PK\3\4", score(whole("H"))])
def test_damage_is_a_clear_error(data):
    with pytest.raises(SidemanError, match="MusicXML"):
        read_musicxml(data)


def test_every_openewld_sheet_loads_with_its_chords(corpora):
    assert len(load_dataset(str(corpora / "openewld.zip")).tunes) == 185
