"""The bank of hooks, as a page draws it, downloads from it and fills it."""

from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

from sideman.errors import SidemanError
from sideman.formats import sheets
from sideman.formats.midi.take import write_midi
from sideman.music.meter import Meter
from sideman.panel.library import suffix_to_read
from sideman.panel.packing import pack, unpack
from sideman.realtime.hook_files import hook_in
from sideman.soloist.controls import checked_slot
from sideman.soloist.motifs.motif import Motif


class Hooks:
    def __init__(self, tell_player: Callable[[Any], None]) -> None:
        self._tell_player = tell_player
        self._slots: Mapping[int, Motif] = {}  # as the player last told them

    def described(self, packed: str) -> dict[str, Any]:
        """As news for the pages."""
        self._slots = unpack(packed)
        return {"hooks": {slot: _described(hook) for slot, hook in self._slots.items()}}

    def clip(self, slot: int) -> bytes:
        """Of what the page shows. The slot's file may be a moment older, or another Sideman's."""
        if slot not in self._slots:
            raise SidemanError(f"hook {slot} is empty")
        return write_midi(self._slots[slot].to_sheet(f"Hook {slot}"))

    def load(self, slot: int, name: str, data: bytes, meter: Meter) -> None:
        tunes = sheets.tunes_in(suffix_to_read(name), data, meter)
        if len(tunes) != 1:
            raise SidemanError(f"it holds {len(tunes)} tunes, and a hook is one melody")
        self.fill(slot, hook_in(tunes[0].read()))

    def fill(self, slot: int, hook: Motif | None) -> None:
        """None empties it."""
        line = {"do": "fill slot", "slot": checked_slot(slot), "packed_hook": pack(hook)}
        self._tell_player(line)


def _described(hook: Motif) -> dict[str, Any]:
    """Times are in bars."""
    bar = hook.meter.ticks
    return {
        "bars": hook.bars,
        "chords": [
            chord.symbol for chord, _ in groupby(each.chord for each in hook.notes) if chord
        ],
        "notes": [
            {"start": note.onset / bar, "length": note.duration / bar, "pitch": note.pitch}
            for note in hook.notes
        ],
    }
