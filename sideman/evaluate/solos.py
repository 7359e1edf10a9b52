"""What a user gets over a tune's chords: solos through the engine, at default settings."""

from collections.abc import Sequence

from sideman.music import midi
from sideman.music.meter import FASTEST, SLOWEST, USUAL_TEMPO, tick_seconds
from sideman.music.sheet import LeadSheet
from sideman.realtime.engine.controls import ControlState
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.setup import Setup
from sideman.realtime.engine.time.song import form_of
from sideman.realtime.imaginary import ScriptedPorts
from sideman.realtime.loop import Loop
from sideman.realtime.midi.ports import Arrival
from sideman.realtime.offline import render
from sideman.soloist.soloist import Soloist

_VELOCITY = 80


def solos_over_charts(
    soloist: Soloist, tunes: Sequence[LeadSheet], seed: int = 0, bars: int | None = None
) -> list[LeadSheet]:
    """As `solo` writes them: once through each tune, or else for so many bars."""
    forms = [form_of(tune) for tune in tunes]
    setups = [
        Setup("internal", _tempo_of(form), chart=form, seed=its_seed, bars=bars or len(form.meters))
        for its_seed, form in enumerate(forms, seed)
    ]
    takes = render(ControlState({soloist.name: soloist}), setups)
    return [take.to_sheet() for take in takes]


def solos_by_ear(soloist: Soloist, tunes: Sequence[LeadSheet], seed: int = 0) -> list[LeadSheet]:
    """As `play` and `overdub` make them with no chart, from a DAW's clock and block chords."""
    return [_by_ear(soloist, form_of(tune), its_seed) for its_seed, tune in enumerate(tunes, seed)]


def _by_ear(soloist: Soloist, form: LeadSheet, seed: int) -> LeadSheet:
    tempo = _tempo_of(form)
    seconds = tick_seconds(tempo)
    clocks = [(tick, (midi.CLOCK,)) for tick in range(form.length)]
    script = [(0, (midi.START,)), *clocks, *_block_chords(form), (form.length, (midi.STOP,))]
    arrivals = [Arrival(message, tick * seconds) for tick, message in script]
    ports = ScriptedPorts(arrivals, until=form.length * seconds)
    setup = Setup("midi", tempo, form.meters, seed=seed)
    engine = Engine(ControlState({soloist.name: soloist}), setup)
    Loop(engine, ports, [], timer=ports).run(ports.is_over)
    return engine.view.copy_takes()[0].to_sheet()


def _block_chords(form: LeadSheet) -> list[tuple[int, midi.Message]]:
    ends = [*(change.onset for change in form.changes[1:]), form.length]
    messages: list[tuple[int, midi.Message]] = []
    for (onset, chord), end in zip(form.changes, ends, strict=True):
        keys = chord.voicing() if chord else []
        messages += [(onset, (midi.NOTE_ON, key, _VELOCITY)) for key in keys]
        messages += [(end, (midi.NOTE_OFF, key, 0)) for key in keys]
    return messages


def _tempo_of(tune: LeadSheet) -> float:
    return min(max(tune.tempo or USUAL_TEMPO, SLOWEST), FASTEST)
