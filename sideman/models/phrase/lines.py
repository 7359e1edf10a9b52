"""Where each bar of a training tune lies in its four-bar line, by the phrases marked in the tune.

A chart's lines count from its top, but a song's are put out of step by its introduction and by
every extra bar. Told the bare bar numbers, a model would never learn to phrase with a chart.
"""

from functools import lru_cache
from itertools import pairwise

from sideman.encoding.intent import LINE_BARS
from sideman.music.events import Place


def _numbers(bars: int, first: int) -> list[int]:
    """For each bar of a phrase. Any that are left over repeat the end of the last whole line."""
    whole, left_over = bars - bars % LINE_BARS, bars % LINE_BARS
    end = first + max(whole, LINE_BARS)
    return [*range(first, first + whole), *range(end - left_over, end)]


def in_its_line(place: Place) -> Place:
    """With the number that its bar would have if the tune were in whole lines, as a chart is."""
    starts = place.grid.phrase_starts if place.grid else ()
    if not starts:
        return place
    numbers = _bar_numbers(starts)
    bar = numbers[place.bar] if 0 <= place.bar < len(numbers) else place.bar - starts[-1]
    return place._replace(bar=bar)


@lru_cache(maxsize=1024)
def _bar_numbers(starts: tuple[int, ...]) -> list[int]:
    """Up to the last phrase. One of a single line answers the line before it, if that stood alone."""
    numbers: list[int] = []
    for start, end in pairwise(starts):
        is_an_answer = end - start < 2 * LINE_BARS and numbers[-1:] == [LINE_BARS - 1]
        numbers += _numbers(end - start, LINE_BARS if is_an_answer else 0)
    return numbers
