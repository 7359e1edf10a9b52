"""Ways to vary a motif. Each gives another motif over the same chords, to be fitted when played."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, zip_longest
from random import Random

from sideman.music.meter import EIGHTH, QUARTER, SIXTEENTH, Meter
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.soloist.motifs.chord_scale import chord_scale, is_in, stepped
from sideman.soloist.motifs.motif import Motif, MotifNote

Variation = Callable[[Motif, Random], Motif]

_STEPS = (-2, -1, 1, 2)  # of the scale, by which a figure may be moved
_LONGEST_SEQUENCED = 2  # bars
_FRAGMENT_NOTES = (3, 4)
_FRAGMENT_TIMES = 3
_NOTES_TO_AN_ORNAMENT = 3
_NOTES_TO_A_NEW_ONE = 3  # in a new ending
_FEWEST_NEW, _MOST_NEW = 2, 4


def displaced(motif: Motif, rng: Random) -> Motif:
    """The same notes an eighth or a beat later, so that others of them fall on the strong beats."""
    meter = motif.meter
    ticks = meter.beat if meter.compound else rng.choice((EIGHTH, meter.beat))
    return motif.with_notes([note.later(ticks) for note in motif.notes])


def moved(motif: Motif, rng: Random) -> Motif:
    """The same shape, a step or two higher or lower."""
    notes = _stepped_notes(motif, _best_steps(motif, rng))
    return motif.with_notes([_resolved(note) for note in notes])


def inverted(motif: Motif, rng: Random) -> Motif:
    """The same rhythm in the same register, going down wherever it went up."""
    pitches = [note.pitch for note in motif.notes]
    mirror = min(pitches) + max(pitches)
    notes = []
    for note in motif.notes:
        just_above = note._replace(pitch=mirror - note.pitch + 1)
        notes.append(_resolved(note._replace(pitch=_stepped(just_above, -1, motif.tonic))))
    return motif.with_notes(notes)


def sequenced(motif: Motif, rng: Random) -> Motif:
    """Its opening, and then that again a step or two away."""
    figure = motif.opening(_LONGEST_SEQUENCED * motif.meter.ticks)
    return followed_by(figure, moved(figure, rng))


def followed_by(first: Motif, second: Motif) -> Motif:
    """The second comes as soon as it can, at its own place in the bar or the half bar."""
    delay = rounded_up(first.end - second.start, half_bar(first.meter))
    return first.with_notes([*first.notes, *(note.later(delay) for note in second.notes)])


def led_into(motif: Motif, ticks: int, rng: Random) -> Motif:
    """With one more note, so many ticks before its first, and a step or two from it."""
    first = motif.notes[0]
    pitch = _stepped(first, rng.choice(_STEPS), motif.tonic)
    lead_in = MotifNote(first.onset - ticks, min(ticks, EIGHTH), pitch, first.chord)
    return motif.with_notes([lead_in, *motif.notes])


def fragmented(motif: Motif, rng: Random) -> Motif:
    """Only its first few notes, three times in close order, and the last time moved."""
    count = min(rng.choice(_FRAGMENT_NOTES), max(len(motif.notes) - 1, 1))
    *first, last = motif.notes[:count]
    figure = motif.with_notes([*first, last.ending_by(last.onset + motif.meter.beat)])
    period = rounded_up(figure.end - figure.start, motif.meter.beat)
    statements: list[Sequence[MotifNote]] = [figure.notes for _ in range(_FRAGMENT_TIMES - 1)]
    statements.append(moved(figure, rng).notes)
    return motif.with_notes(
        [note.later(turn * period) for turn, notes in enumerate(statements) for note in notes]
    )


def ornamented(motif: Motif, rng: Random) -> Motif:
    """Some notes give up their ends to a passing note or a neighbour. Long ones do so first."""
    notes = motif.notes
    divisible = [index for index, note in enumerate(notes[:-1]) if not note.duration % EIGHTH]
    rng.shuffle(divisible)
    divisible.sort(key=lambda index: notes[index].duration < QUARTER)
    chosen = divisible[: max(len(notes) // _NOTES_TO_AN_ORNAMENT, 1)]
    varied: list[MotifNote] = []
    for index, (note, following) in enumerate(zip_longest(notes, notes[1:])):
        varied += _with_an_ornament(note, following, motif.tonic) if index in chosen else [note]
    return motif.with_notes(varied)


def newly_ended(motif: Motif, rng: Random) -> Motif:
    """Its last few notes go the other way, by step, to a chord tone that is held."""
    notes = motif.notes
    new_count = min(max(len(notes) // _NOTES_TO_A_NEW_ONE, _FEWEST_NEW), _MOST_NEW)
    varied = list(notes[: max(len(notes) - new_count, 1)])
    old_way = notes[-1].pitch - varied[-1].pitch or rng.choice((-1, 1))
    direction = -1 if old_way > 0 else 1
    for note in notes[len(varied) :]:
        new = note._replace(pitch=varied[-1].pitch)
        new = new._replace(pitch=_stepped(new, direction, motif.tonic))
        if _resolved(new) != new:
            new = _at_a_chord_tone(new, direction)
        varied.append(new)
    last = _at_a_chord_tone(varied.pop(), direction)
    return motif.with_notes([*varied, last._replace(duration=max(last.duration, motif.meter.beat))])


VARIATIONS: dict[str, Variation] = {
    "displacement": displaced,
    "sequence": sequenced,
    "fragment": fragmented,
    "ornament": ornamented,
    "ending": newly_ended,
}


def first_variation(motif: Motif, kinds: Iterable[str], rng: Random) -> tuple[str, Motif]:
    """The first of these kinds that changes the motif, or else the last; with what it gives."""
    for kind in kinds:
        varied = VARIATIONS[kind](motif, rng)
        if varied != motif:
            break
    return kind, varied


def _with_an_ornament(note: MotifNote, following: MotifNote, tonic: int) -> list[MotifNote]:
    """It leads to the following note by a step from this side, unless that is this very note."""
    is_below = note.pitch < following.pitch
    pitch = _stepped(following, -1 if is_below else 1, tonic)
    if pitch == note.pitch:  # so it goes one step above the higher of the two
        pitch = _stepped(following, 1 if is_below else 2, tonic)
    length = EIGHTH if note.duration >= QUARTER else SIXTEENTH
    onset = note.end - length
    return [note.ending_by(onset), MotifNote(onset, length, pitch, note.chord)]


def _resolved(note: MotifNote) -> MotifNote:
    """A note that would clash for a beat or more goes to the chord tone beside it."""
    chord, pitch = note.chord, note.pitch
    if not chord or note.duration < QUARTER or not chord.clashes(pitch):
        return note
    return note._replace(pitch=_on_the_keys(pitch - 1 if chord.has(pitch - 1) else pitch + 1))


def _at_a_chord_tone(note: MotifNote, direction: int) -> MotifNote:
    pitch = note.pitch
    while note.chord and not note.chord.has(pitch):
        pitch += direction
    return note._replace(pitch=_on_the_keys(pitch))


def _best_steps(motif: Motif, rng: Random) -> int:
    """Any of the moves after which the fewest long notes clash."""

    def held_clashes(steps: int) -> int:
        long_notes = [note for note in _stepped_notes(motif, steps) if note.duration > EIGHTH]
        return sum(note.chord.clashes(note.pitch) for note in long_notes if note.chord)

    return min(rng.sample(_STEPS, len(_STEPS)), key=held_clashes)


def _stepped_notes(motif: Motif, steps: int) -> Sequence[MotifNote]:
    """A short note that leads up by a semitone from outside the scale still does."""
    notes = [note._replace(pitch=_stepped(note, steps, motif.tonic)) for note in motif.notes]
    for index, (note, following) in enumerate(pairwise(motif.notes)):
        is_chromatic = not is_in(chord_scale(note.chord, motif.tonic), note.pitch)
        if is_chromatic and following.pitch == note.pitch + 1 and note.duration <= EIGHTH:
            notes[index] = note._replace(pitch=_on_the_keys(notes[index + 1].pitch - 1))
    return notes


def _stepped(note: MotifNote, steps: int, tonic: int) -> int:
    return _on_the_keys(stepped(note.pitch, steps, chord_scale(note.chord, tonic)))


def _on_the_keys(pitch: int) -> int:
    return min(max(pitch, LOWEST), HIGHEST)


def half_bar(meter: Meter) -> int:
    """Or the whole bar, if its middle is not a beat."""
    return meter.ticks if meter.ticks % (2 * meter.beat) else meter.ticks // 2


def rounded_up(ticks: int, step: int) -> int:
    return ticks + -ticks % step
