"""What may be played over a chord with no third. `key_tones` are those that the key is known to have."""

from sideman.follower.thirds import MAJOR_THIRD, MINOR_THIRD, key_third
from sideman.music.chord import classes_of, mask_of, rotate
from sideman.music.key import SCALES, keys_holding

# By its tones, the root of each power chord, with or without a seventh. A sus chord is not one.
ROOTS_WITH_NO_THIRD = {
    rotate(mask_of(steps), root): root
    for steps in ((0, 7), (0, 7, 10), (0, 7, 11))
    for root in range(12)
}
_NEITHER_MAJOR_NOR_MINOR = mask_of((0, 2, 5, 7, 10))  # the pentatonic scale that has no third
_BARE_FIFTHS = frozenset(mask_of((root, root + 7)) for root in range(12))
_RIFF_CHORDS = 4


def is_in_a_riff(chords: tuple[int, ...]) -> bool:
    """Whether a bare fifth is among the latest chords. If so, the others' thirds are guesses."""
    return not _BARE_FIFTHS.isdisjoint(chords[-_RIFF_CHORDS:])


def doubtful_thirds(root: int, key_tones: int) -> int:
    """The mask of the third that is not the key's; if that is in doubt, of both."""
    known = key_third(root, key_tones)
    return mask_of(root + third for third in (MINOR_THIRD, MAJOR_THIRD) if third != known)


def safe_tones(root: int, key_tones: int) -> int:
    """Those that every possible key has; and the 2nd, 4th and flat 7th, if most of them do."""
    scales = [SCALES[key] for key in keys_holding(key_tones)]
    neutral = classes_of(rotate(_NEITHER_MAJOR_NOR_MINOR, root))

    def is_safe(tone: int) -> bool:
        share = sum(scale >> tone & 1 for scale in scales) / len(scales)
        return share == 1 or (tone in neutral and share > 1 / 2)

    return mask_of(filter(is_safe, range(12)))
