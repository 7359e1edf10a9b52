"""Finding a player's signature in their tunes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import median_low, mode
from typing import NamedTuple

from sideman.music.chord import Chord, mask_of
from sideman.music.events import LONGEST, REST, Place, steps_of
from sideman.music.held_notes import HELD, is_wrong
from sideman.music.key import SCALES
from sideman.music.meter import WHOLE, Meter
from sideman.music.sheet import LeadSheet
from sideman.music.signature import (
    MOST_LICK_NOTES,
    MOST_LICKS,
    Lick,
    LickNote,
    LickStart,
    Signature,
)
from sideman.music.tonic import MINOR_THIRD, PHRASE_BARS, Tonic, TonicGuess

_FEWEST_TIMES = 4  # that anything must be played to be a mark
_DECIMALS = 4

_LEAST_BLUE_SHARE = 0.035  # of all the notes; passing notes are spread more thinly
_MOST_BLUE_NOTES = 3
_FLAT_FIFTH, _FLAT_THIRD_AND_SEVENTH = 6, (3, 10)
_LEAST_HELD_SHARE = 0.02  # of the long notes

_FEWEST_MOVES = 3  # from one note of a lick to the next
_LEAST_SHARE_OF_TUNES = 0.25  # that have the lick; in fewer, it is a tune's own theme
_FEWEST_TUNES = 2
_RAREST_LICK = 64  # once in so many bars
# The same, by the number of moves, since short runs also come back by chance.
_RAREST_SHORT_LICKS = {3: 8, 4: 24}
# A scale or a broken chord goes on in many ways. Half a lick is usually a sign of all of it.
_LEAST_COMPLETED = 0.4
_CLEARLY_FEWER = 0.7  # a lick is taken to stay in the key unless far fewer of its uses agree on it

Move = tuple[int, int]  # the interval to the next note, and the ticks until it


class _Note(NamedTuple):
    onset: int  # in ticks of the events, which leave out long silences
    duration: int
    pitch: int
    place: Place
    chord: Chord
    tonic: Tonic

    @property
    def from_tonic(self) -> int:
        return (self.pitch - self.tonic.root) % 12

    @property
    def from_root(self) -> int:
        return (self.pitch - self.chord.root) % 12


class _Use(NamedTuple):
    """Where a run of moves begins."""

    tune: int
    note: int


def signature_of(sheets: Sequence[LeadSheet]) -> Signature | None:
    """None if nothing marks these tunes out."""
    tunes = [list(_notes_of(sheet)) for sheet in sheets]
    notes = [note for tune in tunes for note in tune]
    signature = Signature(
        licks=list(islice(_licks(tunes), MOST_LICKS)),
        blue_notes=_blue_notes(notes),
        held_degrees=_held_degrees(notes),
    )
    return None if signature == Signature() else signature


def _notes_of(sheet: LeadSheet) -> Iterator[_Note]:
    """Those that have a chord, each with the tonic as the soloist would guess it."""
    guess, tick = TonicGuess(), 0
    for step in steps_of(sheet):
        place, (chord, _, _), (pitch, duration) = step
        if chord and pitch != REST:
            yield _Note(tick, duration, pitch, place, chord, guess.at(chord))
        guess, tick = guess.after(step), tick + duration


def _blue_notes(notes: Sequence[_Note]) -> dict[int, float]:
    """The degrees that are often played outside both the key and the chord, with their shares."""
    every = Counter(note.from_tonic for note in notes)
    outside = Counter(note.from_tonic for note in notes if _is_outside(note))
    fewest = max(_LEAST_BLUE_SHARE * len(notes), _FEWEST_TIMES)
    degrees = [degree for degree, count in outside.most_common(_MOST_BLUE_NOTES) if count >= fewest]
    if _FLAT_FIFTH in degrees:  # the blues scale, whose third and seventh are blue in a major key
        degrees += [degree for degree in _FLAT_THIRD_AND_SEVENTH if every[degree] >= fewest]
    return {degree: round(every[degree] / len(notes), _DECIMALS) for degree in degrees}


def _is_outside(note: _Note) -> bool:
    root, is_minor = note.tonic
    scale = SCALES[(root + MINOR_THIRD) % 12 if is_minor else root]
    return note.tonic.has(note.chord) and not (scale | note.chord.tones) & mask_of([note.pitch])


def _held_degrees(notes: Sequence[_Note]) -> list[int]:
    held = [note for note in notes if note.duration >= HELD]
    wrong = [note for note in held if is_wrong(note.pitch, note.chord)]
    counts = Counter(note.from_root for note in wrong)
    fewest = max(_LEAST_HELD_SHARE * len(held), _FEWEST_TIMES)
    return sorted(degree for degree, count in counts.items() if count >= fewest)


def _licks(tunes: Sequence[list[_Note]]) -> Iterator[Lick]:
    """The runs that account for most notes, of which no two share a note."""
    bars = Counter(
        (meter, bar % PHRASE_BARS)
        for tune in tunes
        for meter, bar in {(note.place.meter, note.place.bar) for note in tune}
    )
    fewest_uses = max(bars.total() / _RAREST_LICK, _FEWEST_TIMES)
    fewest_tunes = max(math.ceil(_LEAST_SHARE_OF_TUNES * len(tunes)), _FEWEST_TUNES)
    runs = _common_runs(tunes, fewest_uses)
    candidates = [
        run
        for run, uses in runs.items()
        if len(run) >= _FEWEST_MOVES
        and len(uses) * _RAREST_SHORT_LICKS.get(len(run), _RAREST_LICK) >= bars.total()
        and len({use.tune for use in uses}) >= fewest_tunes
        and _is_fixed(run, runs)
    ]
    candidates.sort(key=lambda run: -len(runs[run]) * (len(run) - 1))

    taken: set[_Use] = set()
    for run in candidates:
        spans = [[_Use(tune, first + n) for n in range(len(run) + 1)] for tune, first in runs[run]]
        free = [span for span in spans if taken.isdisjoint(span)]
        if len(free) >= max(fewest_uses, len(spans) / 2):
            taken.update(use for span in free for use in span)
            yield _lick_of([span[0] for span in free], len(run) + 1, tunes, bars)


def _common_runs(
    tunes: Sequence[list[_Note]], fewest_uses: float
) -> dict[tuple[Move, ...], list[_Use]]:
    """Only a common run is grown by another move, so the work keeps in step with the notes."""
    moves = [
        [(new.pitch - old.pitch, new.onset - old.onset) for old, new in pairwise(tune)]
        for tune in tunes
    ]
    common: dict[tuple[Move, ...], list[_Use]] = {}
    starts = [_Use(tune, note) for tune, each in enumerate(moves) for note in range(len(each))]
    for length in range(1, MOST_LICK_NOTES):
        runs = defaultdict(list)
        for use in starts:
            run = tuple(moves[use.tune][use.note : use.note + length])
            if len(run) == length and run[-1][1] <= WHOLE:
                runs[run].append(use)
        frequent = {run: uses for run, uses in runs.items() if len(uses) >= fewest_uses}
        common |= frequent
        starts = [use for uses in frequent.values() for use in uses]
    return common


def _is_fixed(run: tuple[Move, ...], runs: dict[tuple[Move, ...], list[_Use]]) -> bool:
    """It has some shape, and each half of it is mostly heard in the whole."""
    half = math.ceil(len(run) / 2)
    halves = len(runs[run[:half]]), len(runs[run[-half:]])
    return len(set(run)) > 1 and len(runs[run]) >= _LEAST_COMPLETED * max(halves)


def _lick_of(
    uses: Sequence[_Use],
    length: int,
    tunes: Sequence[list[_Note]],
    bars: Counter[tuple[Meter, int]],
) -> Lick:
    """As it is usually played, in the meter that it is usually in."""
    meter = mode(tunes[tune][first].place.meter for tune, first in uses)
    # Each has the note after the lick too, unless the tune ends there.
    played = [tunes[tune][first : first + length + 1] for tune, first in uses]
    firsts = [notes[0] for notes in played if notes[0].place.meter == meter]
    places = Counter((note.place.bar % PHRASE_BARS, note.place.position) for note in firsts)
    from_tonic = Counter(note.from_tonic for note in firsts)
    from_root = Counter(note.from_root for note in firsts)
    return Lick(
        notes=[_usual_note(played, index) for index in range(length)],
        meter=str(meter),
        starts=[
            LickStart(bar=bar, position=position, chance=_chance(count, bars[meter, bar]))
            for (bar, position), count in sorted(places.items())
        ],
        from_tonic=mode(from_tonic.elements()),
        from_root=mode(from_root.elements()),
        follows_chords=max(from_tonic.values()) < _CLEARLY_FEWER * max(from_root.values()),
        third=mode(note.chord.third for note in firsts),
    )


def _usual_note(played: Sequence[list[_Note]], index: int) -> LickNote:
    duration = median_low(notes[index].duration for notes in played)
    gaps = [notes[index + 1].onset - notes[index].onset for notes in played if notes[index + 1 :]]
    rest = min(max(median_low(gaps or [0]) - duration, 0), LONGEST)
    return LickNote(rise=played[0][index].pitch - played[0][0].pitch, duration=duration, rest=rest)


def _chance(uses: int, bars: int) -> float:
    return max(round(uses / bars, _DECIMALS), 10.0**-_DECIMALS)
