"""Which soloist is playing, and where each control stands."""

from collections.abc import Mapping
from typing import Any

from sideman.errors import SidemanError
from sideman.music.feel import Swing, swung_sixteenths
from sideman.music.meter import QUARTER
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.music.scale import home_tones, parse_scale, scale_to_keep_to
from sideman.music.sheet import LeadSheet
from sideman.soloist.controls import AUTO, Controls, Value, checked_values, control_named
from sideman.soloist.soloist import Soloist


class ControlState:
    """A control that has not been touched follows the style. Buttons have no state."""

    def __init__(self, soloists: Mapping[str, Soloist], values: Mapping[str, Value] = {}) -> None:
        """The first soloist plays, unless `values` names a style."""
        self.soloists = soloists
        self.style = next(iter(soloists))
        self.touched: dict[str, Any] = {}
        self._tunes_scale = self._home = 0
        self.values: Controls = self.soloist.defaults
        for name, value in values.items():
            self.set(name, value)

    @property
    def soloist(self) -> Soloist:
        return self.soloists[self.style]

    def swing(self, tempo: float) -> Swing:
        """For every part. While the sixteenths swing, the eighths are even."""
        if self.values.swing16:
            return swung_sixteenths(self.values.swing16)
        return Swing(QUARTER, self.soloist.manifest.feel.offbeat(tempo, self.values.swing))

    def set(self, name: str, value: Value) -> None:
        if name == "style":
            self._set_style(value)
        elif control_named(name).kind != "button":
            self.touched |= checked_values(name, value)
            self._push_other_end(name)
        self.values = self._with_defaults()

    def follow_tune(self, tune: LeadSheet | None) -> None:
        """Keep to the scale that a tune asks for, unless the player has set a key."""
        scale = tune and scale_to_keep_to(tune)
        self._tunes_scale = scale.tones if scale else 0
        self._home = home_tones(tune) if tune else 0
        self.values = self._with_defaults()

    def fall_back_to_cpu(self) -> bool:
        """Hand every style to the CPU for good. False if the present one was there already."""
        if not self.soloist.cpu_fallback:
            return False
        self.soloists = {name: each.cpu_fallback or each for name, each in self.soloists.items()}
        return True

    def _set_style(self, style: Value) -> None:
        if not isinstance(style, str) or style not in self.soloists:
            raise SidemanError(f"unknown style {style!r}: choose from {', '.join(self.soloists)}")
        self.style = style

    def _push_other_end(self, moved: str) -> None:
        """An end of the range that is moved past the other takes it along, for good."""
        touched = self.touched
        if touched.get("low", LOWEST) > touched.get("high", HIGHEST):
            touched["low"] = touched["high"] = touched[moved]

    def _with_defaults(self) -> Controls:
        numbers_and_names = {name: value for name, value in self.touched.items() if value != AUTO}
        values = self.soloist.defaults._replace(**numbers_and_names, home=self._home)
        if values.key == AUTO:
            values = values._replace(scale=self._tunes_scale)
        else:
            values = values._replace(scale=parse_scale(f"{values.key} {values.mode}").tones)
        if values.low <= values.high:
            return values
        only_pitch = values.low if "low" in self.touched else values.high
        return values._replace(low=only_pitch, high=only_pitch)
