from dataclasses import replace

from owners import LICK, blues_take

from sideman.corpus.own_signature import signature_of
from sideman.music.sheet import Note
from sideman.music.signature import in_words


def test_a_closing_lick_and_a_blue_note_are_found_and_put_in_words():
    signature = signature_of([blues_take(seed) for seed in range(8)])
    (lick,) = signature.licks
    assert [note.duration for note in lick.notes] == [duration for _, duration in LICK]
    assert lick.notes[-1].rest == 48
    assert [(start.bar, start.position, start.chance) for start in lick.starts] == [
        (1, 0, 1),
        (3, 0, 1),
    ]
    assert list(signature.blue_notes) == [6, 3, 10]
    of_the_lick, of_the_blue_notes = in_words(signature)
    assert of_the_lick == "a lick, once in 2 bars: b5 4 b3 4 1 of the key"
    assert f"b5 ({signature.blue_notes[6]:.0%})" in of_the_blue_notes


def test_a_lick_that_moves_with_the_chord_is_known_for_one():
    takes = [blues_take(seed, "Em7 | Em7 | Em7 | Am7 |", (64, 69)) for seed in range(8)]
    assert signature_of(takes).licks[0].follows_chords


def test_random_notes_of_the_key_have_no_signature():
    takes = [blues_take(seed, lick_roots=(), scale=(0, 3, 5, 7, 10, 12)) for seed in range(20)]
    assert signature_of(takes) is None
    assert signature_of([]) is None


def test_one_tunes_own_theme_is_no_lick():
    others = [blues_take(seed, lick_roots=()) for seed in range(1, 8)]
    assert not signature_of([blues_take(0), *others]).licks


def test_a_wrong_note_that_is_often_held_is_noted():
    sevenths = tuple(Note(96 * bar, 48, 75) for bar in range(16))
    assert signature_of([replace(blues_take(0, "E7 |" * 4), notes=sevenths)]).held_degrees == [11]
