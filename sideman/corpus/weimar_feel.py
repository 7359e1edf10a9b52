"""The feel of the Weimar solos, fitted to their timing and loudness."""

from collections import defaultdict
from collections.abc import Collection
from statistics import fmean, median

import numpy as np

from sideman.corpus.weimar import pair_files, transcribe
from sideman.music.events import Event, place_in
from sideman.music.feel import Feel, accent_terms, length_class
from sideman.music.meter import EIGHTH, QUARTER

_TEMPO_STEP = 40
_FEWEST = 50  # pairs of eighths for a point on the swing curve
_LOUDEST = 12  # dB from a solo's median; beyond it the measurement has failed


def fit_feel(files: dict[str, bytes], names: Collection[str]) -> Feel:
    """Medians for swing and articulation, and least squares for accents, over the named solos."""
    offbeats: dict[float, list[float]] = defaultdict(list)
    gates: dict[int, list[float]] = defaultdict(list)
    terms, decibels = [], []
    for name, solo, track in pair_files(files):
        if name not in names:
            continue
        sheet, played = transcribe(name, solo, track)
        tempo = round((sheet.tempo or 0) / _TEMPO_STEP) * _TEMPO_STEP
        centre = fmean(note.pitch for note in sheet.notes)
        level = median(each.loudness for each in played)
        for before, this, after in zip(played, played[1:], played[2:], strict=False):
            note = this.note
            if before.note.duration == EIGHTH == note.onset % QUARTER == note.duration:
                offbeats[tempo].append(0.5 + (this.start - note.onset) / QUARTER)
            if note.end == after.note.onset and after.start > this.start:
                share = (this.stop - this.start) / (after.start - this.start)
                gates[length_class(note.duration)].append(min(share, 1))
            if abs(this.loudness - level) <= _LOUDEST:
                place, event = place_in(sheet, note.onset, None), Event(note.pitch, note.duration)
                opens = before.note.end < note.onset
                terms.append([*accent_terms(place, event, centre, before.note.pitch, opens), 1])
                decibels.append(this.loudness - level)
    curve = [
        (tempo, median(each)) for tempo, each in sorted(offbeats.items()) if len(each) >= _FEWEST
    ]
    if not curve or not terms or len(gates) < len(Feel().gates):
        return Feel()
    weights = np.linalg.lstsq(np.array(terms, float), np.array(decibels), rcond=None)[0]
    fitted = {
        "offbeats": [(tempo, round(min(max(place, 0.5), 0.8), 3)) for tempo, place in curve],
        "gates": [round(median(gates[length]), 3) for length in sorted(gates)],
        "accents": weights[:-1].round(3).tolist(),
    }
    return Feel.checked(fitted, "the fitted feel")
