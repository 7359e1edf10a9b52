"""The one training loop. It can be resumed, keeps its best weights, and uses any hardware."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn

from sideman.errors import SidemanError
from sideman.models.checkpoint import (
    BEST,
    CURVES,
    LATEST,
    Check,
    Checkpoint,
    Run,
    load_checkpoint,
    section,
)
from sideman.models.curves import draw_curves
from sideman.models.devices import has_bf16, passes_trial
from sideman.models.folders import check_run_folder
from sideman.models.optimiser import Optimiser
from sideman.models.training_data import TrainingData
from sideman.models.windows import Arrays

Progress = Callable[
    [int, Check | None], None
]  # the events so far, and a check if one was just made
# A network's `parts`: for the weights whose names have each prefix, the losses that judge them.
# Each part is kept at the best of its own losses, and stops learning when they stop falling.
Parts = dict[str, tuple[str, ...]]

_WARM_UP = 0.03  # the first share of the budget, over which the learning rate rises
_COOL_DOWN = 0.7  # the last share, over which it falls to nothing
_DRAW_EVERY = (
    10  # seconds; the loss curves take longer to draw than a short run takes between checks
)
_TORCH_SEEDS = 1 << 62


def report_nothing(events: int, check: Check | None) -> None:
    """The `Progress` for a caller that wants none."""


def tensors_of(arrays: Arrays, device: torch.device | str = "cpu") -> dict[str, Tensor]:
    """Integers are widened to 64 bits, which PyTorch needs for indices."""
    tensors = {}
    for name, array in arrays.items():
        tensor = torch.from_numpy(array).to(device)
        tensors[name] = tensor if tensor.is_floating_point() else tensor.long()
    return tensors


@torch.no_grad()
def mean_losses(network: nn.Module, batches: Iterable[Arrays]) -> dict[str, float]:
    """Each loss as a mean over all the events of all the batches."""
    network.eval()
    device = next(network.parameters()).device
    losses = defaultdict(list)
    for batch in batches:
        for name, event_losses in network(tensors_of(batch, device)).items():
            losses[name].append(event_losses)
    return {name: torch.cat(pieces).mean().item() for name, pieces in losses.items()}


def _has_usable_gpu(network: nn.Module, data: TrainingData) -> bool:
    if torch.backends.mps.is_available():
        return passes_trial("mps", network, tensors_of(data.batch(np.random.default_rng(0))))
    return torch.cuda.is_available()


class Trainer:
    """Trains a network that has `parts`, and whose `forward` gives each event's losses by name.

    A step's randomness comes from the seed and the step's number alone, so a run that is resumed
    gives the same weights as one that was never stopped.
    """

    def __init__(self, network: nn.Module, data: TrainingData, run: Run, folder: Path) -> None:
        self._network = network
        self._parts = cast(Parts, network.parts)
        self._data = data
        self._run = run
        self._recipe = recipe = run.recipe
        self._folder = folder
        self._accelerator = Accelerator(
            cpu=not _has_usable_gpu(network, data),
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        self._distributed_network = network.to(self._accelerator.device)
        if self._accelerator.num_processes > 1:  # for one, this only costs half a second of imports
            self._distributed_network = self._accelerator.prepare(network)
        self._uses_bf16 = has_bf16(self._accelerator.device)
        self._optimiser = Optimiser(network.parameters(), recipe.weight_decay, recipe.amsgrad)
        self._events_per_step = recipe.batch * recipe.window * self._accelerator.num_processes
        self._total_steps = math.ceil(recipe.events / self._events_per_step)
        self._best_weights: dict[str, Tensor] = {}
        self._drawn_at = time.monotonic()

    def train(self, progress: Progress, force: bool = False) -> Checkpoint:
        """Train, or go on training, and give the weights that did best on validation.

        With `force`, another run in the folder is replaced.
        """
        if not self._accelerator.is_main_process:
            progress = report_nothing
        resumes = check_run_folder(self._folder, self._run, force)
        self._folder.mkdir(parents=True, exist_ok=True)
        if resumes:
            self._resume(load_checkpoint(self._folder / LATEST))
        else:
            self._check(events=0, training={})
        for check in self._run.curve:
            progress(check.events, check)
        while steps := self._steps_to_next_check():
            training = self._train_steps(steps, progress)
            check = self._check(steps.stop * self._events_per_step, training)
            progress(check.events, check)
        self._accelerator.wait_for_everyone()
        return Checkpoint(self._run, self._best_weights)

    def _steps_to_next_check(self) -> range:
        """The range is empty once the budget is spent, or every part has stopped."""
        last_check = self._run.curve[-1]
        if self._stopped_losses() == set(last_check.validation):
            return range(0)
        first = last_check.events // self._events_per_step
        count = math.ceil(self._recipe.check_every / self._events_per_step)
        return range(first, min(first + count, self._total_steps))

    def _train_steps(self, steps: range, progress: Progress) -> dict[str, float]:
        """Take the steps, and give their mean losses."""
        stopped = self._stopped_losses()
        means: dict[str, float] = defaultdict(float)
        for step in steps:
            for name, loss in self._train_step(step, stopped).items():
                means[name] += loss / len(steps)
            progress((step + 1) * self._events_per_step, None)
        return means

    def _train_step(self, step: int, stopped: set[str]) -> dict[str, float]:
        accelerator = self._accelerator
        random = np.random.default_rng((self._recipe.seed, step, accelerator.process_index))
        torch.manual_seed(random.integers(_TORCH_SEEDS))
        # A part whose target is missing from the batch is not run.
        batch = self._data.batch(random)
        batch = {name: column for name, column in batch.items() if name not in stopped}

        self._distributed_network.train()
        with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=self._uses_bf16):
            event_losses = self._distributed_network(tensors_of(batch, accelerator.device))
        losses = {name: each.mean() for name, each in event_losses.items()}
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise SidemanError("training diverged: lower the recipe's learning_rate")

        accelerator.backward(total)
        if self._recipe.clip:
            accelerator.clip_grad_norm_(self._network.parameters(), self._recipe.clip)
        self._optimiser.step(self._learning_rate(step))
        return {name: loss.item() for name, loss in losses.items()}

    def _learning_rate(self, step: int) -> float:
        if not self._recipe.anneal:
            return self._recipe.learning_rate
        done = (step + 0.5) / self._total_steps  # at the step's middle, so that it is never 0 or 1
        return self._recipe.learning_rate * min(done / _WARM_UP, 1, (1 - done) / _COOL_DOWN)

    def _checks_since_best(self, losses: tuple[str, ...]) -> int:
        scores = [sum(check.validation[name] for name in losses) for check in self._run.curve]
        return len(scores) - 1 - scores.index(min(scores))

    def _stopped_losses(self) -> set[str]:
        """The losses of each part that has gone `patience` checks without improving."""
        stopped: set[str] = set()
        for losses in self._parts.values():
            if self._checks_since_best(losses) >= self._recipe.patience:
                stopped.update(losses)
        return stopped

    def _check(self, events: int, training: dict[str, float]) -> Check:
        """Validate, keep the parts that are at their best, and save the run."""
        check = Check(events=events, training=training, validation=self._validation_losses())
        self._update_run(curve=[*self._run.curve, check])
        for prefix, losses in self._parts.items():
            if self._checks_since_best(losses) == 0:
                self._keep_part(prefix, {name: check.validation[name] for name in losses})
        if self._accelerator.is_main_process:
            self._save()
        return check

    def _validation_losses(self) -> dict[str, float]:
        """Processes differ in their batch-norm statistics, so they take the mean to stop together."""
        accelerator = self._accelerator
        return {
            name: accelerator.reduce(torch.tensor(loss, device=accelerator.device), "mean").item()
            for name, loss in mean_losses(self._network, self._data.validation()).items()
        }

    def _keep_part(self, prefix: str, losses: dict[str, float]) -> None:
        self._update_run(kept=self._run.kept | losses)
        for name, weight in self._network.state_dict().items():
            if name.startswith(prefix):
                self._best_weights[name] = weight.cpu().clone()

    def _update_run(self, **fields: Any) -> None:
        self._run = self._run.model_copy(update=fields)

    def _save(self) -> None:
        everything = section("weights", self._network.state_dict())
        everything |= section("best", self._best_weights)
        for index, state in self._optimiser.states.items():
            everything |= section(f"optimiser.{index}", state)
        if not self._steps_to_next_check() or time.monotonic() - self._drawn_at > _DRAW_EVERY:
            draw_curves(self._run.curve, self._folder / CURVES)
            self._drawn_at = time.monotonic()
        Checkpoint(self._run, self._best_weights).save(self._folder / BEST)
        Checkpoint(self._run, everything).save(
            self._folder / LATEST
        )  # last, as a run resumes from it

    def _resume(self, latest: Checkpoint) -> None:
        self._run = latest.run.model_copy(update={"recipe": self._recipe})
        self._best_weights = latest.section("best")
        self._network.load_state_dict(latest.section("weights"))
        for index, _ in enumerate(self._network.parameters()):
            if state := latest.section(f"optimiser.{index}"):
                self._optimiser.restore(index, state)
