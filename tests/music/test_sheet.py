import pytest

from sideman.formats.chart import read_chart
from sideman.music.events import place_in

CHART = read_chart("C | Dm G | Em | F | Am")


@pytest.mark.parametrize("first", range(5))
def test_an_excerpts_grid_has_each_bars_chords_under_that_bars_number(first):
    excerpt = CHART.excerpt(first, 3)
    for bar_line in excerpt.bar_lines[:-1]:
        place = place_in(excerpt, bar_line, None)
        assert place.grid.bars[place.bar % len(place.grid.bars)] == CHART.chord_grid.bars[place.bar]
