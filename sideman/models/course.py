"""What a network is taught and examined on: batches of windows, and held-out tunes."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from sideman.corpus.dataset import Dataset
from sideman.corpus.rebar import rebarred
from sideman.corpus.splits import SPLITS
from sideman.errors import SidemanError
from sideman.models.families import FAMILIES
from sideman.models.recipe import Recipe
from sideman.models.windows import KEYS, Arrays, cut, join
from sideman.music.events import steps_of
from sideman.music.sheet import LeadSheet
from sideman.music.styles import STYLES


class Course(Protocol):
    digest: str

    def batch(self, random: np.random.Generator) -> Arrays: ...

    def validation(self) -> Iterator[Arrays]: ...


def encode_sheets(recipe: Recipe, sheets: Sequence[LeadSheet], style: str) -> list[Arrays]:
    encode = FAMILIES[recipe.network.family].encode
    return [encode(steps_of(sheet), STYLES.index(style)) for sheet in sheets]


def digest_of(streams: Sequence[Arrays]) -> str:
    digest = hashlib.sha256()
    for stream in streams:
        digest.update(stream["tokens"].tobytes())
    return digest.hexdigest()


class TuneCourse:
    """Trains on windows from training tunes, and validates on whole tunes never seen.

    Validation uses the data sets of the recipe's own style, if it has any.
    """

    def __init__(self, recipe: Recipe, datasets: Sequence[Dataset]) -> None:
        self._recipe = recipe
        self._family = FAMILIES[recipe.network.family]
        self._streams: list[Arrays] = []
        self._held_out: list[Arrays] = []
        styles = [data.corpus.style if data.corpus else recipe.style for data in datasets]
        for data, style in zip(datasets, styles, strict=True):
            training, held_out = (data.sheets(split, recipe.meter) for split in SPLITS[:2])
            if not training:
                raise SidemanError(f"{data.name} has too few tunes with both melody and chords")
            training += rebarred(training, recipe.rebar)
            self._streams.append(join(encode_sheets(recipe, training, style)))
            if style == recipe.style or recipe.style not in styles:
                held_out += rebarred(held_out, recipe.rebar)
                self._held_out += encode_sheets(recipe, held_out, style)
        if not self._held_out:
            raise SidemanError("there are too few tunes to hold any out for validation")
        shares = np.array([recipe.data.get(data.name, 1.0) for data in datasets])
        self._shares = shares / shares.sum()
        self.digest = digest_of(self._streams)

    def batch(self, random: np.random.Generator) -> Arrays:
        size, length = self._recipe.batch, self._recipe.window
        counts = random.multinomial(size, self._shares)
        windows = join(
            [
                cut(stream, random.integers(len(stream["pitch"]), size=count), length)
                for stream, count in zip(self._streams, counts, strict=True)
            ]
        )
        self._family.transpose(windows, random.choice(KEYS, size))
        if self._family.hide_coming_chord:  # half the time, so that one model serves both cases
            self._family.hide_coming_chord(windows, random.random(size) < 0.5)
        return windows

    def validation(self) -> Iterator[Arrays]:
        for tune in self._held_out:
            yield {name: column[None] for name, column in tune.items()}
