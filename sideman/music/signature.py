"""What marks out one player: their licks, their blue notes, and the wrong notes that they hold."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from sideman.music.events import LONGEST
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.music.tonic import PHRASE_BARS
from sideman.schema import Record

MOST_LICKS, MOST_LICK_NOTES = 4, 16
_DEGREES = ("1", "b2", "2", "b3", "3", "4", "b5", "5", "b6", "6", "b7", "7")

Degree = Annotated[int, Field(ge=0, lt=12)]  # semitones above a root
Share = Annotated[float, Field(gt=0, le=1)]


class LickNote(Record):
    rise: int = Field(ge=LOWEST - HIGHEST, le=HIGHEST - LOWEST)  # semitones above the first note
    duration: int = Field(ge=1, le=LONGEST)  # ticks
    rest: int = Field(default=0, ge=0, le=LONGEST)  # ticks of silence after it


class LickStart(Record):
    """A place at which the player begins a lick, and how often."""

    bar: int = Field(ge=0, lt=PHRASE_BARS)  # of a phrase
    position: int = Field(ge=0)  # ticks into the bar
    chance: Share


class Lick(Record):
    notes: list[LickNote] = Field(min_length=2, max_length=MOST_LICK_NOTES)
    meter: str
    starts: list[LickStart] = Field(min_length=1)
    # Its first note is usually so far above the tonic, and above the root of the chord.
    from_tonic: Degree
    from_root: Degree
    follows_chords: bool  # it moves with the chord, and does not stay in the key
    third: int  # `Chord.third` of the chord that it usually begins on


class Signature(Record):
    licks: list[Lick] = Field(default=[], max_length=MOST_LICKS)
    blue_notes: dict[Degree, Share] = {}  # of all the notes, by their degree above the tonic
    held_degrees: list[Degree] = []  # above a chord's root; they are held although they are "wrong"


def in_words(signature: Signature | None) -> Iterator[str]:
    """A line for each lick, and one for the blue notes."""
    if not signature:
        return
    for lick in signature.licks:
        first = lick.from_root if lick.follows_chords else lick.from_tonic
        degrees = " ".join(_DEGREES[(first + note.rise) % 12] for note in lick.notes)
        bars = PHRASE_BARS / sum(start.chance for start in lick.starts)
        frame = "chord" if lick.follows_chords else "key"
        yield f"a lick, once in {bars:.0f} bars: {degrees} of the {frame}"
    if shares := signature.blue_notes.items():
        notes = ", ".join(f"{_DEGREES[degree]} ({share:.0%})" for degree, share in shares)
        yield f"blue notes, with their shares of all the notes: {notes}"
