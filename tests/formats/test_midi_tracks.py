"""Files as other programs write them: which track is which, and what is wrapped around them."""

import struct

import pytest
from midi_files import (
    FLUTE,
    KEYS,
    TRIADS,
    TUNE,
    assert_is_the_tune,
    beat,
    blocks,
    file,
    line,
    meta,
    notes,
    track,
)

import sideman
from sideman import SidemanError
from sideman.formats.midi.reader import read_midi
from sideman.formats.midi.tracks import merged, read_recording


@pytest.mark.parametrize("name", ["Detuned Piano", "Lead Synth", "Solo Piano", "Melody chords"])
def test_a_track_of_chords_is_not_the_melody_whatever_its_name(name):
    sheet = read_midi(file(track(name, blocks()), FLUTE))
    assert_is_the_tune(sheet)
    assert sheet.remarks == ("the melody is track 2 'Flute'",)


ARPEGGIO = [triad[n % 3] + 36 for triad in TRIADS for n in range(16)]


@pytest.mark.parametrize(
    "rival",
    [
        track("Backing Vocals", notes([(288, 96, 64)], 2)),
        track("Vocals", notes([(288, 96, 64)], 2)),
        track("Lead", line(ARPEGGIO, 2, step=6)),
        track("Voice Oohs", line([84, 84, 86, 84], 2, step=96)),
        track("Solo Bass", line([36] * 4 + [41] * 4 + [43] * 4 + [36] * 4, 2)),
    ],
    ids=["backing", "one note", "arpeggio", "held strings", "bass"],
)
def test_the_melody_is_chosen_by_what_it_plays(rival):
    assert [note.pitch for note in read_midi(file(rival, FLUTE, KEYS)).notes] == TUNE


def test_between_two_lines_a_name_or_the_lyrics_decide():
    low = [pitch - 24 for pitch in TUNE]
    assert read_midi(file(FLUTE, track("Vocal", line(low, 2)), KEYS)).notes[0].pitch == low[0]
    words = track("Words", [meta(0, 1, b"@TSong"), *(meta(24 * n, 1, b"la") for n in range(16))])
    descant = track("", line([pitch + 5 for pitch in TUNE] * 2, 2, step=12))
    sheet = read_midi(file(words, descant, FLUTE, KEYS))
    assert (sheet.title, [note.pitch for note in sheet.notes]) == ("Song", TUNE)


@pytest.mark.parametrize("below", [3, 12])
def test_a_melody_may_be_doubled(below):
    doubled = line(TUNE) + line([pitch - below for pitch in TUNE])
    assert_is_the_tune(read_midi(file(KEYS, track("", doubled))))


def test_with_no_melody_it_says_so():
    sheet = read_midi(file(KEYS))
    assert not sheet.notes and "no track plays a melody" in sheet.remarks[0]


def rotated(rows, channels):
    return [
        event for n, row in enumerate(rows) for event in notes([row], channels[n % len(channels)])
    ]


@pytest.mark.parametrize("channels", [range(1, 9), range(1, 16), (1, 2)])
@pytest.mark.parametrize("in_one_track", [False, True])
def test_an_mpe_melody_is_one_instrument(channels, in_one_track):
    tune = rotated([(24 * n, 24, pitch) for n, pitch in enumerate(TUNE)], channels)
    tracks = [tune + blocks(0)] if in_one_track else [tune, blocks(0)]
    assert_is_the_tune(read_midi(file(*(track("", each) for each in tracks))))


def test_mpe_chords_lose_no_note_to_the_drum_channel():
    rows = [(96 * n, 96, pitch) for n, triad in enumerate(TRIADS) for pitch in triad]
    assert_is_the_tune(read_midi(file(FLUTE, track("Seaboard", rotated(rows, range(1, 16))))))


def test_a_choir_in_one_track_is_not_mpe():
    voices = [line([pitch - 4 * n for pitch in TUNE], n) for n in range(4)]
    assert len(read_recording(file(track("Hymn", sum(voices, [])))).tracks) == 4  # noqa: RUF017


PADS = line([60, 63, 61, 66] * 8, 4, step=12, length=3)
DRUMS = {
    "a beat": track("", beat(4)),
    "one drum at a time": track("", line([36, 42, 38, 42] * 8, 4, step=12)),
    "kick and snare alone": track("", line([36, 38] * 8, 4, length=3)),
    "a name": track("Drum Rack", PADS),
    "a click": track("", line([85, 78, 78, 78] * 4, 4, length=3)),
    "a GM2 bank": track("", [(0, b"\xb4\0\x78"), *PADS]),
    "an XG bank": track("", [(0, b"\xb4\0\x7f"), *PADS]),
    "a GS rhythm part": track(
        "", [(0, b"\xf0\x0a\x41\x10\x42\x12\x40\x15\x15\x01\x15\xf7"), *PADS]
    ),
}


@pytest.mark.parametrize("sign", DRUMS)
def test_drums_are_known_on_any_channel(sign):
    sheet = read_midi(file(DRUMS[sign], FLUTE, KEYS))
    assert_is_the_tune(sheet)
    assert "left out as drums: track 1" in sheet.remarks[1]


@pytest.mark.parametrize(
    "pitched",
    [
        track("Steel Drums", line(TUNE, length=6)),
        track("Little Drummer Boy", line(TUNE)),
        track("", line([38, 42, 45, 42, 35, 38, 42, 40] * 4, step=12, length=6)),
        track("Perc Organ", blocks()),
    ],
    ids=["steel drums", "a title", "a bass in D", "an organ"],
)
def test_pitched_parts_are_not_taken_for_drums(pitched):
    assert not read_recording(file(pitched)).tracks[0].is_drums


