"""Feel: how written notes are timed, tongued and weighted."""

import math
from bisect import bisect_left
from typing import Annotated, NamedTuple

from pydantic import Field

from sideman.music.events import Event, Place
from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH
from sideman.schema import Record

ACCENTS = ("bar line", "beat", "offbeat", "height", "length", "rise", "phrase start")
EVEN, HARDEST_SWING = 0.5, 0.8  # where in the beat the second eighth falls
_DOTTED = 0.75
_WIDEST_RISE = 7  # semitones; a wider leap is accented no more
_LONGEST_CLASS = 3
_DECIBELS_A_DECADE = 40  # of velocity, on General MIDI's curve
_LOUDEST = 127
USUAL_VELOCITY = 88  # of an unaccented note, until the player's touch says otherwise
MOST_DECIBELS = 20
AS_PLAYED = 0.5  # the swing control at which eighths fall where the style's players put them

Share = Annotated[float, Field(gt=0, le=1)]
Decibels = Annotated[float, Field(ge=-MOST_DECIBELS, le=MOST_DECIBELS)]
Offbeat = Annotated[float, Field(ge=EVEN, le=HARDEST_SWING)]


def accent_terms(place: Place, event: Event, centre: float, last: int, opens: bool) -> list[float]:
    """One number for each of ACCENTS. `last` is the pitch before, and `opens` follows a rest."""
    into_beat = place.position % place.meter.beat
    rise = min(max(event.pitch - last, -_WIDEST_RISE), _WIDEST_RISE)
    return [
        place.position == 0,
        into_beat == 0,
        into_beat == EIGHTH,
        (event.pitch - centre) / 12,
        math.log2(event.duration / EIGHTH),
        rise / _WIDEST_RISE,
        opens,
    ]


def length_class(duration: int) -> int:
    """Shorter than an eighth, than a quarter, than a dotted quarter, or longer."""
    return min(duration // EIGHTH, _LONGEST_CLASS)


class Swing(NamedTuple):
    """Pairs of notes that are written alike and played long and short."""

    pair: int  # ticks: a quarter for swung eighths, or an eighth for swung sixteenths
    offbeat: float  # where in the pair its second note falls

    def delay(self, place: Place) -> float:
        """The ticks by which a note is late in a swung pair: most on its second note."""
        if self.pair == QUARTER and place.meter.beat != QUARTER:
            return 0
        into_pair = place.position % self.pair
        return (self.offbeat - EVEN) * 2 * min(into_pair, self.pair - into_pair)


def swung_sixteenths(amount: float) -> Swing:
    """From even at 0, through triplets at two thirds, to dotted at 1."""
    return Swing(EIGHTH, EVEN + amount * (_DOTTED - EVEN))


def amount_of_sixteenth_swing(swing: Swing) -> float:
    """The inverse of `swung_sixteenths`."""
    return min((swing.offbeat - EVEN) / (_DOTTED - EVEN), 1)


def decibels_of(velocity: int) -> float:
    """A MIDI note's loudness, beside that of an unaccented one."""
    return _DECIBELS_A_DECADE * math.log10(velocity / USUAL_VELOCITY)


class Feel(Record):
    # (tempo, where in the beat a swung eighth falls), in rising order of tempo
    offbeats: list[tuple[float, Offbeat]] = Field(default=[(120, 0.625)], min_length=1)
    gates: tuple[Share, Share, Share, Share] = (0.9, 0.9, 0.92, 0.96)  # for each length class
    # The most ticks of silence that a gate may take from a note.
    longest_breath: float = Field(default=4, ge=0, le=QUARTER)
    loudness: Decibels = 0
    accents: list[Decibels] = Field(
        default=[1.0, 1.2, 0.0, 2.0, 0.4, 0.3, 0.5],
        min_length=len(ACCENTS),
        max_length=len(ACCENTS),
    )
    place_accents: dict[str, list[Decibels]] = {}  # by meter, for each sixteenth of the bar

    def offbeat(self, tempo: float, swing: float) -> float:
        """Where in the beat the second eighth falls."""
        index = bisect_left(self.offbeats, (tempo,))
        slower, played = self.offbeats[max(index - 1, 0)]
        faster, played_faster = self.offbeats[min(index, len(self.offbeats) - 1)]
        if faster > slower:
            played += (played_faster - played) * (tempo - slower) / (faster - slower)
        return min(EVEN + (played - EVEN) * swing / AS_PLAYED, HARDEST_SWING)

    def velocity(self, place: Place, terms: list[float], level: float) -> int:
        decibels = sum([term * weight for term, weight in zip(terms, self.accents, strict=True)])
        decibels += self.loudness + self._place_accent(place)
        velocity = round(level * math.pow(10, decibels / _DECIBELS_A_DECADE))
        return min(max(velocity, 1), _LOUDEST)

    def _place_accent(self, place: Place) -> float:
        sixteenth, ticks_after = divmod(place.position, SIXTEENTH)
        accents = self.place_accents.get(str(place.meter), ()) if self.place_accents else ()
        return accents[sixteenth] if sixteenth < len(accents) and not ticks_after else 0
