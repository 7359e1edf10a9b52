"""All the benchmarks in one run, or some of them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sideman.errors import SidemanError, needs_extra
from sideman.evaluate.bench.live_path import any_chords, block_chords, unexpected_chords
from sideman.evaluate.bench.parts import PARTS
from sideman.evaluate.bench.rig import FRAMES, private_jack
from sideman.evaluate.bench.trading import trade
from sideman.realtime.midi.backend import first_system_name
from sideman.soloist.families import for_real_time, load_soloist
from sideman.soloist.gpt import GptSoloist
from sideman.soloist.soloist import Soloist

Results = dict[str, Any]
_SHIPPED_GPT2 = "abc"


class _Effort(NamedTuple):
    """How long each benchmark runs, in seconds, and how often `play` is started."""

    chords: float
    any_chord: float
    gpt2_chord: float
    grace: float
    footprint: float
    starts: int
    ports: float
    training: float
    notes: float
    tokens: int  # runs


_QUICK = _Effort(
    chords=2,
    any_chord=4,
    gpt2_chord=2,
    grace=4,
    footprint=1,
    starts=1,
    ports=1,
    training=0.5,
    notes=1.5,
    tokens=1,
)
_FULL = _Effort(
    chords=60,
    any_chord=150,
    gpt2_chord=45,
    grace=20,
    footprint=20,
    starts=5,
    ports=75,
    training=10,
    notes=10,
    tokens=7,
)


def run_bench(
    soloist: Soloist,
    quick: bool,
    grace: bool = False,
    soak_minutes: float = 0,
    trade_bars: int = 0,
    parts: Collection[str] = PARTS,
) -> Results:
    """A part that cannot run here is left out, and the reason is given under `skipped`."""
    if unknown := set(parts) - set(PARTS):
        raise SidemanError(f"{min(unknown)!r} is not a part of the benchmark: {', '.join(PARTS)}")
    results: Results = {"model": soloist.name, "provider": soloist.provider}
    effort = _QUICK if quick else _FULL
    if trade_bars:
        return results | {"trading": trade(for_real_time(soloist), trade_bars)}
    if grace:
        parts = ["grace"]
    elif soak_minutes:
        parts = ["soak"]
    results |= _without_ports(for_real_time(soloist), parts, effort)
    if {"footprint", "ports", "grace", "soak"}.intersection(parts):
        with _unless_impossible("ports", results):
            results |= _on_real_ports(parts, effort, soak_minutes)
    if "training" in parts:  # before the speeds, which leave PyTorch with one thread
        with _unless_impossible("training", results):
            from sideman.evaluate.bench.training import training_speed

            results["training"] = training_speed(soloist, effort.training)
    if "speed" in parts:
        with _unless_impossible("speedup", results):
            results |= _speedups(soloist, effort)
    return results


@contextmanager
def _unless_impossible(part: str, results: Results) -> Iterator[None]:
    try:
        with needs_extra("train", "this benchmark"):
            yield
    except SidemanError as error:
        results.setdefault("skipped", {})[part] = str(error)


def _without_ports(soloist: Soloist, parts: Collection[str], effort: _Effort) -> Results:
    results: Results = {}
    if "chords" in parts:
        results |= block_chords(soloist, effort.chords)
    if "any-chord" in parts:
        results["any_chord"] = any_chords(soloist, effort.any_chord)
    if "gpt2-chord" in parts:
        gpt2 = soloist if isinstance(soloist, GptSoloist) else load_soloist(_SHIPPED_GPT2)
        results["gpt2_chord"] = {"model": gpt2.name} | unexpected_chords(gpt2, effort.gpt2_chord)
    return results


def _on_real_ports(parts: Collection[str], effort: _Effort, soak_minutes: float) -> Results:
    with private_jack() as server:
        from sideman.evaluate.bench import ports, soak

        results: Results = {"midi": _midi_system(is_private=server is not None)}
        if "grace" in parts:
            results["grace"] = ports.grace_curve(effort.grace)
        if "soak" in parts:
            results["soak"] = soak.soak(soak_minutes)
        if "footprint" in parts:
            results["play"] = ports.footprint(effort.footprint, effort.starts)
        if "ports" in parts:
            results["ports"] = ports.through_ports(effort.ports)
    return results


def _midi_system(is_private: bool) -> str:
    system = first_system_name()
    is_ours = is_private and system.lower() == "jack"
    return f"a private JACK server, {FRAMES} frames" if is_ours else system


def _speedups(soloist: Soloist, effort: _Effort) -> Results:
    from sideman.evaluate.bench.decoding import token_costs
    from sideman.evaluate.bench.notes import note_costs

    results = note_costs(soloist, effort.notes)
    if not isinstance(soloist, GptSoloist):
        return results
    tokens = token_costs(soloist, effort.tokens)
    return results | tokens | {"speedup": results["speedup"] | tokens["speedup"]}
