import io

import mido
import pytest
from scripted import BAR, STOP, cc, engine_for, left_shaped, note_ons, perform, running, take_of

import sideman
from sideman.formats.chart import read_chart
from sideman.formats.midi.reader import read_midi
from sideman.music import midi
from sideman.realtime.engine import commands

TUNE = "Am | F | C | G"


def ballad(expression=1):
    return engine_for("pop", {"expression": expression, "density": 0.1}, chart=read_chart(TUNE))


def messages_in(midi_file):
    tracks = mido.MidiFile(file=io.BytesIO(midi_file)).tracks
    (melody,) = [track for track in tracks if track.name == "melody"]
    return [tuple(message.bytes()) for message in melody if not message.is_meta]


def a_moment_of(kind):
    """Just after a bend, or a swell, has left its place of rest."""
    answer = perform(ballad(), running(8))
    return next(time for time, message in answer if message[0] == kind and time > BAR) + 0.001


def test_expression_changes_no_notes_time_or_pitch_and_is_off_by_default():
    plain, expressive = (perform(ballad(amount), running(24)) for amount in (0, 1))
    assert note_ons(plain) == note_ons(expressive)
    assert not any(midi.at_rest(message) for _, message in plain)
    for time, _ in note_ons(expressive):
        at_once = [message[0] for sent, message in expressive if sent == time]
        assert set(at_once[: at_once.index(midi.NOTE_ON)]) <= {midi.NOTE_OFF}


def test_notes_are_scooped_into_swelled_and_fallen_off():
    sent = [message for _, message in perform(ballad(), running(24))]
    bends = [(number, each[2]) for number, each in enumerate(sent) if each[0] == midi.BEND]
    assert any(high == 32 and sent[number - 1][0] == midi.NOTE_ON for number, high in bends)
    assert min(high for _, high in bends) < 12 and max(high for _, high in bends) == 64
    assert 75 < min(each[2] for each in sent if each[0] == midi.CONTROL) < 90
    assert not left_shaped(sent)


@pytest.mark.parametrize("kind", [midi.BEND, midi.CONTROL])
@pytest.mark.parametrize(
    "ending",
    [STOP, cc(0, "panic")[1], cc(0, "mute")[1], cc(0, "expression", 0)[1], commands.EndNotes()],
)
def test_a_note_that_is_cut_off_leaves_no_bend_or_swell(kind, ending):
    time = a_moment_of(kind)
    script = [*running(8), (time, ending)]
    answer = perform(ballad(), script, until=time + 0.045)
    assert left_shaped([message for sent, message in answer if sent < time])
    assert not left_shaped([message for _, message in answer])


def test_a_take_that_is_saved_in_the_middle_of_a_bend_ends_at_rest():
    engine, time = ballad(), a_moment_of(midi.BEND)
    perform(engine, [*running(8), (time, commands.UpdateTake())], until=time + 0.002)
    saved = messages_in(take_of(engine).to_bytes())
    assert any(message[0] == midi.BEND for message in saved) and not left_shaped(saved)


def test_solos_and_overdubs_have_it_and_read_back_as_the_same_notes(tmp_path):
    plain, solo = (
        sideman.solo(TUNE, style="pop", seed=1, choruses=4, expression=e) for e in (0, 1)
    )
    read = [[(n.onset, n.pitch) for n in read_midi(each.midi).notes] for each in (plain, solo)]
    assert plain.sheet == solo.sheet and read[0] == read[1]
    plain.save(tmp_path / "in.mid")
    duo = sideman.overdub(tmp_path / "in.mid", tmp_path / "out.mid", style="pop", expression=1)
    for messages in map(messages_in, (solo.midi, (tmp_path / "out.mid").read_bytes())):
        assert any(map(midi.at_rest, messages)) and not left_shaped(messages)
    assert len(duo.notes) == sum(midi.kind_of(each) == midi.NOTE_ON for each in messages)
