"""What the phrase model is told to aim for: a passage's character, its register and its scale."""

import math
from functools import lru_cache
from random import Random
from statistics import NormalDist

import numpy as np

from sideman.encoding.features import Floats
from sideman.encoding.situation import half_bar_tones
from sideman.encoding.tokens import MASK_BITS, meter_class
from sideman.music.events import Place

LINE_BARS = 4
PASSAGE_BARS = 16  # that share one character
CHARACTER_WIDTH = 16

# An intent's row has a character, whether there is any intent, the pitch token that the passage
# centres on, and the pitch classes to use, if they are given.
INTENT_WIDTHS = (CHARACTER_WIDTH, 1, 1, 12)
NO_INTENT = np.zeros(sum(INTENT_WIDTHS), np.float32)

_CHORD_LAGS = (1, 2, 4, 8)  # bars
# A setting is a meter's class, a tempo's logarithm, and how far the chords repeat at each lag.
# What is not known is NaN.
SETTING_WIDTH = 2 + len(_CHORD_LAGS)
_OTHER_METER = 100  # a distance between settings that outweighs all the rest
_SETTING_WEIGHTS = np.array([_OTHER_METER, 10, *[2] * len(_CHORD_LAGS)])
_SUITABLE = 80  # passages, among which the choice is made by pace
_AT_ONE_PACE = 8  # of those, among which it is left to chance


def intent_row(character: Floats, centre: int, scale: int) -> Floats:
    return np.concatenate((character, (1, centre), MASK_BITS[scale]), dtype=np.float32)


def setting_of(place: Place) -> Floats:
    """Of a passage that begins at this place."""
    setting = np.full(SETTING_WIDTH, np.nan, np.float32)
    setting[0] = meter_class(place.meter)
    if place.tempo:
        setting[1] = math.log(place.tempo)
    if place.grid:
        halves = 2 * place.bar + np.arange(2 * PASSAGE_BARS)
        tones = half_bar_tones(place.grid)[halves % (2 * len(place.grid.bars))]
        setting[2:] = [np.mean(tones[2 * lag :] == tones[: -2 * lag]) for lag in _CHORD_LAGS]
    return setting


class CharacterBank:
    """The characters of a style's training passages. It holds none of their notes."""

    def __init__(self, characters: Floats, settings: Floats, paces: Floats) -> None:
        """A pace is the logarithm of a passage's notes to the quarter."""
        self._characters, self._settings, self._paces = characters, settings, paces
        spread = paces - paces.mean()
        # How a character changes as the pace goes up by 1. The 1 steadies it in a small bank.
        self.busier: Floats = spread @ characters / (spread @ spread + 1)
        self._suiting = lru_cache(maxsize=64)(self._nearest_to)  # a chart's settings come round

    def draw(self, place: Place, busyness: float, lift: float, random: Random) -> Floats:
        """One that suits the place, and has about the pace that is wanted.

        `busyness` is its rank among people's paces there, as a normal deviate. `lift` adds to that pace.
        """
        suitable = self._suiting(setting_of(place).tobytes())
        paces = self._paces[suitable]
        rank = NormalDist().cdf(busyness)
        wanted = float(np.sort(paces)[round(rank * (len(paces) - 1))]) + lift
        nearest = suitable[np.argsort(np.abs(paces - wanted), kind="stable")[:_AT_ONE_PACE]]
        index = random.choice(nearest.tolist())
        beyond_the_bank = wanted - np.clip(wanted, paces.min(), paces.max())
        character: Floats = self._characters[index] + beyond_the_bank * self.busier
        return character

    def _nearest_to(self, setting: bytes) -> np.ndarray:
        gaps = np.nan_to_num(np.abs(self._settings - np.frombuffer(setting, np.float32)))
        gaps[:, 0] = gaps[:, 0] > 0  # no meter is nearer than another
        distances = gaps @ _SETTING_WEIGHTS
        nearest = np.sort(distances)[:_SUITABLE]
        in_one_meter = nearest[nearest < nearest[0] + _OTHER_METER / 2]
        return np.flatnonzero(distances <= in_one_meter[-1])
