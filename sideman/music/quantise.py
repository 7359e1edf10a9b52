"""Putting one beat's notes on a grid."""

from collections.abc import Sequence

Grid = dict[int, float]  # each tick of the beat, and where in the beat (0 to 1) it is played


def even_grid(beat: int, parts: int) -> Grid:
    return {tick: tick / beat for tick in range(0, beat, beat // parts)}


def quantise(places: Sequence[float], tiers: Sequence[Sequence[Grid]], slack: float) -> list[int]:
    """Ticks on the plainest grid that keeps the notes apart and moves none further than `slack`.

    The grids of one tier are equally plain. If none fits, the closest of the last tier serves.
    """
    for tier in tiers:
        fits = []
        for grid in tier:
            nearest = [
                min((abs(at - place), tick) for tick, at in grid.items()) for place in places
            ]
            ticks = [tick for _, tick in nearest]
            fits.append((len(ticks) - len(set(ticks)), max(nearest)[0], ticks))
        merged, error, ticks = min(fits)
        if not merged and error <= slack:
            break
    return ticks
