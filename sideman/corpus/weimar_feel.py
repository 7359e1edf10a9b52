"""The feel of the Weimar solos, fitted to their timing and loudness."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from sideman.corpus.feel_fitting import DECIMALS, accent_rows
from sideman.corpus.weimar import solos_in, transcribe
from sideman.music.feel import EVEN, HARDEST_SWING, Feel, length_class
from sideman.music.meter import EIGHTH, QUARTER
from sideman.music.played_note import PlayedNote
from sideman.music.sheet import LeadSheet

_TEMPO_STEP = 40  # BPM between the points of the swing curve
_FEWEST_OFFBEATS = 50  # for a point on that curve
_LOUDEST = 12  # dB from a solo's median; beyond it, the measurement has failed


class _Solo(NamedTuple):
    sheet: LeadSheet
    played: list[PlayedNote]

    def with_neighbours(self) -> Iterator[tuple[PlayedNote, PlayedNote, PlayedNote]]:
        """Each note but the first and last, between the one before it and the one after."""
        return zip(self.played, self.played[1:], self.played[2:], strict=False)


def fit_feel(files: dict[str, bytes], names: Collection[str]) -> Feel:
    """The feel of the named solos, or the default feel if they are too few to fit one."""
    solos = [_Solo(*transcribe(solo)) for solo in solos_in(files) if solo.name in names]
    offbeats = _fit_offbeats(solos)
    gates = _fit_gates(solos)
    accents = _fit_accents(solos)
    if not offbeats or not accents or len(gates) < len(Feel().gates):
        return Feel()
    fitted = {"offbeats": offbeats, "gates": gates, "accents": accents}
    return Feel.checked(fitted, "the fitted feel")


def _fit_offbeats(solos: list[_Solo]) -> list[tuple[float, float]]:
    """At each tempo, the median place in the beat of the second of a pair of eighths."""
    places = defaultdict(list)
    for solo in solos:
        tempo = round((solo.sheet.tempo or 0) / _TEMPO_STEP) * _TEMPO_STEP
        for before, this, _ in solo.with_neighbours():
            is_offbeat = this.note.onset % QUARTER == EIGHTH
            if is_offbeat and before.note.duration == this.note.duration == EIGHTH:
                places[tempo].append(EVEN + (this.start - this.note.onset) / QUARTER)
    curve: list[tuple[float, float]] = []
    for tempo in sorted(places):
        if len(places[tempo]) >= _FEWEST_OFFBEATS:
            place = min(max(median(places[tempo]), EVEN), HARDEST_SWING)
            curve.append((tempo, round(place, DECIMALS)))
    return curve


def _fit_gates(solos: list[_Solo]) -> list[float]:
    """For each class of length, the median share of the time to the next note that a note sounds."""
    shares = defaultdict(list)
    for solo in solos:
        for _, this, after in solo.with_neighbours():
            if this.note.end == after.note.onset and after.start > this.start:
                share = (this.stop - this.start) / (after.start - this.start)
                shares[length_class(this.note.duration)].append(min(share, 1))
    return [round(median(shares[length]), DECIMALS) for length in sorted(shares)]


def _fit_accents(solos: list[_Solo]) -> list[float]:
    """The decibels that each term of `accent_terms` is worth, by least squares."""
    rows = []
    decibels = []
    for solo in solos:
        mean_pitch = fmean(note.pitch for note in solo.sheet.notes)
        usual_loudness = median(each.loudness for each in solo.played)
        for this, _, terms in accent_rows(solo.sheet, solo.played[:-1], mean_pitch):
            accent = this.loudness - usual_loudness
            if abs(accent) <= _LOUDEST:
                rows.append([*terms, 1])  # the last column is for the intercept
                decibels.append(accent)
    if not rows:
        return []
    solution, *_ = np.linalg.lstsq(np.array(rows, float), np.array(decibels), rcond=None)
    weights: list[float] = solution[:-1].round(DECIMALS).tolist()
    return weights
