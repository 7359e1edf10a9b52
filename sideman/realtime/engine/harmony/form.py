"""Form memory: hearing that the changes have come round, and so knowing the next one."""

from bisect import bisect_right
from typing import NamedTuple

from sideman.follower.expectation import alike
from sideman.music.chord import Chord
from sideman.music.sheet import Change

LONGEST_FORM = 64  # bars
_CONVINCING = 3  # chords in a row that must repeat earlier ones
_MORE_PER_MISTAKE, _MOST_NEEDED = 2, 9  # and after a loop that was trusted has been left
_FORGIVING = 18  # a run so long that earlier mistakes are forgotten
_KEPT = 1024  # changes
_MOST_LOOPS = 4  # that are compared
_CHANGES_AHEAD = 2


class _Heard(NamedTuple):
    onset: int
    chord: Chord
    runs: dict[int, int]  # for each distance in ticks, how many chords in a row it explains
    loops: tuple[int, ...]  # the distances that are trusted
    needed: int  # the run that a new distance must show


class Form:
    def __init__(self) -> None:
        self._heard: list[_Heard] = []
        self._indices: dict[int, int] = {}  # by onset
        self._cycle = 0  # the length of the DAW's loop, in ticks

    @property
    def latest(self) -> Change | None:
        return Change(self._heard[-1].onset, self._heard[-1].chord) if self._heard else None

    def hear(self, onset: int, chord: Chord, bar: int) -> None:
        """Note the chord at a beat. Another for the same beat corrects it."""
        heard = self._heard
        while heard and heard[-1].onset >= onset:
            del self._indices[heard.pop().onset]
        if heard and alike(heard[-1].chord, chord):
            return
        runs = self._runs(onset, chord, bar)
        needed = self._needed(runs)
        if self._cycle not in runs:
            self._cycle = 0
        loops = self._loops(onset, runs, needed)
        self._indices[onset] = len(heard)
        heard.append(_Heard(onset, chord, runs, loops, needed))
        if len(heard) > 2 * _KEPT:
            del heard[:_KEPT]
            self._indices = {each.onset: index for index, each in enumerate(heard)}

    def jump(self, tick: int, back: int, bar: int) -> None:
        """At `tick` the DAW went `back` ticks. If it has played them all, they are the loop."""
        if self._heard:
            looped = 0 < back <= bar * LONGEST_FORM and self._heard[0].onset <= tick - back
            self._cycle = back if looped else 0
            self._heard[-1] = self._heard[-1]._replace(loops=(back,) if looped else ())

    def ahead(self) -> list[Change]:
        """The next two changes, as far as every trusted reading of the form agrees on them."""
        loops = self._heard[-1].loops[:_MOST_LOOPS] if self._heard else ()
        agreed = []
        for first, *others in zip(*map(self._ahead_by, loops), strict=False):
            if not all(
                each.onset == first.onset and alike(each.chord, first.chord) for each in others
            ):
                break
            agreed.append(first)
        return agreed

    @property
    def length(self) -> int:
        """In ticks, by the first trusted reading; 0 if the form is not known."""
        return next(iter(self._heard[-1].loops), 0) if self._heard else 0

    def changes_in(self, start: int, end: int) -> list[Change]:
        """With the form's latest round played on and on: the chord at `start`, then each change."""
        length, latest = self.length, self._heard[-1].onset
        first = bisect_right(self._heard, latest - length, key=lambda each: each.onset)
        # Each of them next falls so long after `start`, which puts the chord at `start` last.
        upcoming = sorted(
            Change((each.onset - start - 1) % length + 1, each.chord)
            for each in self._heard[first:]
        )
        changes = [Change(start, upcoming[-1].chord)]
        for top in range(start, end, length):
            changes += [Change(top + wait, chord) for wait, chord in upcoming if top + wait < end]
        return changes

    def _ahead_by(self, distance: int) -> list[Change]:
        then = self._heard[-1].onset - distance
        index = bisect_right(self._heard, then, key=lambda each: each.onset)
        sources = self._heard[index : index + _CHANGES_AHEAD]
        return [Change(each.onset + distance, each.chord) for each in sources]

    def _runs(self, onset: int, chord: Chord, bar: int) -> dict[int, int]:
        """The whole numbers of bars ago, in ticks, at which a like chord came; and each one's run."""
        heard, runs = self._heard, {}
        for distance in range(bar, bar * LONGEST_FORM + 1, bar):
            index = self._indices.get(onset - distance)
            if index is None or not alike(heard[index].chord, chord):
                continue
            runs[distance] = 1
            last = heard[-1]
            if index and alike(heard[index - 1].chord, last.chord):
                is_in_step = heard[index - 1].onset == last.onset - distance
                runs[distance] += last.runs.get(distance, 1) if is_in_step else 1
        return runs

    def _needed(self, runs: dict[int, int]) -> int:
        """Chance repeats are common among a few chords, so each mistake asks for a longer run."""
        if not self._heard:
            return _CONVINCING
        last = self._heard[-1]
        needed = _CONVINCING if max(runs.values(), default=0) >= _FORGIVING else last.needed
        was_mistaken = last.loops and not any(distance in runs for distance in last.loops)
        return min(needed + _MORE_PER_MISTAKE, _MOST_NEEDED) if was_mistaken else needed

    def _loops(self, onset: int, runs: dict[int, int], needed: int) -> tuple[int, ...]:
        """The DAW's cycle; or those that explain every chord from the first; or the longest run."""
        if self._cycle:
            return (self._cycle,)
        from_the_start = tuple(
            distance
            for distance, run in runs.items()
            if run >= _CONVINCING and run > self._indices[onset - distance]
        )
        if from_the_start or not runs:
            return from_the_start
        longest = max(runs, key=runs.__getitem__)
        return (longest,) if runs[longest] >= needed else ()
