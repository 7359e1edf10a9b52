"""A form's chords, bar by bar, which show where its harmony comes round again."""

from collections.abc import Iterable

from sideman.music.chord import Chord


class ChordGrid:
    """It is looped, and never changes. Two grids are equal only if they are the same one."""

    def __init__(
        self, bars: Iterable[tuple[Chord | None, Chord | None]], phrase_starts: tuple[int, ...] = ()
    ) -> None:
        """Each bar has the chord at its start, and the one at its middle."""
        self.bars = tuple(bars)
        self.phrase_starts = phrase_starts
