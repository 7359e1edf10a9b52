"""What fitting a feel takes, from a corpus or from a user's own takes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from sideman.music.events import Event, Place, place_in
from sideman.music.feel import accent_terms
from sideman.music.played_note import PlayedNote
from sideman.music.sheet import LeadSheet

DECIMALS = 3


def accent_rows(
    sheet: LeadSheet, played: Sequence[PlayedNote], centre: float
) -> Iterator[tuple[PlayedNote, Place, list[float]]]:
    """Each note but the first, with its place and its `accent_terms`."""
    for before, this in pairwise(played):
        place = place_in(sheet, this.note.onset, None)
        event = Event(this.note.pitch, this.note.duration)
        after_rest = before.note.end < this.note.onset
        yield this, place, accent_terms(place, event, centre, before.note.pitch, after_rest)
