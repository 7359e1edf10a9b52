"""How near training comes to the fastest that this machine can multiply matrices."""

import random
import tempfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import mean
from time import perf_counter
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from sideman.corpus.dataset import load_dataset
from sideman.export.manifest import run_of
from sideman.models.checkpoint import Check
from sideman.models.devices import has_bf16
from sideman.models.families import build, family_of
from sideman.models.loop import tensors_of
from sideman.models.recipe import GptShape, Recipe
from sideman.models.train import train
from sideman.models.training_data import TrainingData
from sideman.soloist.soloist import Soloist

_TUNES, _BARS = 24, 32
_CHORDS = ("C", "Dm7", "Em", "F", "G7", "Am")
_NOTES = "CDEFGABcde"
_ENDLESS = 1 << 40  # events
_WARM_UP_STEPS = 3
_MATRIX_SIZES = (256, 512, 1024)
_PRODUCTS_TIMED = 5
_GIGA = 1e9


class _TimeIsUp(Exception):
    """Ends a training run from its report of progress."""


def training_speed(soloist: Soloist, seconds: float) -> dict[str, Any]:
    """Train a new network by the soloist's own recipe, on made-up tunes, for about so long.

    A step is timed whole: its batch, both passes and the optimiser. Checks are left out.
    """
    recipe = _endless_recipe(soloist)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tunes.abc").write_text(_random_tunes(), "utf-8")
        datasets = [load_dataset(str(folder / "tunes.abc"))]
        data = family_of(recipe.network).training_data(recipe, datasets)
        step_ends: list[float] = []

        def time_step(events: int, check: Check | None) -> None:
            step_ends.append(perf_counter())
            timed = step_ends[_WARM_UP_STEPS:]
            if timed and timed[-1] - timed[0] > seconds:
                raise _TimeIsUp

        with suppress(_TimeIsUp):
            train(recipe, datasets, folder / "run", progress=time_step, data=data)
    step = mean(end - start for start, end in pairwise(step_ends[_WARM_UP_STEPS:]))
    device = PartialState().device
    precision = torch.bfloat16 if has_bf16(device) else torch.float32
    operations = operations_a_step(recipe, data)
    limit = _fastest_products(device, precision)
    events = recipe.batch * recipe.window
    return {
        "device": f"{device}, {torch.get_num_threads()} threads, {precision}",
        "events_a_second": round(events / step),
        "operations_an_event": round(operations / events),
        "gflops": round(operations / step / _GIGA, 1),
        "limit_gflops": round(limit / _GIGA, 1),
        "fp32_limit_gflops": round(_fastest_products(device, torch.float32) / _GIGA, 1),
        "share_of_limit": round(operations / step / limit, 2),
    }


def operations_a_step(recipe: Recipe, data: TrainingData) -> int:
    """The multiplications and additions in the matrix products of both passes."""
    network = build(recipe.network)
    batch = tensors_of(data.batch(np.random.default_rng(0)))
    # The counter cannot see into the fused kernels for an LSTM or for attention.
    unfused = torch.backends.mkldnn.flags(enabled=False, allow_tf32=None)
    with unfused, sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        torch.stack([losses.mean() for losses in network(batch).values()]).sum().backward()
    return int(counter.get_total_flops())


def _fastest_products(device: torch.device, precision: torch.dtype) -> float:
    """Operations a second, at whichever size of square matrix is the fastest."""
    rates = []
    for size in _MATRIX_SIZES:
        matrix = torch.randn(size, size, device=device, dtype=precision)
        product = torch.empty_like(matrix)
        for _ in range(_PRODUCTS_TIMED):
            start = perf_counter()
            torch.mm(matrix, matrix, out=product)[0, 0].item()  # which waits for a GPU
            rates.append(2 * size**3 / (perf_counter() - start))
    return max(rates)


def _endless_recipe(soloist: Soloist) -> Recipe:
    recipe = run_of(soloist.manifest, soloist.name).recipe
    shape = recipe.network
    if isinstance(shape, GptShape):  # its weights do not affect its speed
        shape = shape.model_copy(update={"pretrained": None})
    changes = {"network": shape, "meter": None, "events": _ENDLESS, "check_every": _ENDLESS}
    recipe = recipe.model_copy(update=changes)
    return family_of(shape).complete_recipe(recipe)


def _random_tunes() -> str:
    draw = random.Random(0)

    def bar() -> str:
        return f'"{draw.choice(_CHORDS)}"' + "".join(draw.choices(_NOTES, k=8))

    def tune(number: int) -> str:
        bars = " | ".join(bar() for _ in range(_BARS))
        return f"X:{number}\nT:Tune {number}\nM:4/4\nL:1/8\nK:C\n{bars} |]\n"

    return "\n".join(map(tune, range(_TUNES)))
