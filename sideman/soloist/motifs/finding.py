"""Finding what is worth playing again: the riff in a player's call, or a soloist's last phrase."""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from sideman.music.meter import QUARTER, Meter
from sideman.soloist.motifs.chord_scale import letters_in
from sideman.soloist.motifs.motif import MotifNote

Notes = Sequence[MotifNote]

LONGEST_SEARCHED = 40  # notes of a call, which bounds the cost of the search
_FEWEST_IN_A_RIFF, _FEWEST_IN_A_PHRASE = 3, 4  # notes
_MOST_IN_A_STATEMENT = 8  # notes; a phrase that is no longer is a riff the first time it is heard
_CONVINCING = 0.5  # the share of a call's intervals that a riff and its repeats must make up
_LONG_GAP = 4 * QUARTER // 3  # ticks between onsets; even a loose quarter note has fewer
_MINOR_SIXTH = 8  # semitones; wider leaps than this are all alike
_LONGEST_PHRASE, _PART_OF_A_LONGER = 4, 2  # bars


class _Find(NamedTuple):
    covered: int  # intervals of the call that lie within the riff or its repeats
    riff: Notes


def riff_in(call: Notes, earlier_calls: Sequence[Notes]) -> Notes | None:
    """What the call repeats, of itself or of an earlier one; or all of it, if it is one short idea."""
    if len(call) < _FEWEST_IN_A_RIFF:
        return None
    moves = _moves(call)
    finds = [_repeat_within(call, moves)]
    finds += [_repeat_of(earlier, call, moves) for earlier in earlier_calls]
    for find in finds:
        if find.covered >= _CONVINCING * len(moves) and len(find.riff) >= _FEWEST_IN_A_RIFF:
            return find.riff
    return call if len(call) <= _MOST_IN_A_STATEMENT and len(phrases_in(call)) == 1 else None


def _moves(notes: Notes) -> list[tuple[int, bool]]:
    """Each interval and gap, so roughly that a sequence or a loose rhythm gives the same."""
    moves = []
    for note, following in pairwise(notes):
        semitones = abs(following.pitch - note.pitch)
        size = letters_in(min(semitones, _MINOR_SIXTH))
        interval = size if following.pitch > note.pitch else -size
        moves.append((interval, following.onset - note.onset >= _LONG_GAP))
    return moves


def _repeat_within(call: Notes, moves: Sequence[tuple[int, bool]]) -> _Find:
    best = _Find(0, ())
    for lag in range(1, len(call) - _FEWEST_IN_A_RIFF + 1):
        first = 0
        matches = (early == late for early, late in zip(moves, moves[lag:], strict=False))
        for is_match, run in groupby(matches):
            count = len(list(run))
            repeated = count + 1  # notes
            covered = count + min(count, lag)
            if is_match and repeated >= _FEWEST_IN_A_RIFF and covered > best.covered:
                cycles = math.ceil(_FEWEST_IN_A_RIFF / lag)
                best = _Find(covered, call[first : first + min(repeated, cycles * lag)])
            first += count
    return best


def _repeat_of(earlier: Notes, call: Notes, moves: Sequence[tuple[int, bool]]) -> _Find:
    first, _, count = SequenceMatcher(None, moves, _moves(earlier)).find_longest_match()
    return _Find(count, call[first : first + count + 1])


def phrases_in(notes: Notes) -> list[list[MotifNote]]:
    """A phrase ends with a beat's silence, or with two beats from one onset to the next."""
    phrases: list[list[MotifNote]] = []
    for note in notes:
        if not phrases or _has_ended(phrases[-1][-1], note.onset):
            phrases.append([])
        phrases[-1].append(note)
    return phrases


def _has_ended(last: MotifNote, tick: int) -> bool:
    return tick - last.end >= QUARTER or tick - last.onset >= 2 * QUARTER


def last_phrase(notes: Notes, now: int, meter: Meter, bar_line: int) -> Notes:
    """The one that a listener has in mind at `now`. It is empty only if there are no notes.

    A phrase that began less than a bar ago, and has not ended, is too new to be meant.
    """
    phrases = phrases_in(notes)
    if not phrases:
        return ()
    is_sounding = not _has_ended(notes[-1], max(now, notes[-1].end))
    is_too_new = is_sounding and now - phrases[-1][0].onset < meter.ticks
    if len(phrases) > 1 and is_too_new:
        phrases.pop()
    elif is_sounding and notes[-1].end >= now:
        phrases[-1] = _up_to_a_resting_place(phrases[-1], meter, bar_line)
    phrase = phrases.pop()
    while len(phrase) < _FEWEST_IN_A_PHRASE and phrases:
        if phrase[0].onset - phrases[-1][-1].end > meter.ticks:
            break
        phrase = phrases.pop() + phrase
    last_onset = phrase[-1].onset
    if last_onset - phrase[0].onset < _LONGEST_PHRASE * meter.ticks:
        return phrase
    start = last_onset - _PART_OF_A_LONGER * meter.ticks + 1
    start -= (start - bar_line) % meter.ticks
    return [note for note in phrase if note.onset >= start]


def _up_to_a_resting_place(phrase: list[MotifNote], meter: Meter, bar_line: int) -> list[MotifNote]:
    """As far as the latest chord tone on a beat, if its last bar has one. That gets a whole beat."""
    for count in range(len(phrase), _FEWEST_IN_A_PHRASE - 1, -1):
        note = phrase[count - 1]
        if phrase[-1].onset - note.onset >= meter.ticks:
            break
        is_on_a_beat = not (note.onset - bar_line) % meter.ticks % meter.beat
        if is_on_a_beat and note.chord and note.chord.has(note.pitch):
            return [*phrase[: count - 1], note._replace(duration=max(note.duration, meter.beat))]
    return phrase
