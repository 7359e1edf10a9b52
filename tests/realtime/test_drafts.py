import pytest
from helpers import soloist
from planners import perform_with_thread
from scripted import TICK, engine_for, note_ons, perform

from sideman.evaluate.bench.script import daw, unpredictable

CHORDS = unpredictable(16, 48, seed=2)
SCRIPT = daw(CHORDS, 16 * 48, 120).messages


@pytest.mark.parametrize("values", [{"swing": 0}, {"swing": 0, "tension": 0}])
def test_a_slow_model_is_on_time_for_chords_that_it_did_not_expect(values):
    _, answer = perform_with_thread(soloist("abc"), 0.018, SCRIPT, 17, values)
    played = note_ons(answer)
    on_changes = [(time, pitch) for time, pitch in played if time % 1 < 0.05]
    assert len(on_changes) >= 10
    assert max(time % 1 for time, _ in on_changes[1:]) < 0.002
    assert not [time for time, pitch in on_changes if CHORDS[round(time)].chord.clashes(pitch)]
    assert answer == perform(engine_for("abc", values), SCRIPT, 17)


def test_a_fitted_note_keeps_to_the_chord_at_no_tension():
    _, answer = perform_with_thread(soloist("abc"), 0.018, SCRIPT, 17)
    assert all(CHORDS[int(time + TICK / 2)].chord.has(pitch) for time, pitch in note_ons(answer))
