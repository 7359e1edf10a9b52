"""The test run on a soloist, and its results in words."""

from collections.abc import Iterator, Sequence

from sideman.evaluate.held_out import Row
from sideman.evaluate.solos import solos_by_ear, solos_over_charts
from sideman.evaluate.two_sample.passages import PASSAGE_BARS, pairs_of, tunes_to_compare
from sideman.evaluate.two_sample.verdict import FEWEST_PAIRS, FEWEST_TITLES, tell_apart
from sideman.music.sheet import LeadSheet
from sideman.soloist.soloist import Soloist

_SMALL_SHARE = 0.1  # below this, a percentage gets a decimal


def two_sample_test(
    soloist: Soloist, sheets: Sequence[LeadSheet], seed: int = 0, with_chart: bool = True
) -> Row:
    tunes = tunes_to_compare(sheets)
    play = solos_over_charts if with_chart else solos_by_ear
    verdict = tell_apart(pairs_of(tunes, play(soloist, tunes, seed)))
    tells = [tell._asdict() for tell in verdict.tells]
    return {"chart": with_chart, **verdict._asdict(), "tells": tells}


def in_words(results: Row) -> Iterator[str]:
    yield f"Two-sample test, {'with' if results['chart'] else 'without'} the chart"
    sample = (
        f"{results['pairs']} pairs of {PASSAGE_BARS}-bar passages from {results['titles']} titles"
    )
    if results["accuracy"] is None:
        yield (
            f"  Too few to judge: {sample}, where it takes {FEWEST_PAIRS} from {FEWEST_TITLES}. "
            "Give more tunes, or --split both."
        )
        return
    low, high = results["interval"]
    yield (
        f"  A classifier tells Sideman from people {results['accuracy']:.0%} of the time "
        f"({low:.0%} to {high:.0%}), on {sample}. A guess scores 50%."
    )
    yield "  What gives it away:" if results["tells"] else "  No one trait gives it away."
    for tell in results["tells"]:
        shares = f"people {_percent(tell['people'])}, Sideman {_percent(tell['sideman'])}"
        yield f"    {tell['what']}: {shares}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if share < _SMALL_SHARE else f"{share:.0%}"
