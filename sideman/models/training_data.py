"""What the training loop asks of its data, and the tunes that such data is made from."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from sideman.corpus.dataset import Dataset
from sideman.errors import SidemanError
from sideman.models.recipe import Recipe
from sideman.models.windows import Arrays
from sideman.music.sheet import LeadSheet


class TrainingData(Protocol):
    digest: str  # of the training examples, so that a run is resumed only on the same ones

    def batch(self, random: np.random.Generator) -> Arrays:
        """A batch to train on, which depends on nothing but `random`."""

    def validation(self) -> Iterator[Arrays]:
        """The held-out batches, which are the same on every call."""


class TuneSet(NamedTuple):
    """What a recipe takes from one data set."""

    style: str
    weight: float  # its share of the batches, relative to the other sets
    training: list[LeadSheet]
    validation: list[LeadSheet]


def tune_sets(
    recipe: Recipe,
    datasets: Sequence[Dataset],
    prepare: Callable[[list[LeadSheet]], list[LeadSheet]],
) -> list[TuneSet]:
    """Each data set's tunes in the recipe's meter, after `prepare` has added to them or cut them."""
    sets = []
    for data in datasets:
        training = prepare(data.sheets("train", recipe.meter))
        if not training:
            raise SidemanError(f"{data.name} has too few tunes with both melody and chords")
        validation = prepare(data.sheets("validation", recipe.meter))
        style = data.corpus.style if data.corpus else recipe.style
        sets.append(TuneSet(style, _weight_of(data, recipe), training, validation))
    return sets


def _weight_of(data: Dataset, recipe: Recipe) -> float:
    """A recipe may name a data set by its path."""
    by_path = {Path(name).resolve(): weight for name, weight in recipe.data.items()}
    return by_path.get(data.source.path.resolve()) or recipe.data.get(data.name, 1.0)


def require_held_out(sets: Sequence[TuneSet]) -> None:
    if not any(tunes.validation for tunes in sets):
        raise SidemanError("there are too few tunes to hold any out for validation")
