"""Playing a personal style's signature, through the biases on the network's choices.

A network that is tuned on a few takes seldom gets through a whole lick, and loses a blue note
over chords that it never heard it over. So each is brought back at its owner's rate.
"""

from random import Random
from typing import NamedTuple

from sideman.encoding.features import Floats
from sideman.music.chord import Chord, mask_of
from sideman.music.events import REST, Event, Place, Step
from sideman.music.held_notes import is_wrong
from sideman.music.meter import Meter
from sideman.music.pitch import LOWEST
from sideman.music.signature import Lick, Signature
from sideman.music.tonic import MAJOR_THIRD, MINOR_THIRD, PHRASE_BARS, Tonic, TonicGuess
from sideman.soloist.controls import NEUTRAL, Controls
from sideman.soloist.steering import DURATION_BIASES

_FORCED = 60.0  # nats; enough to leave the network no other choice
_MOST_OWED = 2.0  # licks; each adds as much again to the chance of the next
_CUED_SHARE = 0.9  # of the owner's licks; the network plays a few more by itself
_PLAINEST_WITH_LICKS = 0.25  # the tension below which they are left out
_AVERAGED_NOTES = 48  # over which a blue note's share is measured
_LIFT_FOR_ABSENCE, _MOST_LIFT = 10.0, 7.0  # nats, for a blue note that has gone unplayed


class _Cue(NamedTuple):
    """A lick that is to begin at this position in a bar."""

    lick: Lick
    position: int


class Marks(NamedTuple):
    """Where a line stands with its signature. It never changes, as it is part of a `State`."""

    tonic: TonicGuess = TonicGuess()
    last_pitch: int | None = None
    shortfalls: tuple[float, ...] = (0.0,) * 12  # of each blue note, as a share of its owner's rate
    bar: int | None = None  # of the latest event
    cue: _Cue | None = None  # in that bar
    next_cue: _Cue | None = None  # in the bar after it
    to_play: tuple[Event, ...] = ()  # the rest of a lick that has begun
    owed: float = 0.0  # the licks that its owner would have played by now, less those begun

    def after(self, step: Step, signature: Signature, rng_state: int) -> "Marks":
        place, (chord, _, _), event = step
        marks = self
        if place.bar != self.bar:
            marks = self._in_new_bar(place, signature, Random(rng_state))
        if event.pitch != REST:
            marks = marks._replace(last_pitch=event.pitch)
            if chord:
                marks = marks._replace(shortfalls=self._shortfalls(event.pitch, chord, signature))
        to_play = self._left_after(step)
        if to_play and not self.to_play:
            marks = marks._replace(owed=marks.owed - 1)
        return marks._replace(tonic=self.tonic.after(step), to_play=to_play)

    def steer(
        self,
        bias: Floats,
        place: Place,
        chord: Chord | None,
        controls: Controls,
        signature: Signature,
    ) -> None:
        """Change a row of biases in place. The range, a named scale and low tension still rule."""
        playable = controls.playable(chord.tones if chord else 0)
        if controls.tension >= _PLAINEST_WITH_LICKS:
            events = self.to_play or self._opening(place, chord, controls)
            if events and _is_allowed(events[0].pitch, playable, controls):
                bias[events[0].pitch - LOWEST] = _FORCED
                bias[DURATION_BIASES][events[0].duration - 1] = _FORCED
                return
            if ticks := self._ticks_to_cue(place):
                bias[DURATION_BIASES][ticks:] -= _FORCED
        if chord and controls.tension >= NEUTRAL:
            self._lift_blue_notes(bias, chord, controls, signature)

    def _in_new_bar(self, place: Place, signature: Signature, rng: Random) -> "Marks":
        """With a cue drawn for the bar after, which is likelier while licks are owed."""
        chances = _chances_in(place.bar + 1, place.meter, signature)
        left = rng.random()
        next_cue = None
        for cue, chance in chances:
            left -= chance * (1 + self.owed)
            if left < 0:
                next_cue = cue
                break
        usual = sum(chance for _, chance in _chances_in(place.bar, place.meter, signature))
        owed = min(self.owed + usual, _MOST_OWED)
        return self._replace(bar=place.bar, cue=self.next_cue, next_cue=next_cue, owed=owed)

    def _cues_from(self, place: Place) -> tuple[_Cue | None, _Cue | None]:
        """In this place's bar, and in the next."""
        return (self.cue, self.next_cue) if place.bar == self.bar else (self.next_cue, None)

    def _ticks_to_cue(self, place: Place) -> int | None:
        cue, next_cue = self._cues_from(place)
        if cue and cue.position > place.position:
            return cue.position - place.position
        return next_cue and place.meter.ticks - place.position + next_cue.position

    def _lick_at(self, place: Place, chord: Chord | None) -> tuple[Lick, int] | None:
        """The lick that is due here, and its first pitch class, if it suits the chord."""
        cue, _ = self._cues_from(place)
        if not cue or cue.position != place.position or not chord:
            return None
        first = _first_pitch_class(cue.lick, chord, self.tonic.at(chord))
        return None if first is None else (cue.lick, first)

    def _opening(self, place: Place, chord: Chord | None, controls: Controls) -> tuple[Event, ...]:
        """The lick that is due, in the octave nearest to the line in which all of it is allowed."""
        if not (due := self._lick_at(place, chord)):
            return ()
        lick, pitch_class = due
        scale = controls.playable(0)
        firsts = [
            first
            for first in range(pitch_class, controls.high + 1, 12)
            if all(_is_allowed(first + note.rise, scale, controls) for note in lick.notes)
        ]
        if not firsts:
            return ()
        near = self.last_pitch or (controls.low + controls.high) // 2
        return _events_of(lick, min(firsts, key=lambda first: abs(first - near)))

    def _left_after(self, step: Step) -> tuple[Event, ...]:
        """A lick goes on for as long as what is played keeps to it."""
        events = self.to_play
        if not events and (due := self._lick_at(step.place, step.harmony.chord)):
            lick, pitch_class = due
            if step.event.pitch != REST and step.event.pitch % 12 == pitch_class:
                events = _events_of(lick, step.event.pitch)
        return events[1:] if events and events[0] == step.event else ()

    def _shortfalls(self, pitch: int, chord: Chord, signature: Signature) -> tuple[float, ...]:
        played = (pitch - self.tonic.at(chord).root) % 12
        shortfalls = list(self.shortfalls)
        for degree, share in signature.blue_notes.items():
            now = 1 - 1 / share if degree == played else 1
            shortfalls[degree] += (now - shortfalls[degree]) / _AVERAGED_NOTES
        return tuple(shortfalls)

    def _lift_blue_notes(
        self, bias: Floats, chord: Chord, controls: Controls, signature: Signature
    ) -> None:
        """Whatever lean to the key the style has gives way to them."""
        tonic = self.tonic.at(chord)
        if not tonic.has(chord):
            return
        playable = controls.playable(chord.tones)
        for degree in signature.blue_notes:
            pitch_class = (tonic.root + degree) % 12
            is_held_by_owner = (pitch_class - chord.root) % 12 in signature.held_degrees
            if is_wrong(pitch_class, chord) and not is_held_by_owner:
                continue
            lift = min(max(_LIFT_FOR_ABSENCE * self.shortfalls[degree], 0), _MOST_LIFT)
            for pitch in range(pitch_class, controls.high + 1, 12):
                if _is_allowed(pitch, playable, controls):
                    bias[pitch - LOWEST] = max(bias[pitch - LOWEST], 0) + lift


