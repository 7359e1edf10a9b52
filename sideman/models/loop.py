"""The one training loop: resumable, stopped at its best, on whatever hardware there is."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn

from sideman.errors import SidemanError
from sideman.models.checkpoint import BEST, LATEST, Check, Checkpoint, Run, load_checkpoint
from sideman.models.course import Course
from sideman.models.curves import draw_curves
from sideman.models.ear import EarModel
from sideman.models.families import Network
from sideman.models.windows import Arrays

Progress = Callable[[int, Check | None], None]  # events so far, and a check if one was just made
_WARM_UP = 0.03  # of the budget


def quietly(events: int, check: Check | None) -> None:
    """Report no progress."""


def tensors_of(arrays: Arrays, device: torch.device | str = "cpu") -> dict[str, Tensor]:
    tensors = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
    return {
        name: each if each.is_floating_point() else each.long() for name, each in tensors.items()
    }


@torch.no_grad()
def mean_losses(network: nn.Module, batches: Iterable[Arrays]) -> dict[str, float]:
    network.eval()
    device = next(network.parameters()).device
    losses = defaultdict(list)
    for batch in batches:
        for name, loss in network(tensors_of(batch, device)).items():
            losses[name].append(loss)
    return {name: torch.cat(each).mean().item() for name, each in losses.items()}


def _bf16_helps() -> bool:
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


class Trainer:
    """Each step's randomness comes from the seed and the step, so a resumed run is the same run."""

    def __init__(self, network: Network | EarModel, course: Course, run: Run, folder: Path) -> None:
        recipe = self._recipe = run.recipe
        self._network, self._course, self._run, self._folder = network, course, run, folder
        # Each part of the network, by its weights' prefix, stops at the best of its own losses.
        self._parts: dict[str, tuple[str, ...]] = dict(network.parts)
        self._accelerator = Accelerator(
            cpu=not torch.cuda.is_available(),
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self._bf16 = _bf16_helps()
        self._model = self._accelerator.prepare(network)
        self._optimiser = torch.optim.AdamW(
            network.parameters(),
            weight_decay=recipe.weight_decay,
            amsgrad=recipe.amsgrad,
            fused=True,
        )
        self._step_events = recipe.batch * recipe.window * self._accelerator.num_processes
        self._steps = math.ceil(recipe.events / self._step_events)
        self._best: dict[str, Tensor] = {}

    def train(self, progress: Progress) -> Checkpoint:
        """Train, or go on training, and give the weights that did best on validation."""
        if not self._accelerator.is_main_process:
            progress = quietly
        self._folder.mkdir(parents=True, exist_ok=True)
        if (self._folder / LATEST).exists():
            self._resume(load_checkpoint(self._folder / LATEST))
        else:
            self._check(0, {})
        for check in self._run.curve:
            progress(check.events, check)
        step = self._run.curve[-1].events // self._step_events
        between_checks = math.ceil(self._recipe.check_every / self._step_events)
        names = set(self._run.curve[0].validation)
        while step < self._steps and (stopped := self._stopped()) != names:
            steps = range(step, min(step + between_checks, self._steps))
            totals: dict[str, float] = defaultdict(float)
            for step in steps:
                for name, loss in self._step(step, stopped).items():
                    totals[name] += loss / len(steps)
                progress((step + 1) * self._step_events, None)
            step = steps.stop
            self._check(step * self._step_events, totals)
            progress(step * self._step_events, self._run.curve[-1])
        self._accelerator.wait_for_everyone()
        return Checkpoint(self._run, self._best)

    def _step(self, step: int, stopped: set[str]) -> dict[str, float]:
        recipe, accelerator = self._recipe, self._accelerator
        random = np.random.default_rng((recipe.seed, step, accelerator.process_index))
        torch.manual_seed(random.integers(1 << 62))
        batch = {
            name: each for name, each in self._course.batch(random).items() if name not in stopped
        }
        done = (step + 0.5) / self._steps
        scale = min(done / _WARM_UP, 1, (1 - done) / 0.7) if recipe.anneal else 1
        self._optimiser.param_groups[0]["lr"] = recipe.learning_rate * scale
        self._model.train()
        with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=self._bf16):
            each_event = self._model(tensors_of(batch, accelerator.device))
        losses = {name: loss.mean() for name, loss in each_event.items()}
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise SidemanError("training diverged: lower the recipe's learning_rate")
        self._optimiser.zero_grad()
        accelerator.backward(total)
        if recipe.clip:
            accelerator.clip_grad_norm_(self._network.parameters(), recipe.clip)
        self._optimiser.step()
        return {name: loss.item() for name, loss in losses.items()}

    def _checks_since_best(self, losses: tuple[str, ...]) -> int:
        scores = [sum(check.validation[name] for name in losses) for check in self._run.curve]
        return len(scores) - 1 - scores.index(min(scores))

    def _stopped(self) -> set[str]:
        """The losses of each part that has run out of patience."""
        return {
            name
            for losses in self._parts.values()
            if self._checks_since_best(losses) >= self._recipe.patience
            for name in losses
        }

    def _check(self, events: int, training: dict[str, float]) -> None:
        accelerator = self._accelerator
        # Processes differ in their batch-norm statistics, and must agree on when to stop.
        validation = {
            name: accelerator.reduce(torch.tensor(loss, device=accelerator.device), "mean").item()
            for name, loss in mean_losses(self._network, self._course.validation()).items()
        }
        check = Check(events=events, training=training, validation=validation)
        self._run = self._run.model_copy(update={"curve": [*self._run.curve, check]})
        weights = self._network.state_dict()
        for prefix, losses in self._parts.items():
            if not self._checks_since_best(losses):
                kept = self._run.kept | {name: validation[name] for name in losses}
                self._run = self._run.model_copy(update={"kept": kept})
                self._best |= {
                    name: each.cpu().clone()
                    for name, each in weights.items()
                    if name.startswith(prefix)
                }
        if accelerator.is_main_process:
            sections = {"weights": weights, "best": self._best} | {
                f"optimiser.{index}": state
                for index, state in self._optimiser.state_dict()["state"].items()
            }
            tensors = {
                f"{section}.{name}": tensor
                for section, content in sections.items()
                for name, tensor in content.items()
            }
            draw_curves(self._run.curve, self._folder / "losses.png")
            Checkpoint(self._run, self._best).save(self._folder / BEST)
            Checkpoint(self._run, tensors).save(self._folder / LATEST)

    def _resume(self, latest: Checkpoint) -> None:
        recipe = latest.run.recipe
        if not recipe.anneal and recipe.events < self._recipe.events:  # a budget may be raised
            recipe = recipe.model_copy(update={"events": self._recipe.events})
        if (recipe, latest.run.inputs) != (self._recipe, self._run.inputs):
            raise SidemanError(
                f"{self._folder} holds a run with another recipe or other data: "
                "choose a new folder, or delete that one"
            )
        self._run = latest.run.model_copy(update={"recipe": recipe})
        self._best = latest.section("best.")
        self._network.load_state_dict(latest.section("weights."))
        count = len(self._optimiser.param_groups[0]["params"])
        states = {index: latest.section(f"optimiser.{index}.") for index in range(count)}
        saved = {"state": {index: state for index, state in states.items() if state}}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | saved)
