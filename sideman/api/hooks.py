"""Hooks away from the stage: taking one from a solo or a clip, varying it, and keeping it."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Unpack

from sideman.api.loading import controls_for
from sideman.api.options import SongOptions
from sideman.api.setups import song_setup
from sideman.errors import SidemanError
from sideman.formats import sheets
from sideman.music.events import REST, harmony_in
from sideman.music.key import KeyGuess
from sideman.music.sheet import LeadSheet, Note
from sideman.realtime.engine.time.song import form_of
from sideman.realtime.hook_files import hook_in, hook_named, write_slot
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.finding import last_phrase
from sideman.soloist.motifs.fitting import Setting
from sideman.soloist.motifs.motif import Motif, notes_in
from sideman.soloist.motifs.quote import Quote
from sideman.soloist.motifs.variations import VARIATIONS, first_variation
from sideman.soloist.resolving import resolved

if TYPE_CHECKING:
    from sideman.api.offline import Solo


@dataclass(frozen=True)
class Hook:
    motif: Motif

    @property
    def sheet(self) -> LeadSheet:
        """Its notes in their bars, with the chords that they were played over."""
        return self.motif.to_sheet()

    def varied(self, kind: str | None = None, seed: int | None = None) -> "Hook":
        """`kind` is displacement, sequence, fragment, ornament or ending; by default, any."""
        if kind is not None and kind not in VARIATIONS:
            raise SidemanError(f"unknown variation {kind!r}: choose from {', '.join(VARIATIONS)}")
        rng = Random(seed)
        kinds = [kind] if kind else rng.sample(list(VARIATIONS), len(VARIATIONS))
        _, motif = first_variation(self.motif, kinds, rng)
        return Hook(motif)

    def over(
        self,
        chart: sheets.Chart,
        output: str | Path | None = None,
        *,
        force: bool = False,
        **options: Unpack[SongOptions],
    ) -> LeadSheet:
        """The hook again and again through a chart, fitted to each chord."""
        if output:
            sheets.check_writable(Path(output), sheets.chart_file(chart), force=force)
        setup = song_setup(chart, options)
        assert setup.chart is not None
        controls = controls_for(options, kind=SongOptions, tunes=setup.set_list)
        controls.follow_tune(setup.chart)
        form = form_of(setup.chart).with_tempos([(0, setup.tempo)])
        result = replace(form, notes=_round_and_round(self.motif, form, controls.values))
        if output:
            sheets.write_sheet(result, Path(output), force)
        return result

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write a MIDI clip, or any other format of a lead sheet, by the extension."""
        sheets.write_sheet(self.sheet, Path(path), force)

    def store(self, slot: int) -> None:
        """Put it in the bank, for the next performance. What the slot held is kept on disk."""
        write_slot(slot, self.motif)


def hook(
    source: "int | str | Path | LeadSheet | Solo",
    *,
    bars: tuple[int, int] | None = None,
    track: str | None = None,
) -> Hook:
    """The hook in a slot, the melody of a clip or a sheet, or the last phrase of a solo.

    `bars` takes only so much of a file, a sheet or a solo: the first and the last, counted from 1.
    """
    if isinstance(source, int):
        return Hook(hook_named(source))
    if isinstance(source, LeadSheet):
        sheet = source
    elif isinstance(source, str | Path):
        sheet = sheets.read_sheet(Path(source), track=track)
    else:
        sheet = source.sheet if bars else _last_phrase_of(source.sheet)
    return Hook(hook_in(_excerpt(sheet, *bars) if bars else sheet))


def _excerpt(sheet: LeadSheet, first: int, last: int) -> LeadSheet:
    if not 1 <= first <= last <= len(sheet.meters):
        raise SidemanError(f"there are no bars {first} to {last} in {len(sheet.meters)} bars")
    return sheet.excerpt(first - 1, last - first + 1)


def _last_phrase_of(sheet: LeadSheet) -> LeadSheet:
    meter = sheet.meters[-1]
    notes = notes_in(sheet, 0, sheet.length)
    phrase = last_phrase(notes, sheet.length + meter.ticks, meter, bar_line=sheet.length)
    return (
        replace(sheet, notes=sheet.notes_in(phrase[0].onset, phrase[-1].end)) if phrase else sheet
    )


def _round_and_round(motif: Motif, form: LeadSheet, controls: Controls) -> tuple[Note, ...]:
    """Each time begins where its place in the bar next comes round."""
    notes: list[Note] = []
    key, free_from = KeyGuess(), 0
    for bar_line, meter in zip(form.bar_lines, form.meters, strict=False):
        in_meter = motif.in_meter(meter)
        if bar_line + in_meter.start < free_from:
            continue
        quote = Quote(in_meter, bar_line + in_meter.start)
        free_from = quote.end
        for onset in (note.onset for note in quote.notes if note.onset < form.length):
            harmony = harmony_in(form, onset)
            key = key.after(harmony.chord)
            setting = Setting.of(harmony.chord, key.tonic, controls)
            pitch, duration = resolved(quote.event_at(onset, harmony, setting), harmony, controls)
            if pitch != REST:
                notes.append(Note(onset, min(duration, form.length - onset), pitch))
    return tuple(notes)
