"""A solo over a chart, made at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Unpack

from sideman.api.manner import Manner, desk_for, seed_of, tempo_for
from sideman.errors import SidemanError
from sideman.files import write_atomically
from sideman.formats import sheets
from sideman.formats.midi.reader import read_midi
from sideman.music.meter import Meter
from sideman.music.sheet import MOST_BARS, LeadSheet
from sideman.realtime.desk import Desk
from sideman.realtime.engine import Setup
from sideman.realtime.offline import render
from sideman.realtime.song import form_of


@dataclass(frozen=True)
class Solo:
    """The same notes two ways: as played, and as written."""

    desk: Desk
    setup: Setup

    @cached_property
    def midi(self) -> bytes:
        """A MIDI file, with the feel."""
        return render(self.desk, self.setup).to_bytes()

    @cached_property
    def sheet(self) -> LeadSheet:
        """The notes on the grid, with their chords."""
        unswung = Desk({self.desk.style: self.desk.soloist}, {**self.desk.touched, "swing": 0})
        take = render(unswung, replace(self.setup, straight=True))
        return read_midi(take.to_bytes(), "melody" if take.notes else None)

    def save(self, path: str | Path) -> None:
        """Write MIDI, MusicXML, ABC or a piano-roll PNG, by the extension."""
        path = Path(path)
        if path.suffix.lower() in sheets.MIDI:
            write_atomically(path, self.midi)
        else:
            sheets.write_sheet(self.sheet, path)


def solo(
    chart: sheets.Chart,
    output: str | Path | None = None,
    *,
    choruses: int = 1,
    tempo: float | None = None,
    meter: str = "4/4",
    **manner: Unpack[Manner],
) -> Solo:
    """Improvise over a chart, which is a file or text such as `Dm7 G7 | Cmaj7`."""
    if output:
        sheets.check_writable(Path(output), sheets.chart_file(chart))
    form = form_of(sheets.load_chart(chart, Meter.parse(meter)))
    bars = choruses * len(form.meters)
    if not 0 < bars <= MOST_BARS:
        raise SidemanError(
            f"{choruses} choruses make {bars:,} bars; the limits are 1 and {MOST_BARS:,}"
        )
    setup = Setup(
        clock="internal",
        tempo=tempo_for(tempo, form),
        chart=form,
        straight=manner.get("feel") == "straight",
        seed=seed_of(manner),
        bars=bars,
    )
    result = Solo(desk_for(manner), setup)
    if output:
        result.save(output)
    return result
