"""How much of a melody is lifted from the training tunes."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from sideman.music.sheet import LeadSheet, Note


def _contour(notes: Sequence[Note]) -> str:
    """A character for each interval and the time that it takes."""
    return "".join(
        chr(256 * min(new.onset - old.onset, 200) + new.pitch - old.pitch + 128)
        for old, new in pairwise(notes)
    )


class CopyFinder:
    """Finds runs shared with a body of tunes, by interval and rhythm, and so in any key."""

    _SEED = 6  # intervals; shorter runs are looked for in the whole text, longer ones by index

    def __init__(self, sheets: Iterable[LeadSheet]) -> None:
        self._text = "\0".join(_contour(sheet.notes) for sheet in sheets)
        self._starts: dict[str, list[int]] = {}
        for at in range(len(self._text) - self._SEED + 1):
            self._starts.setdefault(self._text[at : at + self._SEED], []).append(at)

    def longest_run(self, notes: Sequence[Note]) -> int:
        """In notes; 0 if not even one interval is shared."""
        contour, length = _contour(notes), 0
        for at in range(len(contour)):
            while at + length < len(contour) and self._holds(contour[at : at + length + 1]):
                length += 1
        return length + 1 if length else 0

    def _holds(self, run: str) -> bool:
        if len(run) < self._SEED:
            return run in self._text
        return any(self._text.startswith(run, at) for at in self._starts.get(run[: self._SEED], ()))
