from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sideman.encoding.intent import PASSAGE_BARS
from sideman.formats.chart import read_chart
from sideman.models.phrase.passages import passages_of
from sideman.music.events import REST, steps_of
from sideman.music.meter import QUARTER, WHOLE
from sideman.music.sheet import Note

CHART = read_chart("C | F |" * 50)


def steps_with_notes_at(onsets):
    notes = tuple(Note(onset, QUARTER, 60) for onset in sorted(onsets))
    return list(steps_of(replace(CHART, notes=notes)))


def downbeats(start, end):
    return [bar * WHOLE for bar in range(start, end)]


@pytest.mark.parametrize(
    ("onsets", "expected"),
    [
        ([], []),
        ([0], [(0, 1)]),
        ([3 * QUARTER], [(0, 1)]),
        (downbeats(0, 32), [(0, 16), (16, 16)]),
        (downbeats(0, 23), [(0, 16)]),
        (downbeats(0, 24), [(0, 16), (16, 8)]),
        (downbeats(5, 37), [(5, 16), (21, 16)]),
        ([3 * QUARTER, *downbeats(1, 33)], [(1, 16), (17, 16)]),
        (downbeats(0, 7) + downbeats(8, 16), [(0, 16)]),
        (downbeats(0, 6) + downbeats(10, 16), [(0, 6), (10, 6)]),
    ],
    ids=[
        "no notes",
        "one note",
        "only a pickup",
        "two whole passages",
        "a short remainder",
        "a long remainder",
        "after an introduction",
        "after a pickup",
        "a bar's breath",
        "an interlude",
    ],
)
def test_passages_count_their_bars_from_where_the_melody_comes_in(onsets, expected):
    found = passages_of(steps_with_notes_at(onsets))
    assert [(passage.first_bar, passage.bars) for passage in found] == expected


@given(st.sets(st.integers(0, 199), min_size=1, max_size=150))
def test_each_event_is_in_one_passage_and_each_passage_has_a_note(half_bars):
    steps = steps_with_notes_at(each * WHOLE // 2 for each in half_bars)
    passages = list(passages_of(steps))
    assert [step for passage in passages for step in steps[passage.events]] == steps
    for passage in passages:
        assert 1 <= passage.bars <= PASSAGE_BARS
        assert any(step.event.pitch != REST for step in steps[passage.events])
