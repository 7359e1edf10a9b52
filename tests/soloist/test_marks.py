"""A signature comes back even from a network that never heard it."""

import pytest
from owners import blues_take, licks_in, style_with

import sideman
from sideman.corpus.own_signature import signature_of
from sideman.music.events import Event, Harmony
from sideman.music.signature import Signature
from sideman.music.symbols import parse_chord
from sideman.soloist.families import load_soloist
from sideman.soloist.resolving import resolved

SIGNATURE = signature_of([blues_take(seed) for seed in range(8)])
PHRASES = 16


@pytest.fixture(scope="module")
def style(tmp_path_factory):
    return style_with("pop", tmp_path_factory.mktemp("marks") / "style", signature=SIGNATURE)


def solo(chords, style, **options):
    return sideman.solo(chords, model=style, choruses=PHRASES // 2, seed=0, **options).sheet


@pytest.mark.parametrize(
    "chords", ["Gm7 | Gm7 | Gm7 | Gm7", "Gm | Eb | Bb | F", "G5 | G5 | Bb5 | C5"]
)
def test_the_lick_and_the_blue_note_come_back_in_another_key_over_other_chords(chords, style):
    sheet = solo(chords, style)
    licks = licks_in(sheet)
    assert len(licks) >= PHRASES / 2
    assert {note.pitch % 12 for note in licks} == {1}
    blue = [note for note in sheet.notes if note.pitch % 12 == 1]
    assert len(blue) / len(sheet.notes) >= SIGNATURE.blue_notes[6] / 2


def test_a_lick_that_moves_with_the_chord_is_played_on_each(tmp_path):
    takes = [blues_take(seed, "Em7 | Em7 | Em7 | Am7 |", (64, 69)) for seed in range(8)]
    style = style_with("pop", tmp_path / "style", signature=signature_of(takes))
    licks = licks_in(solo("Dm7 | Dm7 | Dm7 | Gm7", style))
    assert {note.pitch % 12 for note in licks} == {8, 1}


def test_a_named_key_tension_0_and_the_range_still_rule(style):
    chords = "Gm7 | Gm7 | Gm7 | Gm7"
    assert all(note.pitch % 12 != 1 for note in solo(chords, style, key="G dorian").notes)
    assert all(parse_chord("Gm7").has(note.pitch) for note in solo(chords, style, tension=0).notes)
    assert all(69 <= note.pitch <= 74 for note in solo(chords, style, range="69-74").notes)


def test_a_wrong_note_that_the_owner_holds_is_not_put_right(tmp_path):
    owners = style_with("jazz", tmp_path / "style", signature=Signature(held_degrees=[11]))
    seventh, harmony = Event(71, 48), Harmony(parse_chord("C7"))
    assert resolved(seventh, harmony, load_soloist(owners).defaults) == seventh
    assert resolved(seventh, harmony, load_soloist("jazz").defaults) != seventh
