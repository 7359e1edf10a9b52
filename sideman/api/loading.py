"""From the solo options to soloists that are loaded and controls that are set."""

import random
from collections.abc import Mapping, Sequence

from sideman.api.options import SoloOptions, check_options, flags_of
from sideman.errors import SidemanError
from sideman.music.chord import mask_of
from sideman.music.pitch import parse_range
from sideman.music.styles import SHIPPED_STYLES
from sideman.realtime.engine.arrangement.set_list import Tune
from sideman.realtime.engine.controls import ControlState
from sideman.soloist.controls import CONTROLS, Controls, Value, checked_values
from sideman.soloist.families import for_real_time, load_soloist

_SEEDS = 1_000_000  # few enough to be read off a screen and typed again


def seed_of(options: SoloOptions) -> int:
    seed = options.get("seed")
    return random.randrange(_SEEDS) if seed is None else seed


def controls_for(
    options: SoloOptions,
    saved: Mapping[str, Value] | None = None,
    kind: type = SoloOptions,
    tunes: Sequence[Tune] = (),
) -> ControlState:
    """With `saved` settings they are for live use, and every style is loaded to switch to.

    `kind` is the set of options that the job takes. The first of the `tunes` may name a style.
    """
    check_options(options, kind)
    given, device = _control_values(options), options.get("device") or "auto"
    if tunes and tunes[0].style:
        given["style"] = tunes[0].style
    soloists = {}
    if model := options.get("model"):
        if options.get("style"):
            raise SidemanError("give a style or a model, not both")
        own = load_soloist(model, device)
        given["style"] = name = f"my {own.name}" if own.name in SHIPPED_STYLES else own.name
        soloists[name] = own
    styles: tuple[str, ...]
    if saved is not None:
        styles = SHIPPED_STYLES
    else:
        styles = () if model else (str(given.get("style", SHIPPED_STYLES[0])),)
    soloists |= {style: load_soloist(style, device) for style in styles}
    if saved is not None:
        soloists = {name: for_real_time(each) for name, each in soloists.items()}
    controls = ControlState(soloists, saved or {})
    for name, value in given.items():
        controls.set(name, value)
    if options.get("key") and options.get("range"):
        _check_a_note_is_left(controls.values)
    return controls


def _check_a_note_is_left(values: Controls) -> None:
    if values.scale and not values.scale & mask_of(range(values.low, values.high + 1)):
        raise SidemanError(f"no note of {values.key} {values.mode} is in that range")


def _control_values(options: SoloOptions) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for name in flags_of(SoloOptions).keys() & CONTROLS.keys():
        if (value := options.get(name)) is None:
            continue
        if name == "key":  # `--key F` is F major, whatever mode was saved
            values.setdefault("mode", Controls().mode)
        if name == "intensity":
            value = _number_if_any(value)
        values |= {name: str(value)} if name == "style" else checked_values(name, value)
    if text := options.get("range"):
        low, high = parse_range(text)
        if low > high:
            raise SidemanError(f"the range {text!r} ends below where it starts")
        values |= {"low": CONTROLS["low"].checked(low), "high": CONTROLS["high"].checked(high)}
    if options.get("feel") == "straight":
        values |= {"swing": 0, "swing16": 0}
    return values


def _number_if_any(value: object) -> object:
    """A flag that may be `auto` comes as text."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value
