"""The shape of a solo under `--intensity auto`: a build to a known end, or else slow waves."""

import math

from sideman.realtime.engine.arrangement.arranger import Arranger
from sideman.realtime.engine.arrangement.ending import Length
from sideman.realtime.engine.time.song import Song

MIDDLE = 0.5  # the intensity at which a style plays as it learnt

# The first and last intensity of one chorus, of two, and of more. A build inside one chorus would
# slow a tune's opening strain, and so all its repeats.
_BUILDS = ((MIDDLE, MIDDLE), (0.25, 0.8), (0.1, 0.95))
_LONGEST_BUILD_CHORUSES, _LONGEST_BUILD_BARS = 6, 128  # past both, a build is too slow to hear
_WAVE_BARS = 32
_WAVE_HEIGHT = 0.12  # either side of the middle


def planned_intensity(arranger: Arranger, song: Song, bar: int) -> float | None:
    """At the start of a bar, counted from the song's first. None if the solo has no planned shape."""
    if arranger.length is Length.LOOPED:
        return MIDDLE  # its end must match its start
    span = arranger.planned_solo(song.bar_line(bar))
    if not span or not song.chart:
        return None
    first = song.bars_before(span.start)
    bars = song.bars_before(span.end - 1) + 1 - first
    choruses = math.ceil(bars / len(song.chart.meters))
    if choruses > _LONGEST_BUILD_CHORUSES and bars > _LONGEST_BUILD_BARS:
        return None
    opening, climax = _BUILDS[min(choruses, len(_BUILDS)) - 1]
    progress = min(max((bar - first) / bars, 0), 1)
    return opening + (climax - opening) * progress


def wave(bar: int) -> float:
    """It starts from the middle, since a tune keeps the pace that it began with."""
    return MIDDLE + _WAVE_HEIGHT * math.sin(math.tau * bar / _WAVE_BARS)
