"""Answers that are worked out before they are needed."""

import pytest
from helpers import soloist
from scripted import TestPorts, engine_for, note_ons, perform, run_script

from sideman.evaluate.bench.script import daw, note_by_note, on_changes, unpredictable
from sideman.music.chord import QUALITIES
from sideman.realtime.companions.prefetcher import AnswerPrefetcher

BEATS, CABLE_GAP = 40, 0.00096


@pytest.fixture(scope="module")
def script():
    changes = unpredictable(BEATS, 24, seed=1, qualities=list(QUALITIES))
    return note_by_note(daw(changes, BEATS * 24, 120), CABLE_GAP)


def test_a_chord_of_any_shape_is_answered_while_the_engine_waits_for_another_key(
    script, monkeypatch
):
    engine, ports = engine_for("jazz"), TestPorts(script.messages, until=BEATS / 2)
    asked_at, choose_all = [], soloist("jazz").choose_all

    def timed(questions):
        has_just_played = ports.now() in [time for time, _ in note_ons(ports.sent)]
        if not has_just_played:  # after that, it is asking about the next note
            asked_at.append(ports.now())
        return choose_all(questions)

    monkeypatch.setattr(soloist("jazz"), "choose_all", timed)
    answer = run_script(engine, ports, [AnswerPrefetcher(engine.view)])
    _first, *notes = on_changes(script, answer)
    sent_at = [note.number / 2 + note.lateness for note in notes]
    assert len(sent_at) > BEATS / 3
    assert [time for time in sent_at if pytest.approx(time, abs=1e-6) in asked_at] == []


def test_naming_the_keys_early_changes_no_note(script):
    early = perform(engine_for("jazz"), script.messages, prefetch=True)
    assert note_ons(early) == note_ons(perform(engine_for("jazz"), script.messages))
