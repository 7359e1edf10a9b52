"""Checkpoints: tensors in a safetensors file, with a record of how they were made."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import safetensors
import safetensors.torch
from torch import Tensor

from sideman.errors import SidemanError
from sideman.files import write_atomically
from sideman.models.recipe import Recipe
from sideman.music.feel import Feel
from sideman.music.signature import Signature
from sideman.schema import Provenance, Record

# The files that training writes in a run's folder.
BEST = "best.safetensors"
LATEST = "latest.safetensors"
CURVES = "losses.png"


class Check(Record):
    """Mean negative log-likelihoods, in nats an event, after training on so many events."""

    events: int
    training: dict[str, float]
    validation: dict[str, float]


class Run(Record):
    format: Literal[1] = 1
    recipe: Recipe
    data: list[Provenance]  # including what the starting weights were trained on
    meters: list[str]  # of the training tunes, commonest first
    inputs: str  # a digest of the tunes and starting weights, so that only the same run resumes
    feel: Feel = Feel()
    habits: dict[str, float] = {}  # of a user's own tunes, for their style to keep to
    signature: Signature | None = None
    curve: list[Check] = []
    kept: dict[str, float] = {}  # the validation losses of the best weights so far


class Checkpoint(NamedTuple):
    run: Run
    tensors: dict[str, Tensor]

    def save(self, path: Path) -> None:
        tensors = {name: tensor.detach().cpu().clone() for name, tensor in self.tensors.items()}
        metadata = {"run": self.run.model_dump_json()}
        write_atomically(path, safetensors.torch.save(tensors, metadata))

    def section(self, title: str) -> dict[str, Tensor]:
        """The tensors that were stored as a section, under their own names."""
        prefix = f"{title}."
        return {
            name.removeprefix(prefix): tensor
            for name, tensor in self.tensors.items()
            if name.startswith(prefix)
        }


def section(title: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The tensors with a title before each name, so that several sets can share a checkpoint."""
    return {f"{title}.{name}": tensor for name, tensor in tensors.items()}


def load_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint file, or the best one in a run's folder."""
    if path.is_dir():
        path /= BEST
    with _opened(path) as (run, file):
        names = file.keys()
        # Each is copied, since a tensor maps its file, and Windows cannot replace a mapped file.
        return Checkpoint(run, {name: file.get_tensor(name).clone() for name in names})


def run_stored_in(path: Path) -> Run | None:
    """A checkpoint's record, without reading its tensors. None for any other file, or for none."""
    try:
        with _opened(path) as (run, _):
            return run
    except SidemanError:
        return None


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Run, Any]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            yield Run.checked(json.loads(file.metadata()["run"]), path), file
    except (OSError, safetensors.SafetensorError, TypeError, KeyError, ValueError) as error:
        raise SidemanError(f"{path} is not a Sideman checkpoint ({error})") from None
