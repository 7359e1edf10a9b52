"""The tune that is on stage, as a page draws it: its bars, and a pad for each of its chords."""

from itertools import pairwise
from typing import Any

from sideman.music.scale import scale_to_keep_to
from sideman.music.sheet import LeadSheet
from sideman.music.symbols import parse_chord
from sideman.realtime.engine.time.song import form_of

_SPARE_PADS = ("C", "Dm", "Em", "F", "G", "Am", "G7", "E7")


def described(tune: LeadSheet | None) -> dict[str, Any]:
    form = tune and form_of(tune)
    return {
        "title": tune.title if tune else "",
        "scale": str((tune and scale_to_keep_to(tune)) or ""),
        "bars": [_bar(form, number) for number in range(len(form.meters))] if form else [],
        "pads": _pads(form),
    }


def _bar(form: LeadSheet, number: int) -> dict[str, Any]:
    start, end, meter = form.bar_lines[number], form.bar_lines[number + 1], form.meters[number]
    changes = form.changes_in(start, end)
    spans = pairwise([*(change.onset for change in changes), end])
    return {
        "meter": str(meter) if number and meter != form.meters[number - 1] else "",
        "chords": [
            {"symbol": chord.symbol if chord else "N.C.", "beats": (until - onset) / meter.beat}
            for (_, chord), (onset, until) in zip(changes, spans, strict=True)
        ],
    }


def _pads(form: LeadSheet | None) -> list[dict[str, Any]]:
    """The chart's own chords first, in the order that they come."""
    charted = [chord for _, chord in form.changes if chord] if form else []
    chords = list(dict.fromkeys([*charted, *filter(None, map(parse_chord, _SPARE_PADS))]))
    return [
        {"symbol": chord.symbol, "pitches": chord.voicing()} for chord in chords[: len(_SPARE_PADS)]
    ]
