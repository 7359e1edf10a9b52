"""Answers that are worked out before they are needed."""

from itertools import combinations

import pytest
from helpers import soloist
from scripted import TestPorts, engine_for, note_ons, perform, run_script

from sideman.evaluate.bench.script import daw, note_by_note, on_changes, unpredictable
from sideman.music.chord import QUALITIES, mask_of
from sideman.music.sheet import Change
from sideman.realtime.companions.prefetcher import AnswerPrefetcher

BEATS, DRIVER_GAP, CABLE_GAP = 40, 0.0001, 0.00096
DOMINANTS = [QUALITIES["7"] | mask_of(pair) for pair in combinations((1, 2, 3, 6, 8, 9), 2)]
UNNAMED = [shape for shape in DOMINANTS if shape not in QUALITIES.values()]  # too many to be kept


def any_chords(gap):
    changes = unpredictable(BEATS, 24, seed=1, qualities=list(QUALITIES))
    return note_by_note(daw(changes, BEATS * 24, 120), gap)


def notes_that_wait_for_the_model(script, monkeypatch):
    """Of those on a change, after the first."""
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
    assert len(notes) > BEATS / 6
    sent_at = {note.number: note.number / 2 + note.lateness for note in notes}
    return [number for number, time in sent_at.items() if pytest.approx(time, abs=1e-6) in asked_at]


def in_turn(shapes, gap):
    changes = unpredictable(BEATS, 24, seed=1)
    for number, (onset, chord) in enumerate(changes):
        changes[number] = Change(onset, chord._replace(shape=shapes[number % len(shapes)]))
    return note_by_note(daw(changes, BEATS * 24, 120), gap)


def test_a_chord_of_any_named_shape_is_answered_before_it_comes(monkeypatch):
    assert notes_that_wait_for_the_model(any_chords(DRIVER_GAP), monkeypatch) == []


def test_a_shape_with_no_name_is_answered_beforehand_once_it_has_been_played(monkeypatch):
    assert notes_that_wait_for_the_model(in_turn(UNNAMED[:3], DRIVER_GAP), monkeypatch) == []
    assert notes_that_wait_for_the_model(in_turn(UNNAMED, DRIVER_GAP), monkeypatch)


def test_a_new_shape_is_answered_while_the_engine_waits_for_another_key(monkeypatch):
    assert notes_that_wait_for_the_model(in_turn(UNNAMED, CABLE_GAP), monkeypatch) == []


def test_naming_the_keys_early_changes_no_note():
    messages = any_chords(CABLE_GAP).messages
    early = perform(engine_for("jazz"), messages, prefetch=True)
    assert note_ons(early) == note_ons(perform(engine_for("jazz"), messages))
