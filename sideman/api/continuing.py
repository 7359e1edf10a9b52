"""Going on with a written tune, or trading bars with it."""

from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Unpack

from sideman.api.loading import controls_for, seed_of
from sideman.api.options import SoloOptions
from sideman.errors import SidemanError
from sideman.formats import sheets
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.music.sheet import MOST_BARS, LeadSheet, changes_of
from sideman.realtime.engine.controls import ControlState
from sideman.soloist.turns import take_turns, trading

_USUAL_BARS = 8


def continue_tune(
    tune: str | Path | LeadSheet,
    output: str | Path | None = None,
    *,
    bars: int | None = None,
    trade: int | None = None,
    number: int | str = 1,
    track: str | None = None,
    force: bool = False,
    **options: Unpack[SoloOptions],
) -> LeadSheet:
    """Add `bars` to a tune; or with `trade`, replace every other so many bars of it.

    `number` picks a tune from a tunebook, and may be its title. The style is `abc` unless another
    is named.
    """
    if output:
        source = None if isinstance(tune, LeadSheet) else Path(tune)
        sheets.check_writable(Path(output), source, force=force)
    if not isinstance(tune, LeadSheet):
        tune = sheets.read_sheet(Path(tune), track=track, tune=number)
    if not tune.notes:
        raise SidemanError("the tune has no melody: `sideman solo` plays over chords alone")
    added = _bars_to_add(tune, bars, trade)
    controls = _controls_for(tune, options)
    given = len(tune.meters)
    result = take_turns(
        controls.soloist,
        _lengthened(tune, added),
        trading(tune, trade) if trade else lambda bar: bar >= given,
        controls.values,
        seed_of(options),
        harmonises=not (trade and tune.changes),
        converses=bool(trade),
    )
    if not tune.changes:
        result = replace(result, changes=())
    if output:
        sheets.write_sheet(result, Path(output), force)
    return result


def _bars_to_add(tune: LeadSheet, bars: int | None, trade: int | None) -> int:
    if trade is not None:
        if bars is not None:
            raise SidemanError("give bars to add or bars to trade, not both")
        form = len(tune.meters) - tune.pickup_bars
        if not 0 < trade < form:
            raise SidemanError(f"cannot trade {trade} bars with a tune of {form}")
        return 0
    bars = _USUAL_BARS if bars is None else bars
    most = MOST_BARS - len(tune.meters)
    if not 0 < bars <= most:
        raise SidemanError(f"bars must be from 1 to {most:,}, not {bars}")
    return bars


def _controls_for(tune: LeadSheet, options: SoloOptions) -> ControlState:
    if not options.get("model"):
        options["style"] = options.get("style") or "abc"
    controls = controls_for(options)
    if not (tune.changes or controls.soloist.writes_chords):
        raise SidemanError(f"the tune has no chords, which {controls.style} needs: use --style abc")
    if not options.get("range"):  # wherever the tune goes, so may its sequel
        pitches = [note.pitch for note in tune.notes]
        controls.set("low", max(min(controls.values.low, *pitches), LOWEST))
        controls.set("high", min(max(controls.values.high, *pitches), HIGHEST))
    return controls


def _lengthened(tune: LeadSheet, bars: int) -> LeadSheet:
    """With empty bars after it, over which its chords go round again."""
    meters, chords, tick = list(tune.meters), list(tune.changes), tune.length
    form = range(tune.form_start, len(meters))
    for bar in islice(cycle(form), bars):
        start, end = tune.bar_lines[bar : bar + 2]
        chords += [
            each._replace(onset=each.onset - start + tick) for each in tune.changes_in(start, end)
        ]
        meters.append(tune.meters[bar])
        tick += end - start
    return replace(tune, meters=tuple(meters), changes=changes_of(chords))
