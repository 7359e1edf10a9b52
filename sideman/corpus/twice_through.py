"""Tunes played twice through, as they are at a dance, for a corpus that prints each of them once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sideman.corpus.rebar import evenly_spaced
from sideman.music.sheet import LeadSheet, changes_of


def twice_through(sheets: Sequence[LeadSheet], share: float) -> Iterator[LeadSheet]:
    """That share of the sheets, each without its pickup and then again from the top."""
    for sheet in evenly_spaced(sheets, share):
        form = sheet.excerpt(sheet.form_start, len(sheet.meters))
        notes = (note._replace(onset=note.onset + form.length) for note in form.notes)
        changes = ((onset + form.length, chord) for onset, chord in form.changes)
        yield replace(
            form,
            meters=form.meters * 2,
            changes=changes_of([*form.changes, *changes]),
            notes=(*form.notes, *notes),
        )
