"""What pitch bend and expression do to a note of the lead, in the page and in `.wav` files alike.

Each note starts plain, and its tail stays as it was when it was let go.
"""

from typing import Literal, NamedTuple

from sideman.music import midi

CENTS_IN_SEMITONE = 100


class Inflection(NamedTuple):
    time: float  # seconds
    kind: Literal["cents", "gain"]
    value: float  # until the next of its kind


def inflection_in(message: midi.Message, time: float) -> Inflection | None:
    kind = midi.kind_of(message)
    if kind == midi.BEND:
        semitones = midi.share_in(message) * midi.BEND_RANGE
        return Inflection(time, "cents", semitones * CENTS_IN_SEMITONE)
    if kind == midi.CONTROL and message[1] == midi.EXPRESSION:
        return Inflection(time, "gain", gain_at(message[2]))
    return None


def gain_at(level: int) -> float:
    """Of a velocity or of the expression controller, as General MIDI has it."""
    return (level / (midi.DATA_VALUES - 1)) ** 2
