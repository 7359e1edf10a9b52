import json
from pathlib import Path

import mido
import pytest
from helpers import refusal, run, soloist
from scripted import clip, engine_for, keys, note_ons, perform, take_of, trading

import sideman
from sideman import SidemanError
from sideman.music.styles import SHIPPED_STYLES
from sideman.music.symbols import parse_chord
from sideman.soloist.controls import CONTROLS

PULSES = 960
STRICT = {"style": "folk", "tension": 0, "feel": "straight", "seed": 1}
SYMBOLS = ["C", "Am", "F", "G7"] * 2


def track_of(name, timed):
    """From messages, each with its time in quarter notes."""
    track, last = mido.MidiTrack([mido.MetaMessage("track_name", name=name)]), 0
    for beat, message in sorted(timed, key=lambda each: each[0]):
        track.append(message.copy(time=round(beat * PULSES) - last))
        last = round(beat * PULSES)
    return track


def notes(beat, pitches, length, channel=0):
    return [
        (time, mido.Message(kind, note=pitch, velocity=80, channel=channel))
        for time, kind in ((beat, "note_on"), (beat + length, "note_off"))
        for pitch in pitches
    ]


def recorded(path, beats=4, conductor=(), others=()):
    piano = [
        each
        for bar, symbol in enumerate(SYMBOLS)
        for each in notes(beats * bar, parse_chord(symbol).voicing(), beats - 0.25)
    ]
    tracks = [track_of("Song", conductor), track_of("Piano", piano), *others]
    mido.MidiFile(tracks=tracks, ticks_per_beat=PULSES).save(path)
    return path


def tempo(beat, bpm):
    return beat, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm))


