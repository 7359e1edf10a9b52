"""The phrase model's inputs that do not depend on what it plays: the place, the form, the chords.

Each is a row of numbers, so the lanes of a rollout can take theirs from a table. All that does
depend on the melody is worked out inside the graph, by `models/phrase/memory.py`.
A bundle's weights are tied to these rows: a change to them is a new bundle format.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sideman.encoding.features import Floats
from sideman.encoding.tokens import (
    FURTHEST_CHANGE,
    MASK_BITS,
    PLACE_TOKENS,
    STYLE_SLOTS,
    coming_in_class,
    for_each_mask_part,
    mask_tokens,
    place_tokens,
)
from sideman.music.chord_grid import ChordGrid
from sideman.music.events import LONGEST, REST_TOKEN, Harmony, Place

# The earlier moments that the model may take up: so many half bars ago, or so many events ago.
HALF_BAR_LAGS = (1, 3, *range(2, 126, 2))
MOMENTS_IN_EIGHT_BARS = HALF_BAR_LAGS.index(16) + 1  # these come first
EVENT_LAGS = 16
MOMENTS = len(HALF_BAR_LAGS) + EVENT_LAGS

_NEAR_THE_END = 8  # bars; an end that is further off is as one that is not known
_LONGEST_GAP = 16  # bars; anything more is a jump in the song

# A place's row is these tokens, then its tick in the melody and in the bar, the bar's length, and
# the tick before which nothing is to be recalled.
PLACE_ROW_TOKENS = {"bars left": _NEAR_THE_END + 1, "style": STYLE_SLOTS, **PLACE_TOKENS}
PLACE_WIDTHS = (len(PLACE_ROW_TOKENS), 1, 1, 1, 1)
BARS_LEFT = list(PLACE_ROW_TOKENS).index("bars left")
FROM_THE_START = 0

# The spans of half bars, from the start of the present bar, over which chords are compared.
_SPANS = (slice(0, 2), slice(2, 6), slice(0, 16))
_HALF_BARS_AHEAD = max(span.stop for span in _SPANS)
SPANS = len(_SPANS)
FORM_WIDTHS = (12, SPANS * MOMENTS)

# A harmony's row has the root, the mask of the tones, the tokens of the shape, the class of the
# wait for the coming chord, the duration token that ends on it, and four sets of pitch classes:
# the chord, its root, the coming chord and its root.
SHAPE_TOKENS = for_each_mask_part("chord")
CHORD_ROWS = 4
HARMONY_WIDTHS = (1, 1, len(SHAPE_TOKENS), 1, 1, CHORD_ROWS * 12)
_COMING_IN = sum(HARMONY_WIDTHS[:3])
_TO_CHANGE = _COMING_IN + 1
_COMING_ROWS = slice(-2 * 12, None)

# A melody's first event is told that this one came before it: a rest, of the shortest length.
NO_EVENT = (REST_TOKEN, 0)

_NO_FORM = np.zeros(sum(FORM_WIDTHS), np.float32)


def ticks_between(earlier: Place, duration: int, later: Place) -> int:
    """From one event's onset to the next one's. After a jump, the distance keeps the bars whole."""
    bar = later.meter.ticks
    bars = later.bar - earlier.bar
    if later.grid:
        bars %= len(later.grid.bars)
    ticks = bars * bar + later.position - earlier.position
    if duration <= ticks <= _LONGEST_GAP * bar and earlier.meter == later.meter:
        return ticks
    end_position = (earlier.position + duration) % earlier.meter.ticks
    return duration + (later.position - end_position) % bar


def place_row(
    place: Place, style: int, now: int, heeds_from: int = FROM_THE_START
) -> tuple[int, ...]:
    bars_left = place.bars_left
    nearness = 0 if bars_left is None else _NEAR_THE_END - min(max(bars_left, 0), _NEAR_THE_END)
    return nearness, style, *place_tokens(place), now, place.position, place.meter.ticks, heeds_from


@lru_cache(maxsize=16)
def half_bar_tones(grid: ChordGrid) -> NDArray[np.int64]:
    return np.array([chord.tones if chord else 0 for bar in grid.bars for chord in bar])


@lru_cache(maxsize=256)
def form_row(grid: ChordGrid | None, bar: int) -> Floats:
    """How much the coming chords use each pitch class, then how far they repeat earlier chords.

    The latter is a share for each span and each earlier moment.
    """
    if not grid:
        return _NO_FORM
    tones = half_bar_tones(grid)
    ahead = 2 * bar + np.arange(_HALF_BARS_AHEAD)
    coming = tones[ahead % len(tones)]
    earlier = tones[(ahead[:, None] - HALF_BAR_LAGS) % len(tones)]
    is_same = earlier == coming[:, None]
    shares = np.zeros((SPANS, MOMENTS))
    shares[:, : len(HALF_BAR_LAGS)] = [is_same[span].mean(0) for span in _SPANS]
    return np.concatenate((MASK_BITS[coming].mean(0), shares.ravel()), dtype=np.float32)


@lru_cache(maxsize=4096)
def harmony_row(harmony: Harmony) -> Floats:
    """With no chord, the root is C and there are no tones."""
    chord, coming, ticks_left = harmony
    root, shape = (chord.root, chord.shape) if chord else (0, 0)
    masks = [0] * CHORD_ROWS
    if chord:
        masks[:2] = chord.tones, 1 << root
    coming_in, to_change = 0, LONGEST
    if coming:
        coming_in, to_change = coming_in_class(ticks_left), min(ticks_left - 1, LONGEST)
        if ticks_left <= FURTHEST_CHANGE:
            masks[2:] = coming.tones, 1 << coming.root
    numbers = root, masks[0], *mask_tokens(shape), coming_in, to_change
    return np.concatenate((numbers, MASK_BITS[masks].ravel()), dtype=np.float32)


def hide_coming_chord(rows: Floats, chosen: NDArray[np.bool_]) -> None:
    """Change the chosen harmony rows, in place, to what they would be with no chart."""
    rows[chosen, ..., _COMING_IN] = 0
    rows[chosen, ..., _TO_CHANGE] = LONGEST
    rows[chosen, ..., _COMING_ROWS] = 0
