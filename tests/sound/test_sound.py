"""The sampled instruments, checked by measuring the audio."""

import io
import random
import wave

import numpy as np
import pytest

import sideman
from sideman.api.with_band import notes_with_band
from sideman.errors import SidemanError
from sideman.formats.midi.take import KEYS, KEYS_CHANNEL, MELODY, Take
from sideman.formats.wav import notes_to_sound
from sideman.music import midi
from sideman.music.symbols import parse_chord
from sideman.sound.choices import (
    LEADS,
    Choices,
    load_choices,
    save_choices,
    soundfonts_folder,
    usual_soundfont,
)
from sideman.sound.instruments import instrument_for
from sideman.sound.mixing import SoundedNote, mix
from sideman.sound.soundfont import Generator, SoundFont
from sideman.sound.synthesis import RATE

USUAL = Choices()


def one_note(part, pitch, choices=USUAL, velocity=88):
    """Held from 0.5 s to 1.5 s."""
    return mix([SoundedNote(part, pitch, velocity, 0.5, 1.5)], "jazz", choices).mean(axis=0)


def between(audio, start, end):
    return audio[round(start * RATE) : round(end * RATE)]


def decibels(audio):
    return 10 * np.log10(np.mean(audio**2) + 1e-20)


def cents_off(audio, pitch):
    """Of the strongest frequency within three semitones of the note's own."""
    spectrum = np.abs(np.fft.rfft(audio * np.hanning(len(audio)), 4 * RATE))[1:]
    cents = 1200 * np.log2(np.arange(1, len(spectrum) + 1) / 4 / 440) - 100 * (pitch - 69)
    near = np.abs(cents) < 300
    return cents[near][spectrum[near].argmax()]


def samples_in(path):
    with wave.open(io.BytesIO(path.read_bytes())) as file:
        assert file.getparams()[:3] == (2, 2, RATE)
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def own_font(data):
    soundfonts_folder().mkdir(parents=True, exist_ok=True)
    name = f"{len(data)}-{hash(data)}.sf2"
    (soundfonts_folder() / name).write_bytes(data)
    return Choices(soundfont=name)


@pytest.mark.parametrize("lead", LEADS)
def test_every_lead_is_in_tune_on_time_about_as_loud_and_stops(lead):
    audio = one_note("lead", 67, Choices(lead=lead))
    assert abs(cents_off(between(audio, 0.6, 1.4), 67)) < 20
    assert decibels(between(audio, 0, 0.499)) < -100
    assert -27 < decibels(between(audio, 0.5, 0.75)) < -18
    assert decibels(between(audio, 2.8, 4)) < -65


@pytest.mark.parametrize(("part", "pitch"), [("bass", 33), ("bass", 43), ("comping", 52)])
def test_the_band_is_in_tune(part, pitch):
    assert abs(cents_off(between(one_note(part, pitch), 0.55, 1.5), pitch)) < 20


def test_every_drum_of_the_band_sounds_and_a_soft_hit_is_softer():
    for pitch in (36, 37, 38, 42, 44, 51):
        loud, soft = (decibels(one_note("drums", pitch, velocity=each)) for each in (100, 50))
        assert loud > -60 and loud - soft == pytest.approx(12, abs=0.5)


def test_the_pedal_holds_a_note_and_real_comping_replaces_block_chords():
    take = Take()
    take.chord(0, parse_chord("C"))
    take.end = 96
    assert {note.part for note in notes_to_sound(take.to_bytes())} == {"comping"}
    take.play(KEYS, 0, (midi.CONTROL | KEYS_CHANNEL, midi.SUSTAIN, 127))
    for tick, kind in ((0, midi.NOTE_ON), (6, midi.NOTE_OFF)):
        for pitch in (60, 64, 67):
            take.play(KEYS, tick, (kind | KEYS_CHANNEL, pitch, 80))
    take.play(KEYS, 48, (midi.CONTROL | KEYS_CHANNEL, midi.SUSTAIN, 0))
    assert {(note.part, note.end) for note in notes_to_sound(take.to_bytes())} == {("player", 1)}


def test_the_lead_follows_a_takes_bend_and_expression():
    def sound_of(*messages):
        take = Take()
        take.end = 96
        take.play(MELODY, 0, (midi.NOTE_ON, 67, 88))
        for message in messages:
            take.play(MELODY, 48, message)  # a second in
        take.play(MELODY, 96, (midi.NOTE_OFF, 67, 0))
        return mix(notes_to_sound(take.to_bytes()), "folk", USUAL).mean(axis=0)

    plain, bent = sound_of(), sound_of(midi.bend(0, -0.5))
    assert abs(cents_off(between(bent, 0.2, 1), 67)) < 20
    assert abs(cents_off(between(bent, 1.1, 2), 66)) < 20
    softened = sound_of(midi.expression(0, 0.5))
    assert np.allclose(between(softened, 0, 0.99), between(plain, 0, 0.99), atol=1e-5)
    drop = decibels(between(plain, 1.7, 2)) - decibels(between(softened, 1.7, 2))
    assert drop == pytest.approx(12, abs=0.5)