def test_json_has_only_the_beats_chords_and_notes(tmp_path):
    waltz = [(0, mido.MetaMessage("time_signature", numerator=3, denominator=4)), tempo(0, 100)]
    source = recorded(tmp_path / "in.mid", beats=3, conductor=waltz)
    done = run("overdub", source, "--json", "--style", "folk", "--tension", "0", "--seed", "1")
    result = json.loads(done.stdout)
    assert list(result) == ["beats", "chords", "notes"] and not done.stderr
    assert result["beats"] == [
        {"time": pytest.approx(0.6 * beat), "bar": beat // 3 + 1, "beat": beat % 3 + 1}
        for beat in range(24)
    ]
    assert result["chords"][1] == {
        "time": 1.8,
        "symbol": "Am",
        "root": 9,
        "pitch_classes": [0, 4, 9],
    }
    assert [chord["symbol"] for chord in result["chords"]] == SYMBOLS
    assert len(result["notes"]) >= len(SYMBOLS)
    for note in result["notes"]:
        assert list(note) == ["time", "duration", "pitch", "velocity"] and note["duration"] > 0
        assert parse_chord(SYMBOLS[int(note["time"] / 1.8 + 1e-4)]).has(note["pitch"])


def test_the_new_file_is_the_old_one_with_a_melody_on_a_channel_of_its_own(tmp_path):
    source = recorded(tmp_path / "in.mid", conductor=[tempo(0, 90), tempo(14, 140)])
    made = sideman.overdub(source, tmp_path / "out.mid", **STRICT)
    before, after = mido.MidiFile(source), mido.MidiFile(tmp_path / "out.mid")
    assert [track.name for track in after.tracks] == ["Song", "Piano", "melody"]
    assert after.tracks[1] == before.tracks[1]
    now, heard = 0, []
    for message in after:
        now += message.time
        if message.type == "note_on" and message.channel != 0:
            heard.append((pytest.approx(now, abs=0.001), message.note))
    assert heard == [(note.time, note.pitch) for note in made.notes]
    assert made.beats[20].time == pytest.approx(14 * 60 / 90 + 6 * 60 / 140, abs=0.002)


def test_a_take_played_again_with_its_seed_gives_the_same_notes(tmp_path):
    live = engine_for("jazz", {}, straight=False, seed=7)
    answer = perform(live, clip("Dm7 | G7 | Cmaj7 | A7", 2).messages)
    (take := tmp_path / "take.mid").write_bytes(take_of(live).to_bytes())
    again = sideman.overdub(take, tmp_path / "again.mid", seed=7)
    assert [(pytest.approx(note.time), note.pitch) for note in again.notes] == note_ons(answer)
    twice = sideman.overdub(tmp_path / "again.mid", tmp_path / "twice.mid", seed=7)
    assert twice.notes == again.notes
    names = [track.name for track in mido.MidiFile(tmp_path / "twice.mid").tracks]
    assert names[1:] == ["chords", "keys", "melody"]


def test_a_takes_calls_are_heard_only_when_trading(tmp_path):
    live = engine_for(**trading(2, channel=2))
    call = [each for beat in range(6) for each in keys(beat / 2, [50 + 2 * beat], 0.4, channel=1)]
    answer = perform(live, [*clip("C | G | Am | F").messages, *call])
    (take := tmp_path / "take.mid").write_bytes(take_of(live).to_bytes())
    traded = sideman.overdub(take, trade=2, **STRICT)
    assert [note.pitch for note in traded.notes] == [pitch for _, pitch in note_ons(answer)]
    for made in (traded, sideman.overdub(take, **STRICT)):
        assert [chord.symbol for _, chord in made.chords] == ["C", "G", "Am", "F"]


def test_a_take_from_the_first_release_is_overdubbed_from_its_chords():
    made = sideman.overdub(Path(__file__).parents[1] / "stored/format1/take.mid")
    assert [chord.root for _, chord in made.chords] == [0, 7, 9, 5] and made.notes


def test_drums_are_no_harmony_and_recorded_knobs_are_obeyed(tmp_path):
    beat = [
        each for eighth in range(64) for each in notes(eighth / 2, [36, 38, 42], 0.1, channel=9)
    ]
    mute = mido.Message("control_change", channel=15, control=CONTROLS["mute"].cc, value=127)
    others = [track_of("Kit", beat), track_of("Knobs", [(16, mute)])]
    made = sideman.overdub(recorded(tmp_path / "in.mid", others=others), **STRICT)
    assert [chord.symbol for _, chord in made.chords] == SYMBOLS
    assert 7 < made.notes[-1].time < 8


def test_a_style_is_loaded_only_if_the_performance_chooses_it(tmp_path, monkeypatch):
    loaded = []

    def load(name, device):
        loaded.append(name)
        return soloist(name)

    monkeypatch.setattr("sideman.api.loading.load_soloist", load)
    last = mido.Message("control_change", channel=15, control=CONTROLS["style"].cc, value=127)
    made = sideman.overdub(recorded(tmp_path / "in.mid", others=[track_of("Knobs", [(16, last)])]))
    assert loaded == [SHIPPED_STYLES[0], SHIPPED_STYLES[-1]]
    assert made.style == SHIPPED_STYLES[-1] and made.notes[-1].time > 12


def test_a_chart_gives_chords_where_nothing_is_played_and_the_band_gets_tracks(tmp_path):
    source = tmp_path / "in.mid"
    mido.MidiFile(tracks=[track_of("Bass", notes(15, [43], 1))], ticks_per_beat=PULSES).save(source)
    made = sideman.overdub(source, tmp_path / "out.mid", chart="Dm7 | G7 Db7", band=True)
    assert [(time, chord.symbol) for time, chord in made.chords][:4] == [
        (0, "Dm7"),
        (pytest.approx(2), "G7"),
        (pytest.approx(3), "Db7"),
        (pytest.approx(4), "Dm7"),
    ]
    names = [track.name for track in mido.MidiFile(tmp_path / "out.mid").tracks]
    assert names == ["Bass", "melody", "bass", "drums"]


def test_it_refuses_what_it_cannot_do_and_loses_nothing(tmp_path):
    source, other = recorded(tmp_path / "in.mid"), recorded(tmp_path / "other.mid")
    before = source.read_bytes()
    assert "-o OUT.mid, or --json" in refusal(run("overdub", source))
    for options, complaint in [
        ({"output": source}, "is the input"),
        ({"output": other}, "--force"),
        ({"output": tmp_path / "out.abc"}, "end .* in .mid"),
        ({"track": "Organ"}, "no track 'Organ'"),
        ({"clock": "link"}, "cannot follow Link"),
        ({"settings": tmp_path / "none.toml"}, "no settings file"),
    ]:
        with pytest.raises(SidemanError, match=complaint):
            sideman.overdub(source, **options)
    assert source.read_bytes() == other.read_bytes() == before


def test_a_chart_with_no_meter_takes_the_files_and_ends_inside_it(tmp_path):
    waltz = [(0, mido.MetaMessage("time_signature", numerator=3, denominator=4))]
    source = recorded(tmp_path / "in.mid", beats=3, conductor=waltz)
    made = sideman.overdub(source, chart="C | Am | F | G7", arrangement="solo x2", **STRICT)
    assert [beat.beat for beat in made.beats] == [1, 2, 3] * 8
    assert made.notes[-1][:2] == pytest.approx((10.5, 1.5), abs=0.01)
