"""Solos over a chart, made at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Unpack

from sideman.api.loading import controls_for
from sideman.api.options import ClipOptions
from sideman.api.setups import clip_setup, planned_bars
from sideman.errors import SidemanError
from sideman.files import write_output
from sideman.formats import sheets
from sideman.formats.midi.take import Take
from sideman.marks import marked
from sideman.music.sheet import MOST_BARS, LeadSheet
from sideman.realtime.engine.arrangement.head import head_of
from sideman.realtime.engine.arrangement.plan import FREE_TRADE, HEAD, parse_arrangement
from sideman.realtime.engine.controls import ControlState
from sideman.realtime.engine.setup import Setup
from sideman.realtime.engine.time.song import form_of
from sideman.realtime.offline import render

_MOST_TAKES, _MOST_BARS_IN_ALL = 1000, 100_000


@dataclass(frozen=True)
class Solo:
    """The same notes as played, as written and as sound."""

    controls: ControlState
    setup: Setup
    take: Take

    @cached_property
    def midi(self) -> bytes:
        """A MIDI file, with the feel."""
        return marked(self.take.to_bytes(), ".mid")

    @cached_property
    def sheet(self) -> LeadSheet:
        """The notes on the grid, with their chords."""
        return self.take.to_sheet()

    @property
    def wav(self) -> bytes:
        """A WAV file, with the band, on the sounds that were chosen in the panel."""
        from sideman.api.with_band import notes_with_band
        from sideman.formats.wav import write_wav

        style = self.controls.soloist.manifest.style
        return marked(write_wav(notes_with_band(self.controls, self.setup), style), ".wav")

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write MIDI, WAV, MusicXML, ABC or a piano-roll PNG, by the extension."""
        path = Path(path)
        if path.suffix.lower() in sheets.MIDI:
            write_output(path, self.midi, force)
        elif path.suffix.lower() == ".wav":
            write_output(path, self.wav, force)
        else:
            sheets.write_sheet(self.sheet, path, force=force)


def solo(
    chart: sheets.Chart,
    output: str | Path | None = None,
    *,
    choruses: int | None = None,
    force: bool = False,
    **options: Unpack[ClipOptions],
) -> Solo:
    """Improvise over a chart: a file, a title in the songbook, or text such as `Dm7 G7 | Cmaj7`.

    It plays the tune's arrangement if there is one, unless `choruses` is given, and else once through.
    """
    if output:
        sheets.check_writable(Path(output), sheets.chart_file(chart), force=force)
    (result,) = takes(chart, 1, choruses=choruses, **options)
    if output:
        result.save(output, force)
    return result


def takes(
    chart: sheets.Chart, count: int, *, choruses: int | None = None, **options: Unpack[ClipOptions]
) -> list[Solo]:
    """So many solos over one chart, made side by side. Their seeds count up from `seed`."""
    if choruses is not None:
        if options.get("arrangement"):
            raise SidemanError("give --choruses or --arrangement, not both")
        options["arrangement"] = ""
    setup = clip_setup(chart, options)
    assert setup.chart is not None
    _check_playable_alone(setup.chart)
    bars = planned_bars(setup) or (1 if choruses is None else choruses) * len(
        form_of(setup.chart).meters
    )
    if not 0 < bars <= MOST_BARS:
        raise SidemanError(f"that makes {bars:,} bars; the limits are 1 and {MOST_BARS:,}")
    most = min(_MOST_TAKES, _MOST_BARS_IN_ALL // bars)
    if not 0 < count <= most:
        raise SidemanError(f"there can be 1 to {most:,} takes of {bars:,} bars, not {count}")
    setups = [replace(setup, bars=bars, seed=setup.seed + number) for number in range(count)]
    controls = controls_for(options, kind=ClipOptions, tunes=setup.set_list)
    played = zip(setups, render(controls, setups), strict=True)
    return [Solo(controls, its_setup, take) for its_setup, take in played]


def _check_playable_alone(tune: LeadSheet) -> None:
    """Traded bars are left empty for the player, but a head or a free call cannot be."""
    plan = parse_arrangement(tune.arrangement)
    if HEAD in plan and not head_of(tune):
        raise SidemanError(
            "the arrangement has a head, but the chart has no melody: give a lead sheet, "
            "or --choruses for solos alone"
        )
    if FREE_TRADE in plan:
        raise SidemanError("free trading needs a player: trade a number of bars, such as trade 4")
