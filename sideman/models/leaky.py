"""The conditioning paper's own split, which validates on windows from the training tunes."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sideman.errors import SidemanError
from sideman.models.course import digest_of, encode_sheets
from sideman.models.families import FAMILIES
from sideman.models.recipe import Recipe
from sideman.models.windows import KEYS, Arrays, cut, join
from sideman.music.sheet import LeadSheet

_VALIDATION_WINDOWS = 512  # of the held-out fifth; more only repeat the same notes


class WindowCourse:
    """Every transposition of every tune, cut into windows one note apart, split 80 to 20.

    It measures memory, not prediction, and is here only to reproduce the paper's figures.
    """

    def __init__(self, recipe: Recipe, sheets: Sequence[LeadSheet]) -> None:
        self._recipe = recipe
        tunes = encode_sheets(recipe, sheets, recipe.style)
        self._stream = join(tunes)
        ends = np.cumsum([len(tune["pitch"]) for tune in tunes])
        spans = zip([0, *ends], ends, strict=False)
        starts = np.concatenate(
            [np.arange(start + 1, end - recipe.window + 1) for start, end in spans]
        )
        if not len(starts):
            raise SidemanError(f"no tune is longer than a window of {recipe.window} notes")
        windows = np.stack(np.meshgrid(starts, KEYS), axis=-1).reshape(-1, 2)
        shuffled = np.random.default_rng(recipe.seed).permutation(windows)
        self._held_out, self._training = np.split(shuffled, [len(shuffled) // 5])
        self.digest = digest_of([self._stream])

    def _cut(self, windows: NDArray[np.int64]) -> Arrays:
        arrays = cut(self._stream, windows[:, 0], self._recipe.window)
        FAMILIES[self._recipe.network.family].transpose(arrays, windows[:, 1])
        return arrays

    def batch(self, random: np.random.Generator) -> Arrays:
        return self._cut(random.choice(self._training, self._recipe.batch))

    def validation(self) -> Iterator[Arrays]:
        yield self._cut(self._held_out[:_VALIDATION_WINDOWS])