def _chances_in(bar: int, meter: Meter, signature: Signature) -> list[tuple[_Cue, float]]:
    return [
        (_Cue(lick, start.position), start.chance * _CUED_SHARE)
        for lick in signature.licks
        for start in lick.starts
        if lick.meter == str(meter) and start.bar == bar % PHRASE_BARS
    ]


def _first_pitch_class(lick: Lick, chord: Chord, tonic: Tonic) -> int | None:
    """None if the lick has no place over this chord."""
    suits_the_chord = chord.third == lick.third
    if suits_the_chord and (lick.follows_chords or not tonic.has(chord)):
        return (chord.root + lick.from_root) % 12
    if not tonic.has(chord):
        return None
    degrees = mask_of(lick.from_tonic + note.rise for note in lick.notes)
    is_major = degrees >> MAJOR_THIRD & 1 and not degrees >> MINOR_THIRD & 1
    to_relative_major = MINOR_THIRD if tonic.is_minor and is_major else 0
    return (tonic.root + to_relative_major + lick.from_tonic) % 12


def _events_of(lick: Lick, first: int) -> tuple[Event, ...]:
    events = []
    for note in lick.notes:
        events.append(Event(first + note.rise, note.duration))
        if note.rest:
            events.append(Event(REST, note.rest))
    return tuple(events)


def _is_allowed(pitch: int, playable: int, controls: Controls) -> bool:
    is_in_range = controls.low <= pitch <= controls.high
    return pitch == REST or (is_in_range and bool(playable >> pitch % 12 & 1))
