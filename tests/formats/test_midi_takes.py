"""Tracks as players record them: two hands, the pedal, key-switches, and any channel."""

import random

import pytest
from midi_files import (
    KEYS,
    TRIADS,
    TUNE,
    assert_is_the_tune,
    beat,
    blocks,
    file,
    line,
    notes,
    take_of,
    track,
)

from sideman.formats.midi.reader import read_midi, read_performance
from sideman.formats.midi.tracks import read_recording

LEFT_HANDS = {
    "blocks": [(96 * bar, 90, key) for bar, triad in enumerate(TRIADS) for key in triad],
    "broken": [
        (96 * bar + 12 * step, 12, triad[(0, 2, 1, 2)[step % 4]])
        for bar, triad in enumerate(TRIADS)
        for step in range(8)
    ],
    "stride": [
        (96 * bar + 24 * beat, 14, key)
        for bar, triad in enumerate(TRIADS)
        for beat in range(4)
        for key in (triad if beat % 2 else [triad[0] - 12])
    ],
}
WITH_RESTS = [(24 * n, 24, pitch) for n, pitch in enumerate(TUNE) if n not in (6, 7, 11)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("left_hand", LEFT_HANDS)
def test_a_piano_take_gives_its_melody_with_its_rests_and_its_chords(left_hand, seed):
    rng = random.Random(seed)
    keys = [
        (at + rng.uniform(-0.8, 0.8), length * 0.95, pitch, 80)
        for at, length, pitch in WITH_RESTS + LEFT_HANDS[left_hand]
    ]
    sheet = read_midi(take_of(keys))
    assert sheet.notes == tuple(WITH_RESTS)
    right = [sheet.chord_at(24 * n + 12).root == TRIADS[n // 4][0] % 12 for n in range(16)]
    assert sum(right) >= 14
    assert "both hands" in sheet.remarks[1]


def test_a_note_that_is_let_go_under_the_pedal_lasts_until_the_pedal_lifts():
    keys = [(0, 6, 72, 80), (48, 6, 74, 80), (144, 6, 76, 80)]
    sheet = read_midi(take_of(keys, pedal=[(2, 96)]))
    assert sheet.notes == ((0, 48, 72), (48, 48, 74), (144, 6, 76))


@pytest.mark.parametrize(
    "switches",
    [
        [(0, 3, 12), (90, 3, 14), (190, 3, 12)],
        [(0, 190, 24), (190, 190, 26)],
        [(22, 2, 36), (94, 2, 37), (190, 2, 38)],
        [(22, 2, 108), (190, 2, 109)],
    ],
    ids=["below the piano", "held", "where a bass could be", "above"],
)
def test_key_switches_are_neither_melody_nor_chords(switches):
    violin = track("Violin", line(TUNE) + notes(switches, 0))
    sheet = read_midi(file(violin, KEYS))
    assert_is_the_tune(sheet)
    assert f"left out as key-switches: {len(switches)} notes" in sheet.remarks[-1]
    assert not read_midi(file(violin)).changes


def test_a_long_bass_note_under_a_melody_is_no_key_switch():
    bass = [(96 * bar, 96, triad[0] - 12) for bar, triad in enumerate(TRIADS)]
    sheet = read_midi(file(track("Piano", line(TUNE) + notes(bass, 0))))
    assert [note.pitch for note in sheet.notes] == TUNE
    assert sheet.chord_at(200).root == 7


def test_a_melody_may_be_on_channel_10():
    assert_is_the_tune(read_midi(file(track("Sax", line(TUNE, 9)), KEYS)))


@pytest.mark.parametrize(
    "drums",
    [
        track("", beat(9)),
        track("", line([60, 61, 62, 63, 64, 61, 66, 63] * 4, 9, step=12)),
        track("Percussion", line(TUNE, 9)),
    ],
    ids=["a kit", "congas", "by name"],
)
def test_drums_on_channel_10_stay_drums(drums):
    assert read_recording(file(drums)).tracks[0].is_drums


def test_a_slip_of_the_finger_gives_a_melody_no_chords():
    assert not read_midi(file(track("", line(TUNE) + notes([(48, 5, 75)], 0)))).changes


def test_a_lone_low_line_is_the_melody_only_for_training():
    low = file(track("", line([pitch - 36 for pitch in TUNE])))
    assert len(read_performance(low)[0].notes) == len(TUNE)
    assert not read_midi(low).notes


def test_broken_chords_and_blocks_alone_have_no_melody():
    doubled = blocks(0, [(triad[0] - 12, *(key + 12 for key in triad)) for triad in TRIADS])
    assert not read_midi(file(track("Piano", doubled))).notes


@pytest.mark.parametrize("swing", [0.5, 0.58, 0.66])
def test_swung_sixteenths_are_written_straight(swing):
    rng = random.Random(0)
    written = [6 * n for n in range(64) if n % 7 != 4]
    keys = [
        (at + at % 12 * (2 * swing - 1) + rng.uniform(-0.4, 0.4), 3, TUNE[at % 16], 80)
        for at in written
    ]
    assert [note.onset for note in read_midi(take_of(keys)).notes] == written


def test_the_short_note_of_a_swung_pair_has_no_rest_after_it():
    keys = [(24 * n + at, length, 70, 80) for n in range(8) for at, length in ((0, 14), (16, 6.5))]
    assert {note.duration for note in read_midi(take_of(keys)).notes[:-1]} == {12}
