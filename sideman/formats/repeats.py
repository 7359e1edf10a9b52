"""Playing out repeats, endings and jumps."""

from collections.abc import Iterator, Sequence

from sideman.formats.bars import WrittenBar, too_many_bars
from sideman.music.sheet import MOST_BARS


def unfold(bars: Sequence[WrittenBar], repeats: bool = True) -> list[WrittenBar]:
    """The bars in playing order; without `repeats`, only the last time through each section."""
    played = _repeated(bars, repeats)
    jumps = [at for at, bar in enumerate(played) if bar.signs & {"da capo", "dal segno"}]
    if not jumps:
        return played
    # After a jump back there are no repeats, and the music ends at Fine or leaves for the coda.
    again = _repeated(bars, repeats=False)
    signed = [at for at, bar in enumerate(again) if "segno" in bar.signs]
    back = again[signed[0] :] if signed and "dal segno" in played[jumps[-1]].signs else again
    stops = [at for at, bar in enumerate(back) if bar.signs]
    stop = next((at for at in stops if back[at].signs - {"segno"}), len(back))
    coda = [] if stop < len(back) and "fine" in back[stop].signs else played[jumps[-1] + 1 :]
    if jumps[-1] + stop + len(coda) > MOST_BARS:
        raise too_many_bars()
    return played[: jumps[-1] + 1] + back[: stop + 1] + coda


def _repeated(bars: Sequence[WrittenBar], repeats: bool) -> list[WrittenBar]:
    played: list[WrittenBar] = []
    for body, endings in _sections(bars):
        named = [number for ending in endings for number in ending[0].endings]
        passes = max([1, *named, *(run[-1].passes for run in (body, *endings) if run)])
        for number in range(1 if repeats else passes, passes + 1):
            played += body
            played += next((ending for ending in endings if number in ending[0].endings), ())
            if len(played) > MOST_BARS or number > MOST_BARS:
                raise too_many_bars()
    return played


def _sections(
    bars: Sequence[WrittenBar],
) -> Iterator[tuple[list[WrittenBar], list[list[WrittenBar]]]]:
    """Each stretch that is repeated as one, with its endings.

    With no opening sign, the first repeat goes back to the start, and a later one to the last
    repeat sign, ending or double bar.
    """
    body: list[WrittenBar] = []
    endings: list[list[WrittenBar]] = []
    for bar, following in zip(bars, [*bars[1:], None], strict=False):
        if bar.endings:
            endings.append([])
        (endings[-1] if endings else body).append(bar)
        coming = following.endings if following else frozenset()
        goes_on = coming and not any(coming & ending[0].endings for ending in endings)
        if len(endings) > 1 and (bar.passes or coming) and not goes_on:
            # A last ending with no double bar ran into the next section: it is as long as the first.
            size = len(endings[0])
            yield body, [*endings[:-1], endings[-1][:size]]
            body, endings = endings[-1][size:], []
        anchored = body and not endings and (body[0].opens_repeat or body[0] is bars[0])
        closed = bar.passes or (bar.ends_section and not anchored)
        if following is None or following.opens_repeat or (closed and not coming):
            yield body, endings
            body, endings = [], []
