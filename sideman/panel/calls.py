"""The slow things that a page can ask of the server. Each runs on a worker thread."""

from base64 import b64decode
from collections.abc import Callable, Mapping
from typing import Any

from sideman.errors import SidemanError
from sideman.formats.chart import ChartError
from sideman.music.meter import Meter
from sideman.music.sheet import LeadSheet
from sideman.music.transpose import transposed
from sideman.panel import sounds, stage
from sideman.panel.hooks import Hooks
from sideman.panel.library import Library, WouldReplace, remarks_on
from sideman.panel.packing import pack, unpack
from sideman.panel.takes import Takes
from sideman.panel.tune_text import sheet_of, text_of, with_tempo
from sideman.realtime.midi.backend import foreign_port_names, has_virtual_ports

Reply = dict[str, Any] | bytes
_AUDIO_RATES = range(8000, 384_001)


class Calls:
    def __init__(self, state: Mapping[str, Any], tell_player: Callable[[Any], None]) -> None:
        """`state` is the player's latest."""
        self._state, self._tell_player = state, tell_player
        self.hooks = Hooks(tell_player)
        self._typed: tuple[LeadSheet, str] | None = None  # the tune last put on stage, and its text

    def answer(self, call: Any) -> Reply:
        try:
            return self._answer(call)
        except WouldReplace as error:
            return {"error": str(error), "wouldReplace": True}
        except ChartError as error:
            place = {"line": error.line, "column": error.column, "length": error.length}
            return {"error": str(error), "place": place}
        except (SidemanError, OSError) as error:
            return {"error": str(error)}

    def tune_on_stage(self, packed: str) -> dict[str, Any]:
        """As news for the pages."""
        tune: LeadSheet | None = unpack(packed)
        text = text_of(tune) if tune else ""
        if self._typed and self._typed[0] == tune:
            text = self._typed[1]
        return {"tune": stage.described(tune), "text": text}

    def tempo_on_stage(self, tempo: float) -> dict[str, Any]:
        text = self._state.get("text")
        return {"text": with_tempo(text, tempo)} if text else {}

    @property
    def _meter(self) -> Meter:
        return Meter.parse(self._state.get("meter", "4/4"))

    @property
    def _library(self) -> Library:
        return Library(self._state.get("songbook", ""), self._meter)

    @property
    def _takes(self) -> Takes:
        return Takes(self._state.get("take", ""))

    def _answer(self, call: Any) -> Reply:
        match call:
            case {"do": "library"}:
                return self._library.listing()
            case {"do": "open", "kind": str(kind), "name": str(name)}:
                return {"text": self._library.text(kind, name)}
            case {"do": "stage", "kind": str(kind), "text": str(text)}:
                return self._put_on_stage(kind, text)
            case {"do": "save", "kind": str(kind), "text": str(text), "replace": bool(replace)}:
                return {"name": self._library.save(kind, text, replace)}
            case {"do": "transpose", "text": str(text), "by": int(semitones)}:
                moved = transposed(sheet_of(text, self._meter), semitones)
                return {"text": text_of(moved)}
            case {"do": "take in", "name": str(name), "data": str(data), "keep": bool(keep)}:
                return self._library.take_in(name, b64decode(data), keep)
            case {"do": "takes", "pages": int(pages)}:
                return self._takes.listing(pages)
            case {"do": "hear", "name": str(name)}:
                return {"notes": [note._asdict() for note in self._takes.notes(name)]}
            case {"do": "download", "name": str(name), "suffix": str(suffix), "style": str(style)}:
                return self._takes.converted(name, suffix, style)
            case {"do": "download hook", "slot": int(slot)}:
                return self.hooks.clip(slot)
            case {"do": "load hook", "slot": int(slot), "name": str(name), "data": str(data)}:
                self.hooks.load(slot, name, b64decode(data), self._meter)
                return {}
            case {"do": "clear hook", "slot": int(slot)}:
                self.hooks.fill(slot, None)
                return {}
            case {"do": "sounds"}:
                return sounds.on_offer()
            case {"do": "choose sounds", "changes": changes}:
                sounds.choose(changes)
                return {}
            case {"do": "instrument", "part": part, "style": str(style)} if part in sounds.PARTS:
                return sounds.packed_instrument(part, style)
            case {"do": "room", "rate": int(rate)} if rate in _AUDIO_RATES:
                return sounds.packed_room(rate)
            case {"do": "ports"}:
                return {
                    "input": foreign_port_names("input"),
                    "output": foreign_port_names("output"),
                    "virtual": has_virtual_ports(),
                }
        raise SidemanError("the panel cannot do that: reload the page")

    def _put_on_stage(self, kind: str, text: str) -> Reply:
        tunes = self._library.playable(kind, text)
        self._typed = (tunes[0].sheet, text) if tunes and kind == "tune" else None
        self._tell_player({"do": "load", "packed_tunes": pack(tunes)})
        return {"remarks": [remark for tune in tunes for remark in remarks_on(tune.sheet)]}
