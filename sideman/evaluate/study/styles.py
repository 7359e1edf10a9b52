"""Whether a style plays like the people it learnt from: on unseen changes, and late in a long jam."""

from dataclasses import replace

from sideman.evaluate.held_out import HeldOutEvaluation, Row
from sideman.evaluate.solos import solos_over_charts
from sideman.evaluate.two_sample.passages import PASSAGE_BARS
from sideman.evaluate.two_sample.verdict import tell_apart
from sideman.music.habits import BARS, habits_of, spread
from sideman.soloist.soloist import Soloist

LONG_JAM = 1000  # bars


def study_style(soloist: Soloist, held_out: HeldOutEvaluation, long_jams: int) -> Row:
    """The spread of each habit, and of the longest run copied from a training tune.

    Also how often a classifier tells the end of a long jam from its start.
    """
    tunes = held_out.originals
    short = solos_over_charts(soloist, tunes)
    chosen = tunes[:: max(len(tunes) // long_jams, 1)][:long_jams]
    jams = solos_over_charts(soloist, chosen, bars=LONG_JAM)
    late = [jam.excerpt(LONG_JAM - BARS, BARS) for jam in jams]
    habits = {
        name: spread(
            habits_of(sheet) | {"longest copy": held_out.copies.longest_run(sheet.notes)}
            for sheet in sheets
        )
        for name, sheets in (("human", tunes), ("sideman", short), ("end of a long jam", late))
    }
    # The same chords come round in a jam, so only the playing can give its end away.
    starts = range(0, BARS, PASSAGE_BARS)
    pairs = [
        (replace(jam, title=tune.title).excerpt(bar, PASSAGE_BARS), end.excerpt(bar, PASSAGE_BARS))
        for tune, jam, end in zip(chosen, jams, late, strict=True)
        for bar in starts
    ]
    verdict = tell_apart(pairs)
    return habits | {"end told from start": {"accuracy": verdict.accuracy, "pairs": verdict.pairs}}
