"""Which keys make up a voicing, and whether the player is playing block chords."""

from typing import NamedTuple

from sideman.follower.expectation import alike
from sideman.follower.keyboard import Attack, Keyboard
from sideman.follower.traces import EARLY, HIGHEST_BASS
from sideman.follower.voicings import REACH, Voicing, read_voicing
from sideman.music.chord import QUALITIES, Chord, mask_of
from sideman.music.meter import EIGHTH, QUARTER

BLOCK_SHARE = 0.9  # of recent attacks, that must be block chords for a voicing to name the chord
# The weight of the latest attack in that share: it is slower to believe in block chords than to doubt.
_BLOCK_RATE, _FIGURE_RATE = 0.12, 0.25
_MOSTLY = 0.5  # from block chords alone, the share falls below this at the third other attack
_SLOWEST_PRESS = 0.3  # seconds between the keys of a chord that is pressed one key at a time
_MOST_PRESSES = 5  # more in a row are an arpeggio
_SEVENTHS = {QUALITIES[name] for name in ("7", "m7", "maj7", "m7b5")}


class _Gathering(NamedTuple):
    """Attacks in quick succession, which may turn out to be one slowly pressed chord."""

    attacks: tuple[Attack, ...] = ()  # all but the latest
    share_before: float = 1.0  # of block chords


