import re
import subprocess
import zipfile

import mido
import pytest
from helpers import needs

from sideman import SidemanError
from sideman.formats.abc import read_tune, split_tunebook

HEAD = "X:1\nT:Trial\nM:4/4\nL:1/4\n"
TUNES = {
    "accidentals last through the bar": "K:G\nF^CC=F|FC_BB|",
    "modes": "K:Edor\nCDEF|[K:Bb mix]EABc|[K:F#m]CDFG|[K:D Phr ^f]EFAB|",
    "each repeat goes back to the one before": "K:C\nCDEF:|GABc:|",
    "endings": "K:C\n|:CDEF|1G4:|2A4|]|:cBAG|[1F4:|[2E4|]",
    "three endings": "K:C\n|:CDEF|[1,2 G4:|[3 A4|]",
    "a double repeat and a pickup": "K:C\nG|CDEF|G3::A|cBAG|C3:|",
    "part order": "P:(AB)2C\nK:C\nP:A\nC4|\nP:B\n|:D4:|\nP:C\nE4|",
    "ties, over a bar line and with an accidental": "K:C\nC2-C^F-|FFz2|",
    "tuplets": "K:C\n(3CDE (3:2:2F2G|(3C/D/E/ (5C/D/E/F/G/ A2|",
    "broken rhythm": "K:C\nC>DE<F|G>>Az>B|",
    "inline meter and length": "K:C\nCDEF|[M:6/8][L:1/8]GAB cde|\nM:2/4\nf2g2|",
    "decorations, slurs, lyrics and comments": 'K:C\n.C!f!D (E"^slow"F)| % remark\nw: la la la la\nG4|',
    "double stops": "K:C\n[CEG]2[Fc]-[Fc]|[G2B2][ce]/[df]/z|",
    "octaves and short lengths": "K:C\nC,c'/d//e//z2|Z2|C3/2D/2E2|",
}


def read(text):
    return read_tune(next(split_tunebook(text)))


def by_abc2midi(text, folder):
    """Onsets in ticks from the first, each with its top note."""
    (folder / "in.abc").write_text(re.sub(r"(?m)^X:.*", "X:1\n%%MIDI chordattack 0", text) + "\n")
    subprocess.run(
        ["abc2midi", folder / "in.abc", "-o", folder / "out.mid"], check=True, capture_output=True
    )
    tops, pulses = {}, 0
    for message in mido.merge_tracks(mido.MidiFile(folder / "out.mid").tracks):
        pulses += message.time
        if message.type == "note_on" and message.velocity:
            tick = round((pulses - 1) / 20)
            tops[tick] = max(tops.get(tick, 0), message.note)
    return [(tick - min(tops), pitch) for tick, pitch in sorted(tops.items())]


def ours(text):
    notes = read(text).notes
    return [(note.onset - notes[0].onset, note.pitch) for note in notes]


@needs("abc2midi")
@pytest.mark.parametrize("feature", TUNES)
def test_the_notes_are_those_of_abc2midi(feature, tmp_path):
    # abc2midi plays > as two to one unless told to follow the standard.
    text = HEAD + "%%MIDI ratio 3 1\n" + TUNES[feature]
    assert ours(text) == by_abc2midi(text, tmp_path)


@needs("abc2midi")
def test_99_in_100_of_nottinghams_tunes_are_those_of_abc2midi(corpora, tmp_path):
    with zipfile.ZipFile(corpora / "nottingham.zip") as archive:
        books = [
            archive.read(name).decode() for name in archive.namelist() if name.endswith(".abc")
        ]
    tunes = ["\n".join(line for _, line in tune) for book in books for tune in split_tunebook(book)]
    agreed = 0
    for text in tunes:
        # Its dialect, and what abc2midi would add: an accompaniment, ornaments and a hornpipe's lilt.
        plain = re.sub(r'(?m)^R:.*\n|"[^"]*"|~|!trill!', "", re.sub("(?m)^Y:", "P:", text))
        plain = re.sub(r"\|:\|+:", "|:", plain).replace(":|:", "::")
        try:
            agreed += ours(text) == by_abc2midi(plain, tmp_path)
        except SidemanError:
            continue
    assert len(tunes) == 1034
    assert agreed >= 0.99 * len(tunes)


def test_chords_are_kept_and_annotations_and_alternatives_are_not():
    sheet = read(HEAD + 'K:C\n"C""Am"C"^Bass"D"(E7)"E"Fine"F|"G7(Dm)"G2"D/f+"A"Cd"B|"Ca;F"c4|')
    assert [(at, chord.symbol) for at, chord in sheet.changes] == [
        (0, "C"), (96, "G7"), (144, "D/F#"), (168, "Cdim"), (192, "Caug"),
    ]  # fmt: skip


def test_grace_notes_and_other_voices_are_left_out():
    text = HEAD + "V:S\nV:A\nK:C\n[V:S]{g}C~D{/ab}EF|\n[V:A]G,4|\nV:S\nG4 & E4|\nV:A\nK:D\nA,4|"
    assert [note.pitch for note in read(text).notes] == [60, 62, 64, 65, 67]


def test_a_pickup_is_padded_to_a_bar():
    sheet = read(HEAD + 'K:C\nG|"C"c4|')
    assert (sheet.notes[0].onset, sheet.pickup_bars, sheet.changes[0].onset) == (72, 1, 96)


def test_a_tunebooks_header_applies_to_each_tune_and_free_text_to_none():
    book = "M:3/4\nL:1/4\n\nX:1\nT:One\nK:C\nCDE|\n\nA word about the next one.\nX:2\nT:Two\nK:C\nFGA|\n"
    sheets = [read_tune(lines) for lines in split_tunebook(book)]
    assert [(sheet.title, len(sheet.notes), sheet.length) for sheet in sheets] == [
        ("One", 3, 72),
        ("Two", 3, 72),
    ]


def test_repeats_can_be_left_unplayed():
    lines = next(split_tunebook(HEAD + "K:C\n|:C4|1D4:|2E4|]"))
    assert [note.pitch for note in read_tune(lines, repeats=False).notes] == [60, 64]


@pytest.mark.parametrize(
    ("music", "complaint"),
    [
        ('K:C\nC4|\n"Hm"D4|', "line 7: unknown chord 'Hm'"),
        ("K:C\nC4|CDEFG|C4|", "line 6: bar 'CDEFG' is too long for 4/4"),
        ("K:C\nC4|CDE|C4|", "line 6: bar 'CDE' is too short"),
        ("K:X\nC4|", "line 5: unknown key 'X'"),
        ("K:C\nC2 ? D2|", "line 6: cannot read '\\? D2"),
        ("K:C\nC0 D4|", "length '0'"),
        ("P:(((A99)99)99)99\nK:C\nP:A\nC4|", "more than 10,000 bars"),
        ("K:C\nZ999999|", "more than 10,000 bars"),
        ("CDEF|", "no K: line"),
    ],
)
def test_a_fault_is_quoted_and_placed(music, complaint):
    with pytest.raises(SidemanError, match=complaint):
        read(HEAD + music)
