import pytest

import sideman
from sideman.music.scale import parse_scale
from sideman.panel.presets import PRESETS

BLUES = PRESETS["Blues"].bars


def sheets(chart, count=10, **options):
    return [solo.sheet for solo in sideman.takes(chart, count, seed=0, **options)]


@pytest.mark.parametrize(
    ("chart", "style", "bars", "held", "classes"),
    [
        (BLUES, "jazz", 12, 192, {0, 9}),
        ("Dm7 | G7 | Cmaj7", "jazz", 3, 96, {0, 4, 7}),
        ("C | F | C Am Dm G7", "pop", 3, 96, {2, 7}),
        ("Em | Am | D | C D G Em", "folk", 4, 48, {4, 7, 11}),
        ("Meter: 6/8\nD | G | A7 | D", "folk", 4, 72, {2, 6, 9}),
        ("Am", "pop", 1, 48, {9, 0, 4}),
    ],
)
def test_a_solo_is_as_long_as_its_chart_and_comes_to_rest(chart, style, bars, held, classes):
    solos = sheets(chart, style=style)
    for sheet in solos:
        last = sheet.notes[-1]
        assert len(sheet.meters) == bars and len(sheet.notes) > 1
        assert (last.end, last.duration) == (sheet.length, held) and last.pitch % 12 in classes
        assert sheet.notes[-2].end == last.onset
    assert sum(abs(sheet.notes[-1].pitch - sheet.notes[-2].pitch) <= 2 for sheet in solos) >= 9


@pytest.mark.parametrize("key", ["F blues", "D minor pentatonic", "F# major"])
def test_the_cadence_keeps_to_the_key(key):
    tones = parse_scale(key).tones
    for sheet in sheets("F7 | Bb7 | C7 | F7", key=key):
        assert sheet.notes[-1].duration == 96
        assert all(tones >> note.pitch % 12 & 1 for note in sheet.notes[-2:])


def test_a_loop_has_no_ending_and_leads_back_to_its_first_note():
    loops = sheets("Dm7 | G7 | Cmaj7 | A7", 20, loop=True)
    assert {sheet.length for sheet in loops} == {4 * 96}
    assert sum(sheet.notes[-1].duration >= 48 for sheet in loops) <= 3
    joined = [sheet.notes for sheet in loops if sheet.notes[-1].end == sheet.length]
    assert len(joined) >= 10 and all(abs(each[-1].pitch - each[0].pitch) <= 3 for each in joined)
