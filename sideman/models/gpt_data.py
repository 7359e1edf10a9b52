"""GPT-2's training data: a header, then bars of cleaned ABC from anywhere in a tune."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, cycle, islice

import numpy as np

from sideman.corpus.dataset import Dataset
from sideman.encoding.abc_words import TIE, Lexicon, Words, bars_of_words, header, shift_for
from sideman.models.recipe import GptShape, Recipe
from sideman.models.training_data import require_held_out, tune_sets
from sideman.models.windows import Arrays, batch_of_one
from sideman.music.events import steps_of
from sideman.music.key import tonic_of
from sideman.music.sheet import LeadSheet

_STRAIN_BARS = 8
_REPEAT_BARS = 6  # a strain that shares this many bars with a recent one is a repeat of it
_RECENT_STRAINS = 2
# Semitones added to the move to C, each with its share of the windows. The octaves vary the
# register. The rest are there because, live, the key is a guess that may be a fifth out.
_EXTRA_SHIFTS = {0: 0.56, 12: 0.1, -12: 0.1, 7: 0.06, -5: 0.06, 5: 0.06, -7: 0.06}
_LOWEST_MEAN, _HIGHEST_MEAN = 60, 82  # an extra shift must leave the mean pitch between these
_FROM_THE_TOP = 0.3  # the share of windows that begin where the tune does
_MOST_HELD_OUT = 64  # tunes; a large network takes a second for each


class AbcTrainingData:
    """Trains on windows from the training tunes, and validates on the openings of held-out ones."""

    def __init__(self, recipe: Recipe, datasets: Sequence[Dataset]) -> None:
        assert isinstance(recipe.network, GptShape)
        self._recipe = recipe
        self._lexicon = Lexicon(recipe.network.tokens)
        sets = tune_sets(recipe, datasets, _in_first_meter)
        require_held_out(sets)
        self._held_out = [sheet for tunes in sets for sheet in tunes.validation]
        self._sheets = [sheet for tunes in sets for sheet in tunes.training]
        # Within a set, a tune is drawn in proportion to its number of notes.
        weights: list[float] = []
        for tunes in sets:
            sizes = np.array([len(sheet.notes) for sheet in tunes.training])
            weights.extend(sizes / sizes.sum() * tunes.weight)
        self._shares = np.array(weights) / sum(weights)
        self._encoded_bars = cache(self._encode_bars)
        self.digest = _digest_of(self._sheets)

    def batch(self, random: np.random.Generator) -> Arrays:
        chosen = random.choice(len(self._sheets), self._recipe.batch, p=self._shares)
        windows = [self._window(index, random) for index in chosen.tolist()]
        return {name: np.array([window[name] for window in windows]) for name in windows[0]}

    def validation(self) -> Iterator[Arrays]:
        evenly_spaced = np.linspace(0, len(self._held_out) - 1, _MOST_HELD_OUT).round().astype(int)
        for index in np.unique(evenly_spaced):
            opening = encode_opening(self._held_out[index], self._lexicon, self._recipe.window)
            yield batch_of_one(opening)

    def _window(self, index: int, random: np.random.Generator) -> Arrays:
        """A tune that runs out goes round again, so that the model never learns to stop."""
        sheet = self._sheets[index]
        extra_shift = random.choice(list(_EXTRA_SHIFTS), p=list(_EXTRA_SHIFTS.values()))
        bars = self._encoded_bars(index, int(extra_shift))
        first = 0 if random.random() < _FROM_THE_TOP else int(random.integers(len(bars)))
        form = bars[max(sheet.pickup_bars, 0) :] or bars
        endless_bars = chain(bars[first:], cycle(form))
        return _with_header(
            sheet, chain.from_iterable(endless_bars), self._lexicon, self._recipe.window
        )

    def _encode_bars(self, index: int, extra_shift: int) -> list[tuple[int, ...]]:
        sheet = self._sheets[index]
        mean_in_c = np.mean([note.pitch for note in sheet.notes]) + shift_for(tonic_of(sheet))
        if not _LOWEST_MEAN <= mean_in_c + extra_shift <= _HIGHEST_MEAN:
            extra_shift = 0
        return [self._lexicon.encode(bar) for bar in cleaned_bars(sheet, extra_shift)]


def encode_opening(sheet: LeadSheet, lexicon: Lexicon, length: int) -> Arrays:
    """The header, and then as much of the tune as fits in `length` tokens."""
    words = chain.from_iterable(cleaned_bars(sheet))
    return _with_header(sheet, iter(lexicon.encode(words)), lexicon, length)


def _with_header(sheet: LeadSheet, music: Iterator[int], lexicon: Lexicon, length: int) -> Arrays:
    """The header is always given to the model, so its tokens do not count towards the loss."""
    given = lexicon.encode(header(sheet.meters[0]))
    tokens = list(islice(chain(given, music), length))
    return {"tokens": np.array(tokens), "counted": np.arange(len(tokens)) >= len(given)}


def cleaned_bars(sheet: LeadSheet, extra_shift: int = 0) -> list[Words]:
    """A tune's bars with each strain once, since a repeat would only teach the model to copy."""
    bars = bars_of_words(list(steps_of(sheet)), shift_for(tonic_of(sheet)) + extra_shift)
    pickup_bars = max(sheet.pickup_bars, 0)
    strains: list[list[Words]] = []
    for start in range(pickup_bars, len(bars), _STRAIN_BARS):
        strain = bars[start : start + _STRAIN_BARS]
        if not any(_is_repeat(strain, earlier) for earlier in strains[-_RECENT_STRAINS:]):
            strains.append(strain)
    for strain in strains:
        strain[-1] = _without_last_tie(strain[-1])  # the note that it led to may have been left out
    return [*bars[:pickup_bars], *chain.from_iterable(strains)]


def _is_repeat(strain: list[Words], earlier: list[Words]) -> bool:
    return sum(bar == old for bar, old in zip(strain, earlier, strict=False)) >= _REPEAT_BARS


def _without_last_tie(bar: Words) -> Words:
    *music, last_word, bar_line = bar
    return (*music, bar_line) if last_word == TIE else bar


def _in_first_meter(sheets: list[LeadSheet]) -> list[LeadSheet]:
    """Each sheet up to its first change of meter, since a window has the meter of its header."""
    kept = []
    for sheet in sheets:
        changed_bars = (bar for bar, meter in enumerate(sheet.meters) if meter != sheet.meters[0])
        opening = sheet.excerpt(0, next(changed_bars, len(sheet.meters)))
        if any(steps_of(opening)):
            kept.append(opening)
    return kept


def _digest_of(sheets: Sequence[LeadSheet]) -> str:
    music = [(sheet.notes, sheet.changes) for sheet in sheets]
    return hashlib.sha256(repr(music).encode()).hexdigest()
