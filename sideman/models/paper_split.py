"""The conditioning paper's own split, which validates on windows from the training tunes."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from sideman.errors import SidemanError
from sideman.models.recipe import Recipe
from sideman.models.twin_data import ENCODING, transpose
from sideman.models.windows import (
    TRANSPOSITIONS,
    Arrays,
    cut,
    digest_of,
    encode_sheets,
    event_count,
    join,
)
from sideman.music.sheet import LeadSheet

_ONE_HELD_OUT_IN = 5
_VALIDATION_WINDOWS = 512  # of those held out; more would only repeat the same notes


class PaperSplitData:
    """Every transposition of every tune, cut into windows one note apart and split 80 to 20.

    It measures memory, not prediction, and is here only to reproduce the paper's figures.
    """

    def __init__(self, recipe: Recipe, sheets: Sequence[LeadSheet]) -> None:
        self._recipe = recipe
        tunes = encode_sheets(ENCODING.for_training, sheets, recipe.style)
        self._stream = join(tunes)
        starts = _window_starts(tunes, recipe.window)
        # Each row is a window's start and its transposition.
        windows = np.stack(np.meshgrid(starts, TRANSPOSITIONS), axis=-1).reshape(-1, 2)
        shuffled = np.random.default_rng(recipe.seed).permutation(windows)
        self._held_out, self._training = np.split(shuffled, [len(shuffled) // _ONE_HELD_OUT_IN])
        self.digest = digest_of([self._stream])

    def batch(self, random: np.random.Generator) -> Arrays:
        return self._cut(random.choice(self._training, self._recipe.batch))

    def validation(self) -> Iterator[Arrays]:
        yield self._cut(self._held_out[:_VALIDATION_WINDOWS])

    def _cut(self, windows: NDArray[np.int64]) -> Arrays:
        starts, shifts = windows.T
        arrays = cut(self._stream, starts, self._recipe.window)
        transpose(arrays, shifts)
        return arrays


def _window_starts(tunes: Sequence[Arrays], length: int) -> NDArray[np.int64]:
    """The start of every window that lies inside one tune and follows one of its notes."""
    bounds = accumulate(map(event_count, tunes), initial=0)
    each_tune = [np.arange(start + 1, end - length + 1) for start, end in pairwise(bounds)]
    starts = np.concatenate(each_tune)
    if not len(starts):
        raise SidemanError(f"no tune is longer than a window of {length} notes")
    return starts
