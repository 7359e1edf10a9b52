"""The families of model that can be played, and loading a bundle's Soloist on the right device."""

import ctypes
import os
from contextlib import suppress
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
from sideman.soloist.devices import Device, Processor
from sideman.soloist.gpt import GptSoloist
from sideman.soloist.odds import divergence
from sideman.soloist.recurrent import LiveSoloist, TwinSoloist
from sideman.soloist.session import reason_for
from sideman.soloist.soloist import Family, Soloist

FAMILIES: dict[FamilyName, Family] = {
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

_DRIVER = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
_MOST_DIVERGENCE = 0.05  # nats between the devices; GPT-2 is int8 on one and fp16 on the other


def load_bundle(name: str | Path) -> Bundle:
    """A shipped style or a bundle's folder, with the graphs that its family has."""
    folder = bundle_path(name).resolve()
    manifest = read_manifest(name)
    family = FAMILIES[manifest.family]
    extras = [graph for graph in family.optional_graphs if graph in manifest.digests]
    graphs = {graph: read_graph(folder, manifest, graph) for graph in (*family.graphs, *extras)}
    return Bundle(folder.name, manifest, graphs)


def load_soloist(source: str | Path | Bundle, device: Device = "auto") -> Soloist:
    """A warmed-up soloist for a shipped style's name, or a bundle.

    `auto` times both devices, but only for a large model. A small one's step takes less time on
    the CPU than a round trip to a GPU, and starting CUDA would cost more than all the rest.
    """
    bundle = source if isinstance(source, Bundle) else load_bundle(source)
    on_cpu = _soloist_on("cpu", bundle)
    if device in ("gpu", "cuda"):
        try:
            return _checked_on_gpu(bundle, on_cpu)
        except SidemanError as error:
            raise SidemanError(
                f"--device {device}: no working CUDA GPU ({error}). It needs an NVIDIA card, its "
                "driver and Sideman's `cuda` extra; or use --device cpu"
            ) from error
    is_large = any(len(graph) > LARGE for graph in bundle.graphs.values())
    if device == "auto" and is_large:
        with suppress(SidemanError):
            on_gpu = _checked_on_gpu(bundle, on_cpu)
            return min(on_gpu, on_cpu, key=_rehearsal_time)
    return on_cpu


def _soloist_on(processor: Processor, bundle: Bundle) -> Soloist:
    family = FAMILIES[bundle.manifest.family]
    return family.soloist(family, bundle, processor)


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL(_DRIVER)
    except OSError:
        return False
    return True


def _checked_on_gpu(bundle: Bundle, on_cpu: Soloist) -> Soloist:
    """The soloist on the GPU, if it scores as it does on the CPU."""
    if not has_nvidia_driver():
        raise SidemanError("no NVIDIA driver")
    try:
        on_gpu = _soloist_on("cuda", bundle)
        gap = divergence(on_cpu.rehearse(), on_gpu.rehearse())
    except Exception as error:  # the runtime's exceptions share no narrower base
        # The model has run on the CPU, so it is not damaged: give the runtime's own reason.
        raise SidemanError(reason_for(error.__cause__ or error)) from error
    if not gap <= _MOST_DIVERGENCE:  # so that NaN fails too
        raise SidemanError("its results differ from the CPU's")
    on_gpu.cpu_fallback = on_cpu
    return on_gpu


def _rehearsal_time(soloist: Soloist) -> float:
    start = perf_counter()
    soloist.rehearse()
    return perf_counter() - start
