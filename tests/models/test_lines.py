from dataclasses import replace

import numpy as np
import pytest

from sideman.corpus.rebar import rebarred
from sideman.formats.chart import read_chart
from sideman.models.phrase import data, memory
from sideman.models.phrase.lines import in_its_line
from sideman.models.windows import cut
from sideman.music.events import place_in, steps_of
from sideman.music.meter import WHOLE
from sideman.music.sheet import Note

BAR_TOKEN = list(memory.TOKENS).index("bar")


def song(bars, *phrase_starts):
    notes = tuple(Note(bar * WHOLE, WHOLE, 60) for bar in range(bars))
    return replace(read_chart("C |" * bars), notes=notes, phrase_starts=phrase_starts)


def numbers(sheet):
    places = (place_in(sheet, bar_line, None) for bar_line in sheet.bar_lines[:-1])
    return "".join(str(in_its_line(place).bar % 8) for place in places)


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        (song(10), "0123456701"),
        (song(10, 0, 2), "2301234567"),
        (song(13, 0, 9), "0123456770123"),
        (song(14, 0, 4, 8, 12), "01234567012301"),
        (song(14, 0, 4, 12), "01230123456701"),
    ],
    ids=["unmarked", "an introduction", "an extra bar", "four-bar phrases", "a longer one"],
)
def test_each_phrase_begins_a_line_and_ends_one(sheet, expected):
    assert numbers(sheet) == expected


def test_an_excerpt_and_a_recasting_keep_the_phrases():
    sheet = song(10, 0, 2)
    assert numbers(sheet.excerpt(2, 8)) == "01234567"
    *_, in_two_four = rebarred([sheet] * 3, 1)
    assert numbers(in_two_four)[:8] == "01230123"


def test_the_lines_are_told_only_with_an_intent_so_that_scoring_learns_nothing_from_them():
    steps = list(steps_of(song(10, 0, 2)))
    written, planned = [0, 1, 2, 3, 4, 5, 6, 7, 0, 1], [2, 3, 0, 1, 2, 3, 4, 5, 6, 7]
    assert data.for_scoring([steps], 0)[0]["tokens"][:, BAR_TOKEN].tolist() == written

    windows = cut(data.for_training([steps], 0)[0], np.zeros(20, int), 10)
    data.vary(windows, np.random.default_rng(0))
    has_intent = windows["has_intent"][:, 0, 0] > 0
    assert has_intent.any() and not has_intent.all()
    assert (windows["tokens"][has_intent, :, BAR_TOKEN] == planned).all()
    assert (windows["tokens"][~has_intent, :, BAR_TOKEN] == written).all()
