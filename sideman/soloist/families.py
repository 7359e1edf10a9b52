"""The families of model that can be played, and loading a bundle's Soloist on the right device."""

from contextlib import suppress
from copy import copy
from pathlib import Path
from time import perf_counter

from sideman.errors import SidemanError
from sideman.soloist.bundle import (
    GPU_DECODER,
    LARGE,
    Bundle,
    FamilyName,
    bundle_path,
    read_graph,
    read_manifest,
)
from sideman.soloist.devices import Device, Gpu, Processor
from sideman.soloist.gpt import GptSoloist
from sideman.soloist.gpus import GPU_NAMES, find_adapter
from sideman.soloist.odds import divergence
from sideman.soloist.phrasing import PhraseSoloist
from sideman.soloist.runtime import reason_for
from sideman.soloist.soloist import Family, Soloist
from sideman.soloist.token_soloists import LiveSoloist, TwinSoloist

FAMILIES: dict[FamilyName, Family] = {
    "phrase": Family(
        PhraseSoloist,
        graphs=("core", "head", "critic", "characters"),
        vocabulary=PhraseSoloist.vocabulary,
        lanes=64,
        scores_events=True,
        plans_phrases=True,
    ),
    "live": Family(
        LiveSoloist,
        graphs=("core", "head"),
        vocabulary=LiveSoloist.vocabulary,
        lanes=64,
        scores_events=True,
    ),
    "twin": Family(
        TwinSoloist,
        graphs=("core", "head"),
        vocabulary=TwinSoloist.vocabulary,
        lanes=64,
        scores_events=True,
    ),
    "gpt2": Family(
        GptSoloist,
        graphs=("decoder",),
        optional_graphs=(GPU_DECODER,),
        writes_chords=True,
    ),
}

_MOST_DIVERGENCE = 0.05  # nats between the devices; GPT-2 is int8 on the CPU and fp16 on CUDA
_GPUS_FOR: dict[Device, tuple[Gpu, ...]] = {"cuda": ("cuda",), "gpu": tuple(GPU_NAMES)}


def load_bundle(name: str | Path, optional_graphs: bool = True) -> Bundle:
    """A shipped style or a bundle's folder. Only CUDA plays a family's optional graphs."""
    folder = bundle_path(name).resolve()
    manifest = read_manifest(name)
    family = FAMILIES[manifest.family]
    names = list(family.graphs)
    if optional_graphs:
        names += [graph for graph in family.optional_graphs if graph in manifest.digests]
    graphs = {graph: read_graph(folder, manifest, graph) for graph in names}
    return Bundle(folder.name, manifest, graphs)


def load_soloist(source: str | Path | Bundle, device: Device = "auto") -> Soloist:
    """A warmed-up soloist for a shipped style's name, or a bundle.

    `auto` times both devices, but only for a large model. A small one's step takes less time on
    the CPU than a round trip to a GPU, and starting a GPU would cost more than all the rest.
    """
    bundle = _bundle_for("cpu", source)
    on_cpu = _soloist_on("cpu", bundle)
    if device in _GPUS_FOR:
        try:
            return _on_first_working(_GPUS_FOR[device], source, on_cpu, allow_software=True)
        except SidemanError as error:
            raise SidemanError(_no_gpu_message(device, error)) from error
    is_large = any(len(graph) > LARGE for graph in bundle.graphs.values())
    if device == "auto" and is_large:
        with suppress(SidemanError):
            on_gpu = _on_first_working(_GPUS_FOR["gpu"], source, on_cpu, allow_software=False)
            return min(on_gpu, on_cpu, key=rehearsal_time)
    return on_cpu


def for_real_time(soloist: Soloist) -> Soloist:
    """The soloist with its work shared out so that the timing thread never waits for a GPU.

    A quick model's notes are chosen on that thread, so the CPU takes them and leaves the GPU the
    looking ahead. A slow model has a thread of its own, and stays where it is.
    """
    on_cpu = soloist.cpu_fallback
    if on_cpu is None or soloist.thinking:
        return soloist
    if not soloist.family.plans_phrases:
        return on_cpu
    shared = copy(on_cpu)
    shared.look_ahead = soloist.look_ahead  # type: ignore[method-assign]
    shared.provider = soloist.provider
    shared.cpu_fallback = on_cpu
    return shared


def _bundle_for(processor: Processor, source: str | Path | Bundle) -> Bundle:
    if isinstance(source, Bundle):
        return source
    return load_bundle(source, optional_graphs=processor == "cuda")


def _soloist_on(processor: Processor, bundle: Bundle) -> Soloist:
    family = FAMILIES[bundle.manifest.family]
    return family.soloist(family, bundle, processor)


def _on_first_working(
    gpus: tuple[Gpu, ...], source: str | Path | Bundle, on_cpu: Soloist, allow_software: bool
) -> Soloist:
    """If none works, it raises the reason for each."""
    reasons = []
    for gpu in gpus:
        try:
            if find_adapter(gpu).is_software and not allow_software:
                raise SidemanError("only a software driver")
            return load_on_gpu(gpu, source, on_cpu)
        except SidemanError as error:
            reasons.append(f"{GPU_NAMES[gpu]}: {error}")
    raise SidemanError("; ".join(reasons))


def load_on_gpu(gpu: Gpu, source: str | Path | Bundle, on_cpu: Soloist) -> Soloist:
    """The soloist on a GPU, if it scores as it does on the CPU."""
    bundle = _bundle_for(gpu, source)
    try:
        on_gpu = _soloist_on(gpu, bundle)
        gap = divergence(on_cpu.rehearse(), on_gpu.rehearse())
    except Exception as error:  # the runtime's exceptions share no narrower base
        # The model has run on the CPU, so it is not damaged: give the runtime's own reason.
        raise SidemanError(reason_for(error.__cause__ or error)) from error
    if not gap <= _MOST_DIVERGENCE:  # so that NaN fails too
        raise SidemanError("its results differ from the CPU's")
    on_gpu.cpu_fallback = on_cpu
    return on_gpu


def _no_gpu_message(device: Device, reasons: SidemanError) -> str:
    advice = "Use --device cpu"
    if device == "cuda":
        advice = (
            "It needs an NVIDIA card, its driver and Sideman's `cuda` extra; or use --device gpu"
        )
    return f"--device {device}: no working GPU ({reasons}). {advice}"


def rehearsal_time(soloist: Soloist) -> float:
    """Seconds to play one bar."""
    start = perf_counter()
    soloist.rehearse()
    return perf_counter() - start
