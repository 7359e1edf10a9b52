import numpy as np
import pytest

import sideman
from sideman.music.events import PITCH_TOKENS, Event, Harmony, Place, Step
from sideman.music.meter import COMMON_TIME, QUARTER
from sideman.music.pitch import LOWEST
from sideman.soloist.habits import Habits
from sideman.soloist.stalls import LatestBars

RIFF, ANSWER, OTHER = (60, 64, 67, 69), (62, 65, 69, 67), (72, 71, 67, 64)


def after(*bars):
    latest = LatestBars()
    for number, pitches in enumerate(bars):
        for beat, pitch in enumerate(pitches):
            place = Place(COMMON_TIME, number, beat * QUARTER, None)
            latest = latest.with_event(Step(place, Harmony(None), Event(pitch, QUARTER)))
        latest = latest.at_bar_line()
    return latest


@pytest.mark.parametrize(
    ("bars", "is_stalled"),
    [
        ([RIFF] * 4, True),
        ([RIFF, ANSWER] * 4, True),
        ([(60, 64), (64, 60), (60, 60), (64, 64)], True),
        ([(60, 64), (72, 76), (60, 72), (64, 76)], True),
        ([RIFF] * 3, False),
        ([RIFF, ANSWER] * 3, False),
        ([RIFF, ANSWER, RIFF, OTHER] * 2, False),
        ([(60,), (), (), (60,)], False),
    ],
)
def test_a_stall_is_a_figure_that_has_gone_on_too_long(bars, is_stalled):
    assert after(*bars).is_stalled == is_stalled


@pytest.mark.parametrize("style", ["folk", "pop"])
@pytest.mark.parametrize("chord", ["Am", "E5"])
def test_over_a_vamp_every_twelve_bars_have_a_tune_in_them(style, chord):
    for take in sideman.takes(chord, 4, style=style, choruses=48, intensity=0.5, seed=0):
        for first in range(0, 48, 12):
            assert len({note.pitch % 12 for note in take.sheet.excerpt(first, 12).notes}) >= 4


@pytest.mark.parametrize(("notes", "is_opposed"), [(9, False), (10, True)])
def test_a_long_trill_is_leant_against(notes, is_opposed):
    bias = np.zeros(PITCH_TOKENS, np.float32)
    Habits(bytes([67, *([60, 62] * notes)[:notes]])).end_any_trill(bias)
    assert (np.flatnonzero(bias < 0) + LOWEST).tolist() == ([60, 62] if is_opposed else [])
