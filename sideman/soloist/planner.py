"""Planning a solo: each passage's character and register, and when a tune comes back or ends."""

import math
from functools import lru_cache
from random import Random
from typing import NamedTuple

from sideman.encoding.features import Floats
from sideman.encoding.intent import LINE_BARS, PASSAGE_BARS, CharacterBank, intent_row
from sideman.encoding.situation import FROM_THE_START
from sideman.music.chord_grid import ChordGrid
from sideman.music.events import Place
from sideman.music.pitch import LOWEST
from sideman.soloist.controls import NEUTRAL, Controls

_SHORTEST_CHORUS = 12  # bars; a shorter form is a vamp, and several rounds of it make a chorus
_CHORUS_WITH_NO_FORM = 2 * PASSAGE_BARS
# In standard deviations of people's pace: how much one take differs from another, and one passage
# from the next.
_TAKES_DIFFER, _PASSAGES_DIFFER = 0.9, 0.45
_PACE_PER_INTENSITY, _PACE_PER_DENSITY = 1.2, 0.8  # in the logarithm
_HEIGHT_PER_INTENSITY = 10  # semitones
_MARKED_INTENSITY = 0.15  # from the middle; beyond it, chance may add to a build but not undo it
_PUSH_PER_INTENSITY = 4  # beyond that

# When a tune comes back, some of its bars are made up afresh, but never the first of a line.
_VARIED_EACH_TIME = 0.3  # the share of the others, for each time that it has been played


def _intensity(controls: Controls) -> float:
    return 0 if controls.intensity is None else controls.intensity - NEUTRAL


def _pace_lift(controls: Controls) -> float:
    from_density = _PACE_PER_DENSITY * (controls.density - NEUTRAL)
    return _PACE_PER_INTENSITY * _intensity(controls) + from_density


def push_of(controls: Controls) -> float:
    """How far a look-ahead should favour its busier tries. Near the middle it leaves them be."""
    intensity = _intensity(controls)
    beyond = max(abs(intensity) - _MARKED_INTENSITY, 0)
    return math.copysign(_PUSH_PER_INTENSITY * beyond, intensity)


class Passage:
    """Its character is drawn when it is first asked for, to suit the controls as they then are.

    If they change after that, the same character is played busier or sparser.
    """

    def __init__(self, bank: CharacterBank, place: Place, seed: int, bar_line: int) -> None:
        self._bank, self._place, self._seed, self._bar_line = bank, place, seed, bar_line
        self._drawn: tuple[Floats, float] | None = None

    def character(self, controls: Controls) -> Floats:
        lift = _pace_lift(controls)
        character, lift_then = self._drawn = self._drawn or (self._draw(controls), lift)
        return character + (lift - lift_then) * self._bank.busier

    def _draw(self, controls: Controls) -> Floats:
        random = Random(f"{self._seed} {self._bar_line}")
        by_chance, intensity = random.gauss(0, _PASSAGES_DIFFER), _intensity(controls)
        if abs(intensity) > _MARKED_INTENSITY and by_chance * intensity < 0:
            by_chance = 0
        busyness = Random(self._seed).gauss(0, _TAKES_DIFFER) + by_chance
        return self._bank.draw(self._place, busyness, _pace_lift(controls), random)


@lru_cache(maxsize=256)
def intent_of(passage: Passage, controls: Controls) -> Floats:
    middle = (controls.low + controls.high) / 2
    centre = round(middle + _HEIGHT_PER_INTENSITY * _intensity(controls))
    centre = min(max(centre, controls.low), controls.high)
    return intent_row(passage.character(controls), centre - LOWEST, controls.scale)


class BarPlan(NamedTuple):
    """Where the solo has got to. It never changes, and its ticks count from the melody's start."""

    seed: int
    bar: int = 0  # of the chorus; below 0 in a pickup
    playing: int = 0  # how many choruses this tune has had before
    passages: tuple[Passage, ...] = ()  # of the tune, from its top
    tune_start: int = FROM_THE_START
    chorus_start: int = FROM_THE_START
    heeds_from: int = FROM_THE_START  # the model is not reminded of anything earlier
    grid: ChordGrid | None = None  # of the latest bar

    @property
    def passage(self) -> Passage:
        return self.passages[_passage_number(self.bar)]


def _passage_number(bar: int) -> int:
    return max(bar, 0) // PASSAGE_BARS


def _new_tune(plan: BarPlan, bar_line: int) -> BarPlan:
    return BarPlan(plan.seed, tune_start=bar_line, chorus_start=bar_line)


def moved_on(plan: BarPlan, bar_line: int) -> BarPlan:
    """From a figure that has gone on too long. All before this bar is forgotten."""
    return plan._replace(tune_start=bar_line, chorus_start=bar_line, heeds_from=bar_line)


def _is_another_chart(plan: BarPlan, place: Place) -> bool:
    """Only a chart's bars are counted within the form. A learnt one is of the same song."""
    if not plan.grid or not place.grid or place.grid is plan.grid:
        return False
    return place.bar < len(place.grid.bars) and place.grid.bars != plan.grid.bars


def _chorus_bars(place: Place) -> int:
    form = len(place.grid.bars) if place.grid else _CHORUS_WITH_NO_FORM
    return form if form >= _SHORTEST_CHORUS else form * math.ceil(PASSAGE_BARS / form)


def _bar_of_chorus(plan: BarPlan, place: Place) -> int:
    has_begun = bool(plan.passages)
    if place.bar < 0 and (not has_begun or plan.bar < 0):
        return place.bar
    chorus_bars = _chorus_bars(place)
    is_by_the_form = place.grid is not None and len(place.grid.bars) == chorus_bars
    return (place.bar if is_by_the_form or not has_begun else plan.bar + 1) % chorus_bars


class Planner:
    def __init__(self, bank: CharacterBank, playings: int | None) -> None:
        """A tune is played for so many choruses. With None, the style improvises and has no tunes."""
        self._bank, self._playings = bank, playings

    def advance(self, plan: BarPlan, place: Place, bar_line: int) -> BarPlan:
        """The plan for the next bar, which holds `place` and begins at `bar_line`."""
        if _is_another_chart(plan, place):
            plan = _new_tune(plan, bar_line)
        bar = _bar_of_chorus(plan, place)
        if plan.passages and bar <= plan.bar:
            plan = self._next_chorus(plan, bar_line)
        passages = plan.passages
        if missing := max(_passage_number(bar) + 1 - len(passages), 0):
            passages += (Passage(self._bank, place, plan.seed, bar_line),) * missing
        is_varied = bar % LINE_BARS and plan.playing and self._is_varied(plan, bar_line)
        heeds_from = plan.chorus_start if is_varied else plan.tune_start
        return plan._replace(bar=bar, passages=passages, heeds_from=heeds_from, grid=place.grid)

    def may_move_on(self, plan: BarPlan) -> bool:
        """Only a style with tunes repeats itself so. Every other bar is where a look-ahead begins."""
        return self._playings is not None and plan.bar % 2 == 0

    def _next_chorus(self, plan: BarPlan, bar_line: int) -> BarPlan:
        if self._playings is None:
            return plan._replace(passages=())
        if plan.playing + 1 < self._playings:
            return plan._replace(playing=plan.playing + 1, chorus_start=bar_line)
        return _new_tune(plan, bar_line)

    @staticmethod
    def _is_varied(plan: BarPlan, bar_line: int) -> bool:
        return Random(f"{plan.seed} {bar_line}").random() < _VARIED_EACH_TIME * plan.playing
