"""Feel: how written notes are timed, tongued and weighted."""

import math
from bisect import bisect_left
from typing import Annotated

from pydantic import Field

from sideman.music.events import Event, Place
from sideman.music.meter import EIGHTH
from sideman.schema import Record

ACCENTS = ("bar line", "beat", "offbeat", "height", "length", "rise", "phrase start")
Share = Annotated[float, Field(gt=0, le=1)]
Decibels = Annotated[float, Field(ge=-20, le=20)]


def accent_terms(place: Place, event: Event, centre: float, last: int, opens: bool) -> list[float]:
    """One number for each of ACCENTS. `last` is the pitch before, and `opens` follows a rest."""
    into_beat = place.position % place.meter.beat
    return [
        place.position == 0,
        into_beat == 0,
        into_beat == EIGHTH,
        (event.pitch - centre) / 12,
        math.log2(event.duration / EIGHTH),
        min(max(event.pitch - last, -7), 7) / 7,
        opens,
    ]


def length_class(duration: int) -> int:
    """Shorter than an eighth, than a quarter, than a dotted quarter, or longer."""
    return min(duration // EIGHTH, 3)


class Feel(Record):
    # (tempo, where in the beat a swung eighth falls), in rising order of tempo
    offbeats: list[tuple[float, Annotated[float, Field(ge=0.5, le=0.8)]]] = Field(
        default=[(120, 0.625)], min_length=1
    )
    gates: tuple[Share, Share, Share, Share] = (0.9, 0.9, 0.92, 0.96)  # for each length class
    accents: list[Decibels] = Field(
        default=[1.0, 1.2, 0.0, 2.0, 0.4, 0.3, 0.5],
        min_length=len(ACCENTS),
        max_length=len(ACCENTS),
    )

    def offbeat(self, tempo: float, swing: float) -> float:
        """Where in the beat the second eighth falls. A swing of 0.5 is as the players had it."""
        index = bisect_left(self.offbeats, (tempo,))
        slow, early = self.offbeats[max(index - 1, 0)]
        fast, late = self.offbeats[min(index, len(self.offbeats) - 1)]
        played = early + (late - early) * (tempo - slow) / (fast - slow) if fast > slow else early
        return min(0.5 + (played - 0.5) * 2 * swing, 0.8)

    def velocity(self, terms: list[float], level: float) -> int:
        decibels = sum([term * weight for term, weight in zip(terms, self.accents, strict=True)])
        return min(max(round(level * math.pow(10, decibels / 40)), 1), 127)  # General MIDI's curve
