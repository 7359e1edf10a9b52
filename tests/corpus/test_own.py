"""A user's own clips and takes, as training sees them."""

import random

import pytest
from midi_files import take_of

from sideman.corpus.dataset import load_dataset
from sideman.corpus.harmonising import harmonised
from sideman.corpus.recorded import read_take
from sideman.errors import SidemanError
from sideman.formats.sheets import read_sheet

RIFF = [64, 67, 69, 70, 69, 67, 64, 62, 64, 71, 74, 71, 70, 69, 67, 64]  # the blues scale of E


def eighths(pitches, length=11.0):
    return [(12 * n, length, pitch, 80) for n, pitch in enumerate(pitches)]


def test_a_clip_with_no_chords_gets_some_under_which_its_blue_note_stays_blue(tmp_path):
    (tmp_path / "clip.mid").write_bytes(take_of(eighths(RIFF * 2)))
    ((_, sheet, _),) = load_dataset(str(tmp_path)).tunes
    assert [chord.symbol for _, chord in sheet.changes] == ["Em"]
    assert sheet.remarks[-1] == "it has no chords, so some in E minor were fitted to it"


def test_a_clips_form_starts_after_its_count_in():
    late = [(at + 96, *rest) for at, *rest in eighths(RIFF)]
    assert read_take(take_of(late), None)[0].pickup_bars == 1


def test_fitted_chords_follow_a_melody_that_spells_them_out(tmp_path):
    (path := tmp_path / "waltz.abc").write_text("M:3/4\nL:1/4\nK:G\nGBd|ceg|dfa|gdB|Ace|dAF|G3|")
    changes = harmonised(read_sheet(path)).changes
    assert [chord.symbol for _, chord in changes] == ["G", "C", "D", "G", "Am", "D", "G"]


def test_a_take_that_ignores_the_files_beats_is_refused_with_the_reason():
    free = [(at * 1.137, *rest) for at, *rest in eighths(RIFF * 4)]
    with pytest.raises(SidemanError, match="record to a click"):
        read_take(take_of(free), None)


def test_staccato_eighths_are_eighths_unless_they_are_the_exception():
    sheet, played = read_take(take_of(eighths(RIFF, length=4)), None)
    assert {note.duration for note in sheet.notes[:-1]} == {12}
    assert played[0].stop == 4
    long_and_short = [(at, 4 if at % 24 else 11, *rest) for at, _, *rest in eighths(RIFF)]
    sheet, _ = read_take(take_of(long_and_short), None)
    assert [note.duration for note in sheet.notes[:4]] == [12, 6, 12, 6]


def test_a_score_that_was_saved_as_midi_has_no_feel_to_learn():
    assert read_take(take_of(eighths(RIFF)), None)[1] == ()


@pytest.mark.parametrize("title", [f"{number}-MIDI" for number in range(12)])
def test_clips_that_a_daw_gave_one_title_are_still_split(title, tmp_path):
    for number in range(8):
        riff = random.Random(number).choices(RIFF, k=16)
        (tmp_path / f"{number}.mid").write_bytes(take_of(eighths(riff), title=title))
    splits = load_dataset(str(tmp_path)).splits
    assert len(splits["train"]) >= 4
    assert splits["validation"]
