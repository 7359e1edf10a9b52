"""The recurrent networks' training data: windows of events."""

from collections.abc import Iterator, Sequence

import numpy as np

from sideman.corpus.dataset import Dataset
from sideman.corpus.rebar import rebarred
from sideman.corpus.twice_through import twice_through
from sideman.models.recipe import Recipe
from sideman.models.training_data import require_held_out, tune_sets
from sideman.models.windows import (
    Arrays,
    EventEncoding,
    batch_of_one,
    cut,
    digest_of,
    encode_sheets,
    event_count,
    join,
)
from sideman.music.sheet import LeadSheet


class EventTrainingData:
    """Trains on windows from the training tunes, and validates on whole tunes that are held out.

    Validation uses only the data sets of the recipe's own style, if there are any.
    """

    def __init__(
        self, encoding: EventEncoding, recipe: Recipe, datasets: Sequence[Dataset]
    ) -> None:
        def with_other_meters(sheets: list[LeadSheet]) -> list[LeadSheet]:
            return [*sheets, *rebarred(sheets, recipe.rebar)]

        self._encoding = encoding
        self._recipe = recipe
        sets = tune_sets(recipe, datasets, with_other_meters)
        for tunes in sets:
            tunes.training.extend(list(twice_through(tunes.training, recipe.twice_through)))
        in_own_style = [tunes for tunes in sets if tunes.style == recipe.style] or sets
        require_held_out(in_own_style)
        self._held_out = [
            tune
            for tunes in in_own_style
            for tune in encode_sheets(encoding.for_scoring, tunes.validation, tunes.style)
        ]
        self._streams = [
            join(encode_sheets(encoding.for_training, tunes.training, tunes.style))
            for tunes in sets
        ]
        weights = np.array([tunes.weight for tunes in sets])
        self._shares = weights / weights.sum()
        self.digest = digest_of(self._streams)
        # The training tunes that the style is to sound like, each set with its stream.
        self.own_sets = [
            (tunes, stream)
            for tunes, stream in zip(sets, self._streams, strict=True)
            if any(tunes is own for own in in_own_style)
        ]

    def batch(self, random: np.random.Generator) -> Arrays:
        counts = random.multinomial(self._recipe.batch, self._shares)
        parts = []
        for stream, count in zip(self._streams, counts, strict=True):
            starts = random.integers(event_count(stream), size=count)
            parts.append(cut(stream, starts, self._recipe.window))
        windows = join(parts)
        self._encoding.vary(windows, random)
        return windows

    def validation(self) -> Iterator[Arrays]:
        return map(batch_of_one, self._held_out)
