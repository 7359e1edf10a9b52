"""From a job's options to the engine's set-up."""

from dataclasses import replace
from pathlib import Path

from sideman.api.loading import seed_of
from sideman.api.options import ClipOptions, JamOptions, ListeningOptions, SongOptions
from sideman.api.tunes import tunes_for
from sideman.errors import SidemanError
from sideman.formats import sheets
from sideman.music import midi
from sideman.music.meter import COMMON_TIME, USUAL_TEMPO, Meter, checked_tempo
from sideman.realtime.engine.arrangement.plan import parse_arrangement, trade_role
from sideman.realtime.engine.parts.trading import MelodyKeys
from sideman.realtime.engine.setup import Setup
from sideman.realtime.engine.time.song import form_of
from sideman.realtime.hook_files import hook_named

_MOST_LATENCY = 250  # milliseconds, either way


def song_setup(
    chart: sheets.Chart | None, options: SongOptions, setlist: str | Path | None = None
) -> Setup:
    """On Sideman's own clock, with nobody to listen to."""
    meter = Meter.parse(text) if (text := options.get("meter")) else COMMON_TIME
    tunes = tunes_for(chart, setlist, meter, options)
    sheet = tunes[0].sheet if tunes else None
    tempo = options.get("tempo")
    if tempo is None:
        tempo = (sheet and sheet.tempo) or USUAL_TEMPO
    return Setup(
        clock="internal",
        tempo=checked_tempo(tempo),
        meters=(meter,),
        chart=sheet,
        set_list=tunes,
        straight=options.get("feel") == "straight",
        seed=seed_of(options),
    )


def clip_setup(chart: sheets.Chart, options: ClipOptions) -> Setup:
    named = options.get("hook")
    hook = None if named is None else hook_named(named)
    return replace(song_setup(chart, options), loop=bool(options.get("loop")), hook=hook)


def jam_setup(chart: sheets.Chart | None, options: JamOptions) -> Setup:
    """`trade` takes the place of a tune's own arrangement."""
    trade, setlist = options.get("trade"), options.get("setlist")
    if trade is None:
        return song_setup(chart, options, setlist)
    if options.get("arrangement"):
        raise SidemanError("give --trade or --arrangement, not both: an arrangement can trade too")
    setup = song_setup(chart, options | {"arrangement": ""}, setlist)
    return replace(setup, role=trade_role(trade))


def planned_bars(setup: Setup) -> int | None:
    """The length of the tune's arrangement, if it has one."""
    if not setup.chart or not (plan := parse_arrangement(setup.chart.arrangement)):
        return None
    return len(plan) * len(form_of(setup.chart).meters)


def listening_setup(chart: sheets.Chart | None, options: ListeningOptions) -> Setup:
    latency = options.get("latency") or 0
    if not abs(latency) <= _MOST_LATENCY:
        raise SidemanError(f"latency must be within {_MOST_LATENCY} ms either way, not {latency:g}")
    if options.get("send_clock") and options.get("clock") in ("midi", "link"):
        raise SidemanError(f"there is no clock to send while following {options['clock']}")
    setup = jam_setup(chart, options)
    return replace(
        setup,
        clock=options.get("clock") or "auto",
        sends_clock=options.get("clock") == "internal" or bool(options.get("send_clock")),
        latency=latency / 1000,
        melody_keys=_melody_keys(options.get("lead_channel"), options.get("split")),
        band="rhythm" if options.get("band") else "none",
    )


def _melody_keys(channel: int | None, split: int | None) -> MelodyKeys:
    if channel not in (None, *range(1, midi.CHANNELS + 1)):
        raise SidemanError(f"the lead channel must be from 1 to {midi.CHANNELS}, not {channel}")
    if channel == midi.DRUM_CHANNEL + 1:
        raise SidemanError(f"channel {channel} is for drums: choose another lead channel")
    if split not in (None, *range(midi.DATA_VALUES)):
        raise SidemanError(f"the split must be from 0 to {midi.DATA_VALUES - 1}, not {split}")
    return MelodyKeys(channel, split)
