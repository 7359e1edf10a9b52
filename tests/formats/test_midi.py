import io
import random

import mido
import pytest

import sideman
from sideman import SidemanError
from sideman.formats.midi.reader import read_midi
from sideman.music.sheet import Note

MELODY = [
    (0, 24, 72),
    (24, 12, 74),
    (36, 12, 76),
    (48, 24, 79),
    (96, 8, 77),
    (104, 8, 76),
    (112, 8, 74),
]
MELODY += [(120, 6, 72), (126, 6, 74), (132, 6, 76), (138, 6, 77), (144, 48, 81)]
CHORDS = [(0, 96, pitch) for pitch in (48, 52, 55)] + [(96, 96, pitch) for pitch in (53, 57, 60)]
BASS = [(24 * beat, 24, 36 if beat < 4 else 41) for beat in range(8)]
DRUMS = [(12 * eighth, 3, 70) for eighth in range(16)]


def recorded(kind, sloppiness=0.0):
    """As a DAW saves it, with unnamed tracks and a change of tempo."""
    draw, file = random.Random(0), mido.MidiFile(ticks_per_beat=960)
    tempos = [
        mido.MetaMessage("set_tempo", tempo=600_000),
        mido.MetaMessage("set_tempo", tempo=500_000, time=6000),
    ]
    file.tracks.append(mido.MidiTrack(tempos))
    for channel, part in ((9, DRUMS), (2, BASS), (1, CHORDS), (0, MELODY)):
        events = []
        for onset, length, pitch in part:
            start = max(onset + draw.uniform(-sloppiness, sloppiness), 0)
            events += [
                (round(start * 40), 90, pitch),
                (round((start + length * 0.88) * 40), 0, pitch),
            ]
        track, now = mido.MidiTrack(), 0
        for time, velocity, pitch in sorted(events):
            track.append(
                mido.Message(
                    "note_on", channel=channel, note=pitch, velocity=velocity, time=time - now
                )
            )
            now = time
        file.tracks.append(track)
    if kind == 0:
        file = mido.MidiFile(type=0, ticks_per_beat=960, tracks=[mido.merge_tracks(file.tracks)])
    file.save(file=(data := io.BytesIO()))
    return data.getvalue()


@pytest.mark.parametrize("kind", [0, 1])
@pytest.mark.parametrize("sloppiness", [0, 1.0])
def test_the_melody_is_found_and_quantised_and_the_rest_give_the_chords(kind, sloppiness):
    sheet = read_midi(recorded(kind, sloppiness))
    assert [(note.onset, note.pitch) for note in sheet.notes] == [
        (at, pitch) for at, _, pitch in MELODY
    ]
    assert sheet.notes[:4] == tuple(Note(*note) for note in MELODY[:4])
    assert [(at, chord.symbol) for at, chord in sheet.changes] == [(0, "C"), (96, "F")]
    assert sheet.tempo == 100


def test_a_track_can_be_chosen_and_an_unknown_one_lists_the_others():
    assert {note.pitch for note in read_midi(recorded(1), "2").notes} == {36, 41}
    with pytest.raises(SidemanError, match="no track 'sax'; those with notes are: 1 '', 2"):
        read_midi(recorded(1), "sax")


@pytest.mark.parametrize("style", ["jazz", "folk", "pop"])
def test_a_take_with_its_feel_reads_back_as_it_was_written(style):
    solo = sideman.solo("Dm7 | G7 | Cmaj7 | A7", style=style, seed=3, choruses=8, tempo=160)
    heard = read_midi(solo.midi)
    written = {(note.onset, note.pitch) for note in solo.sheet.notes}
    assert len(written & {(note.onset, note.pitch) for note in heard.notes}) >= 0.95 * len(written)
    assert heard.changes == solo.sheet.changes


def test_any_damage_is_a_clear_error_or_harmless():
    good, draw, refused = recorded(1), random.Random(1), 0
    for _ in range(300):
        data = bytearray(good[: draw.choice((len(good), draw.randrange(len(good)) + 1))])
        data[draw.randrange(len(data))] = draw.randrange(256)
        try:
            read_midi(bytes(data))
        except SidemanError:
            refused += 1
    assert 100 < refused < 300
