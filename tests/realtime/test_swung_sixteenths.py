from itertools import pairwise

import pytest
from scripted import BAR, TICK, engine_for, note_ons, perform, take_of

from sideman.formats.chart import read_chart
from sideman.music import midi
from sideman.music.meter import EIGHTH, SIXTEENTH


def jam(swing16, meter="4/4"):
    chart, values = read_chart(f"{meter} Dm7 | G7"), {"swing16": swing16, "density": 0.8}
    engine = engine_for("jazz", values, clock="internal", chart=chart, bars=16, band="full")
    return engine, perform(engine, [], until=17 * BAR)


def places_in_the_eighth(answer, channel):
    return {round(time / TICK, 3) % EIGHTH for time, _ in note_ons(answer, channel)}


@pytest.mark.parametrize("meter", ["4/4", "6/8"])
def test_sixteenths_are_late_while_eighths_and_triplets_are_not(meter):
    engine, answer = jam(swing16=1, meter=meter)
    written, played = take_of(engine).to_sheet().notes, note_ons(answer)
    delays = {place: set() for place in range(EIGHTH)}
    for note, (time, _) in zip(written, played, strict=True):
        delays[note.onset % EIGHTH].add(round(time / TICK - note.onset, 3))
    assert delays[0] == {0} and delays[4] <= {0} and max(delays[SIXTEENTH]) == 3
    assert all(early < late for (early, _), (late, _) in pairwise(played))


def test_the_band_swings_its_sixteenths_with_the_soloist():
    _, answer = jam(swing16=2 / 3)
    assert places_in_the_eighth(answer, midi.DRUM_CHANNEL) == {0, 8}
    assert places_in_the_eighth(answer, 1) == places_in_the_eighth(answer, 2) == {0}