def test_each_scoop_and_fall_stays_with_its_own_note_in_a_solo_and_in_its_file():
    solo = sideman.solo("Amazing Grace", seed=2, expression=1)

    def bends_of(notes):
        lead = sorted((note for note in notes if note.part == "lead"), key=lambda note: note.start)
        return [
            [each.value for each in note.inflections if each.kind == "cents" and each.value]
            for note in lead
        ]

    heard = bends_of(notes_with_band(solo.controls, solo.setup))
    assert any(heard) and not all(heard)
    assert bends_of(notes_to_sound(solo.midi)) == heard


def test_a_solo_is_written_as_sound_with_the_saved_choices(tmp_path):
    sideman.solo("C | F", tmp_path / "full.wav", style="folk", tempo=120, seed=1)
    save_choices(Choices(lead="Violin", levels={"comping": 0, "bass": 0, "drums": 0}))
    assert load_choices().lead == "Violin"
    sideman.solo("C | F", tmp_path / "alone.wav", style="folk", tempo=120, seed=1)
    full, alone = samples_in(tmp_path / "full.wav"), samples_in(tmp_path / "alone.wav")
    assert 5 < len(full) / 2 / RATE < 7
    assert np.abs(full).max() == pytest.approx(0.89, abs=0.01) and abs(full.mean()) < 0.01
    assert not np.array_equal(full, alone)


@pytest.mark.parametrize("tune", ["Amazing Grace", "Dm7 G7 | Cmaj7 | A7"])
def test_the_band_plays_under_the_very_solo_that_the_midi_file_has(tune):
    solo = sideman.solo(tune, seed=2)
    heard = notes_with_band(solo.controls, solo.setup)
    lead = sorted((note for note in heard if note.part == "lead"), key=lambda note: note.start)
    filed = [note for note in notes_to_sound(solo.midi) if note.part == "lead"]
    assert [note.pitch for note in lead] == [note.pitch for note in filed]
    assert np.ptp([a.start - b.start for a, b in zip(lead, filed, strict=True)]) < 0.005
    assert {note.part for note in heard} == {"lead", "comping", "bass", "drums"}


def test_too_long_a_recording_is_refused():
    with pytest.raises(SidemanError, match="may last 30 minutes, and this would last 60"):
        mix([SoundedNote("lead", 60, 80, 3599, 3600)], "jazz", USUAL)


def test_the_players_own_soundfont_is_used():
    font = SoundFont(usual_soundfont())
    data = usual_soundfont().read_bytes().replace(font.frames.tobytes(), (~font.frames).tobytes())
    assert np.allclose(one_note("lead", 67, own_font(data)), -one_note("lead", 67), atol=1e-3)


def test_a_stereo_pair_of_samples_is_as_loud_as_a_single_one(monkeypatch):
    def loudness(choices):
        return decibels(mix([SoundedNote("lead", 67, 88, 0, 0.25)], "jazz", choices))

    single, zones = loudness(USUAL), SoundFont.zones

    def in_pairs(font, preset):
        for zone in zones(font, preset):
            for pan in (-500, 500):  # hard left and right
                yield zone._replace(settings=zone.settings | {Generator.PAN: pan})

    monkeypatch.setattr(SoundFont, "zones", in_pairs)
    assert loudness(own_font(usual_soundfont().read_bytes())) == pytest.approx(single, abs=0.1)


@pytest.mark.parametrize("data", [b"", b"RIFF\4\0\0\0WAVE", b"RIFF\xff\xff\0\0sfbk"])
def test_a_file_that_is_no_soundfont_is_named(data):
    with pytest.raises(SidemanError, match=r"\.sf2 is not a SoundFont"):
        instrument_for("lead", "jazz", own_font(data))


def test_a_damaged_soundfont_plays_or_is_refused():
    whole, rng = usual_soundfont().read_bytes(), random.Random(0)
    tables = whole.rindex(b"pdta")
    for _ in range(12):
        data = bytearray(whole)
        for _ in range(1500):
            data[rng.randrange(tables, len(data))] = rng.randrange(256)
        try:
            assert np.isfinite(one_note("comping", 60, own_font(bytes(data)))).all()
        except SidemanError as error:
            assert ".sf2 is " in str(error)
