"""What the built-in band plays on each eighth, in each style."""

from collections.abc import Callable
from typing import NamedTuple

from sideman.music.chord import Chord
from sideman.music.events import Place
from sideman.music.meter import EIGHTH

_KICK, _STICK, _SNARE, _HAT, _PEDAL, _CRASH, _RIDE = 36, 37, 38, 42, 44, 49, 51  # General MIDI
_LOWEST_COMPING, _LOWEST_BASS = 52, 31
_BASS_VELOCITY = 88
_DRUM_TICKS = 3
_SHORT, _LONG = 10, 20  # ticks
_PUSH = 3 * EIGHTH  # the "and" of the second beat


class Hit(NamedTuple):
    pitch: int
    velocity: int
    ticks: int


class Moment(NamedTuple):
    place: Place
    chord: Chord
    is_new: bool  # whether this part has yet to play the chord
    leads_to: Chord | None  # the next chord, if it is no more than a beat away

    @property
    def beat(self) -> int:
        """Counted from 0."""
        return self.place.position // self.place.meter.beat

    @property
    def beat_ticks(self) -> int:
        return self.place.meter.beat

    @property
    def is_on_the_beat(self) -> bool:
        return not self.place.position % self.beat_ticks

    @property
    def is_in_a_backbeat(self) -> bool:
        return self.beat % 2 == 1 or (self.beat == 2 and self.place.meter.top == 3)

    @property
    def is_upbeat(self) -> bool:
        """The "pah" of an oom-pah."""
        if self.place.meter.compound:
            return self.place.position % self.beat_ticks == 2 * EIGHTH
        return self.is_in_a_backbeat and self.is_on_the_beat

    @property
    def tones(self) -> list[int]:
        """The chord's pitch classes, from the root up."""
        return sorted(self.chord.pitch_classes, key=lambda tone: (tone - self.chord.root) % 12)


Pattern = Callable[[Moment], list[Hit]]


class Groove(NamedTuple):
    comping: Pattern
    bass: Pattern
    drums: Pattern


def _above(lowest: int, pitch_class: int) -> int:
    return lowest + (pitch_class - lowest) % 12


def _chord(moment: Moment, velocity: int, ticks: int) -> list[Hit]:
    tones = moment.chord.pitch_classes
    return [Hit(_above(_LOWEST_COMPING, tone), velocity, ticks) for tone in tones]


def _bass(pitch_class: int, ticks: int) -> list[Hit]:
    return [Hit(_above(_LOWEST_BASS, pitch_class), _BASS_VELOCITY, ticks)]


def _drum(pitch: int, velocity: int) -> list[Hit]:
    return [Hit(pitch, velocity, _DRUM_TICKS)]


def _jazz_comping(moment: Moment) -> list[Hit]:
    if not moment.is_new and moment.place.position not in (0, _PUSH):
        return []
    return _chord(moment, velocity=56, ticks=_LONG if moment.is_on_the_beat else _SHORT)


def _walking_bass(moment: Moment) -> list[Hit]:
    if not moment.is_on_the_beat:
        return []
    if moment.is_new:
        pitch_class = moment.chord.bass
    elif moment.leads_to:
        pitch_class = moment.leads_to.bass - 1  # from a semitone below
    else:
        pitch_class = moment.tones[moment.beat % len(moment.tones)]
    return _bass(pitch_class, ticks=moment.beat_ticks - 2)


def _jazz_drums(moment: Moment) -> list[Hit]:
    if not moment.is_on_the_beat:
        return _drum(_RIDE, velocity=44) if moment.is_in_a_backbeat else []
    pedal = _drum(_PEDAL, velocity=58) if moment.is_in_a_backbeat else []
    return _drum(_RIDE, velocity=58) + pedal


def _folk_comping(moment: Moment) -> list[Hit]:
    return _chord(moment, velocity=54, ticks=_SHORT) if moment.is_upbeat else []


def _folk_bass(moment: Moment) -> list[Hit]:
    if moment.is_upbeat or not (moment.is_new or moment.is_on_the_beat):
        return []
    fifth = moment.tones[:3][-1]
    takes_root = moment.is_new or not moment.beat
    return _bass(moment.chord.bass if takes_root else fifth, ticks=moment.beat_ticks - 4)


def _folk_drums(moment: Moment) -> list[Hit]:
    if moment.is_upbeat:
        return _drum(_STICK, velocity=42)
    return _drum(_KICK, velocity=52) if moment.is_on_the_beat else []


def _pop_comping(moment: Moment) -> list[Hit]:
    if not moment.is_on_the_beat:
        return []
    return _chord(moment, velocity=52, ticks=moment.beat_ticks - 2)


def _pop_bass(moment: Moment) -> list[Hit]:
    plays = moment.is_new or moment.is_on_the_beat or moment.place.position == _PUSH
    return _bass(moment.chord.bass, ticks=_SHORT) if plays else []


def _pop_drums(moment: Moment) -> list[Hit]:
    if not moment.is_on_the_beat:
        return _drum(_HAT, velocity=36)
    kick_or_snare = _SNARE if moment.is_in_a_backbeat else _KICK
    return _drum(_HAT, velocity=50) + _drum(kick_or_snare, velocity=66)


def swung_sixteenth() -> list[Hit]:
    """What the drums add between the eighths in any style, so that the swing is heard."""
    return _drum(_HAT, velocity=28)


def last_chord(ticks: int) -> Groove:
    """What any style plays with the last note."""
    return Groove(
        comping=lambda moment: _chord(moment, velocity=58, ticks=ticks),
        bass=lambda moment: _bass(moment.chord.bass, ticks),
        drums=lambda _: _drum(_CRASH, velocity=60) + _drum(_KICK, velocity=66),
    )


GROOVES = {
    "jazz": Groove(_jazz_comping, _walking_bass, _jazz_drums),
    "folk": Groove(_folk_comping, _folk_bass, _folk_drums),
    "pop": Groove(_pop_comping, _pop_bass, _pop_drums),
}