class Texture:
    def __init__(self, keys: Keyboard, needed_share: float) -> None:
        self._keys, self._needed_share = keys, needed_share
        self._block_share = 1.0  # of recent attacks, counting a slowly pressed chord as one
        self._block: Attack | None = None  # the last attack before this that made a voicing
        self._voicing: Voicing | None = None  # and that voicing
        self._gathering: _Gathering | None = _Gathering()
        self._found: tuple[Attack, Voicing | None] | None = None  # until a key moves

    @property
    def plays_blocks(self) -> bool:
        """Keys that may yet become a slowly pressed chord do not count against the player."""
        return self._share_before_gathering > self._needed_share

    @property
    def plays_pairs(self) -> bool:
        """Whether the last voicing had two different notes, like guide tones or a power chord."""
        return self._voicing is not None and self._voicing.tones.bit_count() == 2

    @property
    def fewest_keys(self) -> int:
        """That may be a whole chord from this player."""
        return min(len(self._voicing.pitches), 3) if self._voicing else 3

    def is_whole(self, attack: Attack, voicing: Voicing) -> bool:
        """Two notes are a whole chord at the start, from a player who keeps to two, or if plain."""
        if voicing.tones.bit_count() > 2 or not self._voicing or self.plays_pairs:
            return True
        return self.is_plain(attack, voicing)

    def is_plain(self, attack: Attack, voicing: Voicing) -> bool:
        """Whether it is struck in full on its root, by a player who mostly strikes whole chords.

        It is then what it spells, even if a stray note or two have just been played.
        """
        if self._share_before_gathering <= _MOSTLY or len(attack.pitches) < len(voicing.pitches):
            return False
        return voicing.on_its_root is not None

    def close(self, attack: Attack, voicing: Voicing | None, following: Attack) -> None:
        """An attack is over, since another has begun."""
        is_block = voicing is not None and self.is_whole(attack, voicing)
        share = self._share_before_gathering if is_block else self._block_share
        self._block_share = share + (is_block - share) * (_BLOCK_RATE if is_block else _FIGURE_RATE)
        if voicing:
            self._voicing, self._block = voicing, attack
        gathering = self._gathering
        is_chord = len(attack.pitches) > 2
        if following.first - attack.last > _SLOWEST_PRESS:
            self._gathering = _Gathering((), self._block_share)
        elif gathering and not is_chord and len(gathering.attacks) + 1 < _MOST_PRESSES:
            self._gathering = gathering._replace(attacks=(*gathering.attacks, attack))
        else:
            self._gathering = None

    def voicing(self, attack: Attack) -> Voicing | None:
        """The keys that belong with the attack, if they make a chord."""
        if not self._found or self._found[0] is not attack:
            self._found = attack, self._find_voicing(attack)
        return self._found[1]

    def keys_moved(self) -> None:
        self._found = None

    def _find_voicing(self, attack: Attack) -> Voicing | None:
        notes = mask_of(attack.pitches).bit_count()
        if notes > 2:
            return self._over_bass(attack.pitches)
        if gathered := self.gathered(attack):
            return gathered
        if notes == 2 and self.plays_pairs and self.plays_blocks:
            return read_voicing(tuple(sorted(attack.pitches)))  # the last pair may still be down
        held, last = self._keys.held, self._voicing
        if not held or (last and last.spelt and held.issuperset(last.hand)):
            return None
        # The last chord's common tones may be held while only the others move.
        voicing = read_voicing(tuple(sorted(held)))
        is_meant = held == attack.pitches or (self.plays_pairs and self.plays_blocks)
        is_pair = voicing.tones.bit_count() == 2 and is_meant
        return voicing if voicing.spelt or is_pair else None

    def gathered(self, attack: Attack) -> Voicing | None:
        """The chord that the attack completes, if its keys went down one after another."""
        if not self._gathering or not self._gathering.attacks:
            return None
        pitches = attack.pitches.union(*(each.pitches for each in self._gathering.attacks))
        if not self._keys.sounding.keys() >= pitches:
            return None
        voicing = read_voicing(tuple(sorted(pitches)))
        return voicing if voicing.spelt else None

    def is_bass_line(self, attack: Attack, voicing: Voicing, chord: Chord | None) -> bool:
        """Whether only the bass has moved: within a beat, as in walking, or to the chord's fifth."""
        last, block = self._voicing, self._block
        if not last or not block or not chord or voicing.lowest == last.lowest:
            return False
        if voicing.pitches[1:] not in (last.pitches, last.pitches[1:]):
            return False
        if min(len(last.pitches), len(voicing.pitches)) < 4 or voicing.pitches[0] > HIGHEST_BASS:
            return False
        if last.on_its_root and self.is_plain(attack, voicing):  # as from C6 to Am7
            return False
        is_soon = attack.tick - block.tick <= QUARTER + EARLY
        walks = is_soon and len(voicing.pitches) == len(last.pitches)
        is_fifth = (voicing.lowest - chord.root) % 12 == 7
        is_plain_inversion = voicing.is_named and alike(voicing.spelt, chord)
        return walks or (is_fifth and not is_plain_inversion)

    def decorated(self, attack: Attack, chord: Chord) -> Chord | None:
        """The chord, if the attack is melody over a voicing that is still down. It may add a seventh."""
        if not self._voicing or not self._voicing.spelt or len(attack.pitches) > 2:
            return None
        hand, lowest = self._voicing.hand, min(attack.pitches)
        if self._voicing.spelt.root != chord.root:
            return None
        if lowest <= hand[-1] or not self._keys.held.issuperset(hand):
            return None
        shape = chord.shape | mask_of([lowest - chord.root])
        adds_seventh = lowest - hand[-1] <= REACH and shape in _SEVENTHS
        return chord._replace(shape=shape) if adds_seventh else chord

    def alternates(self, attack: Attack, chord: Chord) -> bool:
        """Whether the attack is the fifth in an oom-pah bass: alone, under a stab, within the bar."""
        block, stab = self._block, self._voicing
        if not block or not stab or not stab.spelt or stab.spelt.root != chord.root:
            return False
        lowest, since = min(attack.pitches), attack.tick - block.tick
        is_same_bar = since < attack.position < attack.meter.ticks - EIGHTH
        is_fifth = (lowest - chord.root) % 12 == 7 and lowest < stab.pitches[0]
        is_alone = len(self._keys.sounding) == 1
        return is_fifth and is_alone and is_same_bar and block.position >= EIGHTH

    def _over_bass(self, pitches: set[int]) -> Voicing:
        """Keys left over from the last chord are not part of this one, but a bass note is."""
        lowest = min(pitches)
        under = [
            pitch
            for pitch, source in self._keys.sounding.items()
            if pitch < lowest and len(source.pitches) < 3 and self._is_fresh(pitch, source)
        ]
        return read_voicing(tuple(sorted([*under, *pitches])))

    def _is_fresh(self, pitch: int, source: Attack) -> bool:
        """Whether a note is held, or was pedalled after the last chord."""
        return pitch in self._keys.held or not self._block or source.first > self._block.first

    @property
    def _share_before_gathering(self) -> float:
        return self._gathering.share_before if self._gathering else self._block_share
