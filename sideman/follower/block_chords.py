"""Naming a chord from its voicing, for a player who strikes whole chords."""

from sideman.follower.belief import LIKELY
from sideman.follower.expectation import alike, as_played, foreign_tones, stands
from sideman.follower.hearing import Hearing
from sideman.follower.thirds import with_key_third
from sideman.follower.voicings import Voicing
from sideman.music.chord import QUALITIES, Chord

_SURE = 0.97  # odds that the player spells chords out
_PLAIN = {QUALITIES[name] for name in ("", "m", "7")}  # hardly any rootless voicing spells these
_SIXTHS = {QUALITIES[name] for name in ("6", "m6")}  # with no bass, these may be inverted sevenths
_POWER_CHORD = QUALITIES["5"]


def name_block_chord(hearing: Hearing, voicing: Voicing, at_face_value: bool) -> Chord:
    """`at_face_value` asks for what the notes spell, if they have a name and there is no chart."""
    spelt = voicing.spelt
    if hearing.is_charted:
        if charted := _charted(hearing, voicing):
            return charted
    elif chord := voicing.on_its_root:
        if chord.shape == _POWER_CHORD:
            return with_key_third(chord, hearing.key_tones(voicing.tones))
        return chord
    elif spelt and _is_literal(hearing, voicing, spelt, at_face_value):
        return spelt
    heard = hearing.belief.likeliest(voicing)
    # A learnt form has had its say in the odds, and has no more: it may have been misheard.
    for chord in hearing.expected:
        if alike(heard, chord) and not voicing.tones & ~chord.tones:
            return chord
    if spelt and hearing.belief.literal > LIKELY:
        return heard._replace(bass=spelt.bass) if heard.tones == spelt.tones else spelt
    return _with_known_third(hearing, voicing, heard)


def _charted(hearing: Hearing, voicing: Voicing) -> Chord | None:
    """The chart's chord, with any colours that the player gives it, unless it is contradicted."""
    for chord in hearing.expected:
        if voicing.lowest == chord.bass and not voicing.tones & ~(chord.tones | 1 << chord.bass):
            return chord
    heard = hearing.belief.likeliest(voicing)
    for chord in hearing.expected:
        if stands(chord, voicing, heard):
            changes_quality = heard.root == chord.root and foreign_tones(voicing.tones, chord)
            return heard if changes_quality else as_played(chord, voicing.tones)
    return None


def _is_literal(hearing: Hearing, voicing: Voicing, spelt: Chord, at_face_value: bool) -> bool:
    """Whether there is no need to weigh what else the voicing could be."""
    if at_face_value:
        return voicing.is_named or voicing.has_bass
    if voicing.has_bass and spelt.root == voicing.lowest and not voicing.tones & ~spelt.tones:
        return True
    literal = hearing.belief_before.literal
    if spelt.shape in _PLAIN:
        return literal > LIKELY
    may_be_inverted = spelt.shape in _SIXTHS and not voicing.has_bass
    return literal > _SURE and not may_be_inverted


def _with_known_third(hearing: Hearing, voicing: Voicing, guess: Chord) -> Chord:
    if not guess.third or voicing.tones >> (guess.root + guess.third) % 12 & 1:
        return guess
    power_chord = guess._replace(shape=_POWER_CHORD)
    plainest = power_chord if voicing.tones == power_chord.tones else guess
    return with_key_third(plainest, hearing.key_tones(voicing.tones))
