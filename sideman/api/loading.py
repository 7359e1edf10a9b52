"""From the solo options to soloists that are loaded and controls that are set."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from sideman.api.options import SoloOptions, check_options, flags_of
from sideman.errors import SidemanError
from sideman.music.chord import mask_of
from sideman.music.pitch import parse_range
from sideman.music.styles import SHIPPED_STYLES
from sideman.realtime.engine.arrangement.set_list import Tune
from sideman.realtime.engine.controls import ControlState
from sideman.soloist.controls import CONTROLS, Controls, Value, checked_values
from sideman.soloist.families import for_real_time, load_soloist
from sideman.soloist.soloist import Soloist

_SEEDS = 1_000_000  # few enough to be read off a screen and typed again


class _LoadedOnDemand(Mapping[str, Soloist]):
    def __init__(self, names: Sequence[str], load: Callable[[str], Soloist]) -> None:
        self._names, self._load = names, cache(load)

    def __getitem__(self, name: str) -> Soloist:
        if name not in self._names:
            raise KeyError(name)
        return self._load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def seed_of(options: SoloOptions) -> int:
    seed = options.get("seed")
    return random.randrange(_SEEDS) if seed is None else seed


def controls_for(
    options: SoloOptions,
    saved: Mapping[str, Value] | None = None,
    kind: type = SoloOptions,
    tunes: Sequence[Tune] = (),
    on_demand: bool = False,
) -> ControlState:
    """With `saved` settings they are for live use, and every style is loaded to switch to.

    `kind` is the set of options that the job takes. The first of the `tunes` may name a style.
    `on_demand` loads a style only once it is chosen, which is too slow for real time.
    """
    check_options(options, kind)
    given, device = _control_values(options), options.get("device") or "auto"
    if tunes and tunes[0].style:
        given["style"] = tunes[0].style
    own = {}
    if model := options.get("model"):
        if options.get("style"):
            raise SidemanError("give a style or a model, not both")
        soloist = load_soloist(model, device)
        name = f"my {soloist.name}" if soloist.name in SHIPPED_STYLES else soloist.name
        own[name], given["style"] = soloist, name

    def load(style: str) -> Soloist:
        soloist = own.get(style) or load_soloist(style, device)
        return soloist if saved is None else for_real_time(soloist)

    styles = [str(given.get("style", SHIPPED_STYLES[0]))]
    if saved is not None:
        styles = [*own, *SHIPPED_STYLES]
    soloists = _LoadedOnDemand(styles, load)
    controls = ControlState(soloists if on_demand else dict(soloists), saved or {})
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
