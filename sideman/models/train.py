"""From a recipe and data to a trained checkpoint."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate import PartialState

from sideman.corpus.dataset import Dataset
from sideman.corpus.weimar_feel import fit_feel
from sideman.models.checkpoint import Checkpoint, Run
from sideman.models.course import Course, TuneCourse
from sideman.models.families import build
from sideman.models.gpt import GptModel, completed
from sideman.models.gpt_data import AbcCourse
from sideman.models.loop import Progress, Trainer, quietly
from sideman.models.recipe import GptShape, Recipe
from sideman.music.feel import Feel
from sideman.music.habits import habits_of, spread
from sideman.music.meter import QUARTER
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.schema import Provenance


def train(
    recipe: Recipe,
    datasets: Sequence[Dataset],
    folder: Path,
    start: Checkpoint | None = None,
    progress: Progress = quietly,
    course: Course | None = None,
) -> Checkpoint:
    """Train in `folder`, from scratch or from `start`. The same call resumes a stopped run."""
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)
    if isinstance(shape := recipe.network, GptShape):
        shape = shape if shape.tokens else completed(shape, recipe.window)
        recipe = recipe.model_copy(update={"network": shape, "window": shape.context})
        course = course or AbcCourse(recipe, datasets)
    network = build(recipe.network, start.tensors if start else None)
    if isinstance(network, GptModel) and network.shape.pretrained and not start:
        network.take_pretrained(network.shape.pretrained)
    course = course or TuneCourse(recipe, datasets)
    seen = [*(start.run.data if start else ()), *map(_provenance, datasets)]
    meters = Counter(
        str(sheet.meters[-1]) for data in datasets for sheet in data.sheets("train", recipe.meter)
    )
    inputs = course.digest + (start.run.model_dump_json() if start else "")
    run = Run(
        recipe=recipe,
        data=list(dict.fromkeys(seen)),
        meters=[meter for meter, _ in meters.most_common()],
        feel=_feel(recipe, datasets, start),
        habits=_habits(datasets),
        inputs=hashlib.sha256(inputs.encode()).hexdigest(),
    )
    return Trainer(network, course, run, folder).train(progress)


def is_main_process() -> bool:
    """Under `accelerate launch`, only one process may write."""
    return bool(PartialState().is_main_process)


def _provenance(data: Dataset) -> Provenance:
    if data.corpus:
        return Provenance(name=data.name, licence=data.corpus.licence, credit=data.corpus.credit)
    return Provenance(name=data.name, licence="unstated", credit="the trainer's own tunes")


def _habits(datasets: Sequence[Dataset]) -> dict[str, float]:
    sheets = (sheet for data in datasets if not data.corpus for sheet in data.sheets("train"))
    own = [sheet for sheet in sheets if len(sheet.notes) > 8]
    rows = [habits_of(sheet) | {"bar": sheet.meters[-1].ticks / QUARTER} for sheet in own]
    usual = {name: middle for name, (_, middle, _) in spread(rows).items()} if rows else {}
    if "rest" not in usual:
        return {}
    low, high = np.percentile([note.pitch for sheet in own for note in sheet.notes], (1, 99))
    return {
        "freshness": round(min(max(usual["distinct runs"], 0.25), 0.9), 2),
        "rest": round(min(usual["rest"], 0.5), 2),
        "pace": round(min(max(usual["notes a bar"] / usual["bar"], 0.1), 8), 2),
        "low": max(round(low) - 2, LOWEST),
        "high": min(round(high) + 2, HIGHEST),
    }


def _feel(recipe: Recipe, datasets: Sequence[Dataset], start: Checkpoint | None) -> Feel:
    """Only the Weimar solos have timing and loudness to learn from."""
    for data in datasets:
        if data.corpus and data.name == "weimar" and recipe.style == data.corpus.style:
            names = {tune.name for tune in data.splits["train"]}
            return fit_feel(data.source.read(*data.corpus.patterns), names)
    return start.run.feel if start and start.run.recipe.style == recipe.style else Feel()
