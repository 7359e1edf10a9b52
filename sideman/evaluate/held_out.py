"""Every measure of a player on a data set's held-out tunes."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sideman.corpus.dataset import Dataset
from sideman.corpus.splits import Selection
from sideman.errors import SidemanError
from sideman.evaluate.baselines import paper_tokens
from sideman.evaluate.copying import CopyFinder
from sideman.evaluate.mgeval import compare
from sideman.evaluate.overlap import corpus_bleu
from sideman.evaluate.players import SEED_NOTES, Player, continued
from sideman.music.events import steps_of
from sideman.music.habits import BARS, habits_of, spread
from sideman.music.held_notes import held_wrong_notes
from sideman.music.sheet import LeadSheet

Row = dict[str, Any]  # results by name, on their way to JSON

_RESAMPLES = 2000
_PERCENTILES = (2.5, 97.5)
_DECIMALS = 4
_NO_LIKELIHOOD = {"pitch_nll": None, "duration_nll": None}


class HeldOutEvaluation:
    """Likelihood is over whole tunes. The measures of generated music are over their first 64 bars."""

    def __init__(self, data: Dataset, split: Selection = "test", meter: str | None = "4/4") -> None:
        self.data = data
        self.sheets = data.sheets(split, meter)
        self.training = data.sheets("train", meter)
        self.originals = [_opening(sheet) for sheet in self.sheets if len(sheet.notes) > SEED_NOTES]
        if not self.originals:
            in_meter = f" in {meter}" if meter else ""
            kind = "held-out" if split == "both" else split
            raise SidemanError(f"{data.name} has no {kind} tunes{in_meter}")

    @cached_property
    def copies(self) -> CopyFinder:
        return CopyFinder(self.data.sheets("train"))

    def generate(self, player: Player, seed: int) -> list[LeadSheet]:
        """The player's continuation of each of the originals."""
        return continued(player, self.originals, seed)

    def score_player(self, player: Player, generated: list[LeadSheet]) -> Row:
        return {
            **likelihood(player, self.sheets),
            **self._describe(generated, against=self.originals),
            "bleu": _bleu(generated, self.originals),
        }

    def score_humans(self) -> Row:
        """The held-out tunes themselves. MGEval sets them against as many training tunes."""
        count = len(self.originals)
        stride = max(len(self.training) // count, 1)
        others = [_opening(sheet) for sheet in self.training[::stride][:count]]
        return _NO_LIKELIHOOD | self._describe(self.originals, against=others or self.originals)

    def _describe(self, sheets: list[LeadSheet], against: list[LeadSheet]) -> Row:
        likenesses = compare(sheets, against)
        copied = [self.copies.longest_run(sheet.notes[SEED_NOTES:]) for sheet in sheets]
        return {
            "mgeval": {feature: likeness._asdict() for feature, likeness in likenesses.items()},
            "habits": spread(habits_of(sheet) for sheet in sheets),
            "held_wrong_notes": _held_wrong_rate(sheets),
            "longest_copy": spread({"notes": notes} for notes in copied)["notes"],
        }


def likelihood(player: Player, sheets: Sequence[LeadSheet]) -> Row:
    """The mean NLL over all events, in nats, and each tune's totals for later comparisons."""
    tunes = player.losses([list(steps_of(sheet)) for sheet in sheets])
    if not tunes:
        return dict(_NO_LIKELIHOOD)
    events = [len(tune) for tune in tunes]
    totals = np.array([np.sum(tune, axis=0) for tune in tunes])
    pitch_totals, duration_totals, _ = totals.T.tolist()
    pitch, duration, exact_duration = (totals.sum(axis=0) / sum(events)).tolist()
    return {
        "pitch_nll": pitch,
        "duration_nll": duration,
        "exact_duration_nll": exact_duration,
        "pitch_interval": confidence_interval(pitch_totals, events),
        "duration_interval": confidence_interval(duration_totals, events),
        "tunes": {"events": events, "pitch": pitch_totals, "duration": duration_totals},
    }


def confidence_interval(totals: Sequence[float], events: Sequence[int]) -> list[float]:
    """The 95% interval of a mean over events, bootstrapped from each tune's total and count."""
    resamples = np.random.default_rng(0).integers(len(totals), size=(_RESAMPLES, len(totals)))
    means = np.array(totals)[resamples].sum(axis=1) / np.array(events)[resamples].sum(axis=1)
    return [float(end) for end in np.percentile(means, _PERCENTILES)]


def for_json(value: Any) -> Any:
    """The value with its numbers rounded, and with None for NaN."""
    if isinstance(value, dict):
        return {key: for_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(each) for each in value]
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else round(float(value), _DECIMALS)
    return value


def _opening(sheet: LeadSheet) -> LeadSheet:
    """Up to 64 bars, from the bar of the first note."""
    return sheet.excerpt(sheet.bar_at(sheet.notes[0].onset), BARS)


def _held_wrong_rate(sheets: Sequence[LeadSheet]) -> float:
    """In a hundred bars."""
    wrong = sum(len(held_wrong_notes(sheet)) for sheet in sheets)
    return 100 * wrong / sum(len(sheet.meters) for sheet in sheets)


def _bleu(generated: Sequence[LeadSheet], originals: Sequence[LeadSheet]) -> Row:
    made_pitches, made_durations = _token_lists(generated)
    real_pitches, real_durations = _token_lists(originals)
    return {
        "pitch": corpus_bleu(made_pitches, real_pitches),
        "duration": corpus_bleu(made_durations, real_durations),
    }


def _token_lists(sheets: Sequence[LeadSheet]) -> tuple[list[list[int]], list[list[int]]]:
    tunes = [paper_tokens(steps_of(sheet)) for sheet in sheets]
    return [tune.pitches for tune in tunes], [tune.durations for tune in tunes]