@pytest.mark.parametrize("channel", [9, 4])
def test_naming_a_type_0_files_only_track_brings_in_no_drums(channel, tmp_path):
    path = tmp_path / "song.mid"
    path.write_bytes(file(track("Song", blocks() + beat(channel))))
    assert [chord["symbol"] for chord in sideman.chords(path, "Song")] == ["C", "F", "G", "C"]
    with pytest.raises(SidemanError, match="is drums or a click"):
        sideman.chords(path, "2")
    assert_is_the_tune(
        read_midi(file(track("Song", line(TUNE) + blocks() + beat(channel))), "Song")
    )


def test_a_takes_keys_count_only_if_they_are_asked_for(tmp_path):
    keys = track("keys", blocks(2, [(54, 61, 70)] * 4))
    take = file(track("melody", line(TUNE)), track("chords", [meta(0, 1, b"C"), *blocks()]), keys)
    (tmp_path / "take.mid").write_bytes(take)
    assert [chord["symbol"] for chord in sideman.chords(tmp_path / "take.mid")] == ["F#"]
    assert_is_the_tune(read_midi(take))
    assert {note.pitch for note in read_midi(take, "keys").notes} == {70}


PLAIN = file(FLUTE, KEYS)
WRAPPED = {
    "RIFF": b"RIFF\0\0\0\0RMIDdata" + struct.pack("<I", len(PLAIN)) + PLAIN + b"LIST\4\0\0\0INFO",
    "an unknown chunk": PLAIN[:14] + b"XFIH\0\0\0\4abcd" + PLAIN[14:],
    "padding": PLAIN + b"\x1a" * 40,
    "an odd key signature": file(track("", [meta(0, 0x59, b"\x0b\xff")]), FLUTE, KEYS),
    "an odd time signature": file(track("", [meta(0, 0x58, b"\0\2\x18\x08")]), FLUTE, KEYS),
    "an empty tempo": file(track("", [meta(0, 0x51, b"")]), FLUTE, KEYS),
}


@pytest.mark.parametrize("oddity", WRAPPED)
def test_what_other_programs_add_changes_nothing(oddity):
    assert_is_the_tune(read_midi(WRAPPED[oddity]))


def test_a_note_of_no_length_is_not_left_sounding():
    data = file(track("", [(48, b"\x90\x3c\x40"), (48, b"\x80\x3c\0")]))
    assert [played.message[0] for played in merged(read_recording(data).tracks)] == [0x90, 0x80]


def test_a_repeated_note_may_begin_before_the_last_is_released():
    data = file(track("", line([72, 72, 74, 74] * 2, length=25)))
    assert [note.duration for note in read_midi(data).notes] == [24] * 8


@pytest.mark.parametrize(
    ("encoding", "title", "name"),
    [
        ("utf-8", "Chanson d’été", "Mélodie"),
        ("latin-1", "Chanson d'été", "Mélodie"),
        ("cp1252", "Schön’ Rosmarin", "Flöte"),
        ("cp1252", "Noël", "Flûte"),
        ("cp1252", "Mañana", "Voz"),
        ("cp932", "春の歌", "メロディ"),
    ],
)
def test_names_are_read_in_their_own_encoding(encoding, title, name):
    data = file(track(title.encode(encoding), []), track(name.encode(encoding), line(TUNE)), KEYS)
    sheet = read_midi(data, name)
    assert sheet.title == title
    assert any("not UTF-8" in remark for remark in sheet.remarks) == (encoding != "utf-8")


def test_each_tempo_is_at_its_own_tick_and_second():
    tempos = [
        meta(tick, 0x51, period.to_bytes(3)) for tick, period in ((30, 750_000), (126, 400_000))
    ]
    data = file(track("", tempos), FLUTE, KEYS)
    assert read_recording(data).tempos == [(0, 120, 0), (30, 80, 0.625), (126, 150, 3.625)]
    assert read_recording(data).tempo_map.tick_at(1.375) == 54
    sheet = read_midi(data)
    assert (sheet.tempo, sheet.tempos) == (150, ((0, 120), (30, 80), (126, 150)))


def test_a_baritones_line_is_the_melody_if_a_bass_lies_well_below_it():
    low = [pitch - 24 for pitch in TUNE]
    bass = track("Track 2", line([36] * 4 + [41] * 4 + [43] * 4 + [36] * 4, channel=2))
    sheet = read_midi(file(track("Track 1", line(low)), bass, KEYS))
    assert [note.pitch for note in sheet.notes] == low
    assert not read_midi(file(bass, KEYS)).notes


def test_an_overdubs_melody_is_the_melody_and_its_parts_are_no_harmony(tmp_path):
    ours = [meta(0, 4, b"Sideman")]
    solo = track("Sideman melody", ours + line([66] * 4, channel=2, step=96))
    bass = track("bass", ours + line([34] * 16, channel=3))
    (path := tmp_path / "overdub.mid").write_bytes(data := file(KEYS, solo, bass))
    sheet = read_midi(data)
    assert [note.pitch for note in sheet.notes] == [66] * 4
    assert [chord.symbol for _, chord in sheet.changes] == ["C", "F", "G", "C"]
    assert [chord["symbol"] for chord in sideman.chords(path)] == ["C", "F", "G", "C"]
