"""Keys, tension and wrong notes, in every style."""

from collections import Counter

import pytest

import sideman
from sideman.music.chord import classes_of, mask_of
from sideman.music.events import Event, Harmony
from sideman.music.held_notes import HELD, held_wrong_notes, is_wrong
from sideman.music.scale import parse_scale
from sideman.music.styles import SHIPPED_STYLES
from sideman.music.symbols import parse_chord
from sideman.soloist.controls import Controls
from sideman.soloist.resolving import resolved

each_style = pytest.mark.parametrize("style", SHIPPED_STYLES)


def played(style, chart, choruses, **options):
    return sideman.solo(chart, style=style, seed=0, choruses=choruses, **options).sheet


def tones(notes):
    return mask_of(note.pitch for note in notes)


@each_style
@pytest.mark.parametrize(("chart", "key"), [("Dm7", "D dorian"), ("E7", "E blues")])
def test_over_a_vamp_it_plays_the_whole_scale_and_nothing_else(style, chart, key):
    assert tones(played(style, chart, 24, key=key).notes) == parse_scale(key).tones


@each_style
def test_a_charts_scale_is_kept_over_any_chords_and_moves_with_the_tune(style):
    sheet = played(
        style, "Key: A minor pentatonic\nAm | F#7 | N.C. | Db", 3, transpose=2, tension=1
    )
    assert not tones(sheet.notes) & ~parse_scale("B minor pentatonic").tones


def test_the_flag_overrules_the_chart():
    sheet = played("jazz", "Key: D dorian\nDm7", 16, key="Dm")
    assert tones(sheet.notes) == parse_scale("D minor").tones


@each_style
def test_at_no_tension_it_plays_the_chord_tones_in_the_key_or_else_the_key(style):
    sheet = played(style, "A7 | F#", 8, key="C", tension=0)
    over_a7 = [note for note in sheet.notes if sheet.chord_at(note.onset).root == 9]
    assert set(classes_of(tones(over_a7))) <= {9, 4, 7}
    assert len(over_a7) < len(sheet.notes) and not tones(sheet.notes) & ~parse_scale("C").tones


@each_style
def test_power_chords_imply_their_key_and_one_alone_still_gets_a_tune(style):
    riff = played(style, "E5 | E5 | G5 | A5", 6)
    held = [note for note in riff.notes if note.duration >= HELD]
    assert not tones(held) & ~parse_scale("Em").tones
    counts = Counter(note.pitch % 12 for note in played(style, "E5", 16).notes)
    assert counts[4] + counts[11] < 0.9 * counts.total()


def test_low_tension_keeps_the_ninth_eleventh_and_thirteenth():
    notes, dorian = played("jazz", "Dm7", 96, tension=0.15).notes, parse_scale("D dorian").tones
    inside = [note for note in notes if dorian >> note.pitch % 12 & 1]
    assert tones(inside) == dorian and len(inside) > 0.99 * len(notes)


def test_jazz_holds_no_wrong_note_but_passes_through_them():
    sheet = played("jazz", "Cm7 | F7 | Bbmaj7 | G7 | Em7b5 A7 | Dm7", 24, density=0.3)
    assert not held_wrong_notes(sheet)
    assert sum(is_wrong(note.pitch, sheet.chord_at(note.onset)) for note in sheet.notes) > 5


C7, EM = parse_chord("C7"), parse_chord("Em")


@pytest.mark.parametrize(
    ("event", "harmony", "controls", "expected"),
    [
        (Event(71, 24), Harmony(C7), Controls(), Event(70, 24)),
        (Event(71, 24), Harmony(C7), Controls(low=71), Event(72, 24)),
        (Event(71, 24), Harmony(C7), Controls(scale=parse_scale("C").tones), Event(72, 24)),
        (Event(71, 48), Harmony(EM, C7, 12), Controls(), Event(71, 12)),
        (Event(71, 12), Harmony(C7), Controls(), None),
        (Event(71, 48), Harmony(C7, EM, 12), Controls(), None),
        (Event(71, 24), Harmony(C7), Controls(tension=0.9), None),
        (Event(65, 24), Harmony(EM), Controls(scale=parse_scale("E phrygian").tones), None),
    ],
)
def test_a_long_wrong_note_moves_or_ends_and_any_other_stays(event, harmony, controls, expected):
    assert resolved(event, harmony, controls) == (expected or event)
